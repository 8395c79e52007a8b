"""An event comes twice where two sets of hooks are installed, such as a plugin beside `setup`."""

import json
import os
import sys
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress

from memkit.agents.hooks.events import Event
from memkit.repo.local_state import HOOK_CLAIMS, LocalState

# A client may run the two in turn, and the first may use up its time.
_SECONDS = 20


def is_twin(local: LocalState, event: Event, options: Mapping[str, str]) -> bool:
    """Whether other hooks have just taken this event. If not, these take it.

    What comes again through the same hooks is a new event: an agent may repeat a blocked command.
    """
    if not event.session:
        return False
    plugin = os.environ.get("CLAUDE_PLUGIN_ROOT")
    hooks = _digest(sys.argv[0], plugin, options["client"], options.get("via"))
    call = [event.command, event.read_files, event.written_files]
    other = [event.text("prompt"), event.text("source"), event.arguments]
    key = _digest(event.name, event.conversation, call, None if any(call) else other)
    with suppress(OSError), local.editing(HOOK_CLAIMS) as claims:
        now = time.time()
        for old in [old for old, (_, when) in claims.items() if abs(now - when) > _SECONDS]:
            del claims[old]
        if key in claims and claims[key][0] != hooks:
            return True
        claims[key] = (hooks, now)
    return False


def _digest(*values: object) -> str:
    return str(zlib.crc32(json.dumps(values).encode()))
