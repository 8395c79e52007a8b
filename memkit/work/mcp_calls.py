"""Which conversation makes an MCP call. Most clients tell their hooks, but not their servers."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from memkit.model.times import now, stamp
from memkit.repo.event_log import MCP_CALLS, EventLog

# A call may wait this long for the person's permission.
_KEPT = timedelta(minutes=30)


class McpCaller(NamedTuple):
    """The conversation behind an MCP call.

    `session` is the client's, as `CLIENT:ID`. A subagent in it is a `conversation` apart.
    """

    session: str
    conversation: str
    is_headless: bool = False


def announce(log: EventLog, tool: str, arguments: Any, caller: McpCaller) -> None:
    """Note a call that a hook sees coming. Only a digest of its arguments is kept."""
    name = re.search(r"memory_[a-z]+$", tool)
    if not (name and isinstance(arguments, Mapping)):
        return
    digest, call = _digest(name[0], arguments), [stamp(), *caller]
    with log.transaction():
        log.put(MCP_CALLS, digest, [*(log.get(MCP_CALLS, digest) or ()), call])


def claim(log: EventLog, tool: str, arguments: Mapping[str, Any]) -> McpCaller | None:
    """Who announced this call last. An earlier one may have been refused, and never come."""
    digest = _digest(tool, arguments)
    if not log.get(MCP_CALLS, digest):
        return None
    with suppress(OSError), log.transaction():
        if waiting := log.get(MCP_CALLS, digest):
            time, *caller = waiting.pop()
            log.put(MCP_CALLS, digest, waiting)
            return McpCaller(*caller) if time >= stamp(now() - _KEPT) else None
    return None


def _digest(tool: str, arguments: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps([tool, arguments], sort_keys=True).encode()).hexdigest()[:16]
