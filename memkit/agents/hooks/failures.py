"""Hooks always exit 0, so what goes wrong in them is kept here for `doctor`."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from memkit.agents.hooks.events import BadEvent
from memkit.environment import Environment
from memkit.model.errors import MemkitError
from memkit.model.guards.secrets import redact
from memkit.model.text import one_line
from memkit.model.times import stamp
from memkit.repo.files import disk_error
from memkit.repo.local_state import HOOK_FAILURES, LocalState
from memkit.repo.repository import repository_at, store_path

_KEPT = 20


class Failure(NamedTuple):
    time: str
    event: str
    message: str
    hint: str | None


def local_state_for(options: Mapping[str, str]) -> LocalState | None:
    """That of the store which a hook's options name, without opening it."""
    with suppress(Exception):
        repository = repository_at(
            store_path(options.get("store"), Environment.of_process().folder, for_agent=True)
        )
        return repository.local if repository else None
    return None


def log_failure(local: LocalState | None, event: str, error: Exception) -> None:
    """Say it on standard error, and keep it if there is a store that can be written."""
    if isinstance(error, BadEvent):
        error = MemkitError(error.args[0], hint=error.args[1])
    if isinstance(error, OSError):
        error = disk_error(error, local.folder.parent.parent if local else None)
    if not isinstance(error, MemkitError):
        import traceback

        place = traceback.extract_tb(error.__traceback__)[-1]
        error = MemkitError(
            f"{type(error).__name__}: {error} (in {place.name}, line {place.lineno})",
            hint="this looks like a bug in memkit; please report it",
        )
    failure = Failure(
        stamp(), one_line(event, 40), one_line(redact(error.message), 300), error.hint
    )
    with suppress(OSError):
        hint = f"hint: {failure.hint}\n" if failure.hint else ""
        sys.stderr.write(f"memkit hook {failure.event}: {failure.message}\n{hint}")
    if local:
        local.remember(HOOK_FAILURES, {"failures": [*read_failures(local), failure][-_KEPT:]})


def read_failures(local: LocalState) -> list[Failure]:
    """The latest failures, oldest first."""
    with suppress(TypeError):
        return [Failure(*row) for row in local.read(HOOK_FAILURES).get("failures", ())]
    return []
