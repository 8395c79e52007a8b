"""Dividing an event between two sets of hooks that both get it, such as a person's and a team's."""

import json
import os
import sys
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from memkit.agents.hooks.events import Event
from memkit.model.errors import StateError
from memkit.repo.files import file_lock
from memkit.repo.local_state import HOOK_CLAIMS, LocalState

# The parts of an event, beside the id of each rule that covers a tool call.
EVENT, TEAM_FOLDER = "(event)", "(team)"

# A client may run the two in turn, and the first may use up its time.
_KEPT_SECONDS = 20
_WAIT_SECONDS = 4
_LOCKS = 32


@contextmanager
def claim(
    local: LocalState, event: Event, options: Mapping[str, str], parts: set[str]
) -> Iterator[set[str]]:
    """Those of an event's `parts` that no other hooks have taken. The others wait meanwhile.

    What comes again through the same hooks is a new event: an agent may repeat a blocked command.
    """
    plugin = os.environ.get("CLAUDE_PLUGIN_ROOT")
    hooks = str(_digest(sys.argv[0], plugin, {**options, "event": None}))
    call = [event.command, event.read_files, event.written_files]
    other = [event.text("prompt"), event.text("source"), event.arguments]
    key = _digest(event.name, event.conversation, call, None if any(call) else other)
    with ExitStack() as stack:
        with suppress(OSError, StateError):  # To say a thing twice is better than not at all.
            if event.session:
                lock = local.folder / "hook-runs" / f"{key % _LOCKS}.lock"
                stack.enter_context(file_lock(lock, _WAIT_SECONDS))
                parts = _take(local, str(key), hooks, parts)
        yield parts


def _take(local: LocalState, key: str, hooks: str, parts: set[str]) -> set[str]:
    """A claim lists the hooks that have had the event, and the parts that they took."""
    with local.editing(HOOK_CLAIMS) as claims:
        now = time.time()
        for old in [old for old, (_, when) in claims.items() if abs(now - when) > _KEPT_SECONDS]:
            del claims[old]
        taken = set(claims[key][0].split()) if key in claims else set()
        if hooks in taken:
            taken = set()
        claims[key] = (" ".join({hooks, *taken, *parts}), now)
    return parts - taken


def _digest(*values: object) -> int:
    return zlib.crc32(json.dumps(values, sort_keys=True).encode())
