"""A rule stops its call whatever else goes wrong."""

import json
import sqlite3
from contextlib import ExitStack, closing
from multiprocessing.connection import Listener

import pytest

from memkit.clients.base import EVENTS
from memkit.memory.settings import set_setting
from memkit.queries.meaning import SERVER_LOCK
from memkit.repo.files import file_lock
from memkit.repo.local_state import MODEL_SERVER
from tests.support.agent_client import context_of
from tests.support.commands import spawn
from tests.support.room import commit_files

CALL = {"tool_name": "Bash", "tool_input": {"command": "wipe > app/gen/a.ts"}}


def decision_of(reply):
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


def spawned(sitting, event, **fields):
    done = spawn("hook", event, *sitting.options, input=sitting.payload(**fields))
    return json.loads(done.out or "{}")


def locked(folder, pattern, how="IMMEDIATE"):
    [file] = folder.glob(pattern)
    db = sqlite3.connect(file, isolation_level=None)
    db.execute(f"BEGIN {how}")
    return closing(db)


@pytest.fixture
def rule(shop):
    shop.add("Generated", "Do not edit.", kind="rule", paths=["app/gen/**"], enforce="block")


def test_entries_with_bad_fields_cost_only_themselves(run, shop, claude, rule):
    faults = [
        "paths: ['app/[user-id]/**', 'app/*.[z-a]', 'app/gen\\/a.ts', 'app/**']",
        f"paths: ['app/{'*' * 40}b', '{'**/*/' * 40}x']",
        "commands: ['wipe \"', '', wipe]\npaths: {a: b}",
        "commands: wipe\ncreated: 0001-01-01T00:00:00+14:00\nlast_seen: 9999-12-31T23:59:59-12:00",
        f"commands: wipe\nfrequency: {'9' * 400}",
        "commands: wipe\napplies_when: ' '\nsource: [1, {a: b}]",
        'commands: wipe\nfiles: {"a\\0b": x, "../..": y}',
    ]
    files = {
        f"memory/shop/{kind}/{n}.md": f"---\n{fault}\nenforce: block\n---\n\n# Wipe app {n}\n"
        for n, fault in enumerate(faults)
        for kind in ("note", "rule")
    }
    commit_files(shop.path, files)
    for event in EVENTS:
        claude.send(event, prompt="wipe the app", error="wipe app failed", **CALL)
    write = {"tool_name": "Write", "tool_input": {"file_path": "app/gen/a.ts"}}
    assert "Do not edit." in str(claude.send("before-tool", **write))
    assert "Generated: its paths cover" in run.ok("why", "--path", "app/gen/a.ts")
    assert "Block" in run.ok("why", "--command", "wipe")


@pytest.mark.parametrize(
    "step",
    [
        "memkit.recall.quick.Quick.is_quiet",
        "memkit.agents.hooks.handlers.claim",
        "memkit.recall.deliver.record_told",
        "memkit.recall.deliver.enforced_in",
        "memkit.recall.quick_state.file_stamp",
    ],
)
def test_a_side_step_that_fails_costs_no_verdict(run, shop, claude, rule, monkeypatch, step):
    shop.add("Wiping", "", kind="rule", commands=["wipe"], enforce="remind")

    def fail(*_, **__):
        raise OSError(5, "Input/output error")

    monkeypatch.setattr(step, fail)
    result = run("hook", "before-tool", input=claude.payload(**CALL))
    assert decision_of(json.loads(result.out)) == "deny"


@pytest.mark.parametrize("mode", ["block", "remind"])
def test_a_verdict_comes_while_the_books_are_locked(shop, claude, mode):
    shop.add("Wiping", "", kind="rule", commands=["wipe"], enforce=mode)
    claude.start()
    with locked(shop.local.folder, "events.sqlite"), file_lock(shop.local.folder / "state.lock", 0):
        assert decision_of(spawned(claude, "before-tool", **CALL)) == "deny"


def test_a_block_comes_while_the_log_cannot_even_be_read(shop, claude):
    for mode in ("block", "remind"):
        shop.add(f"Wiping: {mode}", "", kind="rule", commands=["wipe"], enforce=mode)
    claude.start()
    with locked(shop.local.folder, "events.sqlite", "EXCLUSIVE"):
        assert decision_of(spawned(claude, "before-tool", **CALL)) == "deny"


def test_a_damaged_log_costs_no_verdict(shop, claude):
    shop.add("Wiping", "", kind="rule", commands=["wipe"], enforce="remind")
    shop.event_log.path.write_text("damaged" * 999)
    assert [decision_of(claude.send("before-tool", **CALL)) for _ in "12"] == ["deny", None]


def test_a_new_rule_holds_while_another_process_has_the_stale_index(shop, claude, rule):
    text = "---\ncommands: [publish]\nenforce: block\n---\n\n# Ask first\n"
    commit_files(shop.path, {"memory/shop/rule/publish.md": text})
    with locked(shop.local.folder, "index-*.sqlite"):
        reply = spawned(claude, "before-tool", tool_name="Bash", tool_input={"command": "publish"})
    assert decision_of(reply) == "deny"


def test_a_rule_holds_when_the_index_cannot_be_built(run, shop, claude, rule, monkeypatch):
    def fail(_):
        raise OSError(5, "Input/output error")

    commit_files(shop.path, {"memory/shop/note/a.md": "# A note\n"})
    monkeypatch.setattr("memkit.view.snapshot.Snapshot._advance", fail)
    result = run("hook", "before-tool", input=claude.payload(**CALL))
    assert decision_of(json.loads(result.out)) == "deny"


def test_a_model_process_that_never_answers_leaves_recall_by_words(shop, claude):
    for word in ("cached", "rounded", "audited"):
        shop.add(f"Stock counts are {word} at night", "")
    set_setting(shop, "search.semantic", True)
    with ExitStack() as stack:
        stack.enter_context(file_lock(shop.local.folder / SERVER_LOCK, 0))
        shop.local.write(MODEL_SERVER, {"address": stack.enter_context(Listener()).address})
        for id_ in "abc":  # The third finds its queue full.
            reply = claude.send("prompt", session_id=id_, prompt="are stock counts cached?")
            assert "cached at night" in context_of(reply)


@pytest.mark.parametrize("piece", ["<ide_a \n", "<ide_a>\n", "##\n", "x```\n"])
def test_a_megabyte_of_pasted_text_still_brings_what_its_end_asks_for(shop, claude, piece):
    shop.add("Stock counts are cached for an hour", "")
    pasted = piece * (2**20 // len(piece))
    assert "for an hour" in claude.prompt(f"See this:\n{pasted}</b>\nWhy are stock counts cached?")
