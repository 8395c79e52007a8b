"""The words of every entry, in SQLite's FTS5."""

import re
import sqlite3

from memkit.model.entry import Entry
from memkit.search.catalog import Filter, storable


def create(db: sqlite3.Connection) -> None:
    db.execute(
        "CREATE VIRTUAL TABLE words USING fts5(head, body, content='', tokenize='porter unicode61')"
    )


def add(db: sqlite3.Connection, rowid: int, entry: Entry) -> None:
    db.execute("INSERT INTO words (rowid, head, body) VALUES (?, ?, ?)", (rowid, *_columns(entry)))


def remove(db: sqlite3.Connection, rowid: int, entry: Entry) -> None:
    db.execute(
        "INSERT INTO words (words, rowid, head, body) VALUES ('delete', ?, ?, ?)",
        (rowid, *_columns(entry)),
    )


def candidates(db: sqlite3.Connection, like: Entry | str, where: Filter, limit: int) -> list[int]:
    """Row ids of the entries that share the rarest words of an entry or a text, best first."""
    text = like if isinstance(like, str) else " ".join(_columns(like))
    return list(ranked(db, text, where, limit))


def ranked(db: sqlite3.Connection, text: str, where: Filter, limit: int) -> dict[int, float]:
    words = list(dict.fromkeys(re.findall(r"[^\W_]+", text)))[:64]
    if not words:
        return {}
    condition, values = where.sql()
    query = f"""SELECT e.rowid, -bm25(words, 3, 1) AS score FROM words CROSS JOIN entries e
        ON e.rowid = words.rowid WHERE words MATCH ? AND {condition} ORDER BY score DESC LIMIT ?"""
    return dict(db.execute(query, [" OR ".join(f'"{word}"' for word in words), *values, limit]))


def _columns(entry: Entry) -> tuple[str, str]:
    head = " ".join([entry.title, *entry.tags, entry.applies_when or ""])
    return storable(head), storable(entry.body)
