"""Looking entries up in the index."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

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
    excluded_ids: Sequence[str] = ()
    ids: Sequence[str] = ()
    # Those that count as active `since` then, whatever their own dates.
    arrived: Sequence[str] = ()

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
        # The plus has SQLite start from the ids, where it would walk an index of all entries.
        plus = "+" if self.ids else ""
        for column, options in (
            ("area IN", self.areas),
            ("project IN", self.projects),
            ("project NOT IN", self.excluded_projects),
            ("kind IN", self.kinds),
            ("status IN", self.statuses),
            ("severity IN", self.severities),
        ):
            if options:
                terms.append(f"{plus}e.{column} ({', '.join('?' * len(options))})")
                values += map(storable, options)
        if self.severities and "standard" not in self.severities:
            terms.append("e.severity != 'standard'")  # Lets SQLite use the partial index.
        for column in ("archived", "pinned", "unreviewed", "anchored"):
            if (wanted := getattr(self, column)) is not None:
                terms.append(f"e.{column} = {int(wanted)}")
        # By row, which every index holds, so that no entry has to be read.
        rows = "SELECT x.rowid FROM json_each(?) ids CROSS JOIN entries x ON x.id = ids.value"
        if self.since and self.arrived:
            terms.append(f"(e.active >= ? OR e.rowid IN ({rows}))")
            values += [self.since, json.dumps(list(self.arrived))]
        elif self.since:
            terms.append("e.active >= ?")
            values.append(self.since)
        if self.before:
            terms.append("e.active < ?")
            values.append(self.before)
        labels = [("tag", tag.lstrip("#").casefold()) for tag in self.tags]
        for name, value in (*labels, ("file", self.file), ("link", self.links_to)):
            if value is not None:
                terms.append("e.rowid IN (SELECT entry FROM labels WHERE name = ? AND value = ?)")
                values += [name, storable(value)]
        for test, ids in (("IN", self.ids), ("NOT IN", self.excluded_ids)):
            if ids:
                terms.append(f"e.rowid {test} ({rows})")
                values.append(json.dumps(list(ids)))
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


def claiming(db: sqlite3.Connection, id_: str) -> list[Entry]:
    """Every file with this id, the one that is served first."""
    return _matching(db, "id = ? ORDER BY shadowed", id_)


def at_path(db: sqlite3.Connection, path: str) -> list[Entry]:
    return _matching(db, "path = ?", path)


def titled(db: sqlite3.Connection, title: str) -> list[Entry]:
    return _matching(db, "title = ? AND NOT shadowed", title)


def with_id_prefix(db: sqlite3.Connection, prefix: str) -> list[Entry]:
    return _matching(db, "id >= ?1 AND id < ?1 || char(127) AND NOT shadowed LIMIT 50", prefix)


def shadowed(db: sqlite3.Connection) -> list[Entry]:
    """The files that are not served because another has their id."""
    return _matching(db, "shadowed = 1")


def every_entry(db: sqlite3.Connection) -> list[Entry]:
    return _matching(db, "1")


def every_id(db: sqlite3.Connection) -> set[str]:
    return {id_ for (id_,) in db.execute("SELECT id FROM entries")}


def every_path(db: sqlite3.Connection) -> list[str]:
    rows = db.execute("SELECT path FROM entries UNION ALL SELECT path FROM files")
    return [path for (path,) in rows]


def files(
    db: sqlite3.Connection, prefix: str, column: Literal["version", "data", "problem"]
) -> dict[str, str]:
    """By path, one column of the files under a prefix that are not entries, where it is set."""
    under = "path >= ?1 AND path < ?1 || char(1114111)"
    query = f"SELECT path, {column} FROM files WHERE {under} AND {column} IS NOT NULL ORDER BY path"
    return dict(db.execute(query, (storable(prefix),)))


def file_version(db: sqlite3.Connection, path: str) -> str | None:
    row = db.execute("SELECT version FROM files WHERE path = ?", (storable(path),)).fetchone()
    return row[0] if row else None


def files_in_folder(db: sqlite3.Connection, folder: str) -> int:
    row = db.execute("SELECT files FROM folders WHERE path = ?", (folder,)).fetchone()
    return row[0] if row else 0


def import_sources(db: sqlite3.Connection, projects: Iterable[str]) -> list[Any]:
    """The field `source` alone, since whole entries would not fit the memory of a large import."""
    query = """
        SELECT json_extract(t.fields, '$.source') FROM entries e JOIN texts t ON t.entry = e.rowid
        WHERE e.project IN (SELECT value FROM json_each(?))
        AND json_type(t.fields, '$.source') = 'object'
    """
    return [json.loads(text) for (text,) in db.execute(query, (json.dumps(list(projects)),))]


def standings(db: sqlite3.Connection, rowids: Iterable[int]) -> Iterable[tuple[int, int, int, str]]:
    """For each row: its id, whether it is unreviewed, its frequency and when it was last active."""
    query = """SELECT e.rowid, e.unreviewed, e.frequency, e.active
        FROM json_each(?) wanted CROSS JOIN entries e ON e.rowid = wanted.value"""
    return db.execute(query, (json.dumps(list(rowids)),))


def versions(
    db: sqlite3.Connection, where: Filter, among: Sequence[int] | None = None
) -> dict[int, str]:
    """By row id, the version of each entry."""
    condition, values = where.sql()
    rows = "entries e"
    if among is not None:
        rows = "json_each(?) wanted CROSS JOIN entries e ON e.rowid = wanted.value"
        values.insert(0, json.dumps(among))
    return dict(db.execute(f"SELECT e.rowid, e.version FROM {rows} WHERE {condition}", values))


def subjects(db: sqlite3.Connection, where: Filter, limit: int) -> list[tuple[str, str]]:
    """The id of each of the latest entries, and its title with its tags."""
    condition, values = where.sql()
    query = f"""SELECT e.id, e.title || coalesce(json_extract(t.fields, '$.tags'), '')
        FROM entries e CROSS JOIN texts t ON t.entry = e.rowid
        WHERE {condition} ORDER BY {_ORDERS["recent"]} LIMIT ?"""
    return db.execute(query, (*values, limit)).fetchall()


def first_rows(db: sqlite3.Connection, where: Filter, limit: int) -> set[int]:
    condition, values = where.sql()
    rows = db.execute(f"SELECT e.rowid FROM entries e WHERE {condition} LIMIT ?", (*values, limit))
    return {rowid for (rowid,) in rows}


def texts_holding(
    db: sqlite3.Connection, rowids: list[int], part: str
) -> Iterable[tuple[int, str]]:
    """Those of these rows whose text, in lower case, has `part` in it, each with its text."""
    query = """SELECT entry, text FROM json_each(?) wanted CROSS JOIN texts ON entry = wanted.value
        WHERE instr(lower(text), ?)"""
    return db.execute(query, (json.dumps(rowids), storable(part)))


def serve(db: sqlite3.Connection, entry: Entry) -> None:
    """Let this file be the one that is served for its id."""
    db.execute("UPDATE entries SET shadowed = path != ? WHERE id = ?", (entry.path, entry.id))


def _matching(db: sqlite3.Connection, condition: str, *values: str) -> list[Entry]:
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
