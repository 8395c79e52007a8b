"""The index: a SQLite copy of one commit, brought forward by differences.

It can be deleted at any time. Where it cannot be written, a copy in memory stands in.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

# Raise it whenever the tables, or what is put in them, change: older indexes are then rebuilt.
_T = TypeVar("_T")

SCHEMA_VERSION = 11

_WAIT_SECONDS = 120
_KEPT_LOG_BYTES = 4 << 20
_CACHE_KIB = 24 << 10
_UNWRITABLE = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PERM")
_DAMAGE_MESSAGES = (
    "Could not decode to UTF-8",
    "unsupported file format",
    "vtable constructor failed",
    "invalid fts5 file format",
)


class Damaged(sqlite3.DatabaseError):
    """A row is not as it was written. SQLite checks its structure, but keeps no checksums."""


class Index:
    """A SQLite index. `db` is open for reading. Changes go through `change`."""

    def __init__(self, folder: Path, name: str = "index", schema: int = SCHEMA_VERSION) -> None:
        # The schema is in the name, so that no process, old or new, ever opens the wrong tables.
        self.path = folder.absolute() / f"{name}-{schema}.sqlite"
        if not os.path.exists(self.path):
            for file in folder.glob(f"{name}-*.sqlite*"):  # What other versions left.
                if not file.name.startswith(self.path.name):
                    with suppress(OSError):
                        file.unlink()
        self.db = self._connect()

    @property
    def in_memory(self) -> bool:
        return not self.db.execute("PRAGMA database_list").fetchone()[2]

    def close(self) -> None:
        self.db.close()

    def metadata(self, name: str) -> str | None:
        """A named value kept beside the tables. `commit` is the one that they reflect."""
        try:
            row = self.db.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
        except sqlite3.OperationalError as error:
            if "no such table" not in str(error):
                raise
            return None
        return row[0] if row else None

    def set_metadata(self, name: str, value: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", (name, value))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Let several statements see one state, whatever another process writes meanwhile."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN")
        try:
            yield
        finally:
            self.db.rollback()

    def change(self, work: Callable[[], None]) -> None:
        """Run `work` in one transaction: on disk if that can be written, else in memory."""
        try:
            with self._transaction():
                work()
        except sqlite3.OperationalError as error:
            if not _name(error).startswith(_UNWRITABLE):
                raise
            copy = _open(":memory:")
            with suppress(sqlite3.Error):
                self.db.backup(copy)
            self.db.close()
            self.db = copy
            with self._transaction():
                work()

    def query(self, work: Callable[[sqlite3.Connection], _T], rebuild: Callable[[], None]) -> _T:
        """Run something on the index. If that proves damaged, rebuild it and try once more."""
        try:
            return work(self.db)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        self.discard()
        self.change(rebuild)
        return work(self.db)

    def discard(self) -> None:
        """Start again from nothing, as after damage."""
        self.db.close()
        self.db = self._connect() if self._remove() else _open(":memory:")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.db.execute(f"PRAGMA journal_size_limit = {_KEPT_LOG_BYTES}")
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            self.db.execute("CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT)")
            yield

    def _remove(self) -> bool:
        try:
            for suffix in ("-wal", "-shm", ""):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        except OSError:
            return False
        return True

    def _connect(self) -> sqlite3.Connection:
        with suppress(OSError):
            self.path.parent.mkdir(exist_ok=True)
        # Who still has a deleted index open keeps its log alive, and a new one must not share it.
        if os.path.exists(f"{self.path}-shm") and not self.path.exists():
            self._remove()
        try:
            return _open_logged(self.path)
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                return self._connect() if self._remove() else _open(":memory:")
        # A read-only folder has no room for the log's shared memory. With no log, none is needed.
        mode = "mode=ro" if os.path.exists(f"{self.path}-wal") else "immutable=1"
        with suppress(sqlite3.DatabaseError):
            return _open(f"{self.path.as_uri()}?{mode}", "PRAGMA schema_version")
        return _open(":memory:")


class PrivateIndex(Index):
    """One that starts empty, in memory, and so never waits for another process."""

    def __init__(self) -> None:
        self.path = Path()
        self.db = _open(":memory:")

    def _remove(self) -> bool:
        return False


def is_damage(error: BaseException) -> bool:
    """Whether an error means that the file's bytes are wrong, so that `discard` will mend it."""
    return isinstance(error, Damaged) or (
        isinstance(error, sqlite3.DatabaseError)
        and (
            _name(error).startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
            or str(error).startswith(_DAMAGE_MESSAGES)
        )
    )


def _name(error: BaseException) -> str:
    return getattr(error, "sqlite_errorname", None) or ""


def _open_logged(path: Path) -> sqlite3.Connection:
    """SQLite does not wait its turn to give a new file a write-ahead log, so that is retried."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            return _open(str(path), "PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if not _name(error).startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.005)


def _open(target: str, probe: str = "") -> sqlite3.Connection:
    db = sqlite3.connect(
        target,
        timeout=_WAIT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        uri=target.startswith("file:"),
    )
    try:
        db.execute(probe)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
    except sqlite3.Error:
        db.close()
        raise
    return db
