"""The personal store and the team sources, read as one."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any, TypeVar

from memkit.index import catalog
from memkit.index.catalog import Filter
from memkit.index.database import Index, is_damage
from memkit.model.entry import Entry
from memkit.view.handle import StoreHandle
from memkit.view.snapshot import Snapshot
from memkit.view.teams.joined import JOINED, muted_ids

if TYPE_CHECKING:
    from memkit.view.teams.source import Source

_T = TypeVar("_T")
_ORDERS: dict[str, Callable[[Entry], Any]] = {
    "recent": lambda entry: entry.last_active or "",
    "frequent": lambda entry: (entry.frequency, entry.last_active or ""),
    "path": lambda entry: entry.path,
}


class ScopedIndex:
    """One index, and the filter to query it with. `source` is None for the personal store's."""

    def __init__(self, index: Index, where: Filter, source: "Source | None" = None) -> None:
        self.index = index
        self.where = where
        self.source = source

    def mark(self, entry: Entry) -> Entry:
        """An entry that was read from this index, as callers must get it."""
        return self.source.mark(entry) if self.source else entry


class Combined:
    """The entries of the personal store together with those of the caller's teams.

    An id that several have is served once: a reviewed version before an unreviewed one, then the
    later, then the team's. So a person's edit holds until the team merges it or a later one.
    """

    def __init__(self, store: StoreHandle, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.sources: list[Source] = []
        if store.reads_team_folder or self.snapshot.files(JOINED):
            from memkit.view.teams.sources import sources

            self.sources = sources(store, self.snapshot)

    def parts(self, where: Filter) -> list[ScopedIndex]:
        """The personal index and then each source's, less what is muted, dropped or outranked."""
        if not self.sources or (where.areas and "memory" not in where.areas):
            return [ScopedIndex(self.snapshot.index, where)]
        parts = []
        for source, outranked in zip([None, *self.sources], self._outranked, strict=True):
            # Where the version that wins belongs to a project out of reach, the other is served.
            hidden = [id_ for id_, project in outranked.items() if where.covers("memory", project)]
            if where.archived and not source:  # Whoever asks for those means their own copy.
                hidden = []
            own = self.dropped | (set() if where.archived else self.muted_copies)
            left_out = self.muted if source else own
            excluded = [*where.excluded_ids, *hidden, *left_out]
            index = (source or self.snapshot).index
            parts.append(ScopedIndex(index, where._replace(excluded_ids=excluded), source))
        return parts

    def query(self, work: Callable[[], _T]) -> _T:
        """Run something on the indexes. If one proves damaged, rebuild and try once more."""
        try:
            return work()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        for source in self.sources:
            source.rebuild()
        return self.snapshot.query(lambda _: work())

    def gather(
        self, where: Filter, find: Callable[[sqlite3.Connection, Filter], Iterable[Entry]]
    ) -> list[Entry]:
        """What a query of the index finds in each part."""
        return self.query(
            lambda: [
                part.mark(entry)
                for part in self.parts(where)
                for entry in find(part.index.db, part.where)
            ]
        )

    def select(
        self, where: Filter, *, order: str = "recent", limit: int | None = None, offset: int = 0
    ) -> list[Entry]:
        if not self.sources:
            return self.snapshot.select(where, order=order, limit=limit, offset=offset)
        end = None if limit is None else offset + limit
        found = self.gather(where, lambda db, own: catalog.select(db, own, order=order, limit=end))
        return sorted(found, key=_ORDERS[order], reverse=order != "path")[offset:end]

    def count(self, where: Filter) -> int:
        return self.query(
            lambda: sum(catalog.count(p.index.db, p.where) for p in self.parts(where))
        )

    def tally(self, where: Filter, *columns: str) -> dict[tuple[str, ...], int]:
        counts = self.query(
            lambda: [
                Counter(catalog.tally(p.index.db, p.where, *columns)) for p in self.parts(where)
            ]
        )
        return dict(sum(counts, Counter()))

    def get(self, id_: str) -> Entry | None:
        """The version that is served. A muted or dropped entry is still found by its id."""
        return next(iter(self.served(lambda db: catalog.claiming(db, id_)[:1])), None)

    def served(self, find: Callable[[sqlite3.Connection], Iterable[Entry]]) -> list[Entry]:
        """What a lookup that takes no filter finds, less the versions that another outranks."""
        found = self.snapshot.query(lambda db: list(find(db)))
        if not self.sources:
            return found
        found = [entry for entry in found if entry.id not in self._outranked[0]]
        for source, outranked in zip(self.sources, self._outranked[1:], strict=True):
            theirs = source.query(lambda db: list(find(db)))
            known = {*outranked, *(entry.id for entry in found)}  # Muted ids are not ranked.
            found += [source.mark(entry) for entry in theirs if entry.id not in known]
        return found

    def outranked_in(self, source: "Source") -> list[str]:
        """The ids that a source has, and for which another's version is served."""
        return sorted(self._outranked[self.sources.index(source) + 1])

    def source_named(self, name: str | None) -> "Source | None":
        return next((source for source in self.sources if source.name == name), None)

    @cached_property
    def muted(self) -> set[str]:
        return muted_ids(self.snapshot)

    @cached_property
    def muted_copies(self) -> set[str]:
        """To mute an entry is to mute the copy that its sharer has, while the team has it too."""
        return {id_ for id_ in self.muted if any(source.get(id_) for source in self.sources)}

    @cached_property
    def dropped(self) -> set[str]:
        """The person's live copies of entries that a team has since removed, by id.

        Whoever shared an entry would otherwise be the only one still to be told it.
        """
        removed = {id_: time for one in self.sources for id_, time in one.state["removed"].items()}
        own = self.snapshot.query(lambda db: _standings(db, set(removed))) if removed else []
        ids = {
            id_ for id_, _, _, archived, updated in own if not archived and updated <= removed[id_]
        }
        return {id_ for id_ in ids if not any(source.get(id_) for source in self.sources)}

    @cached_property
    def _outranked(self) -> list[dict[str, str]]:
        """For each part, its ids that another serves, with the project that they have there."""
        readers = [self.snapshot.query, *(source.query for source in self.sources)]
        ids = [set(source.query(catalog.every_id)) - self.muted for source in self.sources]
        own = self.snapshot.query(lambda db: _standings(db, set().union(*ids)))
        shared = {row[0] for row in own}.union(*(a & b for a, b in combinations(ids, 2)))
        claims = defaultdict(list)
        for place, query in enumerate(readers):
            rows = query(lambda db: _standings(db, shared)) if place else own
            replaced = self.sources[place - 1].state["replaced"] if place else {}
            for id_, project, unreviewed, archived, own_time in rows:
                updated = max(own_time, replaced.get(id_, ""))  # A revert puts the time back too.
                # A copy that its owner has archived or pruned leaves the word to the team.
                is_live = bool(place) or not archived
                claims[id_].append((is_live, not unreviewed, updated, bool(place), -place, project))
        outranked: list[dict[str, str]] = [{} for _ in readers]
        for id_, versions in claims.items():
            winner, *others = sorted(versions, reverse=True)
            for *_, place, _ in others:
                outranked[-place][id_] = winner[-1]
        return outranked


def _standings(db: sqlite3.Connection, ids: set[str]) -> list[tuple[str, str, int, int, str]]:
    query = """SELECT e.id, project, unreviewed, archived, coalesce(updated, '')
        FROM json_each(?) ids CROSS JOIN entries e INDEXED BY entries_by_id ON e.id = ids.value
        WHERE area = 'memory' AND NOT shadowed"""
    return db.execute(query, (json.dumps(list(ids)),)).fetchall()
