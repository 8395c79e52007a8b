import json
import os
import shutil
import subprocess
import sys
from itertools import count

import pytest

from memkit import Store
from memkit.memory.hand_edits import save
from memkit.model.errors import StateError
from memkit.proposals.decide import approve
from memkit.proposals.find import list_proposals
from memkit.view import View
from tests.support.crash import killed_at
from tests.support.room import assert_sound, git, write_files

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")

WRITES = {
    "add": lambda store: store.add("New", "text"),
    "move": lambda store: store.edit("Old", kind="lesson"),
    "approve": lambda store: approve(store, "Rule"),
}


@pytest.fixture
def copies(store, agent, home):
    """Fresh copies of a store with an entry and a proposal."""
    store.add("Old", "text")
    agent.add("Rule", "text", kind="rule")
    store.close()
    agent.close()
    return (shutil.copytree(store.path, home / f"copy{number}") for number in count())


def state(path):
    with Store.open(path) as store:
        entries = {(entry.title, entry.kind) for entry in store.list()}
        return entries, len(list_proposals(store))


def settled_state(path):
    found = state(path)
    assert_sound(path)
    assert not [*path.glob(".git/*.lock"), *path.glob(".git/refs/**/*.lock")]
    return found


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
@pytest.mark.long
def test_a_writer_killed_at_any_step_leaves_the_old_or_the_new_state(copies, write):
    before = state(next(copies))
    outcomes = []
    for step, path in enumerate(copies):
        was_killed = killed_at(step, lambda: write(Store.open(path)))  # noqa: B023
        outcomes.append(settled_state(path))
        if not was_killed:
            break
    after = outcomes[-1]
    turn = outcomes.index(after)
    assert outcomes == [before] * turn + [after] * (len(outcomes) - turn)
    assert 5 < turn < len(outcomes) - 5, "kills must fall on both sides of the commit point"


def crashed_after_the_commit_point(copies):
    for step, path in enumerate(copies):
        old = git(path, "rev-parse", "main")
        killed_at(step, lambda: WRITES["move"](Store.open(path)))  # noqa: B023
        if git(path, "rev-parse", "main") != old:
            return path
    raise AssertionError


@pytest.mark.long
def test_recovery_killed_at_any_step_is_finished_by_the_next(copies, home):
    crashed = crashed_after_the_commit_point(copies)
    for step in count():
        path = shutil.copytree(crashed, home / f"again{step}")
        was_killed = killed_at(step, lambda: View(Store.open(path)))  # noqa: B023
        assert settled_state(path) == ({("Old", "lesson")}, 1)
        if not was_killed:
            break
    assert step > 10


def test_a_plain_commit_after_a_crash_cannot_take_the_write_back(copies):
    path = crashed_after_the_commit_point(copies)
    tip = git(path, "rev-parse", "main")
    git(path, "commit", "--no-verify", "-m", "Sweep", check=False)
    assert git(path, "rev-parse", "main") == tip


def test_recovery_keeps_an_edit_made_after_the_crash(copies):
    path = crashed_after_the_commit_point(copies)
    (file,) = path.glob("memory/global/note/*.md")
    file.write_text("mine\n")
    state(path)
    assert file.read_text() == "mine\n"


def test_the_locks_of_a_killed_update_ref_are_removed(store):
    tip = git(store.path, "rev-parse", "main")
    new = git(store.path, "commit-tree", "-p", tip, "-m", "New", "main^{tree}")
    move = ["refs/heads/main", tip, new]
    journal = {"memkit": "intent", "moves": [move], "shown": move, "replaces": {}}
    store.repository.journal.write_text(json.dumps(journal))
    command = ["git", "-C", store.path, "update-ref", "--stdin"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.write(f"start\nupdate {move[0]} {new} {tip}\nprepare\n".encode())
        child.stdin.flush()
        assert [child.stdout.readline() for _ in range(2)][1] == b"prepare: ok\n"
        child.kill()
    store.add("After", "text")
    assert settled_state(store.path) == ({("After", "note")}, 0)


@pytest.mark.long
def test_a_killed_save_loses_no_hand_edit(copies):
    for step, path in enumerate(copies):
        write_files(path, {"memory/global/note/mine.md": b"# Mine\r\n"})
        was_killed = killed_at(step, lambda: save(Store.open(path)))  # noqa: B023
        with Store.open(path) as store:
            save(store)
        assert ("Mine", "note") in settled_state(path)[0]
        if not was_killed:
            break


@pytest.mark.long
def test_eight_processes_making_25_writes_each_leave_200_entries_and_commits(store):
    script = (
        "import sys; from memkit import Store\n"
        "for n in range(25):\n"
        "    with Store.open() as store: store.add(f'Entry {sys.argv[1]}-{n}', 'text')"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, str(n)]) for n in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert len(store.list()) == 200
    assert git(store.path, "rev-list", "--count", "main") == "201"
    assert_sound(store.path)
    assert len(list(store.path.glob(".git/objects/pack/*.pack"))) < 100


def test_first_writes_at_once_create_one_default_store(home):
    command = [sys.executable, "-m", "memkit", "add"]
    writers = [subprocess.Popen([*command, f"Entry {n}"]) for n in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert git(home / ".memkit", "rev-list", "--count", "main") == "5"


def test_a_plain_commit_during_a_write_is_never_overwritten(store):
    def racing_write():
        with store.transaction("add", "Add") as tx:
            tx.create({"title": "Late"}, "")
            git(store.path, "commit", "--allow-empty", "--no-verify", "-m", "Mine")

    with pytest.raises(StateError, match="meanwhile"):
        racing_write()
    assert git(store.path, "log", "-1", "--format=%s") == "Mine"
    assert settled_state(store.path) == (set(), 0)
