"""The record of what agents were told, and the use counts that come from it."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import chain
from typing import Any, NamedTuple, TypeVar, Unpack

from memkit.index import told
from memkit.index.database import Index, is_damage
from memkit.index.told import BRIEFING, USES, Told, told_summary
from memkit.model.entry import Entry
from memkit.model.notices import RAISE_LIMIT
from memkit.model.text import counted
from memkit.read.handle import StoreHandle
from memkit.read.queries import Scope, checked_limit, listing
from memkit.repo.databases import database_folder

_SUMMARISED = 200

_T = TypeVar("_T")


class Use(NamedTuple):
    """In how many sessions an entry was put to each use. Shown does not mean that it helped."""

    shown: int = 0
    fetched: int = 0
    enforced: int = 0
    repeated: int = 0
    last: str | None = None

    @property
    def total(self) -> int:
        return self.shown + self.fetched + self.enforced

    def __str__(self) -> str:
        counts = {"shown": self.shown, "fetched": self.fetched, "enforced": self.enforced}
        parts = [f"{how} in {counted(n, 'session')}" for how, n in counts.items() if n]
        return f"{', '.join(parts)}; last on {str(self.last)[:10]}" if parts else "not yet"

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def read_record(store: StoreHandle, work: Callable[[sqlite3.Connection], _T]) -> _T | None:
    """None while there is no record, or a damaged one."""
    if not (database_folder(store.local) / "told-1.sqlite").exists():
        return None
    with closing(Index(database_folder(store.local), "told", 1)) as record:
        try:
            return work(record.db) if record.metadata("ready") else None
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            record.discard()
            return None


def change_record(store: StoreHandle, work: Callable[[sqlite3.Connection], _T]) -> _T:
    """One transaction. In a store that cannot be written, it is lost without an error."""
    results: list[_T] = []

    def change() -> None:
        if not record.metadata("ready"):
            told.create(record.db)
            record.set_metadata("ready", "yes")
        results.append(work(record.db))

    with closing(Index(database_folder(store.local), "told", 1)) as record:
        # Flushing would slow every hook and search, to keep a log through a power cut.
        record.skip_flushes()
        try:
            record.change(change)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            record.discard()
            record.change(change)
    return results[-1]


def use_of(store: StoreHandle, ids: Iterable[str] | None = None) -> dict[str, Use]:
    """By id, the use of these entries on all machines. With no ids, of all that have had any."""
    wanted = None if ids is None else list(ids)
    here = read_record(store, lambda db: list(told.uses(db, wanted))) or []
    committed = store.snapshot().query(lambda db: list(told.summarised_uses(db, wanted)))
    sessions: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    last: dict[str, str] = {}
    for id_, how, session, time in chain(here, committed):
        sessions[id_].add((how, session))
        last[id_] = max(time, last.get(id_, ""))
    found = dict.fromkeys(wanted or (), Use())
    for id_, pairs in sessions.items():
        shown, fetched, enforced, repeated = (sum(h == how for h, _ in pairs) for how in USES)
        found[id_] = Use(shown, fetched, enforced, repeated, last[id_] or None)
    return found


def listing_by_use(
    store: StoreHandle, *, unused: bool, limit: int, **scope: Unpack[Scope]
) -> tuple[list[Entry], dict[str, Use]]:
    """The most used entries first, or only the `unused` ones; and the use of each."""
    uses = defaultdict(Use, use_of(store))
    entries = sorted(listing(store, None, scope), key=lambda entry: -uses[entry.id].total)
    entries = [entry for entry in entries if not (unused and uses[entry.id].total)]
    if len(entries) > checked_limit(limit):
        store.note("more", f"{len(entries) - limit:,} more not shown", RAISE_LIMIT)
    if unused:
        store.note("caution", "a place in the briefing is not counted as use")
    return entries[:limit], uses


def told_in(store: StoreHandle, session: str) -> list[Told]:
    """What a session was told, in order. Of another machine's there is only the summary."""
    if rows := read_record(store, lambda db: told.in_session(db, session)):
        return rows
    entry = store.snapshot().get(session)
    summary = told_summary(entry) if entry else {}
    return [Told("", "", id_, "", how) for how, ids in summary.items() for id_ in ids]


def enforced_since(store: StoreHandle, time: str) -> list[Told]:
    """The tool calls that rules stopped on this machine."""
    return read_record(store, lambda db: told.enforced_since(db, time)) or []


def summary_for(store: StoreHandle, session: str, old: Entry | None) -> dict[str, list[str]] | None:
    """The field `told` for a session's next commit."""
    summary = told_summary(old) if old else {}
    for row in read_record(store, lambda db: told.in_session(db, session)) or []:
        if row.how in USES and row.moment != BRIEFING:
            summary.setdefault(row.how, []).append(row.entry)
    return {how: sorted(set(ids))[:_SUMMARISED] for how, ids in summary.items()} or None
