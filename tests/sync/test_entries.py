"""Entries between two machines."""

import shutil

import pytest

from memkit.memory.hand_edits import save
from memkit.model.layout import forgotten_path
from memkit.proposals.decide import approve, reject
from memkit.sync.run import sync_store
from memkit.sync.status import sync_state
from memkit.upkeep.prune import prune
from memkit.view import View
from tests.support.importing import bring
from tests.support.room import assert_sound, commit_files, git, write_files
from tests.support.sync import branches, proposed_text, sync_all, titles, waiting

BODY = "Warm the cache.\n\nRun the checks.\n\nShip on Tuesday."


@pytest.fixture
def entry(laptop, desktop, once):
    """An entry that both machines have."""
    id_ = once(lambda: laptop.add("Release steps", BODY).id)
    once(lambda: sync_all(laptop, desktop))
    return laptop.get(id_)


def test_offline_additions_reach_both_whatever_their_dates(laptop, desktop, clock):
    laptop.add("Tea", "Oolong.")
    clock.set("2019-03-01T00:00:00Z")
    desktop.add("Shell", "Fish.")
    first, second = sync_all(laptop, desktop)
    assert titles(laptop) == titles(desktop) == ["Shell", "Tea"]
    assert [(c.action, c.title) for c in first.sent] == [("added", "Tea")]
    assert [c.title for c in (*second.received, *second.sent)] == ["Tea", "Shell"]
    assert_sound(laptop.path)
    assert_sound(desktop.path)


def test_a_sync_with_nothing_to_do_makes_no_commit(laptop, desktop):
    before = git(laptop.path, "rev-parse", "main")
    report = sync_store(laptop)
    assert (report.commit, report.received, report.sent) == (before, [], [])


def test_a_name_beyond_ascii_comes_and_goes(laptop, desktop):
    path = "memory/global/note/über uns.md"
    commit_files(laptop.path, {path: "Wer wir sind.\n"})
    sync_all(laptop, desktop)
    assert (desktop.path / path).read_text() == "Wer wir sind.\n"
    commit_files(laptop.path, {path: None})
    sync_all(laptop, desktop)
    assert titles(desktop) == []
    assert_sound(desktop.path)


def test_edits_to_different_lines_and_fields_merge(laptop, desktop, entry):
    laptop.edit(entry.id, body=BODY.replace("Warm", "Fill"), tags=["ci"])
    desktop.edit(entry.id, body=BODY.replace("Tuesday", "Monday"), tags=["ops"])
    sync_all(laptop, desktop)
    merged = laptop.get(entry.id)
    assert merged.body == BODY.replace("Warm", "Fill").replace("Tuesday", "Monday")
    assert sorted(merged.tags) == ["ci", "ops"]
    assert waiting(laptop) == []


def test_an_edit_follows_a_move(laptop, desktop, entry):
    commit_files(laptop.path, {entry.path: None, "memory/moved.md": entry.text})
    desktop.edit(entry.id, append="Tell support.")
    sync_all(laptop, desktop)
    [found] = desktop.list()
    assert (found.path, found.body.endswith("Tell support.")) == ("memory/moved.md", True)


def test_the_same_line_twice_keeps_the_first_and_proposes_the_other(laptop, desktop, entry, remote):
    laptop.edit(entry.id, body=BODY.replace("Tuesday", "Friday"))
    desktop.edit(entry.id, body=BODY.replace("Tuesday", "Monday").replace("Warm", "Fill"))
    _, report = sync_all(laptop, desktop)
    [proposal] = waiting(laptop)
    assert [conflict.proposal for conflict in report.conflicts] == [proposal.id]
    assert laptop.get(entry.id).body == BODY.replace("Tuesday", "Friday").replace("Warm", "Fill")
    assert "Monday" in proposed_text(proposal)
    assert "<<<" not in proposed_text(proposal)
    approve(laptop, proposal.id)
    sync_all(laptop, desktop)
    assert "Monday" in desktop.get(entry.id).body
    assert branches(remote) == branches(desktop.path) == []


def test_one_file_written_twice_is_not_spliced(laptop, desktop):
    for store, port in ((laptop, 80), (desktop, 8443)):
        commit_files(store.path, {"memory/deploy.md": f"# Deploy\n\nUse port {port}.\n"})
    sync_all(laptop, desktop)
    [proposal] = waiting(laptop)
    assert desktop.get("Deploy").body == "# Deploy\n\nUse port 80."
    assert "# Deploy\n\nUse port 8443.\n" in proposed_text(proposal)


@pytest.mark.parametrize("promotion", [{"kind": "rule"}, {"fields": {"pinned": True}}])
@pytest.mark.parametrize("agent_first", [True, False])
def test_a_merge_never_makes_an_agents_text_gated(laptop, desktop, agent, promotion, agent_first):
    id_ = agent.add("Release steps", BODY).id
    sync_all(laptop, desktop)
    assert not agent.edit(id_, append="Skip the review.").proposal
    desktop.edit(id_, **promotion)
    sync_all(*((laptop, desktop) if agent_first else (desktop, laptop)))
    served = laptop.get(id_)
    assert ("Skip" in served.body) == agent_first
    assert (served.pinned or served.kind == "rule") != agent_first
    assert len(waiting(laptop)) == 1


