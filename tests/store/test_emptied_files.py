"""Checked-out files that a power cut or a slip has emptied. That is never a wish to erase."""

import json

import pytest

from memkit import save, sync_store
from memkit.memory.hand_edits import rewrite
from memkit.model.errors import BadFile
from memkit.sync.clone import clone_store
from tests.support.room import assert_sound, git, write_files
from tests.support.sync import bare_remote

BLANKS = {"empty": b"", "nuls": b"\0" * 4096, "line end": b"\r\n", "mark": b"\xef\xbb\xbf"}


@pytest.fixture
def tea(store):
    return store.add("Tea", "Oolong.").entries[0]


def empty(store, *paths, content=b""):
    for path in paths:
        (store.path / path).write_bytes(content)


@pytest.mark.parametrize("content", BLANKS.values(), ids=BLANKS)
def test_save_restores_them_and_saves_the_real_edits(store, tea, run, content):
    cake = store.add("Cake", "Lemon.").entries[0]
    write_files(store.path, {cake.path: cake.text.replace("Lemon", "Lime")})
    empty(store, tea.path, "memkit.yaml", content=content)
    assert "restored 2 empty files" in run("save").err
    assert git(store.path, "show", "--name-only", "--format=") == cake.path
    assert (store.path / tea.path).read_text() == tea.text
    assert_sound(store.path)


@pytest.mark.parametrize("content", [b"", b"\0" * 64])
def test_nothing_advises_save_and_the_advice_mends_them(store, tea, run, content):
    empty(store, tea.path, content=content)
    for command in (["status"], ["show", "Tea"], ["list"], ["check"], ["diff"]):
        result = run(*command)
        assert "memkit save" not in result.out + result.err, command
    status = json.loads(run("status", "--json").out)
    assert (status["emptied"], status["next"][0]) == ([tea.path], "memkit check --fix")
    assert "would fix" in run("check", "--fix", "--dry-run").out
    assert (store.path / tea.path).read_bytes() == content
    before = store.repository.main()
    assert run("check", "--fix").status == 0
    assert store.repository.main() == before
    assert_sound(store.path)


def test_a_staged_edit_comes_back_with_its_file(store, tea):
    write_files(store.path, {tea.path: tea.text.replace("Oolong", "Sencha")})
    git(store.path, "add", "--all")
    empty(store, tea.path)
    save(store, [tea.path])
    assert store.get(tea.id).body == "Sencha."


def test_a_plain_commit_is_refused_and_save_still_mends_it(store, tea):
    before = store.repository.main()
    empty(store, tea.path)
    git(store.path, "add", "--all")
    git(store.path, "commit", "-m", "All", check=False)
    save(store, [tea.path])
    assert store.repository.main() == before
    assert_sound(store.path)


def test_a_write_goes_over_one(store, tea):
    empty(store, tea.path)
    store.edit(tea.id, append="Green.")
    assert_sound(store.path)


def test_an_editor_that_leaves_nothing_erases_nothing(store):
    write_files(store.path, {"memory/global/note/plain.md": "# Plain\n\nNo header.\n"})
    (entry,) = save(store).entries
    with pytest.raises(BadFile, match="emptied"):
        rewrite(store, entry.id, "")


def test_sync_carries_edits_past_them_and_sends_no_erasure(home, store, tea):
    cake = store.add("Cake", "Lemon.\n\nWith icing.\n\nOn Sundays.").entries[0]
    jam = store.add("Jam", "Plum.").entries[0]
    bare_remote(home / "remote.git")
    sync_store(store, remote=str(home / "remote.git"))
    with clone_store(str(home / "remote.git"), home / "other")[0] as other:
        other.edit(tea.id, body="Sencha.")
        other.edit(cake.id, body=cake.body.replace("Sundays", "Mondays"))
        sync_store(other)
        write_files(store.path, {cake.path: cake.text.replace("Lemon", "Lime")})
        empty(store, tea.path, jam.path)
        sync_store(store)
        assert "Sencha" in (store.path / tea.path).read_text()
        save(store)
        sync_store(store)
        sync_store(other)
        assert {entry.title: entry.body for entry in other.list()} == {
            "Tea": "Sencha.",
            "Cake": "Lime.\n\nWith icing.\n\nOn Mondays.",
            "Jam": "Plum.",
        }
