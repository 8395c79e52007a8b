"""The figures in the transcripts of Claude Code and Codex, a line at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memkit.model.errors import InvalidInput
from memkit.model.ledger import Tokens
from memkit.model.times import parse_time, stamp

UNKNOWN_MODEL = "unknown"
# Most lines have none of these, and need not be parsed.
_TELLING = re.compile(rb'"(?:usage|token_count|turn_context|session_meta)"')
_CODEX_COUNTS = ("input_tokens", "cached_input_tokens", "output_tokens")
_MOST_TOKENS = 10**12


class Request(NamedTuple):
    """One call of a model. Rows with one `message` and `request` are the same call.

    `usd` is what the client says it cost. `parent` is a source that it may be a replay of.
    """

    message: str
    request: str
    source: str
    time: str
    model: str
    folder: str
    tokens: Tokens
    turns: int = 1
    sidechain: bool = False
    speed: str | None = None
    usd: float | None = None
    parent: str | None = None


class Reader:
    """Reads one file. `state` is what a later run needs to go on from the same place."""

    def __init__(self, name: str, state: dict[str, Any]) -> None:
        self.name = name
        self.state = state

    def requests(self, line: bytes, offset: int) -> list[Request]:
        """The calls on a line. Raises ValueError if it should have some and cannot be read."""
        if not _TELLING.search(line):
            return []
        try:
            record = json.loads(line)
            if isinstance(record.get("payload"), dict):
                return list(self._codex(record, record["payload"]))
            return list(self._claude(record, offset))
        except (AttributeError, KeyError, TypeError, RecursionError, InvalidInput) as error:
            raise ValueError(offset) from error

    def _claude(self, record: dict[str, Any], offset: int) -> Iterator[Request]:
        if record.get("type") == "progress":  # A subagent's message, wrapped in its parent's file.
            inner = (record.get("data") or {}).get("message")
            record = record | inner if isinstance(inner, dict) else record
        message = record.get("message")
        usage = message.get("usage") if isinstance(message, dict) else None
        if not isinstance(message, dict) or not usage or message.get("model") == "<synthetic>":
            return
        source = f"claude-code:{_text(record.get('sessionId')) or self.name}"
        usd = record.get("costUSD")
        self.state["folder"] = self.state.get("folder") or _text(record.get("cwd"))
        request = Request(
            # With no id it merges with no other row, only with itself when read again.
            message=_text(message.get("id")) or f"{source}/{self.name}@{offset}",
            request=_text(record.get("requestId")),
            source=source,
            time=_time(record),
            model=_text(message.get("model")) or UNKNOWN_MODEL,
            folder=self.state["folder"],
            tokens=_claude_tokens(usage),
            sidechain=record.get("isSidechain") is True,
            speed=_text(usage.get("speed")) or None,
            usd=usd if isinstance(usd, int | float) and 0 <= usd < 1e9 else None,
        )
        yield request
        for number, step in enumerate(usage.get("iterations") or ()):
            if step.get("type") == "advisor_message":
                yield request._replace(
                    message=f"{request.message}/advisor-{number}",
                    model=_text(step.get("model")) or UNKNOWN_MODEL,
                    tokens=_claude_tokens(step),
                    turns=0,
                    speed=None,
                    usd=None,
                )

    def _codex(self, record: dict[str, Any], payload: dict[str, Any]) -> Iterator[Request]:
        state = self.state
        # A fork goes on to repeat its parent's header, so only the first one counts.
        if record.get("type") == "session_meta" and "id" not in state:
            state["id"] = _text(payload.get("id") or payload.get("session_id"))
            state["folder"] = _text(payload.get("cwd"))
            if parent := _text(payload.get("forked_from_id")):
                state |= {"parent": f"codex:{parent}", "forked": _time(record)}
        elif record.get("type") == "turn_context":
            state["model"] = _text(payload.get("model"))
        elif payload.get("type") == "token_count" and (info := payload.get("info")):
            yield from self._codex_step(_time(record), info)

    def _codex_step(self, time: str, info: dict[str, Any]) -> Iterator[Request]:
        state = self.state
        before = state.get("total", [0, 0, 0])
        last, total = (
            [_count(info[name], key) for key in _CODEX_COUNTS] if info.get(name) else None
            for name in ("last_token_usage", "total_token_usage")
        )
        if total is None:
            total = [a + b for a, b in zip(before, last or [0, 0, 0], strict=True)]
        step = [a - b for a, b in zip(total, before, strict=True)]
        if min(step) < 0:  # The running total was reset.
            step = last or total
            state["resets"] = state.get("resets", 0) + 1
        elif last and "forked" in state and "total" not in state:
            step = last  # A fork may start from its parent's total without replaying it.
        state["total"] = total
        if not any(step):
            return
        cached = min(step[:2])
        source = f"codex:{state.get('id') or self.name}"
        yield Request(
            message=f"{source}/{'/'.join(map(str, total))}",
            request=str(state.get("resets", "")),
            source=source,
            time=time,
            model=_text(info.get("model")) or state.get("model") or UNKNOWN_MODEL,
            folder=state.get("folder", ""),
            tokens=Tokens(step[0] - cached, step[2], cached),
            parent=state.get("parent"),
        )


def _claude_tokens(usage: dict[str, Any]) -> Tokens:
    split = usage.get("cache_creation") or {}
    short, long = (_count(split, f"ephemeral_{span}_input_tokens") for span in ("5m", "1h"))
    return Tokens(
        _count(usage, "input_tokens"),
        _count(usage, "output_tokens"),
        _count(usage, "cache_read_input_tokens"),
        short + long or _count(usage, "cache_creation_input_tokens"),
        long,
    )


def _count(usage: dict[str, Any], key: str) -> int:
    count = usage.get(key) or 0
    if type(count) is not int or not 0 <= count < _MOST_TOKENS:
        raise ValueError(key)
    return count


def _text(value: object) -> str:
    return value.encode(errors="replace").decode()[:1000] if isinstance(value, str) else ""


def _time(record: dict[str, Any]) -> str:
    return stamp(parse_time(record["timestamp"]))