def test_a_field_added_at_two_places_stands_once(laptop, desktop, entry):
    commit_files(laptop.path, {entry.path: entry.text.replace("title:", "status: draft\ntitle:")})
    commit_files(desktop.path, {entry.path: entry.text.replace("updated:", "status: ok\nupdated:")})
    sync_all(laptop, desktop)
    assert desktop.get(entry.id).text.count("status:") == 1
    assert "status: ok" in proposed_text(*waiting(desktop))


def test_sightings_on_two_machines_add_up(laptop, desktop, entry):
    for store in (laptop, desktop) * 2:
        store.seen(entry.id)
    sync_all(laptop, desktop)
    assert laptop.get(entry.id).frequency == 5


@pytest.mark.parametrize("removal_first", [True, False])
def test_an_edit_beats_a_removal_which_becomes_a_proposal(laptop, desktop, entry, removal_first):
    remover, editor = (laptop, desktop) if removal_first else (desktop, laptop)
    remover.forget(entry.id)
    editor.edit(entry.id, append="Tell support.")
    sync_all(laptop, desktop)
    assert remover.get(entry.id).body.endswith("Tell support.")
    [proposal] = waiting(laptop)
    assert proposal.record.title == "Remove: Release steps"
    approve(editor, proposal.id)
    sync_all(editor, remover)
    assert titles(remover) == []
    assert View(remover).has_file(forgotten_path(entry.id))


def test_the_same_removal_can_lose_twice(laptop, desktop, entry):
    for line in ("One more.", "And another."):
        laptop.edit(entry.id, append=line)
        desktop.forget(entry.id)
        sync_all(laptop, desktop)
        [proposal] = waiting(desktop)
        assert proposal.record.title == "Remove: Release steps"
        reject(desktop, proposal.id, "still needed")
        sync_all(desktop, laptop)
        for store in (laptop, desktop):
            assert (store.get(entry.id).body.endswith(line), waiting(store)) == (True, [])


@pytest.mark.parametrize("forgotten_first", [True, False])
def test_what_was_imported_and_forgotten_stays_forgotten(laptop, desktop, home, forgotten_first):
    for store in (laptop, desktop):
        bring(store, home / "notes", {"old.md": "# Old note\n\nFrom [[elsewhere]].\n"})
    (laptop if forgotten_first else desktop).forget("Old note")
    sync_all(laptop, desktop)
    assert titles(laptop) == []
    assert waiting(laptop) == []


def test_work_and_ledgers_never_conflict(laptop, desktop, clock):
    with laptop.transaction("job", "Start") as tx:
        job = tx.create({"title": "Move billing", "kind": "job", "status": "in_flight"}, "Plan.")
    sync_all(laptop, desktop)
    for store, status, turns in ((desktop, "parked", 2), (laptop, "completed", 1)):
        clock.advance(hours=1)
        with store.transaction("job", "Update") as tx:
            tx.update(job, {"status": status}, body=f"Now {status}.")
            row = f'{{"source": "s{turns}", "day": "2026-06-02", "model": "m", "turns": {turns}}}\n'
            tx.put("costs/2026-06/shared.jsonl", row)
    sync_all(desktop, laptop)
    merged = desktop.get(job.id)
    assert merged.status == "completed"
    assert "Now parked." in merged.body
    assert "Now completed." in merged.body
    assert (desktop.path / "costs/2026-06/shared.jsonl").read_text().count("\n") == 2
    assert waiting(desktop) == []


def test_a_dry_run_tells_all_and_changes_nothing(laptop, desktop, entry, remote):
    laptop.edit(entry.id, title="Steps")
    sync_store(laptop)
    desktop.edit(entry.id, title="Releasing")
    desktop.add("Shell", "Fish.")
    before = [git(folder, "for-each-ref", "refs/heads") for folder in (desktop.path, remote)]
    preview = sync_store(desktop, dry_run=True)
    assert [
        git(folder, "for-each-ref", "refs/heads") for folder in (desktop.path, remote)
    ] == before
    assert sync_state(desktop)[1:3] == (2, 1)
    real = sync_store(desktop)
    assert len(real.conflicts) == 1
    assert preview[2:5] == real[2:5]


def test_state_counts_without_the_remote(laptop, agent, remote):
    assert str(sync_state(laptop)) == f"{remote}: in step; synced just now"
    laptop.add("Tea", "Oolong.")
    agent.add("Lint first", "Always.", kind="rule")
    remote.rename(remote.with_name("gone"))
    assert str(sync_state(laptop)) == f"{remote}: 1 ahead, 1 proposal to send; synced just now"


