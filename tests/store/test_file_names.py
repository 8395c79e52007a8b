"""An entry's file is named after its title, and may be moved."""

import pytest

from memkit.memory.hand_edits import save
from memkit.memory.undo import undo
from memkit.queries.log import log
from memkit.view import View
from tests.support.room import assert_sound, commit_files, write_files


@pytest.mark.parametrize(
    ("title", "stem"),
    [
        ("Café: déjà vu", "cafe-deja-vu"),
        ("Новый сервер (CI/CD)", "новый-сервер-ci-cd"),
        ("部署の手順 ⚠️", "部署の手順"),
        ("गति सीमा", "गति-सीमा"),
        ("배포 순서", "배포-순서"),
        ("𠮷" * 120, "𠮷" * 48),
        ("!!! ⚠️", "entry"),
    ],
)
def test_a_name_keeps_the_letters_of_any_script(store, title, stem):
    entry = store.get(store.add(title).id)
    assert entry.path == f"memory/global/note/{stem}-{entry.id}.md"
    assert log(store, entry.id)
    assert_sound(store.path)


@pytest.mark.parametrize(("name", "text"), [("port.md", "8443"), ("a.md", "8443, not 443")])
def test_a_hand_made_file_keeps_its_id_when_it_moves(store, name, text):
    commit_files(store.path, {"memory/global/note/a.md": "# Port\n\n8443\n"})
    id_ = store.get("Port").id
    moved = {f"memory/global/lesson/{name}": f"# Port\n\n{text}\n"}
    write_files(store.path, {"memory/global/note/a.md": None} | moved)
    save(store)
    assert (store.get(id_).kind, store.get(id_).body) == ("lesson", f"# Port\n\n{text}")
    assert not View(store).files("forgotten/")
    assert_sound(store.path)


def move_with_git(store, old="memory/global/note/a.md", new="memory/global/note/b.md"):
    commit_files(store.path, {old: None, new: (store.path / old).read_bytes()})


@pytest.fixture
def port(store):
    """A hand-made file, and an entry that links to it."""
    commit_files(store.path, {"memory/global/note/a.md": "# Port\n\n8443\n"})
    store.add("Host", fields={"related": [store.get("Port").id]})
    return store.get("Port")


def test_the_write_after_a_move_with_git_gives_a_hand_made_file_its_id_back(store, port):
    move_with_git(store)
    store.edit(store.get("Port").id, body="# Port\n\n443")
    moved = store.get(store.get("Host").texts("related")[0])
    assert (moved.id, moved.body) == (port.id, "# Port\n\n443")
    assert moved.path == "memory/global/note/b.md"
    assert_sound(store.path)


def test_a_bare_undo_after_a_move_with_git_takes_back_the_move(store, port):
    move_with_git(store)
    undo(store)
    assert (store.get(port.id).path, store.get(port.id).body) == (port.path, port.body)
    assert_sound(store.path)


def test_a_moved_file_that_is_being_edited_gets_its_id_back_later(store, port):
    move_with_git(store)
    write_files(store.path, {"memory/global/note/b.md": "# Port\n\n443\n"})
    store.add("User")
    save(store)
    store.add("Group")
    assert store.get(port.id).body == "# Port\n\n443"
    assert_sound(store.path)


def test_another_text_under_the_same_title_is_another_entry(store, port):
    text = "# Port\n\nA wine.\n\nIt comes from the Douro.\n"
    commit_files(store.path, {port.path: None, "memory/global/note/wine.md": text})
    store.add("User")
    assert (store.get("Port").text, View(store).get(port.id)) == (text, None)
