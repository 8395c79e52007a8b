"""`memkit hook EVENT`. Whatever happens, it ends in time and with status 0.

Most tool calls set off nothing. They are answered here, before anything heavy is imported.
"""

import sys
from collections.abc import Sequence

from memkit.agents.hooks.events import BadEvent, Event, read_event
from memkit.agents.hooks.runs import note_run
from memkit.clients import DEFAULT
from memkit.environment import Environment
from memkit.recall import quick

_OPTIONS = ("client", "store", "project", "actor", "session", "via")
_FLAGS = {
    "--global": {"project": "global"},
    "--team": {"team": "true"},
    **{flag: {} for flag in ("--json", "--yes", "-y")},
}


def run_hook(arguments: Sequence[str]) -> int:
    """Answer the event on standard input."""
    options, unknown = _parse(arguments)
    try:
        data = sys.stdin.buffer.read() if sys.stdin and not sys.stdin.isatty() else b""
        if unknown:
            raise BadEvent(f"unknown argument '{unknown[0]}'", "see: memkit hook --help")
        event = read_event(options["event"], options["client"], data, Environment.of_process())
        try:
            is_quiet = _is_quiet(event, options)
        except Exception:  # It only saves time, and must not cost a verdict.
            is_quiet = False
        if is_quiet:
            note_run(quick.local_folder(options.get("store")), event)
        else:
            from memkit.agents.hooks.watchdog import answer_in_time

            answer_in_time(event, options)
    except Exception as error:
        from memkit.agents.hooks.failures import local_state_for, log_failure

        log_failure(local_state_for(options), options["event"], error)
    return 0


def _is_quiet(event: Event, options: dict[str, str]) -> bool:
    if event.dialect.is_empty(event.name, event.payload):
        return True
    known = quick.Quick(options.get("store"), options.get("project"), "team" in options)
    if event.name == "tool":
        if event.edits or event.error:
            return False
        if event.exit_status == 0 and not known.note_success(event.call, event.session or ""):
            return False
        if not event.is_told_after_tool:
            return True
    elif event.name != "before-tool" or event.is_memory_call:
        return False
    return not (event.command or event.read_files or event.edits) or known.is_quiet(event.call)


def _parse(arguments: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The options, and what is none. argparse would exit 2, which blocks the user's prompt."""
    options, words = {"client": DEFAULT}, []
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
