"""The log of this clone's conversations, in `events.sqlite`. It is never committed.

It has two tables. *Events* are what happened, numbered in order. *Facts* are what holds now, one
for each kind and key. The file has no write-ahead log, so it works on a network file system, and
a reader waits only for the instant of a commit.
"""

import errno
import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

from memkit.index.database import is_damage
from memkit.index.told import USES
from memkit.model.times import stamp
from memkit.repo.files import Busy

_T = TypeVar("_T")


class Kind(Generic[_T]):
    """A kind of event or fact: its stored name, the type of its value, and how long it is kept."""

    def __init__(self, name: str, days: int | None = 90) -> None:
        self.name, self.days = name, days


class Event(NamedTuple):
    """One row of the log. A subagent is a `conversation` of its own, in its parent's `session`."""

    row: int
    time: str
    kind: str
    conversation: str
    session: str
    subject: str
    value: Any


class LiveSession(NamedTuple):
    """The uncommitted side of an open session, as its events up to `last_row` leave it."""

    project: str
    active: str  # Its last sign of life.
    changes: dict[str, Any]  # The fields and notes that the next checkpoint writes.
    client: str | None = None  # The agent client's own session.
    has_hooks: bool = False  # Hooks see to its checkpoints.
    is_named: bool = False  # Somebody started it by name.
    prompts: int = 0
    # The `ended` time of an interrupted session whose client has come back. While it equals the
    # committed `ended`, the session counts as open.
    reopens: str | None = ""
    edited: Sequence[str] = ()  # The files written since the last checkpoint.
    last_row: int = 0


# The events of a session.
PROMPT: Kind[None] = Kind("prompt")
EDIT: Kind[None] = Kind("edit")  # The subject is the file's path in the project.
NOTE: Kind[dict[str, Any]] = Kind("note", 30)  # Fields and notes for its record.
ACTIVE: Kind[None] = Kind("active", 30)  # A sign of life. A hook's has its client as the subject.
END: Kind[dict[str, Any]] = Kind("end", 30)  # The fields that end it; none, if it goes on again.
# The events of telling: an entry is the subject, and the moment and its version are the value.
# Uses are kept for good. Being `named` or `briefed` (shown in a briefing) is not one.
TOLD: dict[str, Kind[list[str]]] = {
    name: Kind(name, None if name in USES else 30) for name in (*USES, "named", "briefed")
}
# The events of a client session's turns, each with the system's time in nanoseconds.
TURN_START: Kind[int] = Kind("turn start", 30)
TURN_END: Kind[int] = Kind("turn end", 30)
# The events that choose the current job.
CUE: Kind[dict[str, Any]] = Kind("cue")  # A prompt had `words` of this job, on a `branch`.
FOCUS: Kind[list[str]] = Kind("focus")  # A project's new current job, with basis and evidence.

# Facts by session. An open one is a `LiveSession`, as far as it has been folded.
OPEN_SESSION: Kind[Sequence[Any]] = Kind("open session", None)
FIRST_PROMPT: Kind[str] = Kind("first prompt", None)
LAST_MESSAGE: Kind[str] = Kind("last message")  # The agent's.
WORKTREE: Kind[str] = Kind("worktree")
# By conversation: the row `after` which its context began, and the `state` it was briefed from.
CONTEXT: Kind[dict[str, Any]] = Kind("context", 30)
# By client session and checkout, what a person had changed there; see `Changes`.
BASELINE: Kind[dict[str, Any]] = Kind("baseline", 30)
# By client session, the rules that were handed back since the person's last prompt.
HANDED_BACK: Kind[list[str]] = Kind("handed back", 1)
# Reminders and warnings that come only once.
SAID: Kind[bool] = Kind("said")
# By a digest of a hook's event: when it came, the hooks that have had it and the parts they took.
HOOK_CLAIM: Kind[tuple[float, list[str]]] = Kind("hook claim", 1)
# By a digest of an MCP call that hooks saw coming: each time, and the fields of its caller.
MCP_CALLS: Kind[list[list[Any]]] = Kind("mcp calls", 1)
# By project or worktree, the `job` that was chosen by hand; by job, when it last was.
CHOSEN_JOB: Kind[dict[str, str]] = Kind("chosen job", None)
LAST_CHOSEN: Kind[str] = Kind("last chosen", None)
# By job, the `files` that matched its `done_when` when it started.
DONE_WHEN: Kind[dict[str, Any]] = Kind("done when", None)
# The ledger's rows that wait for a checkpoint, and the projects that the store learns of with them.
PENDING_USAGE: Kind[dict[str, Any]] = Kind("pending usage", None)
PENDING_PROJECT: Kind[Sequence[Any]] = Kind("pending project", None)

