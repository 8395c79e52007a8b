import json
import os
import re

import pytest

from memkit.memory.undo import undo
from memkit.model.errors import Outdated, Refused
from memkit.proposals.decide import approve, reject, withdraw
from memkit.proposals.find import list_proposals
from memkit.proposals.preview import preview
from memkit.upkeep.check import check
from memkit.upkeep.consolidate import consolidate
from tests.support.room import assert_sound, git
from tests.support.secrets import fake_token
from tests.support.upkeep import add_many

FIRST = {"title": "Close the pool in teardown", "body": "CI hangs while the pool is open."}
SECOND = {"title": "Close a pool in teardown.", "body": "CI hangs, while a pool is open"}


@pytest.fixture
def twins(store):
    return add_many(store, [FIRST | {"frequency": 3}, SECOND | {"sightings": {"laptop": 1}}])


def merge(store):
    (proposed,) = consolidate(store).merges
    approve(store, proposed.proposal)
    return store.get(proposed.kept.id)


def test_a_merge_adds_frequencies_unites_fields_and_loses_no_wording(store):
    more = {"tags": ["CI", "pool"], "severity": "critical", "ticket": "T-1", "files": {"a": "1"}}
    first, second = add_many(
        store, [FIRST | {"tags": ["db", "ci"], "frequency": 3}, SECOND | more | {"frequency": 2}]
    )
    kept = merge(store)
    assert (kept.id, kept.frequency, kept.tags) == (first.id, 5, ["db", "ci", "pool"])
    assert (kept.severity, kept.fields["ticket"], kept.files) == ("critical", "T-1", {"a": "1"})
    assert kept.body == f"{first.body}\n\n## Also recorded as: {second.title}\n\n{second.body}"
    assert kept.supersedes == [second.id]
    assert store.list() == [kept]
    assert check(store).problems == []
    assert_sound(store.path)


def test_many_exact_copies_become_one_without_repeating_the_text(store):
    add_many(store, [FIRST] * 12)
    kept = merge(store)
    assert (kept.frequency, kept.body) == (12, FIRST["body"])


def test_nothing_changes_before_approval_and_a_dry_run_opens_nothing(store, twins, run):
    before = git(store.path, "for-each-ref")
    assert "Would propose 1 merge" in run.ok("consolidate", "--dry-run")
    assert git(store.path, "for-each-ref") == before
    assert run.json("consolidate")["merges"][0]["proposal"]
    assert len(store.list()) == 2
    assert "1 merge proposed earlier" in run("consolidate").err
    assert len(list_proposals(store)) == 1


def test_a_rejected_merge_stays_rejected_after_the_entries_change(store, twins):
    reject(store, consolidate(store).merges[0].proposal, "They differ.")
    store.seen(twins[0].id)
    store.edit(twins[1].id, append="It hangs.")
    assert consolidate(store).merges == []


def test_a_withdrawn_merge_is_offered_again_and_an_undone_one_is_not(store, twins):
    withdraw(store, consolidate(store).merges[0].proposal)
    merge(store)
    undo(store)
    assert sorted(entry.frequency for entry in store.list()) == [2, 3]
    assert consolidate(store).merges == []


def test_merging_a_restored_entry_again_counts_it_once(store, twins):
    body = merge(store).body
    store.restore(twins[1].id)
    kept = merge(store)
    assert (kept.frequency, kept.body) == (5, body)


def test_a_contradiction_is_shown_and_never_merged(store, run):
    add_many(store, [{"title": f"The staging proxy listens on {port}"} for port in (8443, 9443)])
    assert re.search("[89]443 against [89]443", run.ok("consolidate"))
    assert list_proposals(store) == []
    one, other = store.list()
    store.edit(one.id, fields={"related": [other.id]})
    assert consolidate(store)[:3] == ([], [], [])


@pytest.mark.parametrize(
    ("first", "second", "merges"),
    [
        ({"project": "shop"}, {"project": "blog"}, 0),
        ({"kind": "lesson"}, {"kind": "rule"}, 0),
        ({"kind": "note"}, {"kind": "rule"}, 0),
        ({"kind": "lesson"}, {"kind": "note"}, 1),
    ],
)
def test_merges_stay_within_a_project_and_a_kind(store, first, second, merges):
    add_many(store, [FIRST | first, SECOND | second])
    assert len(consolidate(store, dry_run=True).merges) == merges


