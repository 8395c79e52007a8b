"""An entry's file is named after its title, and may be moved."""

import pytest

from memkit.memory.hand_edits import save
from memkit.read.log import log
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
    assert not store.snapshot().files("forgotten/")
    assert_sound(store.path)
