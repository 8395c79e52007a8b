"""Which conversation makes an MCP call. Most clients tell their hooks, but not their servers."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from memkit.model.times import now, stamp
from memkit.repo.local_state import MCP_CALLS, LocalState

# A call may wait this long for the person's permission.
_KEPT = timedelta(minutes=30)


class Caller(NamedTuple):
    """`session` is the client's, as `CLIENT:ID`. A subagent in it is a `conversation` apart."""

    session: str
    conversation: str


def announce(
    local: LocalState, tool: str, arguments: Any, *, session: str | None, conversation: str | None
) -> None:
    """Note a call that a hook sees coming. Only a digest of its arguments is kept."""
    name = re.search(r"memory_[a-z]+$", tool)
    if not (name and session and isinstance(arguments, Mapping)):
        return
    cutoff = stamp(now() - _KEPT)
    with local.editing(MCP_CALLS) as calls:
        for digest in [digest for digest, waiting in calls.items() if waiting[-1][0] < cutoff]:
            del calls[digest]
        call = [stamp(), session, conversation or session]
        calls.setdefault(_digest(name[0], arguments), []).append(call)


def claim(local: LocalState, tool: str, arguments: Mapping[str, Any]) -> Caller | None:
    """Who announced this call last. An earlier one may have been refused, and never come."""
    digest = _digest(tool, arguments)
    if digest not in local.read(MCP_CALLS):
        return None
    with suppress(OSError), local.editing(MCP_CALLS) as calls:
        if waiting := calls.pop(digest, None):
            time, *caller = waiting.pop()
            calls |= {digest: waiting} if waiting else {}
            return Caller(*caller) if time >= stamp(now() - _KEPT) else None
    return None


def _digest(tool: str, arguments: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps([tool, arguments], sort_keys=True).encode()).hexdigest()[:16]
