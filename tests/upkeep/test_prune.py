import pytest

from memkit.memory.undo import undo
from memkit.model.errors import InvalidInput
from memkit.proposals.decide import approve
from memkit.upkeep.due import upkeep_due
from memkit.upkeep.prune import prune
from tests.support.room import assert_sound, commit_files, git
from tests.support.upkeep import add_many, configure


def titles(pruning):
    return sorted(entry.title for entry in pruning.entries)


def add_session(store, title, status):
    with store.transaction("add", title) as tx:
        tx.create({"title": title, "kind": "session", "status": status}, "")


@pytest.mark.parametrize(("days", "edge"), [(None, 90), (10, 10), (0, 0)])
def test_an_entry_stays_until_the_threshold_has_passed(store, clock, days, edge):
    store.add("Old")
    clock.advance(days=edge)
    assert titles(prune(store, days)) == []
    clock.advance(seconds=1)
    assert titles(prune(store, days)) == ["Old"]
    assert store.get("Old").archived


def test_completed_sessions_go_after_seven_days_and_others_stay(store, clock):
    for status in ("completed", "active", "interrupted"):
        add_session(store, status, status)
    clock.advance(days=7)
    assert titles(prune(store)) == []
    clock.advance(seconds=1)
    assert titles(prune(store)) == ["completed"]


def test_a_pruned_session_still_counts_in_history_and_costs(store, clock, run):
    run.ok("session", "start", "Move billing")
    run.ok("cost", "add", "--model", "acme-9", "--input", "1234", "--usd", "2.50")
    run.ok("session", "end")
    clock.advance(days=8)
    costs = run.ok("cost", "--by", "session")
    assert "2.50" in costs
    assert titles(prune(store)) == ["Move billing"]
    assert run.ok("cost", "--by", "session") == costs
    assert "Move billing" in run.ok("session", "list")


def test_seeing_editing_or_restoring_starts_the_time_again(store, clock):
    add_many(store, [{"title": title} for title in ("Seen", "Edited", "Left")])
    clock.advance(days=80)
    store.seen("Seen")
    store.edit("Edited", append="Still so.")
    clock.advance(days=80)
    assert titles(prune(store)) == ["Left"]
    store.restore("Left")
    assert titles(prune(store)) == []


def test_what_matters_and_what_has_no_date_is_exempt(store, clock):
    pruned = ["decision", "failure", "lesson", "note", "pattern"]
    kinds = [*pruned, "architecture", "preference", "rule", "skill"]
    add_many(store, [{"title": kind, "kind": kind} for kind in kinds])
    add_many(store, [{"title": level, "severity": level} for level in ("critical", "security")])
    store.add("Pinned", fields={"pinned": True})
    commit_files(store.path, {"memory/global/note/undated.md": "# Undated\n"})
    clock.advance(days=900)
    assert titles(prune(store)) == pruned


@pytest.mark.parametrize(("kinds", "taken"), [("[preference]", ["Taste"]), ("[]", [])])
def test_kinds_and_age_are_settings(store, clock, kinds, taken):
    add_many(store, [{"title": "Taste", "kind": "preference"}, {"title": "Note"}])
    configure(store, f"prune: {{days: 3, kinds: {kinds}}}")
    clock.advance(days=4)
    assert titles(prune(store)) == taken


def test_a_dry_run_changes_nothing_and_a_prune_is_one_commit_to_undo(store, clock, run):
    add_many(store, [{"title": "A", "project": "shop"}, {"title": "B", "kind": "lesson"}])
    clock.advance(days=91)
    before = git(store.path, "rev-parse", "main")
    report = run.ok("prune", "--dry-run")
    assert "global   lesson        1\nshop     note          1\ntotal:                 2" in report
    assert git(store.path, "rev-parse", "main") == before
    assert "Archived 2 entries" in run.ok("prune")
    assert git(store.path, "rev-parse", "main~") == before
    undo(store)
    assert git(store.path, "diff", before, "main") == ""
    assert_sound(store.path)


def test_a_named_project_is_pruned_alone(store, clock, run):
    add_many(store, [{"title": "A", "project": "shop"}, {"title": "B"}])
    clock.advance(days=91)
    assert run.json("prune", "--project", "shop")["counts"] == [
        {"project": "shop", "kind": "note", "entries": 1}
    ]


def test_an_agents_prune_of_reviewed_entries_is_one_proposal(store, agent, clock):
    add_many(store, [{"title": "A"}, {"title": "B"}])
    clock.advance(days=91)
    proposal = prune(agent).written.proposal
    assert len(store.list()) == 2
    approve(store, proposal)
    assert store.list() == []


@pytest.mark.parametrize("days", [-1, 10**9])
def test_an_impossible_age_is_refused(store, days):
    with pytest.raises(InvalidInput, match="days: expected a whole number"):
        prune(store, days)


def test_upkeep_is_due_past_fifty_of_a_kind_in_a_project(store):
    add_many(store, [{"title": f"N{n}", "project": "shop"} for n in range(50)])
    add_many(store, [{"title": "Elsewhere"}, {"title": "L", "kind": "lesson", "project": "shop"}])
    assert upkeep_due(store) == []
    store.add("One more", project="shop")
    assert upkeep_due(store) == ["51 notes in shop; see: memkit consolidate --dry-run"]
    store.archive("One more")
    assert upkeep_due(store) == []


def test_upkeep_is_due_when_a_prune_would_archive_something(store, clock):
    store.add("Old")
    clock.advance(days=90)
    assert upkeep_due(store) == []
    clock.advance(seconds=1)
    assert upkeep_due(store) == ["1 old entry can be archived; see: memkit prune --dry-run"]