_TABLES = """
CREATE TABLE events (
    row INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT, kind TEXT,
    conversation TEXT, session TEXT, subject TEXT, value TEXT, days INT);
CREATE INDEX by_conversation ON events (conversation, kind);
CREATE INDEX by_session ON events (session);
CREATE INDEX by_subject ON events (kind, subject);
CREATE TABLE facts (kind TEXT, key TEXT, value TEXT, time TEXT, days INT, UNIQUE (kind, key));
PRAGMA user_version = 1
"""
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_ERRORS = {
    sqlite3.SQLITE_READONLY: errno.EROFS,
    sqlite3.SQLITE_CANTOPEN: errno.EACCES,
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_IOERR: errno.EIO,
}


def told_kind(how: str, *, in_briefing: bool, is_counted: bool) -> Kind[list[str]]:
    """What is not counted, as under opt-out, only prevents repeats, and so is not kept for long."""
    kind = TOLD["briefed" if in_briefing and how == "shown" else how]
    return kind if is_counted else Kind(kind.name, 30)


class EventLog:
    """Opened at its first use. A damaged log starts afresh; a write that fails is an `OSError`.

    `carry_over` fills a new log from earlier forms of local state, and gives the files it replaces.
    """

    def __init__(self, folder: Path, carry_over: Callable[["EventLog"], list[Path]]) -> None:
        self.path = folder / "events.sqlite"
        self._carry_over = carry_over
        self._wait_seconds = 10
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._cache: tuple[object, Any] = None, None

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db, self._cache = None, (None, None)

    def append(
        self,
        kind: Kind[_T],
        subject: str = "",
        value: _T | None = None,
        *,
        conversation: str = "",
        session: str = "",
        time: str | None = None,
    ) -> None:
        row = time or stamp(), kind.name, conversation, session, subject, _json(value), kind.days
        self.query("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *row)

    def events(
        self, *kinds: Kind[Any], after: int = 0, since: str = "", last: int = -1, **equal: str
    ) -> list[Event]:
        """Events in order: those `after` a row and `since` a time, or the `last` few of them.

        `equal` narrows them to a `conversation`, `session` or `subject`.
        """
        query = f"""SELECT {", ".join(Event._fields)} FROM events
            WHERE kind IN ({", ".join("?" * len(kinds))}) AND row > ? AND time >= ?
            {"".join(f" AND {column} = ?" for column in equal)} ORDER BY row DESC LIMIT ?"""
        values = *(kind.name for kind in kinds), after, since, *equal.values(), last
        return [Event(*row) for row in reversed(self._with_values(query, *values))]

    @property
    def last_row(self) -> int:
        return int(self.query("SELECT coalesce(max(row), 0) FROM events")[0][0])

    def get(self, kind: Kind[_T], key: str) -> _T | None:
        query = "SELECT value FROM facts WHERE kind = ? AND key = ?"
        return next((value for (value,) in self._with_values(query, kind.name, key)), None)

    def facts(self, kind: Kind[_T]) -> dict[str, _T]:
        """By key, in the order in which they were first put."""
        query = "SELECT key, value FROM facts WHERE kind = ? ORDER BY rowid"
        return dict(self._with_values(query, kind.name))

    def put(self, kind: Kind[_T], key: str, value: _T) -> bool:
        """Set a fact, and say whether that changed it."""
        query = """INSERT INTO facts VALUES (?, ?, ?, ?, ?) ON CONFLICT (kind, key) DO UPDATE
            SET value = excluded.value, time = excluded.time WHERE value IS NOT excluded.value"""
        self.query(query, kind.name, key, _json(value), stamp(), kind.days)
        return self.query("SELECT changes()") == [(1,)]

    def drop(self, kind: Kind[Any], keys: Iterable[str]) -> None:
        if listed := list(keys):
            query = "DELETE FROM facts WHERE kind = ? AND key IN (SELECT value FROM json_each(?))"
            self.query(query, kind.name, _json(listed))

    def expire(self) -> None:
        """Delete what has had its time, except for the events of open sessions."""
        is_old = "julianday(time) + days < julianday(?)"
        is_open = "session IN (SELECT key FROM facts WHERE kind = ?)"
        self.query(f"DELETE FROM facts WHERE {is_old}", stamp())
        self.query(
            f"DELETE FROM events WHERE {is_old} AND NOT {is_open}", stamp(), OPEN_SESSION.name
        )

    def cached(self, fold: Callable[["EventLog"], _T]) -> _T:
        """The result of `fold`, which runs again only if some process has changed the log."""
        query = "SELECT data_version, total_changes() FROM pragma_data_version"
        if (version := (self.query(query), self._db, fold)) != self._cache[0]:
            self._cache = version, fold(self)
        result: _T = self._cache[1]
        return result

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Keep other writers out, and make all of these changes or none."""
        self.query("BEGIN IMMEDIATE")
        try:
            yield self
            self.query("COMMIT")
        except BaseException:
            self.close()
            raise

    @contextmanager
    def without_waiting(self) -> Iterator[None]:
        """Raise `Busy` at once, if another process is in the way."""
        self.close()
        usual, self._wait_seconds = self._wait_seconds, 0
        try:
            yield
        finally:
            self._wait_seconds = usual
            self.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        """Run one statement, and give its rows."""
        values = tuple(_storable(value) if isinstance(value, str) else value for value in values)
        try:
            try:
                return self._current().execute(sql, values).fetchall()
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                return self._start_afresh().execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            if _code(error) == sqlite3.SQLITE_BUSY:
                hint = "try again in a moment"
                raise Busy("another memkit is writing to this store", hint=hint) from None
            if _code(error) in _ERRORS:
                raise OSError(_ERRORS[_code(error)], str(error), str(self.path)) from None
            raise

    def _with_values(self, sql: str, *values: object) -> list[Any]:
        """Rows whose last column is JSON."""
        rows = self.query(sql, *values)
        try:
            return [(*row[:-1], row[-1] and json.loads(row[-1])) for row in rows]
        except (ValueError, TypeError):  # SQLite checks its structure, but keeps no checksums.
            self._start_afresh()
            return []

    def _current(self) -> sqlite3.Connection:
        """Another process may have replaced a damaged file since it was opened."""
        if self._db and (self._db.in_transaction or self._inode == _inode(self.path)):
            return self._db
        self.close()
        return self._open()

    def _start_afresh(self) -> sqlite3.Connection:
        in_transaction = self._db and self._db.in_transaction
        self.close()
        try:
            for suffix in ("-journal", ""):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        except OSError:
            return self._open_in_memory()
        db = self._open()
        db.execute("BEGIN IMMEDIATE" if in_transaction else "")
        return db

    def _open(self) -> sqlite3.Connection:
        with suppress(OSError):
            self.path.parent.mkdir(exist_ok=True)
        try:
            db, replaced = self._connect(str(self.path))
        except (sqlite3.Error, OSError) as error:
            self.close()
            if isinstance(error, OSError) or _code(error) in _ERRORS:
                return self._open_in_memory()
            raise
        for file in replaced:
            file.unlink(missing_ok=True)
        return db

    def _open_in_memory(self) -> sqlite3.Connection:
        """Where no log can be made, what would be carried over can still be read."""
        db = self._connect(":memory:")[0]
        db.execute("PRAGMA query_only = ON")
        return db

    def _connect(self, target: str) -> tuple[sqlite3.Connection, list[Path]]:
        db = self._db = sqlite3.connect(
            target, self._wait_seconds, isolation_level=None, check_same_thread=False
        )
        self._inode, replaced = _inode(self.path), []
        if db.execute("PRAGMA user_version").fetchone() == (0,):
            with self.transaction():
                if db.execute("PRAGMA user_version").fetchone() == (0,):
                    for statement in _TABLES.split(";"):
                        db.execute(statement)
                    replaced = self._carry_over(self)
        # Flushing would slow every hook and search, to keep a log through a power cut.
        db.execute("PRAGMA synchronous = OFF")
        return db, replaced


def _inode(path: Path) -> int | None:
    with suppress(OSError):
        return os.stat(path).st_ino
    return None


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _json(value: object) -> str | None:
    return None if value is None else _ENCODER.encode(value)


def _storable(text: str) -> str:
    """A path need not be UTF-8. In JSON, these escapes read back as what they stand for."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
