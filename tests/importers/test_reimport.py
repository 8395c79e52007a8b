"""Importing again: after a change, from another folder, and on another machine."""

import shutil

import pytest

from memkit.importers.importing import import_path
from memkit.proposals.find import list_proposals
from memkit.sync.run import sync_store
from tests.support.import_fixtures import ADR, MARKDOWN, MEOWKIT
from tests.support.importing import bring, entries, reasons, results, source
from tests.support.room import assert_sound, git

NOTES = {"README.md": "# Read me\n\nOne.\n", "b.md": "Two.\n", "c.md": "Three.\n"}


def test_a_changed_source_updates_the_same_entry(store, home):
    bring(store, home / "n", {"a.md": "---\ntags: [x]\nold: 1\n---\n# Before\n"})
    [before] = entries(store)
    report = bring(store, home / "n", {"a.md": "---\ntype: lesson\n---\n# After\n"})
    [after] = entries(store)
    assert results(report) == {"a.md": "updated"}
    assert (after.id, after.title, after.kind, after.tags) == (before.id, "After", "lesson", [])
    assert "old" not in after.fields
    assert_sound(store.path)


def test_an_edit_in_memkit_is_kept_until_overwritten(store, home):
    bring(store, home / "n", {"a.md": "One"})
    store.edit("a", body="Mine")
    assert results(bring(store, home / "n")) == {"a.md": "unchanged"}
    assert "edited" in reasons(bring(store, home / "n", {"a.md": "Two"}))["a.md"]
    assert store.get("a").body == "Mine"
    bring(store, home / "n", overwrite=True)
    assert store.get("a").body == "Two"


def test_tagging_pinning_and_confirming_do_not_stop_new_text(store, home):
    bring(store, home / "n", {"a.md": "One"})
    store.edit("a", tags=["mine"], fields={"pinned": True})
    store.seen("a")
    bring(store, home / "n", {"a.md": "Two"})
    entry = store.get("a")
    assert (entry.body, entry.tags, entry.pinned, entry.frequency) == ("Two", ["mine"], True, 2)


def test_counts_from_the_source_and_from_memkit_add_up(store, home):
    bring(store, home / "n", {"a.md": "---\nfrequency: 3\n---\nOne"})
    store.seen("a")
    bring(store, home / "n", {"a.md": "---\nfrequency: 5\n---\nOne"})
    assert store.get("a").frequency == 6


def test_what_was_forgotten_or_archived_stays_so(store, home):
    bring(store, home / "n", NOTES)
    store.forget("b")
    store.archive("c")
    report = bring(store, home / "n", {"b.md": "New", "c.md": "New"})
    assert reasons(report) == {"b.md": "it was forgotten in memkit"}
    assert [entry.title for entry in store.list()] == ["Read me"]


def test_a_file_that_left_the_source_is_kept_and_named(store, home):
    bring(store, home / "n", NOTES)
    import_path(store, home / "n" / "c.md")
    assert store.take_notes() == []
    bring(store, home / "n", {"b.md": None})
    assert store.take_notes() == ["kept, though no longer in n: b.md"]
    assert len(entries(store)) == 3


def test_a_folder_that_moved_or_was_renamed_is_the_same_source(store, home):
    bring(store, home / "notes", NOTES)
    moved = shutil.move(home / "notes", home / "elsewhere" / "notes")
    assert bring(store, moved, dict.fromkeys(NOTES, "All new")).counts["updated"] == 3
    renamed = moved.rename(home / "jottings")
    assert bring(store, renamed, {"b.md": "Newer"}).counts["updated"] == 1
    assert len(entries(store)) == 3


def test_two_folders_with_a_readme_stay_apart(store, open_store, home):
    folders = [home / "a" / "docs", home / "b" / "docs", home / "wiki"]
    for _ in range(2):
        for number, folder in enumerate(folders):
            bring(store, folder, {"README.md": f"Text {number}"})
    bring(open_store(project="other"), folders[0])
    assert sorted(entry.body for entry in entries(store)) == [
        "Text 0",
        "Text 0",
        "Text 1",
        "Text 2",
    ]


def test_a_name_says_which_source_it_is(store, home):
    bring(store, home / "a", {"x.md": "One"}, name="handbook")
    assert results(bring(store, home / "b", {"x.md": "Two"}, name="handbook")) == {
        "x.md": "updated"
    }


def test_a_renamed_project_keeps_its_imports(store, open_store, home, run):
    bring(open_store(project="old"), home / "n", NOTES)
    store.forget("b")
    run.ok("project", "rename", "old", "new")
    report = bring(open_store(project="new"), home / "n")
    assert (report.commit, len(entries(store))) == (None, 2)


def test_a_waiting_or_rejected_rule_is_not_proposed_again(store, home, run):
    file = source(home / "p", {"CLAUDE.md": "## One\n\nFirst.\n"}) / "CLAUDE.md"
    first = import_path(store, file)
    assert results(import_path(store, file)) == {"CLAUDE.md#one": "unchanged"}
    run.ok("reject", first.proposal, "--reason", "No")
    file.write_text("## One\n\nFirst.\n\n## Two\n\nSecond.\n")
    second = import_path(store, file)
    assert reasons(second)["CLAUDE.md#one"] == f"it was rejected in proposal {first.proposal}"
    run.ok("approve", second.proposal, "--i-approve")
    assert results(import_path(store, file))["CLAUDE.md#two"] == "unchanged"
    file.write_text("## Two\n\nChanged.\n")
    assert results(import_path(store, file)) == {"CLAUDE.md#two": "proposed"}
    assert (store.get("Two").body, len(list_proposals(store))) == ("Second.", 1)
    file.write_text("## Two\n\nChanged again.\n")
    assert "another version waits" in import_path(store, file).failures[0].reason


def test_the_same_import_on_two_machines_syncs_to_one_copy(store, open_store, home, run, clock):
    git(home, "init", "--quiet", "--bare", "remote.git")
    run.ok("sync", "--remote", home / "remote.git")
    run.ok("clone", home / "remote.git", home / "second")
    other = open_store(home / "second", actor="human:kim")
    files = MARKDOWN | ADR | MEOWKIT
    bring(store, home / "here" / "notes", files)
    clock.advance(days=3)
    bring(other, home / "there" / "notes", files)
    imported = entries(store)
    assert entries(other) == imported
    store.forget("Hugo page")
    for machine in (store, other, store):
        sync_store(machine)
    assert entries(store) == entries(other) == [e for e in imported if e.title != "Hugo page"]
    assert list_proposals(store) == list_proposals(other) == []
    assert bring(other, home / "there" / "notes").commit is None


def test_an_import_that_was_undone_can_be_made_again(store, home, run):
    run.ok("undo", bring(store, home / "n", NOTES).commit, "--yes")
    assert entries(store) == []
    assert bring(store, home / "n").counts["imported"] == 3


@pytest.mark.parametrize("name", ["a.md", "CLAUDE.md"])
def test_an_outdated_copy_does_not_put_older_text_back(store, run, home, name):
    def take(text, **options):
        report = import_path(store, source(home / "n", {name: f"# A\n\n{text}"}) / name, **options)
        if report.proposal:
            run.ok("approve", report.proposal, "--i-approve")
        return store.get("A").body.removeprefix("# A\n\n")

    texts = ["One", "Two", "Three", "One", "Two", "Four"]
    assert [take(text) for text in texts] == ["One", "Two", "Three", "Three", "Three", "Four"]
    assert take("One", overwrite=True) == "One"
