"""Transcripts in the shape that each client writes, at the place where it keeps them."""

import json
import sqlite3
from contextlib import closing
from datetime import timedelta
from typing import NamedTuple

from memkit.model.times import parse_time, stamp
from tests.support.work import append_lines

CLIENTS = ("claude-code", "codex", "gemini", "opencode", "copilot")
MODEL = "gpt-4.1"
START = "2026-06-01T09:00:00Z"


class Ran(NamedTuple):
    """A request of 1,000 tokens in, 200 from the cache and 50 out, that runs a command."""

    command: str
    code: int = 0
    output: str = ""


def write_transcript(home, client, id_, *steps, folder="/src/shop", start=START, parent=None):
    """Steps are prompts and `Ran`s, a second apart. With `parent`, it is that one's subagent."""
    timed = [
        (f"{id_}-{start}-{n}", stamp(parse_time(start) + timedelta(seconds=n)), step)
        for n, step in enumerate(steps)
    ]
    return _WRITERS[client](home, id_, timed, str(folder), parent)


def _claude_code(home, id_, steps, folder, parent):
    lines = []
    for key, time, step in steps:
        line = {"sessionId": parent or id_, "cwd": folder, "timestamp": time}
        line |= {"type": "user", "isSidechain": bool(parent)}
        if isinstance(step, str):
            lines.append(line | {"message": {"role": "user", "content": step}})
            continue
        call = {"type": "tool_use", "id": key, "name": "Bash", "input": {"command": step.command}}
        usage = {"input_tokens": 1000, "cache_read_input_tokens": 200, "output_tokens": 50}
        reply = {"id": key, "model": MODEL, "content": [call], "usage": usage}
        said = f"Exit code {step.code}\n" * bool(step.code) + step.output
        result = {"type": "tool_result", "tool_use_id": key, "content": said}
        lines.append(line | {"type": "assistant", "message": reply})
        result["is_error"] = bool(step.code)
        lines.append(line | {"message": {"role": "user", "content": [result]}})
    name = f"{parent}/subagents/agent-{id_}" if parent else id_
    return append_lines(home / f".claude/projects/shop/{name}.jsonl", *lines)


def _codex(home, id_, steps, folder, parent):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}} if parent else "cli"
    header = {"id": id_, "session_id": parent or id_, "cwd": folder, "source": source}
    events = [(START, "session_meta", header), (START, "turn_context", {"model": MODEL})]
    for key, time, step in steps:
        if isinstance(step, str):
            item = {"type": "UserMessage", "content": [{"type": "text", "text": step}]}
        else:
            item = {"type": "CommandExecution", "command": ["/bin/bash", "-lc", step.command]}
            item |= {"id": key, "exit_code": step.code, "aggregated_output": step.output}
            usage = {"input_tokens": 1200, "cached_input_tokens": 200, "output_tokens": 50}
            count = {"type": "token_count", "info": {"last_token_usage": usage}}
            events.append((time, "event_msg", count))
        events.append((time, "event_msg", {"type": "item_completed", "item": item}))
    lines = ({"timestamp": time, "type": kind, "payload": one} for time, kind, one in events)
    name = f".codex/sessions/2026/06/01/rollout-2026-06-01T09-00-00-{id_}.jsonl"
    return append_lines(home / name, *lines)


def _gemini(home, id_, steps, folder, parent):
    lines = [{"sessionId": id_, "projectHash": "ab", "kind": "subagent" if parent else "main"}]
    for key, time, step in steps:
        line = {"id": key, "timestamp": time, "type": "user"}
        if isinstance(step, str):
            lines.append(line | {"content": [{"text": step}]})
            continue
        said = f"Output: {step.output}\n" + f"Exit Code: {step.code}\n" * bool(step.code)
        said = f"<untrusted_context>\n{said}Process Group PGID: 7\n</untrusted_context>"
        result = [{"functionResponse": {"response": {"output": said}}}]
        call = {"id": key, "name": "run_shell_command", "args": {"command": step.command}}
        call |= {"status": "success", "timestamp": time, "result": result}
        tokens = {"input": 1200, "cached": 200, "output": 30, "thoughts": 20}
        reply = line | {"type": "gemini", "model": MODEL, "tokens": tokens}
        lines += [reply, reply | {"toolCalls": [call]}, line | {"content": result}]
    project = home / ".gemini/tmp/shop"
    name = f"{parent}/{id_}" if parent else f"session-2026-06-01T09-00-{id_[:8]}"
    path = append_lines(project / f"chats/{name}.jsonl", *lines)
    (project / ".project_root").write_text(folder)
    return path


def _copilot(home, id_, steps, folder, parent):
    header = {"sessionId": id_, "context": {"cwd": folder}}
    events = [] if parent else [(id_, START, "session.start", header)]
    for key, time, step in steps:
        if isinstance(step, str):
            events.append((key, time, "user.message", {"content": step}))
            continue
        usage = {"model": MODEL, "inputTokens": 1200, "cacheReadTokens": 200, "outputTokens": 50}
        call = {"toolCallId": key, "toolName": "bash", "arguments": {"command": step.command}}
        said = f"{step.output}\n<shellId: 0 completed with exit code {step.code}>"
        events += [
            (key, time, "session.usage_record", {"usage": usage}),
            (key, time, "tool.execution_start", call),
            (
                key,
                time,
                "tool.execution_complete",
                {"toolCallId": key, "result": {"content": said}},
            ),
        ]
    agent = {"agentId": id_} if parent else {}
    lines = ({"type": k, "data": d, "id": key, "timestamp": t} | agent for key, t, k, d in events)
    return append_lines(home / f".copilot/session-state/{parent or id_}/events.jsonl", *lines)


def _opencode(home, id_, steps, folder, parent):
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript("""
            CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory);
            CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, time_updated, data);
            CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, time_updated, data);""")
        db.execute("REPLACE INTO session VALUES (?, ?, ?)", (id_, parent, folder))
        for key, time, step in steps:
            at = int(parse_time(time).timestamp() * 1000)
            at += db.execute("SELECT count(*) FROM message").fetchone()[0]
            if isinstance(step, str):
                message, part = {"role": "user"}, {"type": "text", "text": step}
            else:
                tokens = {"input": 1000, "output": 30, "reasoning": 20, "cache": {"read": 200}}
                message = {"role": "assistant", "modelID": MODEL, "tokens": tokens, "cost": 0}
                state = {"status": "completed", "input": {"command": step.command}}
                state |= {"output": step.output, "metadata": {"exit": step.code}}
                part = {"type": "tool", "tool": "bash", "callID": key, "state": state}
            data = json.dumps(message | {"time": {"created": at}})
            db.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", (key, id_, at, at, data))
            row = key, key, id_, at, json.dumps(part)
            db.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?)", row)
    return path


_WRITERS = dict(zip(CLIENTS, (_claude_code, _codex, _gemini, _opencode, _copilot), strict=True))
