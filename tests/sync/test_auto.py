"""`sync.auto`: a detached sync after writes."""

import time

import pytest

from memkit.memory.settings import set_setting
from memkit.proposals.decide import approve, reject
from memkit.repo.files import file_lock
from memkit.sync.auto import sync_in_turn
from memkit.sync.run import sync_store
from memkit.sync.status import sync_state
from memkit.write import background
from tests.support.room import git, wait_for_packing
from tests.support.sync import branches, sync_all, waiting


@pytest.fixture
def started(monkeypatch):
    """The background programs that would have started."""
    commands = []
    monkeypatch.setattr(background, "start_detached", lambda command, *_: commands.append(command))
    return commands


def test_a_write_returns_while_the_sync_waits_and_is_sent_later(laptop, open_store, remote):
    set_setting(laptop, "sync.auto", True)
    with background.syncing(open_store()):  # As if another sync were stuck on the network.
        commit = laptop.add("Tea", "Oolong.").commit
        assert git(remote, "rev-parse", "main") != commit
    deadline = time.monotonic() + 60
    while git(remote, "rev-parse", "main") != commit:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    with background.syncing(laptop):
        assert sync_state(laptop).ahead == 0


def test_it_starts_only_when_on_and_none_is_waiting(laptop, agent, started):
    laptop.add("Tea", "Oolong.")
    assert started == []
    set_setting(laptop, "sync.auto", True)
    assert started.pop()
    laptop.add("Milk", "Oat.")
    agent.add("Lint first", "Always.", kind="rule")
    assert len(started) == 2
    with file_lock(laptop.local.folder / background.QUEUE_LOCK, 0):
        laptop.add("Shell", "Fish.")
    assert len(started) == 2


def test_the_writes_of_a_sync_start_no_other(laptop, agent, remote, started):
    set_setting(laptop, "sync.auto", True)
    agent.add("Lint first", "Always.", kind="rule")
    sync_store(laptop)
    git(remote, "branch", "-D", *branches(remote))
    started.clear()
    sync_in_turn(laptop)
    assert (waiting(laptop), started) == ([], [])


def test_a_failure_shows_until_a_sync_succeeds(laptop, remote):
    away = remote.rename(remote.with_name("away"))
    sync_in_turn(laptop)
    assert "the last background sync failed: could not reach" in str(sync_state(laptop))
    away.rename(remote)
    sync_in_turn(laptop)
    assert sync_state(laptop).failure is None


def test_it_never_joins_a_remote(store, remote):
    git(store.path, "remote", "add", "origin", remote)
    sync_in_turn(store)
    assert "only a person can join" in sync_state(store).failure
    assert git(remote, "for-each-ref") == ""


def test_an_overruled_person_is_told_though_nobody_watched(laptop, desktop, agent):
    proposal = agent.add("Lint first", "Always.", kind="rule").proposal
    sync_all(laptop, desktop)
    reject(desktop, proposal, "too strict")
    sync_store(desktop)
    approve(laptop, proposal)
    sync_in_turn(laptop)
    assert "first rejected" in sync_store(agent).notices[0]
    assert "1 notice" in str(sync_state(laptop))
    assert "first rejected" in sync_store(laptop).notices[0]
    assert sync_state(laptop).notices == ()


def test_a_machine_that_only_receives_stays_packed(laptop, desktop, monkeypatch):
    monkeypatch.setattr(background, "_MOST_PACKS", 2)
    for number in range(5):
        laptop.add(f"Note {number}", "Text.")
        sync_store(laptop)
        sync_store(desktop)
        wait_for_packing(desktop.path)
    assert len(list(desktop.path.glob(".git/objects/pack/*.pack"))) <= 3
