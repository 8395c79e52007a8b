"""Handling an event within the time that the client gives a hook."""

import os
import sys
import threading
from collections.abc import Mapping

from memkit.agents.hooks.events import Event
from memkit.agents.hooks.failures import local_state_for, log_failure
from memkit.agents.hooks.handlers import HookHandler
from memkit.agents.hooks.replies import answer
from memkit.model.errors import StateError

_SECONDS = 8.0  # Below the time limits in plugin/hooks/*.json.


def answer_in_time(event: Event, options: Mapping[str, str]) -> None:
    seconds = event.dialect.end_seconds if event.name == "session-end" else _SECONDS
    handler = HookHandler(event, options)
    watchdog = threading.Timer(seconds, _give_up, [handler, seconds])
    watchdog.daemon = True
    watchdog.start()
    try:
        handler.run()
    finally:
        watchdog.cancel()
    _print(handler)


def _give_up(handler: HookHandler, seconds: float) -> None:
    """Answer with what there is, and end before the client's limit. No write can be torn."""
    try:
        local = local_state_for(handler.options)
        error = StateError(
            f"it was stopped after {seconds:g} seconds",
            hint="the store was busy or being indexed; nothing is needed unless it recurs",
        )
        log_failure(local, handler.event.name, error)
        if local:
            from memkit.write.background import start_detached

            # An index that takes longer than this to rebuild would otherwise never be finished.
            read = ["list", "--limit=1", f"--store={local.folder.parent.parent}"]
            start_detached([sys.executable, "-P", "-m", "memkit", *read], dict(os.environ))
        handler.messages.append("a hook ran out of time; see: memkit doctor")
        _print(handler)
    finally:
        os._exit(0)


def _print(handler: HookHandler) -> None:
    if text := answer(handler.event, handler.reply()):
        sys.stdout.write(text + "\n")
        sys.stdout.flush()
