"""A connection to the index that outlives a call. Its warm cache saves a third of a search."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from memkit.index.database import Index
from memkit.repo.databases import database_folder
from memkit.store import Store


class WarmIndex:
    """A snapshot checks the index against `main`, so a kept connection serves nothing outdated."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._index: Index | None = None
        self._file: tuple[int, int] | None = None

    @contextmanager
    def lent_to(self, store: Store) -> Iterator[None]:
        """Calls that come meanwhile open their own, as all do on Windows, which pins open files."""
        if sys.platform == "win32" or not self._lock.acquire(blocking=False):
            yield
            return
        try:
            store.index = self._current(store)
            try:
                yield
            finally:
                del store.index
        finally:
            self._lock.release()

    def _current(self, store: Store) -> Index:
        index, self._index = self._index, None
        is_its = index and index.path.parent == database_folder(store.local) and not index.in_memory
        if index and not (is_its and self._file and _identity(index) == self._file):
            index.close()
            index = None
        self._index = index or store.index
        self._file = _identity(self._index)
        return self._index


def _identity(index: Index) -> tuple[int, int] | None:
    """The index may be deleted or rebuilt at any time."""
    try:
        return os.stat(index.path).st_ino, os.stat(f"{index.path}-wal").st_ino
    except OSError:
        return None
