"""The index: a SQLite copy of one commit, brought forward by differences.

It can be deleted at any time. Where it cannot be written, a copy in memory stands in.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Raise it whenever the tables, or what is put in them, change: older indexes are then rebuilt.
SCHEMA_VERSION = 1

_WAIT_SECONDS = 120
_UNWRITABLE = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PERM")


class Index:
    """`db` is open for reading. Changes go through `change`."""

    def __init__(self, folder: Path) -> None:
        # One file for each schema, so that two versions of memkit can share a store.
        self.path = folder / f"index-{SCHEMA_VERSION}.sqlite"
        self.db = self._connect()

    def close(self) -> None:
        self.db.close()

    def mark(self, name: str) -> str | None:
        """A named value kept beside the tables. `commit` is the one that they reflect."""
        try:
            row = self.db.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
        except sqlite3.OperationalError as error:
            if "no such table" not in str(error):
                raise
            return None
        return row[0] if row else None

    def set_mark(self, name: str, value: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", (name, value))

    def change(self, work: Callable[[], None]) -> None:
        """Run `work` in one transaction: on disk if that can be written, else in memory."""
        try:
            with self._transaction():
                work()
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(_UNWRITABLE):
                raise
            copy = _open(":memory:")
            with suppress(sqlite3.Error):
                self.db.backup(copy)
            self.db.close()
            self.db = copy
            with self._transaction():
                work()

    def discard(self) -> None:
        """Start again from nothing, as after damage."""
        self.db.close()
        self.db = self._connect() if self._remove() else _open(":memory:")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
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
        try:
            return _open(str(self.path), "PRAGMA journal_mode = WAL")
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                return self._connect() if self._remove() else _open(":memory:")
        # A read-only folder has no room for the log's shared memory. With no log, none is needed.
        mode = "mode=ro" if Path(f"{self.path}-wal").exists() else "immutable=1"
        with suppress(sqlite3.DatabaseError):
            return _open(f"{self.path.as_uri()}?{mode}", "PRAGMA schema_version")
        return _open(":memory:")


def is_damage(error: BaseException) -> bool:
    name = getattr(error, "sqlite_errorname", None) or ""
    return name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _open(target: str, probe: str = "") -> sqlite3.Connection:
    db = sqlite3.connect(
        target, _WAIT_SECONDS, isolation_level=None, uri=target.startswith("file:")
    )
    try:
        db.execute(probe)
        db.execute("PRAGMA synchronous = NORMAL")
    except sqlite3.Error:
        db.close()
        raise
    return db
