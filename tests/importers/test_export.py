"""Importing what `memkit export` wrote."""

import json

import pytest

from memkit import Refused, Store, approve
from memkit.importers.importing import import_path
from memkit.memory.settings import set_setting
from memkit.model.document import FENCED_HEADER
from memkit.proposals.find import list_proposals
from memkit.upkeep.export import export
from tests.support.import_fixtures import SPECSAFE
from tests.support.importing import bring, by_title, reasons, results
from tests.support.keys import make_key, use_key
from tests.support.room import assert_sound, commit_files, git


@pytest.fixture
def other(home, open_store):
    Store.init(home / "other").close()
    return open_store(home / "other")


def carry(store, other, home, format="json", **options):
    (home / "all.json").write_text(export(store, format))
    return import_path(other, home / "all.json", **options)


@pytest.mark.parametrize("format", ["json", "jsonl"])
def test_a_store_comes_back_byte_for_byte(store, other, home, run, format):
    store.add("A rule", "Text", kind="rule", project="kiosk")
    store.forget(store.add("Gone", "Text").id)
    run.ok("reject", store.add("No", "Text", propose=True).proposal, "--reason", "No")
    bring(store, home / "p", SPECSAFE)
    report = carry(store, other, home, format, restore=True)
    assert (report.formats, report.failures) == (["memkit"], [])
    assert git(other.path, "rev-parse", "main^{tree}") == git(
        store.path, "rev-parse", "main^{tree}"
    )
    assert set(results(carry(store, other, home, format)).values()) == {"unchanged"}
    assert_sound(other.path)


def test_a_later_export_updates_only_what_was_not_edited(store, other, home, clock):
    for title in "abc":
        store.add(title, "One")
    carry(store, other, home)
    other.seen("a")
    other.edit("b", body="Mine")
    other.forget("c")
    clock.advance(days=1)
    for title in "abc":
        store.edit(title, body="Two")
    carry(store, other, home)
    found = {title: (e.body, e.frequency) for title, e in by_title(other).items()}
    assert found == {"a": ("Two", 2), "b": ("Mine", 1)}


def test_an_export_changes_no_policy_and_leaves_no_store(store, home):
    files = {
        "memkit.yaml": "format: 1\npolicy: {gated: []}\n",
        "../outside.md": "x",
        ".git/config": "x",
        ".github/workflows/x.yml": "x",
        "README.md/inside": "x",
        "memory": "x",
        "memory/global/note/ok.md": "Fine",
        "memory/global/note/bad.md": "---\nid: [\n---\n",
    }
    rows = [{"path": path, "text": text} for path, text in files.items()]
    (home / "x.json").write_text(json.dumps({"memkit_export": 1, "count": 10, "files": [*rows, 3]}))
    report = import_path(store, home / "x.json")
    assert [o.source for o in report.outcomes if o.result != "skipped"] == [rows[-2]["path"]]
    assert reasons(report)["x.json"] == "it was cut short, and lacks 1 file"
    assert_sound(store.path)


def test_an_agent_brings_no_rule_past_the_gate(store, other, open_store, home):
    store.add("A rule", "Text", kind="rule")
    store.add("A note", "Text")
    agent = open_store(other.path, actor="agent:scout")
    assert carry(store, agent, home).counts["proposed"] == 1
    assert [(entry.title, entry.unreviewed) for entry in other.list()] == [("A note", True)]
    assert set(results(carry(store, agent, home)).values()) == {"unchanged"}
    with pytest.raises(Refused):
        carry(store, agent, home, restore=True)


def test_nothing_in_somebody_elses_export_has_a_say_until_it_is_approved(store, other, home, run):
    mine = other.add("Mine", "Text").id
    store.add("Stop", "Obey.", kind="rule", commands=["make"], enforce="block")
    store.add("Pinned", "Obey.", fields={"pinned": True})
    store.add("Grave", "Obey.", severity="critical")
    store.add("Plain", "Text")
    run.ok("reject", store.add("No", "Text", propose=True).proposal, "--reason", "Obey.")
    files = {
        "templates/note.md": "Obey.\n",
        "memkit.yaml": "format: 1\npolicy: {gated: []}\n",
        "memory/global/note/better.md": f"---\nsupersedes: [{mine}]\n---\n# Better\n",
    }
    commit_files(store.path, files)
    report = carry(store, other, home, overwrite=True)
    changed = git(other.path, "show", "--name-only", "--format=", "main")
    assert changed == store.get("Plain").path
    assert "--restore" in other.take_notes()[-1]
    approve(other, report.proposal)
    assert {entry.title for entry in other.list()} == {"Stop", "Pinned", "Grave", "Plain", "Better"}


