"""Dividing an event between two sets of hooks that both get it, such as a person's and a team's."""

import json
import sys
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from memkit.agents.hooks.events import Event
from memkit.model.errors import StateError
from memkit.repo.event_log import HOOK_CLAIM, EventLog
from memkit.repo.files import file_lock

# The parts of an event, beside the id of each rule that covers a tool call.
EVENT, TEAM_FOLDER = "(event)", "(team)"

# A client may run the two in turn, and the first may use up its time.
_KEPT_SECONDS = 20
_WAIT_SECONDS = 4
_LOCKS = 32


@contextmanager
def claim(
    log: EventLog, event: Event, options: Mapping[str, str], parts: set[str]
) -> Iterator[set[str]]:
    """Those of an event's `parts` that no other hooks have taken. The others wait meanwhile.

    What comes again through the same hooks is a new event: an agent may repeat a blocked command.
    """
    plugin = event.dialect.plugin(event.environment)
    hooks = str(_digest(sys.argv[0], plugin, {**options, "event": None}))
    call = [event.command, event.read_files, event.written_files]
    other = [event.text("prompt"), event.text("source"), event.arguments]
    key = _digest(event.name, event.conversation, call, None if any(call) else other)
    with ExitStack() as stack:
        with suppress(OSError, StateError):  # To say a thing twice is better than not at all.
            if event.session:
                lock = log.path.parent / "hook-runs" / f"{key % _LOCKS}.lock"
                stack.enter_context(file_lock(lock, _WAIT_SECONDS))
                parts = _take(log, str(key), hooks, parts)
        yield parts


def _take(log: EventLog, key: str, hooks: str, parts: set[str]) -> set[str]:
    """A claim lists the hooks that have had the event, and the parts that they took."""
    with log.transaction():
        when, listed = log.get(HOOK_CLAIM, key) or (0, [])
        is_same_event = abs(time.time() - when) <= _KEPT_SECONDS and hooks not in listed
        taken = set(listed) if is_same_event else set()
        log.put(HOOK_CLAIM, key, (time.time(), [hooks, *taken | parts]))
    return parts - taken


def _digest(*values: object) -> int:
    return zlib.crc32(json.dumps(values, sort_keys=True).encode())
