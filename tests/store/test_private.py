"""What memkit writes of a person's memory is closed to the machine's other users."""

import os
import stat
import sys

import pytest

from memkit import Store, sync_store
from memkit.sync.clone import clone_store
from tests.support.room import git, make_repository
from tests.support.sync import bare_remote

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no such modes")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def read_afresh(path):
    """As the first command after an upgrade does, which builds the index."""
    for file in path.glob(".git/memkit/index*"):
        file.unlink()
    with Store.open(path) as store:
        store.list()


@pytest.mark.parametrize("is_there", [False, True])
def test_a_new_store_and_a_clone(home, is_there):
    for name in ("new", "clone") * is_there:
        (home / name).mkdir()
    bare_remote(home / "remote.git")
    with Store.init(home / "new") as store:
        assert mode(home / "new") == 0o700
        sync_store(store, remote=str(home / "remote.git"))
    clone_store(str(home / "remote.git"), home / "clone")[0].close()
    assert mode(home / "clone") == 0o700


def test_an_open_store_is_closed_once_and_may_be_opened_again(home, store):
    git(home, "clone", "--quiet", str(store.path), "plain")
    read_afresh(home / "plain")
    assert mode(home / "plain") == 0o700
    (home / "plain").chmod(0o750)
    read_afresh(home / "plain")
    assert mode(home / "plain") == 0o750


def test_a_store_that_git_is_set_to_share_stays_open(home, store):
    git(home, "clone", "--quiet", "--config=core.sharedRepository=group", str(store.path), "ours")
    before = mode(home / "ours")
    read_afresh(home / "ours")
    assert mode(home / "ours") == before != 0o700


def test_the_folder_of_an_index_elsewhere(home, store, run):
    run("init", "--index-in", home / "disk")
    (folder,) = (home / "disk").iterdir()
    assert mode(folder) == 0o700
    folder.chmod(0o755)
    run("list")
    assert mode(folder) == 0o700


def test_exports_and_a_persons_own_rules_but_not_a_projects(home, store, run, monkeypatch):
    store.add("Be brief", "One line.", kind="rule")
    run("export", "--output", home / "all.json")
    run("publish", "--global", "--file", home / "own" / "CLAUDE.md")
    monkeypatch.chdir(make_repository(home / "shop"))
    run("publish", "--with-global", "--file", "AGENTS.md")
    written = ("all.json", "own/CLAUDE.md", "shop/AGENTS.md")
    assert [mode(home / name) for name in written] == [0o600, 0o600, 0o644]