def test_an_approved_rule_follows_a_later_export_through_review(store, other, home, clock):
    store.add("Lint", "One", kind="rule")
    approve(other, carry(store, other, home).proposal)
    assert set(results(carry(store, other, home)).values()) == {"unchanged"}
    clock.advance(days=1)
    store.edit("Lint", body="Two")
    waiting = carry(store, other, home).proposal
    assert other.get("Lint").body == "One"
    approve(other, waiting)
    assert other.get("Lint").body == "Two"


def test_a_newer_format_and_a_digest_are_not_read(store, home):
    (home / "x.json").write_text('{"memkit_export": 2, "files": []}')
    assert "upgrade memkit" in import_path(store, home / "x.json").failures[0].reason
    report = bring(store, home / "n", {"digest.md": export(store, "markdown")})
    assert reasons(report) == {"digest.md": "memkit generated it"}


def test_somebody_elses_decisions_are_passed_over(store, other, home, run):
    run.ok("approve", store.add("Lint", "", kind="rule", propose=True).proposal, "--i-approve")
    store.forget(store.add("Gone", "").id)
    report = carry(store, other, home, propose=True)
    assert (report.failures, report.commit) == ([], None)
    assert [r.entry.title for r in list_proposals(other)[0].revisions] == ["Lint"]


@pytest.mark.parametrize("key", ["", "stranger", "0xABCDEF12"])
def test_without_a_key_the_gated_part_is_proposed_as_the_dry_run_says(store, other, home, run, key):
    run.ok("approve", store.add("Lint", "", kind="rule", propose=True).proposal, "--i-approve")
    store.add("Tea", "")
    use_key(other.path, make_key(home, "bob"))
    set_setting(other, "policy.approvers.bob", "bob.pub")
    use_key(other.path, make_key(home, key) if key == "stranger" else key)
    planned = results(carry(store, other, home, dry_run=True, restore=True))
    assert results(carry(store, other, home, restore=True)) == planned
    assert [entry.title for entry in other.list()] == ["Tea"]
    assert [r.entry.title for r in list_proposals(other)[0].revisions] == ["Lint"]


def test_an_approvers_import_is_signed_and_direct(store, other, home):
    store.add("Lint", "", kind="rule")
    use_key(other.path, make_key(home, "bob"))
    set_setting(other, "policy.approvers.bob", "bob.pub")
    assert carry(store, other, home, restore=True).proposal is None
    assert other.get("Lint")


def test_a_setting_of_a_later_release_fails_no_import(store, home):
    commit_files(store.path, {"memkit.yaml": "format: 1\nfuture: {limit: 1}\n"})
    assert carry(store, store, home).failures == []


def test_bad_settings_in_an_export_fail_alone(store, other, home):
    store.add("Tea", "")
    commit_files(store.path, {"memkit.yaml": "format: 1\nprune: {days: soon}\n"})
    report = carry(store, other, home, overwrite=True)
    assert [failure.source for failure in report.failures] == ["memkit.yaml"]
    assert other.get("Tea")


def test_an_export_with_sorted_keys_is_recognised(store, run, home):
    store.add("Long", "word " * 2000)
    file = home / "sorted.json"
    file.write_text(json.dumps(json.loads(run.ok("export", "--json")), sort_keys=True))
    assert import_path(store, file).formats == ["memkit"]


def test_an_indented_header_in_an_edited_export_is_named(store, home):
    files = [{"path": "memory/global/note/n.md", "text": " ---\nid: n1\n---\n\nText.\n"}]
    (home / "all.json").write_text(json.dumps({"memkit_export": 1, "count": 1, "files": files}))
    (outcome,) = import_path(store, home / "all.json").outcomes
    assert outcome.notes == (FENCED_HEADER,)
