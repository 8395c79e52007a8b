"""One team source: the folder `.memkit/` of a repository, and the index of what it holds."""

import json
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from memkit.index import catalog
from memkit.index.database import Index
from memkit.model.entry import Entry
from memkit.repo.stamp import file_stamp
from memkit.view.teams.layout import SourceLocation, empty_state, folder_path, indexed_path

_T = TypeVar("_T")


class Source(SourceLocation):
    """A team's entries and their index. Call `refresh` before reading it."""

    def __init__(
        self,
        cache: Path,
        index: Index,
        name: str,
        root: Path,
        common_dir: Path,
        url: str | None = None,
    ) -> None:
        super().__init__(name, root, common_dir, url)
        self.index = index
        self.cache = cache
        self.state = empty_state([])

    def refresh(self) -> None:
        """Bring the index up to date, which as a rule takes a look at a few files and no git."""
        if not self.query(lambda _: self._is_current()):
            self.query(lambda _: self.index.change(self._update))

    def query(self, work: Callable[[sqlite3.Connection], _T]) -> _T:
        return self.index.query(work, self._update)

    def rebuild(self) -> None:
        self.index.discard()
        self.index.change(self._update)

    def mark(self, entry: Entry) -> Entry:
        """An entry of the index as callers get it: with its source, and its path in there."""
        path = folder_path(entry.path)
        return Entry(path, entry.fields, entry.body, entry.text, entry.version, self.name)

    def get(self, id_: str) -> Entry | None:
        return self._first(self.query(lambda db: catalog.claiming(db, id_)))

    def at_path(self, path: str) -> Entry | None:
        return self._first(self.query(lambda db: catalog.at_path(db, indexed_path(path))))

    def count(self, where: catalog.Filter | None = None) -> int:
        return self.query(lambda db: catalog.count(db, where or catalog.Filter()))

    def problems(self) -> list[str]:
        """What keeps the source, or a file of it, from being served."""
        unreadable = self.query(lambda db: catalog.files(db, "", "problem"))
        copies = (
            f"{self.mark(entry).path}: another file has its id, {entry.id}"
            for entry in self.query(catalog.shadowed)
        )
        return [*self.state["problems"], *unreadable.values(), *copies]

    def _first(self, entries: list[Entry]) -> Entry | None:
        return self.mark(entries[0]) if entries else None

    def _is_current(self) -> bool:
        stored = json.loads(self.index.metadata("source") or "{}")
        if stored.keys() != self.state.keys():
            return False
        self.state = stored
        return self.state["given"] == self.given and all(
            file_stamp(path) == stamp for path, stamp in self.state["stamps"].items()
        )

    def _update(self) -> None:
        from memkit.view.teams.update import update_index

        if not self._is_current():  # Another process may have done it meanwhile.
            self.state = update_index(self.index, self, self.state)
            self.index.set_metadata("source", json.dumps(self.state))
