"""The tables of what agents were told on this machine, and the summaries that sessions carry."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memkit.model.entry import Entry

# What counts as use. To be named, or to stand in a briefing, does not: all entries are.
USES = ("shown", "fetched", "enforced", "repeated")
BRIEFING = "briefing"

# `session` is empty where nothing may be recorded: such rows only prevent repeats.
_TABLES = """
CREATE TABLE told (
    time TEXT, moment TEXT, entry TEXT, version TEXT, how TEXT,
    session TEXT, conversation TEXT, in_context INT);
CREATE INDEX told_by_conversation ON told (conversation);
CREATE INDEX told_by_session ON told (session);
CREATE INDEX told_by_entry ON told (entry) WHERE how != 'named' AND moment != 'briefing';
CREATE TABLE contexts (conversation TEXT PRIMARY KEY, time TEXT, state TEXT)
"""
_IS_USE = "how != 'named' AND moment != 'briefing' AND session != ''"


class Told(NamedTuple):
    """One entry in one delivery.

    `how` is `named`, `shown`, `fetched` or `enforced`; or `repeated`, if the agent ran a command
    that the entry is about after it had been shown.
    """

    time: str
    moment: str
    entry: str
    version: str
    how: str

    def to_json(self) -> dict[str, str]:
        return self._asdict()


def create(db: sqlite3.Connection) -> None:
    for statement in _TABLES.split(";"):
        db.execute(statement)


def add(db: sqlite3.Connection, rows: Iterable[Told], session: str, conversation: str) -> None:
    query = "INSERT INTO told VALUES (?, ?, ?, ?, ?, ?, ?, 1)"
    db.executemany(query, [(*row, session, conversation) for row in rows])


def in_conversation(db: sqlite3.Connection, name: str, *, in_context: bool) -> list[Told]:
    return _select(db, "conversation = ? AND in_context >= ?", name, int(in_context))


def in_session(db: sqlite3.Connection, session: str) -> list[Told]:
    return _select(db, "session = ?", session)


def enforced_since(db: sqlite3.Connection, time: str) -> list[Told]:
    return _select(db, f"{_IS_USE} AND how = 'enforced' AND time >= ?", time)


def uses(db: sqlite3.Connection, ids: Iterable[str] | None) -> Iterator[tuple[str, str, str, str]]:
    """Entry, kind of use, session and time, for these entries or for all."""
    among = "1" if ids is None else "entry IN (SELECT value FROM json_each(?))"
    query = f"SELECT entry, how, session, time FROM told WHERE {_IS_USE} AND {among}"
    return db.execute(query, () if ids is None else (json.dumps(list(ids)),))


def summarised_uses(
    index: sqlite3.Connection, ids: Iterable[str] | None
) -> Iterator[tuple[str, str, str, str]]:
    """The same from the store's index, which has the committed sessions of every machine."""
    among = "1" if ids is None else "l.value IN (SELECT value FROM json_each(?))"
    query = f"""SELECT l.value, l.name, e.id, coalesce(e.active, '') FROM labels l
        CROSS JOIN entries e ON e.rowid = l.entry WHERE l.name IN {USES} AND {among}"""
    return index.execute(query, () if ids is None else (json.dumps(list(ids)),))


def told_summary(session: Entry) -> dict[str, list[str]]:
    """A session's field `told`: for each kind of use, the entries' ids."""
    told = session.fields.get("told")
    if not isinstance(told, dict) or session.kind != "session":
        return {}
    return {how: list(map(str, told[how])) for how in USES if isinstance(told.get(how), list)}


def context(db: sqlite3.Connection, conversation: str) -> dict[str, str] | None:
    """What a conversation's briefing was made from; None if its context holds none."""
    query = "SELECT state FROM contexts WHERE conversation = ?"
    row = db.execute(query, (conversation,)).fetchone()
    return json.loads(row[0]) if row else None


def set_context(
    db: sqlite3.Connection, conversation: str, time: str, state: dict[str, str]
) -> None:
    query = "INSERT OR REPLACE INTO contexts VALUES (?, ?, ?)"
    db.execute(query, (conversation, time, json.dumps(state)))


def end_context(db: sqlite3.Connection, conversation: str) -> None:
    db.execute("DELETE FROM contexts WHERE conversation = ?", (conversation,))
    db.execute("UPDATE told SET in_context = 0 WHERE conversation = ?", (conversation,))


def drop_before(db: sqlite3.Connection, time: str) -> None:
    """Old rows go, but for those that count as use."""
    db.execute("DELETE FROM contexts WHERE time < ?", (time,))
    db.execute(f"DELETE FROM told WHERE time < ? AND NOT ({_IS_USE})", (time,))


def _select(db: sqlite3.Connection, condition: str, *values: object) -> list[Told]:
    query = f"SELECT time, moment, entry, version, how FROM told WHERE {condition} ORDER BY rowid"
    return [Told(*row) for row in db.execute(query, values)]
