"""What belongs to this clone alone. Everything under `.git/memkit/` is listed here.

Beside the JSON files below there are:

| Name | Holds |
|---|---|
| `index-*` | The search index and its embeddings; safe to delete |
| `teams/` | For each team source, its index and, unless it is a project's folder, a copy |
| `events.sqlite` | The log of conversations, sessions and pending usage; see `repo/event_log.py` |
| `databases.json` | Where the indexes lie instead; see `repo/databases.py` |
| `private.json` | That the store has been closed to other users, which is done once |
| `usage*` | The requests that were read from transcripts |
| `learn.sqlite` | The turns, commands and errors that `learn` took from them, redacted |
| `intent` | The journal of the write under way |
| `hook-runs/` | An empty file for each client and event, whose time is that of its last run |
| `set-aside/` | Copies of hand edits that `save` replaced on disk |
| `*.lock` | The write, sync, pack and state locks |
| `*.tmp`, `git-index` | Files on their way to a rename |
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypedDict, TypeVar, cast

from memkit.model.ids import new_id
from memkit.repo.files import file_lock, replace_file

_T = TypeVar("_T", bound=Mapping[str, Any])


class StateFile(Generic[_T]):
    """A JSON file and the type of what it holds. It is read by a `former` name until written."""

    def __init__(self, name: str, former: str | None = None) -> None:
        self.name, self.former = name, former

    def __truediv__(self, key: str) -> "StateFile[_T]":
        """For a folder of such files, the one for a key."""
        return StateFile(f"{self.name}/{key}", self.former and f"{self.former}/{key}")


class SyncFile(TypedDict, total=False):
    time: str
    failure: str
    notices: list[str]
    refused: list[str]


class OptOutPeriod(TypedDict):
    scope: str  # `machine`, `project` or `folder`.
    name: str
    start: str
    end: str | None


class OptOutFile(TypedDict, total=False):
    machine: bool
    projects: list[str]
    folders: list[str]  # Those that were given a marker from here.
    periods: list[OptOutPeriod]


class DailyRun(TypedDict, total=False):
    time: str
    turns: int
    entries: int
    tokens: int
    usd: float | None
    failure: str


class DailyFile(TypedDict, total=False):
    """Who agreed `since` when that a client reads new turns, and when it last `started`."""

    by: str
    since: str
    client: str
    cap: int
    started: str
    runs: list[DailyRun]


class WeekFile(TypedDict, total=False):
    """The review that `began` then. `rivals` has, for each entry that was compared with the others,
    its version, and the id and score of the one that it may contradict."""

    began: str
    chosen: list[str]
    rivals: dict[str, tuple[str, str, float]]


class CloneFile(TypedDict, total=False):
    id: str
    inode: int


CLONE: StateFile[CloneFile] = StateFile("clone")
# `by_agent`, if no person has run `init` or `clone` here.
SET_UP: StateFile[dict[str, bool]] = StateFile("set-up")
# The fields of `read.trust.Trust`.
TRUST: StateFile[dict[str, Any]] = StateFile("trust")
# `main`, the commit up to which merges made with plain git are recorded.
RECORDED: StateFile[dict[str, str]] = StateFile("recorded-merges", former="settled")
SYNC: StateFile[SyncFile] = StateFile("sync")
# In the same file, under each remote's `synced_ref`, its branches at the last sync.
SYNCED_BRANCHES: StateFile[dict[str, dict[str, str]]] = StateFile("sync")
# While a purge is being applied here: the `main` that it leads to and, with approvers, the signed
# `notice` at which trust then starts again.
PURGE: StateFile[dict[str, str]] = StateFile("purge")
# By path, the blob that an unsaved edit began from, where a sync has clashed with that edit.
CLASHES: StateFile[dict[str, str]] = StateFile("clashes")
# For each thing that waits for approval, the `version` that the person last saw.
VIEWED: StateFile[dict[str, str]] = StateFile("viewed", former="looked")
WEEK: StateFile[WeekFile] = StateFile("week")
# By `.git` folder, the remote and root commit of each project that was seen from here.
REPOSITORIES: StateFile[dict[str, dict[str, Any]]] = StateFile("repositories")
# Line checksums of anchored files, and each project's renames.
ANCHORS: StateFile[dict[str, Any]] = StateFile("anchors")
OPT_OUT: StateFile[OptOutFile] = StateFile("opt-out")
# By project and origin, the folder that it was imported from.
IMPORTS: StateFile[dict[str, dict[str, str]]] = StateFile("imports")
# By folder, what lets the `before-tool` hook answer without opening the store.
QUICK: StateFile[dict[str, Any]] = StateFile("quick")
# The `address` of the process that keeps the model loaded for hooks.
MODEL_SERVER: StateFile[dict[str, str]] = StateFile("model-server")
HOOK_FAILURES: StateFile[dict[str, list[Any]]] = StateFile("hook-failures")
# By settings file, the user's own rules that look like those of `setup`.
USERS_RULES: StateFile[dict[str, dict[str, Any]]] = StateFile("users-rules")
DAILY: StateFile[DailyFile] = StateFile("learn-daily")
# For each command, by the id of a request that `--request` printed, the keys of its items.
REQUESTS: StateFile[dict[str, list[str]]] = StateFile("requests")

# By team source, the commit that `status` last showed the person.
TEAMS_SEEN: StateFile[dict[str, str]] = StateFile("teams-seen")


class LocalState:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, file: StateFile[Any]) -> Path:
        return self.folder / f"{file.name}.json"

    def read(self, file: StateFile[_T]) -> _T:
        """A file's content; empty if it is missing or damaged."""
        value = {}
        # Without pathlib, which would take longer than the reading: every command asks often.
        with (
            suppress(OSError, ValueError),
            open(f"{self.folder}/{file.name}.json", "rb", 0) as data,
        ):
            value = json.loads(data.read())
        if not value and file.former:
            return self.read(StateFile(file.former))
        return cast("_T", value if isinstance(value, dict) else {})

    def write(self, file: StateFile[_T], value: _T) -> None:
        """Replace a file. An empty value removes it."""
        path = self.path(file)
        if value:
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, json.dumps(value).encode())
        else:
            path.unlink(missing_ok=True)
        if file.former:
            self.write(StateFile(file.former), {})

    def remember(self, file: StateFile[_T], values: _T) -> None:
        """Set keys in a file that only saves work, so that a read-only store goes without."""
        with suppress(OSError):
            self.write(file, cast("_T", {**self.read(file), **values}))

    @contextmanager
    def editing(self, file: StateFile[_T]) -> Iterator[_T]:
        """Read, change and write a file, with other processes kept out. Do not nest it."""
        self.folder.mkdir(exist_ok=True)
        with file_lock(self.folder / "state.lock", 10):
            value = self.read(file)
            yield value
            self.write(file, value)

    @property
    def clone(self) -> str:
        """This clone's name in sightings and in the ledger.

        A copy of the folder takes a new one, or its counts and the original's would not add up.
        """
        return known["id"] if self._is_here(known := self.read(CLONE)) else self.register_clone()

    def register_clone(self) -> str:
        """Give this clone a name, unless it has one, and return it."""
        with self.editing(CLONE) as clone:
            if not self._is_here(clone):
                clone["id"], clone["inode"] = new_id()[:6], self.folder.stat().st_ino
            return clone["id"]

    def _is_here(self, clone: CloneFile) -> bool:
        return bool(clone.get("id")) and clone.get("inode") == self.folder.stat().st_ino
