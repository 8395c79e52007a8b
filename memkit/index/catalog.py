"""Looking entries up in the index."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from memkit.index.database import Damaged
from memkit.model.entry import Entry

_FEW = 200
_ORDERS = {
    "recent": "e.active DESC, e.rowid DESC",
    "frequent": "e.frequency DESC, e.active DESC",
    "path": "e.path",
}


class Filter(NamedTuple):
    """Which entries a query covers. An empty sequence or None sets no condition."""

    areas: Sequence[str] = ("memory",)
    projects: Sequence[str] = ()
    kinds: Sequence[str] = ()
    tags: Sequence[str] = ()
    statuses: Sequence[str] = ()
    severities: Sequence[str] = ()
    excluded_projects: Sequence[str] = ()
    since: str | None = None
    before: str | None = None
    archived: bool | None = False
    pinned: bool | None = None
    unreviewed: bool | None = None
    anchored: bool | None = None
    file: str | None = None
    links_to: str | None = None

    def covers(self, area: str, project: str) -> bool:
        return (
            (not self.areas or area in self.areas)
            and (not self.projects or project in self.projects)
            and project not in self.excluded_projects
        )

    def sql(self) -> tuple[str, list[Any]]:
        """A condition on the table `entries`, called `e`, and its parameters."""
        terms = ["NOT e.shadowed"]
        values: list[Any] = []
        for column, options in (
            ("area IN", self.areas),
            ("project IN", self.projects),
            ("project NOT IN", self.excluded_projects),
            ("kind IN", self.kinds),
            ("status IN", self.statuses),
            ("severity IN", self.severities),
        ):
            if options:
                terms.append(f"e.{column} ({', '.join('?' * len(options))})")
                values += map(storable, options)
        for column in ("archived", "pinned", "unreviewed", "anchored"):
            if (wanted := getattr(self, column)) is not None:
                terms.append(f"e.{column} = {int(wanted)}")
        for term, time in (("e.active >= ?", self.since), ("e.active < ?", self.before)):
            if time:
                terms.append(term)
                values.append(time)
        labels = [("tag", tag.lstrip("#").casefold()) for tag in self.tags]
        for name, value in (*labels, ("file", self.file), ("link", self.links_to)):
            if value is not None:
                terms.append("e.rowid IN (SELECT entry FROM labels WHERE name = ? AND value = ?)")
                values += [name, storable(value)]
        return " AND ".join(terms), values


def storable(text: str) -> str:
    """Text that SQLite accepts: arguments and paths can hold bytes that are not UTF-8."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def select(
    db: sqlite3.Connection,
    where: Filter,
    *,
    order: str = "recent",
    limit: int | None = None,
    offset: int = 0,
) -> list[Entry]:
    condition, values = where.sql()
    # The plus has SQLite sort the rows of a kind, where it would walk all rows in their order.
    plus = "+" if where.kinds and (limit is None or limit > _FEW) else ""
    query = f"SELECT e.rowid FROM entries e WHERE {condition} ORDER BY {plus}{_ORDERS[order]}"
    rows = db.execute(
        query + " LIMIT ? OFFSET ?", [*values, -1 if limit is None else limit, offset]
    )
    return list(load(db, (row for (row,) in rows)).values())


def count(db: sqlite3.Connection, where: Filter) -> int:
    condition, values = where.sql()
    return int(
        db.execute(f"SELECT count(*) FROM entries e WHERE {condition}", values).fetchone()[0]
    )


def tally(db: sqlite3.Connection, where: Filter, *columns: str) -> dict[tuple[str, ...], int]:
    """How many entries there are for each value of `project`, `kind`, `status` or `severity`."""
    condition, values = where.sql()
    names = ", ".join(columns)
    query = f"SELECT {names}, count(*) FROM entries e WHERE {condition} GROUP BY {names}"
    return {row[:-1]: row[-1] for row in db.execute(query, values)}


def matching(db: sqlite3.Connection, condition: str, *values: str) -> list[Entry]:
    """The entries that meet a fixed SQL condition."""
    query = f"SELECT rowid FROM entries WHERE {condition}"
    rowids = [row for (row,) in db.execute(query, [*map(storable, values)])]
    return list(load(db, rowids).values()) if rowids else []


def load(db: sqlite3.Connection, rowids: Iterable[int]) -> dict[int, Entry]:
    """Whole entries for row ids, in the order given."""
    query = """
        SELECT e.rowid, e.path, e.version, t.fields, t.text, t.body_start, t.body_end
        FROM json_each(?) wanted CROSS JOIN entries e ON e.rowid = wanted.value
        CROSS JOIN texts t ON t.entry = e.rowid
    """
    rows = db.execute(query, (json.dumps(list(rowids)),))
    try:
        return {
            rowid: Entry(path, json.loads(fields), text[start:end], text, version)
            for rowid, path, version, fields, text, start, end in rows
        }
    except (ValueError, TypeError) as error:
        raise Damaged("an entry in the index cannot be read") from error
