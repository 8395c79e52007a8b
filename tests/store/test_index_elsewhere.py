"""A store on a network file system, with its databases on each machine's own disk."""

import os
import shutil

import pytest

from memkit import purge_texts, use_of
from memkit.calls.targets import ToolCall
from memkit.overview.doctor import examine
from memkit.recall.deliver import Conversation
from memkit.recall.quick import Quick
from memkit.team.membership import join_team
from memkit.view import View
from tests.support.teams import clone, make_remote, titles


@pytest.fixture
def disk(home, store, run):
    store.add("Acme pays late", "Remind Acme.")
    store.close()
    assert run("init", "--index-in", str(home / "disk")).status == 0
    return home / "disk"


def databases(folder):
    return sorted(file.name.partition("-")[0] for file in folder.rglob("*.sqlite"))


def test_no_database_that_needs_shared_memory_stays_in_the_store(
    home, disk, open_store, monkeypatch
):
    remote, _ = make_remote(home, "shop", {".memkit/lesson/port.md": "# Staging has 8443\n"})
    monkeypatch.chdir(clone(remote, home / "shop"))
    store = open_store()
    join_team(store)
    Conversation(View(store), "one").before_tool("ls")
    Conversation(View(store), "one").start()
    assert titles(store) == ["Acme pays late", "Staging has 8443"]
    assert databases(store.path) == ["events.sqlite"]
    assert store.event_log.query("PRAGMA journal_mode") == [("delete",)]
    assert databases(disk) == ["index", "index"]
    assert Quick(str(store.path)).is_quiet(ToolCall(str(home / "shop"), "ls"))


def test_use_counts_outlast_a_move_there_and_back(home, store, run, open_store):
    id_ = store.add("Seeding", "Twice.", commands=["make seed"]).id
    Conversation(View(store), "one").before_tool("make seed")
    before = use_of(store, [id_])
    assert before[id_].last
    for place in (home / "disk", store.path):
        store.close()
        run("init", "--index-in", str(place))
        assert use_of(store, [id_]) == before
    assert list((home / "disk").iterdir()) == []


def test_a_machine_with_an_older_index_does_not_trust_anothers_check(
    home, disk, open_store, monkeypatch
):
    Conversation(View(open_store()), "one").before_tool("ls")
    assert Quick(None).is_quiet(ToolCall(str(home), "ls"))
    other = os.uname_result(("", "another", "", "", ""))
    monkeypatch.setattr(os, "uname", lambda: other)
    assert not Quick(None).is_quiet(ToolCall(str(home), "ls"))


def test_purge_cleans_it(disk, open_store):
    store = open_store()
    Conversation(View(store), "acme").start()
    assert not purge_texts(store, ["Acme"]).left
    store.close()
    assert databases(disk) == ["index"]
    files = [file for file in disk.rglob("*") if file.is_file()]
    assert [file for file in files if b"acme" in file.read_bytes().lower()] == []


def test_a_folder_that_somebody_else_planted_is_not_used(home, disk, open_store):
    (folder,) = disk.iterdir()
    shutil.rmtree(folder)
    (home / "theirs").mkdir()
    folder.symlink_to(home / "theirs")
    assert titles(open_store()) == ["Acme pays late"]
    assert databases(home / "theirs") == []
    assert [one.level for one in examine() if one.check == "index"] == ["warning"]


def holding(folder, text):
    return [f.name for f in folder.rglob("*") if f.is_file() and text in f.read_bytes().lower()]


@pytest.mark.parametrize("is_brought_back", [False, True])
def test_another_machine_cleans_itself_at_its_next_command(home, disk, run, is_brought_back):
    run("search", "acme")
    shutil.copytree(disk, home / "theirs")
    if is_brought_back:
        run("init", "--index-in", home / ".memkit")
    assert f"under {disk}" in run("purge", "Acme", "--yes").err
    shutil.rmtree(disk)
    (home / "theirs").rename(disk)
    assert holding(disk, b"acme")
    assert "pays late" in run("list").out
    assert holding(disk, b"acme") == []


def test_purge_finds_the_index_of_a_store_that_has_moved(home, disk, run):
    run("search", "acme")
    (home / ".memkit").rename(home / "moved")
    assert run("purge", "Acme", "--yes", "--store", home / "moved").status == 0
    assert holding(disk, b"acme") == []


def test_purge_keeps_this_machines_record_of_use(disk, open_store):
    store = open_store()
    id_ = store.add("Seeding", "Twice.", commands=["make seed"]).id
    Conversation(View(store), "one").before_tool("make seed")
    purge_texts(store, ["Acme"])
    assert use_of(store, [id_])[id_].last


def test_a_place_whose_path_holds_the_text_is_cleaned_too(home, store, run):
    store.add("Acme pays late", "Remind Acme.")
    run("init", "--index-in", home / "acme")
    run("purge", "Acme", "--yes")
    assert holding(home / "acme", b"acme") == []
