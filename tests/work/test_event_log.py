"""The log of conversations: its order, its expiry, damage, and what memkit 1 left in its place."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from memkit.api import cost_of, list_sessions, told_in, update_session, use_of
from memkit.proposals.viewed import forget_viewed, viewed_version
from memkit.repo.event_log import EDIT, LAST_MESSAGE, PROMPT, WORKTREE, EventLog
from memkit.view import View
from memkit.work.checkpoints import checkpointing
from memkit.work.costs.budgets import budget_warnings
from memkit.work.current_job import current_job, focus_changes
from memkit.work.job_changes import complete_finished_jobs
from memkit.work.mcp_calls import claim
from memkit.work.session_lifecycle import checkpoint, pick_up
from memkit.work.session_tracker import leave_message
from tests.search.test_index import read_only
from tests.support.room import assert_sound, git, make_repository, write_files
from tests.support.work import session, turn
from tests.test_frozen import FROZEN, restore_frozen_store


def test_a_conversations_events_come_in_order(client):
    turn(client(), "Fix the cart total", file="cart.py")
    turn(client("other"), file="queue.py")
    turn(client(), file="tax.py")
    turn(client(), file="cart.py")
    log, own = client().event_log, {"conversation": "claude-code:s1"}
    events = log.events(PROMPT, EDIT, **own)
    assert [event.subject for event in events] == ["", "cart.py", "tax.py", "cart.py"]
    assert log.events(EDIT, after=events[2].row, **own) == log.events(EDIT, last=1) == events[3:]


def test_what_a_hook_adds_during_a_checkpoint_goes_into_the_next(client):
    id_ = turn(client(), "Fix the cart total", file="cart.py").id
    with checkpointing(client(), "checkpoint") as point:
        point.save(id_)
        turn(client(), file="tax.py")
        turn(client(), "And the tax")
    assert client().get(id_).fields["touched"] == ["cart.py"]
    assert checkpoint(client()).commit
    assert client().get(id_).fields["touched"] == ["cart.py", "tax.py"]
    assert checkpoint(client()) is None


def test_old_rows_expire_but_for_first_prompts_and_open_sessions(client, clock):
    ended = turn(client("a"), "Fix the cart total", file="cart.py").id
    leave_message(View(client("a")), "Done.")
    checkpoint(client("a"), end=True)
    killed = turn(client("b"), "Move the queue", file="queue.py").id
    update_session(client("b"), next_steps="Drain it")
    clock.advance(days=100)
    log = client().event_log
    log.expire()
    assert [event.session for event in log.events(EDIT)] == [killed]
    assert log.get(LAST_MESSAGE, ended) is None
    assert session(client(), ended).task == "Fix the cart total"
    pick_up(client("c"))
    assert "Drain it" in client().get(killed).body


@pytest.mark.parametrize("damage", ["header", "pages", "value", "deleted"])
def test_a_damaged_log_starts_afresh_and_costs_nothing_that_was_committed(client, damage):
    hook = client()
    id_ = turn(hook, "Fix the cart total", file="cart.py").id
    checkpoint(hook)
    file = hook.event_log.path
    data = file.read_bytes()
    if damage == "deleted":
        file.unlink()
    else:
        hook.close()
        pages = data[:4096].ljust(len(data), b"x")
        value = data.replace(b'["shop"', b'{"shop"')
        file.write_bytes({"header": b"x" * 999, "pages": pages, "value": value}[damage])
    assert turn(hook, "Carry on", file="tax.py")
    assert checkpoint(hook, end=True).commit
    assert {name for s in list_sessions(hook) for name in s.touched} == {"cart.py", "tax.py"}
    assert "cart.py" in session(client(), id_).touched
    assert_sound(hook.path)


def test_a_path_that_is_not_unicode_is_kept(store):
    store.event_log.put(WORKTREE, "s", "/caf\udce9")
    assert store.event_log.get(WORKTREE, "s") == "/caf\udce9"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("is_made", [True, False])
def test_a_log_that_cannot_be_written_is_read_and_refuses_writes(is_made):
    with TemporaryDirectory() as name:
        old = Path(name, "old.json")
        old.write_text("{}")

        def carry_over(log):
            log.put(WORKTREE, "s", "/shop")
            return [old]

        with closing(EventLog(Path(name), carry_over)) as log:
            if is_made:
                log.expire()
                log.close()
            with read_only(Path(name)):
                assert log.facts(WORKTREE) == {"s": "/shop"}
                with pytest.raises(OSError, match="readonly"), log.transaction():
                    log.append(PROMPT)
        assert old.exists() != is_made


def test_a_purge_takes_a_text_out_of_the_log_and_leaves_the_session_open(run, shop, client):
    id_ = turn(client(), "Fix the record of Zoë Quillfeather", file="records.py").id
    update_session(client(), context="Ask\nZoë Quillfeather")
    run.ok("purge", "Zoë Quillfeather", "--yes")
    assert b"Quillfeather" not in shop.event_log.path.read_bytes()
    after = session(client(), id_)
    assert (after.status, after.touched) == ("active", ["records.py"])
    assert after.context.startswith("Ask\npurged-")


@pytest.fixture
def upgraded(home, open_store):
    """A store as 97ebd34 left it, with one session open and a brief one not yet committed."""
    shop = make_repository(home / "shop", "https://example.com/ada/shop.git")
    (shop / "old.pdf").touch()
    local = restore_frozen_store(home / ".memkit", "open-session") / ".git" / "memkit"
    text = (FROZEN / "open-session.json").read_text().replace("$HOME", home.as_posix())
    state = json.loads(text)
    for name, value in state["files"].items():
        (local / name).parent.mkdir(parents=True, exist_ok=True)
        (local / name).write_text(json.dumps(value))
    with closing(sqlite3.connect(local / "told-1.sqlite")) as db:
        db.executescript("\n".join(["PRAGMA journal_mode = WAL;", *state["told-1.sqlite"]]))
    return open_store(folder=shop, actor="agent:claude-code", client_session="claude-code:open")


def test_an_open_session_is_carried_over_and_its_prompt_is_not_committed(upgraded):
    open_, brief = list_sessions(upgraded)
    assert (brief.status, brief.title) == ("completed", "What is owed to Marrowby?")
    assert (open_.status, open_.task) == ("active", "Fix the cart of patient Quillfeather")
    assert (open_.job, open_.prompts, open_.next_steps) == ("cart", 2, "- Round the total")
    assert [row.how for row in told_in(upgraded, open_.id)] == ["shown", "fetched"]
    assert turn(upgraded, "Go on", file="tax.py").id == open_.id
    checkpoint(upgraded, end=True)
    record = upgraded.get(open_.id)
    assert record.fields["touched"] == ["cart.py", "tax.py"]
    assert "Round the total" in record.body
    assert upgraded.get(brief.id).status == "completed"
    history = git(upgraded.path, "log", "--all", "-p").lower()
    assert '"input":1000' in history.replace(" ", "")
    assert ("quillfeather" in history, "marrowby" in history) == (False, False)
    assert_sound(upgraded.path)


def test_the_other_local_state_is_carried_over_once(upgraded):
    local = upgraded.local.folder
    (proposal,) = (file.stem for file in (local / "looked").iterdir())
    assert viewed_version(upgraded, proposal)
    forget_viewed(upgraded, proposal)
    assert viewed_version(upgraded, proposal) is None
    assert current_job(View(upgraded)).basis == "hand"
    assert [change.evidence for change in focus_changes(upgraded)] == ["started by hand"]
    assert [use.fetched for use in use_of(upgraded).values()] == [1]
    assert (cost_of(upgraded).total.input, budget_warnings(upgraded)) == (1000, [])
    call = upgraded.event_log, "memory_search", {"query": "tax"}
    assert (claim(*call).session, claim(*call)) == ("claude-code:open", None)
    (upgraded.folder / "new.pdf").touch()
    assert [job.reason for job in complete_finished_jobs(upgraded)] == ["new.pdf was written"]
    assert not [*local.glob("told-*"), *local.glob("session*"), *local.glob("focus*")]


def test_a_damaged_part_of_the_old_state_costs_only_itself(upgraded):
    local = upgraded.local.folder
    sessions = json.loads((local / "sessions.json").read_text())
    (local / "sessions.json").write_text(json.dumps({"x": 3, "y": {"pending": {}}} | sessions))
    (local / "focus.json").write_text("{")
    (local / "told-1.sqlite").write_text("damaged" * 999)
    assert {s.id for s in list_sessions(upgraded)} == set(sessions)


def test_caches_that_nothing_reads_are_deleted(home, open_store):
    local = restore_frozen_store(home / ".memkit") / ".git" / "memkit"
    write_files(local, {"usage.sqlite": "old", "shown/claude-code-s1.json": "{}"})
    turn(open_store(actor="agent:claude-code", client_session="claude-code:s1"), "Go on")
    assert [*local.glob("usage.sqlite"), *local.glob("shown/*")] == []
