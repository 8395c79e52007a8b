"""Codex: a rollout for each thread, a subagent's too, in a folder for each day."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memkit.model.transcript import (
    UNKNOWN_MODEL,
    Action,
    Reader,
    Record,
    Request,
    count_of,
    has_failed,
    joined_text,
    text_of,
    time_of,
    without_cache,
)

_COUNTS = ("input_tokens", "cached_input_tokens", "output_tokens", "cache_write_input_tokens")
_NONE = [0] * len(_COUNTS)
_SHELL_TOOLS = ("shell", "shell_command", "exec_command")
_EXITED = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d+)$")


class Codex(Reader):
    client = "codex"
    usage_signs = re.compile(
        rb'"(?:token_count|turn_context|session_meta|thread_settings_applied)"'
    )
    action_signs = re.compile(
        rb'"(?:session_meta|user_message|UserMessage|CommandExecution|function_call(?:_output)?)"'
    )

    def usage(self, record: Record, offset: int) -> Iterator[Request]:
        payload = self._payload(record)
        if record.get("type") == "turn_context":
            self.state["model"] = text_of(payload.get("model"))
            self.state["tier"] = text_of(payload.get("service_tier")) or self.state.get("tier")
        elif payload.get("type") == "thread_settings_applied":
            self.state["tier"] = text_of(payload["thread_settings"].get("service_tier"))
        elif payload.get("type") == "token_count" and (info := payload.get("info")):
            yield from self._step(time_of(record), info)

    def _step(self, time: str, info: Record) -> Iterator[Request]:
        state = self.state
        before = state.get("total", _NONE)
        last, total = (
            [count_of(info[name], key) for key in _COUNTS] if info.get(name) else None
            for name in ("last_token_usage", "total_token_usage")
        )
        if total is None:
            total = [a + b for a, b in zip(before, last or _NONE, strict=True)]
        step = [a - b for a, b in zip(total, before, strict=True)]
        if min(step[:3]) < 0:  # The running total was reset.
            step = last or total
            state["resets"] = state.get("resets", 0) + 1
        elif last and "forked" in state and "total" not in state:
            step = last  # A fork may start from its parent's total without replaying it.
        state["total"] = total
        input, cached, output, written = step
        yield Request(
            message=f"{self.source}/{'/'.join(map(str, total[:3]))}",
            request=str(state.get("resets", "")),
            source=self.source,
            time=time,
            model=text_of(info.get("model")) or state.get("model") or UNKNOWN_MODEL,
            folder=self.folder,
            tokens=without_cache(input, output, cached, max(written, 0)),
            tier=state.get("tier") or None,
            owner=state.get("owner"),
            parent=state.get("parent"),
        )

    def actions(self, record: Record) -> Iterator[Action]:
        for action in self._actions(record, self._payload(record)):
            yield action._replace(source=self.state.get("owner") or action.source)

    def _actions(self, record: Record, payload: Record) -> Iterator[Action]:
        """Messages with the role of the user also hold context and summaries; events do not."""
        kind, item = payload.get("type"), payload.get("item") or {}
        if kind == "user_message":
            yield from self.prompt(time_of(record), payload.get("message"))
        elif kind == "item_completed" and item.get("type") == "UserMessage":
            yield from self.prompt(time_of(record), joined_text(item.get("content")))
        elif kind == "item_completed" and item.get("type") == "CommandExecution":
            if item.get("source") != "user_shell":
                self.started(item["id"], _line(item["command"]))
            failed = has_failed(item.get("exit_code"))
            output = joined_text(item.get("aggregated_output"))
            yield from self.ended(item["id"], time_of(record), failed, output)
        elif kind == "function_call" and payload.get("name") in _SHELL_TOOLS:
            with suppress(ValueError):  # The model wrote them, so they need not be JSON.
                given = json.loads(payload["arguments"])
                self.started(payload["call_id"], _line(given.get("cmd") or given.get("command")))
        elif kind == "function_call_output":
            code, output = _result(joined_text(payload.get("output")))
            yield from self.ended(payload.get("call_id"), time_of(record), has_failed(code), output)

    def _payload(self, record: Record) -> Record:
        payload: Record = record.get("payload") or {}
        # A fork goes on to repeat its parent's header, so only the first one counts.
        if record.get("type") == "session_meta" and "id" not in self.state:
            id_ = self.state["id"] = text_of(payload.get("id") or payload.get("session_id"))
            self.state["folder"] = text_of(payload.get("cwd"))
            if parent := text_of(payload.get("forked_from_id")):
                self.state |= {"parent": f"codex:{parent}", "forked": time_of(record)}
            origin = payload.get("source")
            if isinstance(origin, dict) and (subagent := origin.get("subagent")):
                spawn = subagent.get("thread_spawn", {}) if isinstance(subagent, dict) else {}
                owners = (payload.get("session_id"), (payload | spawn).get("parent_thread_id"))
                owner = next((text_of(one) for one in owners if one and one != id_), None)
                self.state |= {"subagent": True, "owner": owner and f"codex:{owner}"}
        return payload


def subagent_rollouts(path: Path) -> Iterator[Path]:
    """Those of a rollout's own day and of the last two, which is where a running thread has any."""
    named = re.fullmatch(r"rollout-.*-([0-9a-f-]{36})\.jsonl", path.name)
    if not named:
        return
    days = sorted(path.parents[3].glob("[0-9]*/[0-9]*/[0-9]*")) if path.parents[3:] else []
    own = re.compile(rf'"(?:session_id|parent_thread_id)": ?"{named[1]}"'.encode())
    for day in sorted({path.parent, *days[-2:]}):
        for other in sorted(day.glob("rollout-*.jsonl")):
            with suppress(OSError), other.open("rb") as file:
                if other != path and own.search(file.readline(4096)):
                    yield other


def _line(command: object) -> object:
    if not isinstance(command, list):
        return command
    return command[2] if command[1:2] in (["-lc"], ["-c"]) and command[2:] else shlex.join(command)


def _result(output: str) -> tuple[object, str]:
    """The exit code and the output, which come as JSON or under a few lines of header."""
    with suppress(ValueError, KeyError, TypeError):
        result = json.loads(output)
        return result["metadata"]["exit_code"], joined_text(result["output"])
    header, _, rest = output.partition("Output:\n")
    exited = _EXITED.search(header)
    return exited and int(exited[1]), rest