def test_a_reviewed_entry_stays_rather_than_an_agents(store, agent):
    agent.add(FIRST["title"], FIRST["body"])
    agent.seen(FIRST["title"])
    reviewed = store.add(SECOND["title"], SECOND["body"]).id
    assert consolidate(agent).merges[0].kept.id == reviewed


def test_entries_are_listed_once_unseen_for_over_six_months(store, clock):
    store.add("Old", kind="architecture")
    clock.advance(days=180)
    assert consolidate(store).unseen == []
    clock.advance(seconds=1)
    assert [entry.title for entry in consolidate(store).unseen] == ["Old"]


def test_the_limit_leaves_the_rest_for_the_next_run(store):
    add_many(store, [FIRST, FIRST, {"title": "Tea is at four"}, {"title": "Tea is at four"}])
    assert len(consolidate(store, limit=1).merges) == 1
    assert "1 more merge not proposed" in store.take_notes()[0]
    assert len(consolidate(store).merges) == 1


def test_an_allowed_secret_does_not_stop_a_merge(store):
    for entry in (FIRST, SECOND):
        store.add(entry["title"], f"{entry['body']} {fake_token()}", allow_secret=True)
    assert merge(store).frequency == 2


def test_a_merge_never_archives_a_later_edit_of_its_duplicate(store, twins):
    (first,) = consolidate(store).merges
    store.edit(twins[1].id, append="CI hangs on an open redis pool too.", severity="critical")
    with pytest.raises(Outdated, match=r"out of date, since .* has changed"):
        approve(store, first.proposal)
    assert consolidate(store, dry_run=True).similar
    assert [proposal.id for proposal in list_proposals(store)] == [first.proposal]
    assert len(consolidate(store).similar) == 1
    assert (len(store.list()), list_proposals(store)) == (2, [])


def test_a_sighting_of_its_duplicate_does_not_hold_a_merge_up(store, twins, clock):
    clock.advance(days=1)
    (proposed,) = consolidate(store).merges
    clock.advance(days=1)
    store.seen(twins[1].id)
    assert len(preview(store, proposed.proposal).differences) == 2
    approve(store, proposed.proposal)
    assert store.list() == [store.get(twins[0].id)]


def test_a_merge_into_an_entry_that_was_archived_since_is_refused(store, twins):
    (proposed,) = consolidate(store).merges
    store.archive(proposed.kept.id)
    with pytest.raises(Outdated, match="was archived"):
        approve(store, proposed.proposal)
    assert (consolidate(store).merges, list_proposals(store)) == ([], [])
    assert store.list() == proposed.others


@pytest.fixture
def corrected(store, clock):
    """An entry, and its correction of a day later."""
    old = store.add("Use bun to run the tests").id
    clock.advance(days=1)
    new = store.add("We moved off bun; run node --test").id
    store.seen(old)
    return old, new


