"""`doctor`, with the checks of the clients' set-up and of the hooks."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from memkit.agents.hooks.failures import read_failures
from memkit.agents.hooks.runs import last_runs
from memkit.agents.setup.plan import edits_for, is_connected, project_root, unusable
from memkit.clients import connectable_clients
from memkit.clients.base import Client
from memkit.clients.config.file_edits import read_text
from memkit.clients.config.target import ClientSetup, Obstacle, Target
from memkit.environment import Environment
from memkit.model.errors import MemkitError
from memkit.model.times import ago, days_ago, stamp
from memkit.overview.doctor import Diagnosis, examine, failed
from memkit.repo.repository import Repository, repository_at, store_path
from memkit.view.handle import PathLike

_FAILURE_DAYS = 7
_FAILURES_SHOWN = 5


def doctor(store: PathLike | None = None, actor: str | None = None) -> list[Diagnosis]:
    """Everything that memkit depends on, as it is now. Nothing is changed."""
    try:
        repository = repository_at(store_path(store, Environment.of_process().folder))
    except MemkitError:  # Without git there is no store to look into, and `examine` says so.
        repository = None
    return [*examine(store, actor), *_clients(repository), *_hook_failures(repository)]


def _clients(repository: Repository | None) -> list[Diagnosis]:
    root = project_root(Environment.of_process().folder)
    diagnoses, absent = [], []
    for client, known in connectable_clients().items():
        try:
            found = _client(known, root, Environment.of_process())
        except (MemkitError, OSError) as error:
            found = [failed(client, error)]
        if found and repository:
            found.append(_last_runs(client, repository))
        diagnoses += found
        absent += [] if found else [client]
    if absent:
        message = f"not set up: {', '.join(absent)}"
        fix = None if diagnoses else "connect one with: memkit setup AGENT"
        diagnoses.append(Diagnosis("agents", "ok" if diagnoses else "warning", message, fix))
    return diagnoses


def _client(known: Client, root: Path, environment: Environment) -> list[Diagnosis]:
    """What there is to say of a client; nothing if memkit is not installed in it."""
    client, diagnoses, setups = known.name, [], []
    for place in [None] if root == environment.home.resolve() else [None, root]:
        plain = Target(client, environment, ["memkit"], None, place)
        target = _as_configured(plain, known.set_up(plain))
        setup = known.set_up(target)
        if is_connected(setup):
            diagnoses.append(_set_up(target, setup))
            setups.append(setup)
    if known.has_plugin(root, environment):
        if shutil.which("memkit"):
            diagnoses.append(Diagnosis(client, "ok", "installed as a plugin"))
        else:
            fix = f"put memkit on the PATH, or run: memkit setup {client}"
            diagnoses.append(Diagnosis(client, "problem", "its plugin cannot find memkit", fix))
    found = (
        [*known.obstacles(root, environment, setups), *_version(known, environment)]
        if diagnoses
        else []
    )
    warnings = [Diagnosis(client, "warning", *obstacle) for obstacle in found]
    # "Set up" would be half the truth.
    return [*(one for one in diagnoses if one.level != "ok" or not warnings), *warnings]


def _version(known: Client, environment: Environment) -> Iterator[Obstacle]:
    """Hooks change with a major version. Within one, an older release may lack some events."""
    if not (known.versions and (version := known.installed_version(environment))):
        return
    numbers = [int(part) for part in version.split(".")]
    same = [one for one in known.versions if one.startswith(f"{numbers[0]}.")]
    tested = " and ".join(same or known.versions)
    if not same:
        message = f"this is version {version}, and memkit's hooks were made for {tested}"
        yield Obstacle(message, "upgrade whichever is older, and try a rule with it")
    elif numbers[1] < int(same[0].split(".")[1]):
        yield Obstacle(
            f"version {version} may lack hooks that {tested} has", f"upgrade {known.title}"
        )


def _set_up(target: Target, setup: ClientSetup) -> Diagnosis:
    client = target.client
    flag = " --shared" if target.shared else " --here" if target.root else ""
    fix = f"run: memkit setup {client}{flag}"
    scope = "for the team" if target.shared else f"for this {'project' if target.root else 'user'}"
    if not shutil.which(target.program[0]):
        fix = "put memkit on the PATH" if target.shared else fix
        return Diagnosis(
            client, "problem", f"it starts {target.program[0]}, which is not there", fix
        )
    if target.store and not os.path.isdir(os.path.expanduser(target.store)):
        return Diagnosis(client, "problem", f"its store {target.store} is not there", fix)
    if lacking := [part for parts in edits_for(setup, remove=False)[1].values() for part in parts]:
        return Diagnosis(
            client, "warning", f"missing or changed {scope}: {', '.join(lacking)}", fix
        )
    store = f", with the store {target.store}" if target.store else ""
    return Diagnosis(client, "ok", f"set up {scope}{store}")


def _last_runs(client: str, repository: Repository) -> Diagnosis:
    by_time: dict[str, list[str]] = {}
    for event, seconds in last_runs(str(repository.local.folder), client).items():
        by_time.setdefault(ago(stamp(datetime.fromtimestamp(seconds, UTC))), []).append(event)
    runs = "; ".join(f"{', '.join(events)} {time}" for time, events in by_time.items())
    return Diagnosis(client, "ok", f"hooks last ran: {runs}" if runs else "no hook has run yet")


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
    program = words[: words.index("mcp", 1)]
    return target._replace(program=program, store=store, shared="--team" in words)


def _hook_failures(repository: Repository | None) -> Iterator[Diagnosis]:
    if not repository:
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
