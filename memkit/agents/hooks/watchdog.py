"""Handling an event within the time that the client gives a hook."""

import sys
import threading
import time
from collections.abc import Callable, Mapping

from memkit.agents.hooks.events import Event
from memkit.agents.hooks.failures import local_state_for, log_failure
from memkit.agents.hooks.handlers import HookHandler
from memkit.agents.hooks.replies import answer
from memkit.environment import Environment
from memkit.model.errors import StateError

_SECONDS = 8.0  # Below the time limits in plugin/hooks/*.json.
# An index that is not ready by then is being rebuilt, or another process holds it.
_INDEX_SECONDS = 1.0
# What records and recall may add, once a tool call is known to be stopped or to be let through.
_AFTER_STOPPING, _AFTER_PASSING = 0.5, 3.0


def answer_in_time(event: Event, options: Mapping[str, str]) -> None:
    """Work that is not done in time ends with the process. No write can be torn by that."""
    began = time.monotonic()
    seconds = event.dialect.end_seconds if event.name == "session-end" else _SECONDS
    handler = HookHandler(event, options)
    work = _start(handler, handler.run)
    if event.name == "before-tool":
        if not handler.decided.wait(_INDEX_SECONDS):
            _start(handler, handler.decide_without_index)
            handler.decided.wait(seconds - _INDEX_SECONDS)
        more = _AFTER_STOPPING if handler.reply().decision else _AFTER_PASSING
        seconds = min(seconds, time.monotonic() - began + more)
    work.join(seconds - (time.monotonic() - began))
    if is_late := work.is_alive():
        handler.messages.append("a hook ran out of time; see: memkit doctor")
    if text := answer(event, handler.reply()):
        sys.stdout.write(text + "\n")
        sys.stdout.flush()
    if is_late:
        _give_up(handler, seconds)


def _start(handler: HookHandler, work: Callable[[], None]) -> threading.Thread:
    def logged() -> None:
        try:
            work()
        except Exception as error:
            log_failure(local_state_for(handler.options), handler.event.name, error)

    thread = threading.Thread(target=logged, daemon=True)
    thread.start()
    return thread


def _give_up(handler: HookHandler, seconds: float) -> None:
    local = local_state_for(handler.options)
    error = StateError(
        f"it was stopped after {seconds:.2g} seconds",
        hint="the store was busy or being indexed; nothing is needed unless it recurs",
    )
    log_failure(local, handler.event.name, error)
    if local:
        from memkit.repo.detached import start_detached

        # An index that takes longer than this to rebuild would otherwise never be finished.
        read = ["list", "--limit=1", f"--store={local.folder.parent.parent}"]
        read += ["--team"] if "team" in handler.options else []
        start_detached(
            [sys.executable, "-P", "-m", "memkit", *read], dict(Environment.of_process().variables)
        )
