"""Newer forms of transcript, as `tests/clients` sees them written, and unknown forms."""

import json
import sqlite3
from contextlib import closing

import pytest

from memkit.transcripts.reading import Position, Transcript
from tests.support.work import append_lines

TIME, MILLISECONDS = "2026-03-02T09:00:00.000Z", 1_772_442_000_000
SAID = "Never run npm install"


def read(path):
    notes = []
    usage, actions = (
        list(work(Transcript(path, Position(), lambda _, text: notes.append(text))))
        for work in (Transcript.usage, Transcript.actions)
    )
    return usage, {type(one).__name__: one for one in actions}, notes


def write_pi(path, *, scripted=False):
    call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "make"}}
    used = {"input": 10, "output": 5, "cacheRead": 2, "cacheWrite": 0, "cost": {"total": 0.5}}
    output = [{"type": "text", "text": "no rule\n\nCommand exited with code 2"}]
    messages = [
        {"role": "user", "content": SAID},
        {"role": "assistant", "content": [call], "model": "gpt-4.1", "usage": used},
        {"role": "toolResult", "toolCallId": "c", "content": output, "isError": True},
    ]
    records = [
        {"type": "session", "version": 3, "id": "s1", "timestamp": TIME, "cwd": "/shop"},
        {"type": "custom", "customType": "memkit-mode", "data": {"scripted": scripted}},
        *(
            {"type": "message", "id": one["role"], "timestamp": TIME, "message": one}
            for one in messages
        ),
    ]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_opencode2(path, *, scripted=False, error=None):
    state = {"status": "completed", "input": {"command": "make"}, "metadata": {"exit": 2}}
    state |= {"content": [{"type": "text", "text": "no rule"}], "error": error}
    answer = {
        "time": {"created": MILLISECONDS},
        "model": {"id": "gpt-4.1"},
        "content": [{"type": "tool", "id": "c", "name": "shell", "state": state}],
        "cost": 0.5,
        "tokens": {"input": 10, "output": 5, "cache": {"read": 2}},
    }
    rows = {"user": {"text": SAID}, "synthetic": {"text": "Not typed"}, "assistant": answer}
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE session_v2 (id, parent_id, directory, agent)")
        db.execute(
            "INSERT INTO session_v2 VALUES ('s1', NULL, '/shop', ?)",
            [None if scripted else "build"],
        )
        db.execute(
            "CREATE TABLE session_message"
            " (id, session_id, type, seq, time_created, time_updated, data)"
        )
        for n, (kind, data) in enumerate(rows.items()):
            values = (n, kind, n, MILLISECONDS, MILLISECONDS, json.dumps(data))
            db.execute("INSERT INTO session_message VALUES (?, 's1', ?, ?, ?, ?, ?)", values)
    return path


FORMS = [(write_pi, "a.jsonl"), (write_opencode2, "opencode.db")]


@pytest.mark.parametrize(("write", "name"), FORMS)
def test_costs_prompts_and_commands_are_read(home, write, name):
    [request], actions, notes = read(write(home / name))
    assert (request.model, request.tokens.total, request.usd, notes) == ("gpt-4.1", 17, 0.5, [])
    assert (actions["Prompt"].text, actions["Prompt"].folder) == (SAID, "/shop")
    assert actions["Command"][-3:] == ("make", True, "no rule")


@pytest.mark.parametrize(("write", "name"), FORMS)
def test_a_scripts_prompt_is_not_the_persons(home, write, name):
    assert list(read(write(home / name, scripted=True))[1]) == ["Command"]


@pytest.mark.parametrize(("message", "typed"), [("Use pnpm",) * 2, ("Permission denied: x", SAID)])
def test_what_is_typed_at_a_refusal_counts_in_opencode_2(home, message, typed):
    error = {"type": "permission.rejected", "message": message}
    assert read(write_opencode2(home / "opencode.db", error=error))[1]["Prompt"].text == typed


def test_opencodes_database_may_be_named(home, run, store, monkeypatch):
    monkeypatch.setenv("OPENCODE_DB", str(write_opencode2(home / "mine.db")))
    run.ok("cost", "import")
    assert run.json("cost")["total"]["input"] == 10


def test_an_unknown_form_is_reported(home):
    (home / "a.jsonl").write_text('{"kind": "turn", "said": "Hello"}\n')
    with closing(sqlite3.connect(write_opencode2(home / "opencode.db"))) as db:
        db.execute("CREATE TABLE session_v3 (id)")
    for name in ("a.jsonl", "opencode.db"):
        usage, actions, notes = read(home / name)
        assert (usage, actions) == ([], {})
        assert "form that memkit" in notes[0]


def test_pis_message_is_known_by_its_role_whatever_its_record_is_called(home):
    clean = read(write_pi(home / "a.jsonl"))[1]
    (home / "a.jsonl").write_text(
        (home / "a.jsonl").read_text().replace(': "message"', ': "Entry"')
    )
    assert read(home / "a.jsonl")[1] == clean != {}


@pytest.mark.parametrize(("tool", "is_typed"), [("Bash", True), ("mcp__docs__read", False)])
def test_words_at_a_refusal_in_claude_code_are_the_persons(home, tool, is_typed):
    said = "The user doesn't want to proceed with this tool use. So the user said:\n" + SAID
    call = {"type": "tool_use", "id": "c", "name": tool, "input": {"command": "npm i"}}
    result = {"type": "tool_result", "tool_use_id": "c", "is_error": True, "content": said}
    line = {"sessionId": "s1", "cwd": "/shop", "timestamp": TIME}
    path = append_lines(
        home / "s.jsonl",
        line | {"type": "assistant", "message": {"id": "m", "content": [call]}},
        line | {"type": "user", "message": {"role": "user", "content": [result]}},
    )
    prompt = read(path)[1].get("Prompt")
    assert (prompt and prompt.text) == (SAID if is_typed else None)