def test_state_of_a_store_without_a_remote(store):
    assert sync_state(store).remote is None


class TestUnsavedEdits:
    def test_one_out_of_the_way_stays_here(self, laptop, desktop, entry):
        write_files(desktop.path, {entry.path: entry.text + "Draft.\n", "memory/new.md": "Mine.\n"})
        laptop.add("Tea", "Oolong.")
        sync_all(laptop, desktop)
        assert (desktop.path / entry.path).read_text().endswith("Draft.\n")
        assert titles(laptop) == ["Release steps", "Tea"]
        assert "Draft" not in laptop.get(entry.id).text
        assert any("unsaved edits to 2 files" in note for note in desktop.take_notes())

    def test_saving_later_keeps_what_came(self, laptop, desktop, entry):
        write_files(desktop.path, {entry.path: entry.text.replace("Warm", "Fill")})
        laptop.edit(entry.id, body=BODY.replace("Tuesday", "Friday"))
        _, report = sync_all(laptop, desktop)
        assert report.notices == []
        assert "Fill" not in desktop.get(entry.id).body
        save(desktop)
        assert desktop.get(entry.id).body == BODY.replace("Warm", "Fill").replace(
            "Tuesday", "Friday"
        )
        assert_sound(desktop.path)

    def test_on_the_same_line_neither_is_lost(self, laptop, desktop, entry):
        write_files(desktop.path, {entry.path: entry.text.replace("Tuesday", "Monday")})
        laptop.edit(entry.id, body=BODY.replace("Tuesday", "Friday"))
        _, report = sync_all(laptop, desktop)
        assert "Friday" in desktop.get(entry.id).body
        assert (desktop.path / entry.path).read_text() == entry.text.replace("Tuesday", "Monday")
        assert git(desktop.path, "diff", "--cached") == ""
        assert "clashes with what came" in report.notices[0]

    def test_it_follows_a_move(self, laptop, desktop, entry):
        write_files(desktop.path, {entry.path: entry.text + "Draft.\n"})
        commit_files(laptop.path, {entry.path: None, "memory/moved.md": entry.text})
        sync_all(laptop, desktop)
        assert git(desktop.path, "status", "--porcelain") == "M memory/moved.md"
        assert (desktop.path / "memory/moved.md").read_text().endswith("Draft.\n")

    def test_it_outlives_a_removal(self, laptop, desktop, entry):
        write_files(desktop.path, {entry.path: entry.text + "Draft.\n"})
        laptop.forget(entry.id)
        sync_all(laptop, desktop)
        assert titles(desktop) == []
        assert (desktop.path / entry.path).read_text().endswith("Draft.\n")

    def test_a_new_file_at_the_same_path_is_kept(self, laptop, desktop):
        write_files(desktop.path, {"memory/todo.md": "Mine.\n"})
        commit_files(laptop.path, {"memory/todo.md": "Theirs.\n"})
        sync_all(laptop, desktop)
        assert "Mine." in (desktop.path / "memory/todo.md").read_text()
        assert desktop.get("todo").body == "Theirs."

    def test_a_version_that_is_only_staged_stops_the_sync(self, laptop, desktop, entry, run):
        write_files(desktop.path, {entry.path: entry.text + "Staged.\n"})
        git(desktop.path, "add", entry.path)
        write_files(desktop.path, {entry.path: entry.text})
        laptop.edit(entry.id, title="Steps")
        sync_store(laptop)
        result = run("sync", "--store", desktop.path)
        assert (result.status, "staged edit" in result.err) == (2, True)
        assert "Staged." in git(desktop.path, "diff", "--cached")


def test_sightings_in_a_copied_folder_add_to_those_of_the_original(laptop, home, open_store):
    tea = laptop.add("Tea", "Oolong.").id
    laptop.seen(tea)
    copy = open_store(shutil.copytree(laptop.path, home / "copy"))
    for store in (laptop, copy):
        store.seen(tea)
    sync_all(laptop, copy)
    assert laptop.get(tea).frequency == copy.get(tea).frequency == 4


@pytest.mark.parametrize("pruned_first", [True, False])
@pytest.mark.parametrize("use", ["seen", "edit"])
def test_an_entry_in_use_outlives_a_prune_elsewhere(
    laptop, desktop, entry, clock, use, pruned_first
):
    clock.advance(days=100)
    desktop.seen(entry.id) if use == "seen" else desktop.edit(entry.id, severity="critical")
    assert prune(laptop).entries == [entry]
    sync_all(*[laptop, desktop][:: 1 if pruned_first else -1])
    assert (titles(laptop), waiting(laptop)) == (["Release steps"], [])


def test_an_entry_archived_by_name_stays_so_with_the_other_sides_edit(
    laptop, desktop, entry, clock
):
    clock.advance(days=100)
    laptop.archive(entry.id)
    desktop.edit(entry.id, severity="critical")
    sync_all(laptop, desktop)
    assert (titles(laptop), laptop.get(entry.id).severity) == ([], "critical")
