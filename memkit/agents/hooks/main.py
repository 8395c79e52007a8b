"""`memkit hook EVENT`. Whatever happens, it ends in time and with status 0."""

import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memkit.agents.hooks.events import read_event
from memkit.agents.hooks.failures import log_failure
from memkit.agents.hooks.handlers import HookHandler
from memkit.model.errors import InvalidInput, StateError
from memkit.model.names import GLOBAL
from memkit.repo.repository import Repository, repository_at, store_path

# Below the time limits in hooks/*.json. Codex allows a session's end three seconds at most.
_SECONDS = 8.0
_CODEX_END_SECONDS = 2.5
_OPTIONS = ("client", "store", "project", "actor", "session")
_FLAGS = {"--global": {"project": GLOBAL}, "--json": {}, "--yes": {}, "-y": {}}


def run_hook(arguments: Sequence[str]) -> int:
    """Answer the event on standard input."""
    options, unknown = _parse(arguments)
    is_hurried = (options["client"], options["event"]) == ("codex", "session-end")
    seconds = _CODEX_END_SECONDS if is_hurried else _SECONDS
    running: list[HookHandler] = []
    watchdog = threading.Timer(seconds, _give_up, [options, seconds, running])
    watchdog.daemon = True
    watchdog.start()
    try:
        data = sys.stdin.buffer.read() if sys.stdin and not sys.stdin.isatty() else b""
        if unknown:
            raise InvalidInput(f"unknown argument '{unknown[0]}'", hint="see: memkit hook --help")
        event = read_event(options["event"], options["client"], data)
        running.append(HookHandler(event, options))
        reply = running[0].run()
        watchdog.cancel()
        _print(event.answer(reply))
    except Exception as error:
        repository = _repository(options)
        log_failure(repository.local if repository else None, options["event"], error)
    finally:
        watchdog.cancel()
    return 0


def _parse(arguments: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The options, and what is none. argparse would exit 2, which blocks the user's prompt."""
    options, words = {"client": "claude-code"}, []
    remaining = iter(arguments)
    for word in remaining:
        name, equals, value = word.removeprefix("--").partition("=")
        if word.startswith("--") and name in _OPTIONS:
            options[name] = value if equals else next(remaining, "")
        elif word in _FLAGS:
            options |= _FLAGS[word]
        else:
            words.append(word)
    return options | {"event": words[0] if words else ""}, words[1:]


def _repository(options: dict[str, str]) -> Repository | None:
    with suppress(Exception):
        return repository_at(store_path(options.get("store"), Path.cwd(), for_agent=True))
    return None


def _give_up(options: dict[str, str], seconds: float, running: list[HookHandler]) -> None:
    """Answer with what there is, and end before the client's limit. No write can be torn."""
    try:
        repository = _repository(options)
        error = StateError(
            f"it was stopped after {seconds:g} seconds",
            hint="the store was busy or being indexed; nothing is needed unless it recurs",
        )
        log_failure(repository.local if repository else None, options["event"], error)
        if repository:
            from memkit.write.background import start_detached

            # An index that takes longer than this to rebuild would otherwise never be finished.
            read = ["list", "--limit=1", f"--store={repository.root}"]
            start_detached([sys.executable, "-P", "-m", "memkit", *read], dict(os.environ))
        for reaction in running:
            reaction.messages.append("a hook ran out of time; see: memkit doctor")
            _print(reaction.event.answer(reaction.reply()))
    finally:
        os._exit(0)


def _print(text: str) -> None:
    if text:
        sys.stdout.write(text + "\n")
        sys.stdout.flush()
