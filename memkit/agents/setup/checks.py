"""`doctor`, with the checks of the clients' set-up and of the hooks."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from memkit.agents.hooks.failures import read_failures
from memkit.agents.setup.clients import CLIENT_SETUPS, ClientSetup, Target
from memkit.agents.setup.plan import edits_for, project_root, unusable
from memkit.model.errors import MemkitError
from memkit.model.times import ago, days_ago
from memkit.overview.doctor import Diagnosis, examine, failed
from memkit.read.handle import PathLike
from memkit.repo.repository import repository_at, store_path
from memkit.upkeep.file_edits import read_text

_FAILURE_DAYS = 7
_FAILURES_SHOWN = 5


def doctor(store: PathLike | None = None) -> list[Diagnosis]:
    """Everything that memkit depends on, as it is now. Nothing is changed."""
    diagnoses = [*examine(store), *_clients()]
    try:
        return [*diagnoses, *_hook_failures(store_path(store, Path.cwd()))]
    except MemkitError:  # Without git there is no store to look into, and that has been said.
        return diagnoses


def _clients() -> list[Diagnosis]:
    root = project_root(Path.cwd())
    places = [None] if root == Path.home().resolve() else [None, root]
    diagnoses, absent = [], []
    for client in CLIENT_SETUPS:
        found = [diagnosis for place in places if (diagnosis := _client(client, place))]
        diagnoses += found
        absent += [] if found else [client]
    if absent:
        message = f"not set up: {', '.join(absent)}"
        fix = None if diagnoses else "connect one with: memkit setup AGENT"
        diagnoses.append(Diagnosis("agents", "ok" if diagnoses else "warning", message, fix))
    return diagnoses


def _client(client: str, root: Path | None) -> Diagnosis | None:
    """What there is to say of one set-up; None if there is none."""
    fix = f"run: memkit setup {client}{' --here' if root else ''}"
    scope = "for this project" if root else "for this user"
    try:
        plain = Target(client, ["memkit"], None, root)
        target = _as_configured(plain, CLIENT_SETUPS[client](plain))
        setup = CLIENT_SETUPS[client](target)
        if not edits_for(setup, remove=True)[0]:
            return None
        lacking = [part for parts in edits_for(setup, remove=False)[1].values() for part in parts]
    except (MemkitError, OSError) as error:
        return failed(client, error)
    if not shutil.which(target.program[0]):
        return Diagnosis(
            client, "problem", f"it starts {target.program[0]}, which is not there", fix
        )
    if target.store and not os.path.isdir(os.path.expanduser(target.store)):
        return Diagnosis(client, "problem", f"its store {target.store} is not there", fix)
    if lacking:
        return Diagnosis(
            client, "warning", f"missing or changed {scope}: {', '.join(lacking)}", fix
        )
    store = f", with the store {target.store}" if target.store else ""
    return Diagnosis(client, "ok", f"set up {scope}{store}")


def _as_configured(target: Target, setup: ClientSetup) -> Target:
    """The program and store that the client's entry names, which need not be this memkit's."""
    try:
        entry = setup.server.found_in(read_text(setup.server.file) or "")
    except ValueError as error:
        raise unusable(setup.server.file, error) from None
    given = [entry.get("command"), entry.get("args")] if isinstance(entry, dict) else []
    words = [
        str(word) for one in given for word in (one if isinstance(one, list) else [one]) if one
    ]
    if "mcp" not in words[1:]:
        return target
    store = dict(pairwise(words)).get("--store")
    return target._replace(program=words[: words.index("mcp", 1)], store=store)


def _hook_failures(path: Path) -> Iterator[Diagnosis]:
    if not (repository := repository_at(path)):
        return
    since = days_ago(_FAILURE_DAYS)
    recent = [failure for failure in read_failures(repository.local) if failure.time >= since]
    counts = Counter(failure.message for failure in recent)
    latest = {failure.message: failure for failure in recent}
    for failure in sorted(latest.values(), key=lambda failure: failure.time)[-_FAILURES_SHOWN:]:
        times = f" {counts[failure.message]} times, last" if counts[failure.message] > 1 else ""
        message = f"{failure.event} failed{times} {ago(failure.time)}: {failure.message}"
        yield Diagnosis("hooks", "warning", message, failure.hint or "run: memkit setup AGENT")
    if not recent:
        yield Diagnosis("hooks", "ok", f"no failure in {_FAILURE_DAYS} days")
