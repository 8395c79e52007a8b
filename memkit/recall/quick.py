"""Whether a tool call sets off nothing, decided without opening the store.

The `before-tool` hook runs for every call, and importing `Store` alone would take longer than it
may. So the full hook notes, for each checkout, which indexes it searched and how to tell that they
are out of date (`quick_state.py`). While they are not, they are asked directly.
"""

import json
import os
import sqlite3
from collections.abc import Iterator

from memkit.calls.paths import paths_from
from memkit.calls.targets import Target, ToolCall
from memkit.conversations.passes import note_passes
from memkit.environment import Environment
from memkit.index import triggers
from memkit.model.shell.line import needs_parser
from memkit.repo.stamp import file_stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STATE_NAME = "quick"
_LONGEST_LINE = 20_000  # Beyond this, matching it twice would cost more than opening the store.
_UNKNOWN = (OSError, ValueError, LookupError, TypeError, sqlite3.Error)

# An open index, the condition for the caller's entries in it, and the top of their project.
_Scope = tuple[sqlite3.Connection, triggers.Condition, str]


class Quick:
    """What the full hook has noted for a caller who names this store, project and team option."""

    def __init__(self, store: str | None, project: str | None = None, team: bool = False) -> None:
        self.folder = local_folder(store)
        self._project = project
        self._team = team

    def is_quiet(self, call: ToolCall) -> bool:
        """False if an entry may match, and whenever it cannot tell."""
        if len(call.command) >= _LONGEST_LINE:
            return False
        try:
            if needs_parser(call.command) and self._is_idle(call):
                return True
            return not any(
                _may_match(*scope, target)
                for target in call.targets
                for scope in self._scopes(call, target.root)
            )
        except _UNKNOWN:
            return False

    def note_success(self, call: ToolCall, session: str) -> bool:
        """Note the commands of a call that checks wait for. False if it cannot tell."""
        try:
            if needs_parser(call.command) and self._is_idle(call):
                return True
            for target in call.targets:
                for db, where, _ in self._scopes(call, target.root):
                    awaited = triggers.awaited(db, where, target.commands)
                    note_passes(self.folder, session, call, target, awaited)
        except _UNKNOWN:
            return False
        return True

    def _is_idle(self, call: ToolCall) -> bool:
        """Whether a line that is costly to read sets off nothing, wherever it may go."""
        return not self._noted(call, call.own_root)["has_other_teams"] and not any(
            triggers.may_concern(db, where, call.command)
            for db, where, _ in self._scopes(call, call.own_root)
        )

    def _noted(self, call: ToolCall, root: str) -> "dict[str, Any]":
        with open(f"{self.folder}/{STATE_NAME}.json", "rb") as file:
            return dict(json.load(file)[key_for(root, call.own_root, self._project, self._team)])

    def _scopes(self, call: ToolCall, root: str) -> Iterator[_Scope]:
        """It raises `LookupError` if nothing is noted for a checkout, or that is out of date."""
        known = self._noted(call, root)
        if _has_changed(known["watched"]):
            raise LookupError(root)
        for place, (index, where) in enumerate(known["indexes"]):
            os.stat(index)  # Connecting would make an empty one.
            db = sqlite3.connect(index, timeout=0)
            try:
                if place == 0 and _has_changed(known["refs"]) and not _follows_main(db, known):
                    raise LookupError(root)
                yield db, where, known["root"]
            finally:
                db.close()


def local_folder(store: str | None) -> str:
    """`.git/memkit` of the store that is named, or else of the default one. It may not exist."""
    root = store or Environment.of_process().get("MEMKIT_STORE") or "~/.memkit"
    return os.path.expanduser(f"{root}/.git/memkit")


def key_for(root: str, own_root: str, project: str | None, team: bool) -> str:
    """All that decides which entries a caller is served in a checkout, other than files."""
    variable = Environment.of_process().get
    project = project or variable("MEMKIT_PROJECT")
    # Machines that share a home may each have an index of their own, and not all up to date.
    host = os.uname().nodename if hasattr(os, "uname") else variable("COMPUTERNAME")
    return f"{host} {project} {team} {variable('MEMKIT_TEAM_BRANCH')} {own_root} {root}"


def scope_version(db: sqlite3.Connection) -> str:
    """It changes with the files that say which projects and teams a folder has."""
    from zlib import crc32

    query = """SELECT version FROM files
        WHERE path GLOB 'projects/*' OR path GLOB 'teams/joined/*' OR path = 'memkit.yaml'"""
    return str(crc32("".join(sorted(version for (version,) in db.execute(query))).encode()))


def _has_changed(stamps: dict[str, str]) -> bool:
    return any(file_stamp(path) != was for path, was in stamps.items())


def _follows_main(db: sqlite3.Connection, known: dict[str, str]) -> bool:
    """Whether the writes since have kept the index up to date, and the caller's scope as it was."""
    with open(known["main"], encoding="ascii") as file:
        main = file.read().strip()
    indexed = db.execute("SELECT value FROM marks WHERE name = 'commit'").fetchone()
    return indexed == (main,) and scope_version(db) == known["scope"]


def _may_match(
    db: sqlite3.Connection, where: triggers.Condition, root: str, target: Target
) -> bool:
    paths = paths_from(root, (*target.read, *target.written))
    return (
        bool(paths and triggers.for_paths(db, where, paths))
        or bool(triggers.for_commands(db, where, target.commands))
        or bool(triggers.for_checks(db, where, target.commands, paths_from(root, target.edits)))
        or triggers.mentions(db, where, target.commands)
    )
