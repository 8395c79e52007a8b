import json

import pytest

from memkit.merge.files import merge_file
from memkit.model.files.ledger import parse_ledger
from memkit.model.files.project import Project, parse_project
from tests.support.merging import ID, cleanly, entry, merge

RECORD = f"proposals/2026-06/prune-late-{ID}.md"
SETTINGS = b"# Ours to share.\nformat: 1\npolicy:\n  agents: direct  # or propose\n"


def merged_file(path, *contents):
    return cleanly(*({} if data is None else {path: data} for data in contents))[path]


def ledger(**turns):
    rows = ({"source": s, "day": "2026-06-01", "model": "m", "turns": n} for s, n in turns.items())
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def record(status, body="Why"):
    return entry(body, kind="proposal", status=status)


@pytest.mark.parametrize("base", [None, ledger(a=1)])
def test_ledgers_merge_by_row(base):
    path = "costs/2026-06/c1.jsonl"
    rows = parse_ledger(path, merged_file(path, base, ledger(a=5, b=1), ledger(a=3, c=2)))
    assert {row["source"]: row["turns"] for row in rows} == {"a": 5, "b": 1, "c": 2}


@pytest.mark.parametrize("base", [None, b"name: old\n"])
def test_project_records_unite_and_a_clashing_name_becomes_an_alias(base):
    path = "projects/k.yaml"
    ours, theirs = (
        b"name: pear  # short\nroots: [r1]\n",
        b"name: apple\nroots: [r2]\nremotes: [h/a]\n",
    )
    merged = merged_file(path, base, ours, theirs)
    assert parse_project(path, merged) == Project("k", "apple", ("pear",), ("h/a",), ("r1", "r2"))
    assert b"# short" in merged


@pytest.mark.parametrize(
    ("weaker", "stronger"),
    [("pending", "approved"), ("pending", "rejected"), ("approved", "reverted")],
)
def test_the_further_decision_holds_from_either_side(weaker, stronger):
    assert merged_file(RECORD, None, record(weaker), record(stronger)) == record(stronger)


@pytest.mark.parametrize(
    ("ours", "theirs"), [("approved", "rejected"), ("rejected", "approved"), ("approved",) * 2]
)
def test_between_two_decisions_ours_holds_whole(ours, theirs):
    assert merge_file(RECORD, None, record(ours), record(theirs, "No")) == (record(ours), None)


def test_two_revisions_of_a_pending_record_are_both_kept():
    sides = (record("pending", body) for body in ("Why", "Why not", "Why so"))
    assert merged_file(RECORD, *sides) == record("pending", "Why not\nWhy so")


def test_a_proposal_record_is_never_removed():
    tree = {RECORD: record("approved")}
    assert merge(tree, tree, {}) == (tree, [])


def test_a_decided_proposal_is_never_pending_again():
    decided = record("rejected")
    assert merge_file(RECORD, decided, decided, record("pending")) == (decided, None)


def test_settings_merge_by_key_with_the_comments_of_both():
    ours = SETTINGS.replace(b"direct", b"propose") + b"budgets:\n  day: 5  # dollars\n"
    theirs = SETTINGS + b"  # Trial.\n  gated: [rule]\nbudgets:\n  month: 90\n"
    text = merged_file("memkit.yaml", SETTINGS, ours, theirs).decode()
    assert text.startswith(
        "# Ours to share.\nformat: 1\npolicy:\n  agents: propose  # or propose\n"
        "  # Trial.\n  gated: [rule]\nbudgets:\n"
    )
    assert {"  day: 5  # dollars", "  month: 90"} <= set(text.split("\n"))


def test_one_setting_changed_two_ways_is_a_conflict():
    ours, theirs = (SETTINGS.replace(b"direct", mode) for mode in (b"propose", b"deny"))
    content, conflict = merge_file("memkit.yaml", SETTINGS, ours, theirs)
    assert (content, conflict.theirs) == (ours, theirs)
    assert conflict.reason == "both changed policy.agents"


def test_settings_that_would_be_invalid_are_a_conflict():
    ours, theirs = SETTINGS + b"sync:\n  auto: true\n", SETTINGS + b"sync.auto: false\n"
    content, conflict = merge_file("memkit.yaml", SETTINGS, ours, theirs)
    assert content == ours
    assert "stands twice" in conflict.reason
