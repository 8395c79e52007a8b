"""Whether a tool call sets off nothing, decided without opening the store.

The `before-tool` hook runs for every call, and importing `Store` alone would take longer than it
may. So the full hook notes, for each folder, which indexes it searched and which files would change
if they went out of date. While those files stand as they were, the indexes are asked directly.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Sequence

from memkit.environment import Environment
from memkit.index import triggers
from memkit.model.shell.line import needs_parser, read_line
from memkit.repo.stamp import file_stamp

STATE_NAME = "quick"
LONGEST_PATH = 4096
_LONGEST_LINE = 20_000  # Beyond this, matching it twice would cost more than opening the store.


def is_quiet(
    store: str | None,
    folder: str,
    project: str | None = None,
    command: str = "",
    files: Sequence[str] = (),
    team: bool = False,
) -> bool:
    """False if an entry may match, and whenever it cannot tell."""
    try:
        with open(f"{local_folder(store)}/{STATE_NAME}.json", "rb") as file:
            known = json.load(file)[key_for(folder, project, team)]
        if any(file_stamp(path) != was for path, was in known["watched"].items()):
            return False
        return len(command) < _LONGEST_LINE and not any(
            _may_match(index, where, known["root"], folder, command, files)
            for index, where in known["indexes"]
        )
    except (OSError, ValueError, LookupError, TypeError, sqlite3.Error):
        return False


def local_folder(store: str | None) -> str:
    """`.git/memkit` of the store that is named, or else of the default one. It may not exist."""
    root = store or Environment.of_process().get("MEMKIT_STORE") or "~/.memkit"
    return os.path.expanduser(f"{root}/.git/memkit")


def key_for(folder: str, project: str | None, team: bool) -> str:
    """All that decides which entries a caller is served, other than files."""
    variable = Environment.of_process().get
    project = project or variable("MEMKIT_PROJECT")
    # Machines that share a home may each have an index of their own, and not all up to date.
    host = os.uname().nodename if hasattr(os, "uname") else variable("COMPUTERNAME")
    branch = variable("MEMKIT_TEAM_BRANCH")
    return f"{host} {project} {team} {branch} {os.path.realpath(folder)}"


def paths_from(root: str, folder: str, names: Iterable[str]) -> list[str]:
    """Paths from the top of the project, ending in `/` for a folder, less those outside it."""
    top = os.path.join(root, "")
    real_folders: dict[str, str] = {}
    paths = []
    for name in names:
        if len(name) > LONGEST_PATH:  # Following its links would take quadratic time.
            name = os.path.normpath(name)
        if "\0" in name or len(name) > LONGEST_PATH:
            continue
        # A line can name thousands of files, so the links above them are followed once.
        above, last = os.path.split(os.path.expanduser(name))
        if above not in real_folders:
            real_folders[above] = os.path.realpath(os.path.join(folder, above))
        path = os.path.normpath(os.path.join(real_folders[above], last))
        if os.path.lexists(path):
            path = os.path.realpath(path)
            path += os.sep if os.path.isdir(path) else ""
        if path.startswith(top) and path != top:
            paths.append(path[len(top) :].replace(os.sep, "/").encode(errors="replace").decode())
    return list(dict.fromkeys(paths))


def _may_match(
    index: str,
    where: triggers.Condition,
    root: str,
    folder: str,
    command: str,
    files: Sequence[str],
) -> bool:
    if not os.path.exists(index):  # Connecting would make an empty one.
        return True
    db = sqlite3.connect(index, timeout=0)
    try:
        is_idle = needs_parser(command) and not triggers.may_concern(db, where, command)
        line = read_line("" if is_idle else command)
        paths = paths_from(root, folder, (*files, *line.read, *line.written))
        return (
            bool(paths and triggers.for_paths(db, where, paths))
            or bool(triggers.for_commands(db, where, line.commands))
            or triggers.mentions(db, where, line.commands)
        )
    finally:
        db.close()
