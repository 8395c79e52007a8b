"""Database connections that outlive a call, each of which saves a third of a search's time.

The index's has a warm cache. The record's only stays open, since SQLite flushes a database to disk
whenever its last connection closes.
"""

import os
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from memkit.index.database import Index
from memkit.repo.databases import database_folder
from memkit.store import Store


class WarmIndex:
    """A snapshot checks the index against `main`, so a kept connection serves nothing outdated."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._index, self._record = _Kept(), _Kept()

    @contextmanager
    def lent_to(self, store: Store) -> Iterator[None]:
        """Calls that come meanwhile open their own, as all do on Windows, which pins open files."""
        if sys.platform == "win32" or not self._lock.acquire(blocking=False):
            yield
            return
        try:
            store.index = self._index.current(store, lambda: store.index)
            if (database_folder(store.local) / "told-1.sqlite").exists():
                with suppress(sqlite3.Error):  # Whoever next uses a damaged record replaces it.
                    record = self._record.current(
                        store, lambda: Index(database_folder(store.local), "told", 1)
                    )
                    record.metadata("ready")
            try:
                yield
            finally:
                del store.index
        finally:
            self._lock.release()


class _Kept:
    def __init__(self) -> None:
        self._index: Index | None = None
        self._file: tuple[int, int] | None = None

    def current(self, store: Store, connect: Callable[[], Index]) -> Index:
        index, self._index = self._index, None
        is_its = index and index.path.parent == database_folder(store.local) and not index.in_memory
        if index and not (is_its and self._file and _identity(index) == self._file):
            index.close()
            index = None
        self._index = index or connect()
        self._file = _identity(self._index)
        return self._index


def _identity(index: Index) -> tuple[int, int] | None:
    """The index may be deleted or rebuilt at any time."""
    try:
        return os.stat(index.path).st_ino, os.stat(f"{index.path}-wal").st_ino
    except OSError:
        return None