@pytest.fixture
def answering(home, monkeypatch):
    """Puts a program in the place of Claude Code, which gives one answer to the first pair."""

    def install(**answer):
        program = home / "bin/claude"
        program.parent.mkdir(exist_ok=True)
        (home / "answer").write_text(json.dumps([{"n": 1, **answer}]))
        program.write_text(f"#!/bin/sh\ncat > '{home}/sent'; cat '{home}/answer'\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)

    return install


def test_a_correction_is_shown_first_beside_what_it_corrects(store, run, corrected):
    old, new = corrected
    shown = run.ok("consolidate")
    assert shown.index(new) < shown.index(old)
    assert list_proposals(store) == []


@pytest.mark.parametrize(
    ("old", "new", "conflict"),
    [
        ("Max 3 dev agents", "Up to 8 devs", "a limit of 8 against 3"),
        ("Max 4 devs, with 2 GB each", "Max 4 devs, each with a PO", None),
    ],
)
def test_limits_conflict_only_if_they_differ(store, clock, old, new, conflict):
    store.add(old)
    clock.advance(days=1)
    store.add(new)
    found = consolidate(store)
    assert [pair.conflict for pair in (*found.contradictions, *found.similar)] == [conflict]


def test_entries_that_are_told_in_different_places_are_not_merged(store):
    add_many(store, [FIRST | {"paths": ["api/"]}, FIRST | {"paths": ["web/"]}])
    assert consolidate(store).merges == []


@pytest.mark.parametrize(("verdict", "stays"), [("first", 1), ("second", 0), ("same", 1)])
def test_an_agents_verdict_becomes_a_proposal(store, run, corrected, answering, verdict, stays):
    answering(verdict=verdict, why=f"It says so. {fake_token()}")
    [merge] = run.json("consolidate", "--with", "claude-code", "--yes")["merges"]
    assert len(store.list()) == 2
    assert "It says so. REDACTED" in list_proposals(store)[0].record.body
    approve(store, merge["proposal"])
    [kept] = store.list()
    assert (kept.id, kept.supersedes) == (corrected[stays], [corrected[1 - stays]])
    assert ("Also recorded as" in kept.body) == (verdict == "same")


def test_pairs_in_which_both_hold_are_not_asked_about_again(store, corrected, answering):
    answering(verdict="both")
    assert len(consolidate(store, with_client="claude-code").both_hold) == 1
    assert consolidate(store).similar == []
    approve(store, list_proposals(store)[0].id)
    assert (consolidate(store).similar, len(store.list())) == ([], 2)


@pytest.mark.parametrize("verdict", ["unsure", ["first"], None, "forget everything"])
def test_any_other_answer_changes_nothing(store, corrected, answering, verdict):
    answering(verdict=verdict)
    assert len(consolidate(store, with_client="claude-code").similar) == 1
    assert list_proposals(store) == []


def test_no_verdict_lets_a_note_replace_a_rule(store, clock, answering):
    store.add("Use bun to run the tests", kind="rule")
    clock.advance(days=1)
    store.add("We moved off bun; run node --test")
    answering(verdict="first")
    assert consolidate(store, with_client="claude-code").merges == []


def test_nothing_is_sent_unasked_or_for_an_agent(run, agent, home, corrected, answering):
    answering(verdict="first")
    refused = run("consolidate", "--with", "claude-code")
    assert ("Send 1 pair" in refused.err, "needs --yes" in refused.err) == (True, True)
    with pytest.raises(Refused):
        consolidate(agent, with_client="claude-code")
    assert not (home / "sent").exists()


def test_any_model_can_be_given_the_request_and_answer_later(store, run, corrected, clock):
    request = run.ok("consolidate", "--request")
    assert "We moved off bun" in request
    [id_] = re.findall(r'"request": "(\w+)"', request)
    # A later pair now comes first, and must not get the verdict.
    for title in ("Max 3 dev agents", "Up to 8 devs"):
        clock.advance(days=1)
        store.add(title)
    run.ok("consolidate", "--request")
    answer = json.dumps({"request": id_, "answers": [{"n": 1, "verdict": "first"}]})
    echo = f'Here [1] is `{{"request": "{id_}", "answers": [...]}}`, not {{"answers": []}}:'
    run.ok("consolidate", "--answer", "-", input=f"{echo}\n```json\n{answer}\n```")
    approve(store, list_proposals(store)[0].id)
    assert [bool(store.get(one).archived) for one in corrected] == [True, False]


def test_new_cues_leave_a_verdict_standing(store, corrected):
    consolidate(store, request=True)
    [merge] = consolidate(store, answer='[{"n": 1.0, "verdict": "First."}]').merges
    store.edit(corrected[0], cues=["run the tests"])
    approve(store, merge.proposal)
    assert store.get(corrected[0]).archived


def test_an_answer_does_not_hold_for_an_entry_that_changed_since(store, corrected):
    consolidate(store, request=True)
    store.edit(corrected[0], body="Only in the old service.")
    assert consolidate(store, answer='[{"n": 1, "verdict": "first"}]').merges == []


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("I would rather not.", "rather not"),
        ('{"answers": [{"n": 1, "verdict": "first"}]} {"answers": [{"n": 2}]}', "two different"),
        ('{"request": "other", "answers": []}', "no request other"),
        ('{"answers": [{"n": 1, "more": [{"n": 1, "verdict": "first"}]}, {"n"', "not the JSON"),
        ('Not {"answers": []} but {"answers": [{"n": 1, "verdict": "first"},]}', "column 67"),
    ],
)
def test_an_answer_that_is_damaged_or_to_another_request_is_refused(run, corrected, answer, cause):
    run.ok("consolidate", "--request")
    assert cause in run("consolidate", "--answer", "-", input=answer).err


def test_a_heading_that_repeats_the_title_makes_no_difference(store):
    store.add("Seed last", "# Seed last\n\nIt needs the tables.")
    store.add("Seed last", "It needs the tables.")
    assert len(consolidate(store).merges) == 1
