"""The index's tables, and an entry's rows in them."""

import json
import sqlite3
from collections.abc import Iterable

from memkit.model.entry import Entry
from memkit.model.layout import area_of
from memkit.search import fulltext
from memkit.search.catalog import load

# `entries` is kept narrow, because every search joins it. `shadowed` marks the loser of two files
# that claim one id. `files` holds all else; its `data` is the parsed form, so reads need no YAML.
_TABLES = """
CREATE TABLE entries (
    rowid INTEGER PRIMARY KEY, area TEXT, project TEXT, kind TEXT, status TEXT, severity TEXT,
    archived INT, pinned INT, unreviewed INT, anchored INT, shadowed INT, frequency INT,
    active TEXT, updated TEXT, id TEXT, title TEXT, path TEXT UNIQUE, version TEXT);
CREATE TABLE texts (
    entry INTEGER PRIMARY KEY, fields TEXT, text TEXT, body_start INT, body_end INT);
CREATE TABLE labels (
    name TEXT, value TEXT, entry INT, PRIMARY KEY (name, value, entry)) WITHOUT ROWID;
CREATE TABLE folders (path TEXT PRIMARY KEY, files INT) WITHOUT ROWID;
CREATE TABLE files (path TEXT PRIMARY KEY, version TEXT, data TEXT, problem TEXT)
"""
# The wide indexes hold what filters ask about, so that lists and counts need not read the rows.
_LOOKUPS = """
CREATE INDEX entries_by_id ON entries (id);
CREATE INDEX entries_by_title ON entries (title);
CREATE INDEX entries_by_time ON entries (
    area, active, rowid, project, archived, shadowed, kind, severity, status, frequency);
CREATE INDEX entries_by_kind ON entries (
    area, kind, project, archived, shadowed, severity, active, status, frequency,
    pinned, unreviewed, anchored);
CREATE INDEX entries_by_frequency ON entries (
    area, frequency, active, project, archived, shadowed, kind, severity, status);
CREATE INDEX entries_pinned ON entries (area, active) WHERE pinned = 1;
CREATE INDEX entries_unreviewed ON entries (area, active) WHERE unreviewed = 1;
CREATE INDEX entries_anchored ON entries (area, active) WHERE anchored = 1;
CREATE INDEX entries_shadowed ON entries (id) WHERE shadowed = 1
"""


def create(db: sqlite3.Connection) -> None:
    for statement in _TABLES.split(";"):
        db.execute(statement)
    fulltext.create(db)


def create_lookups(db: sqlite3.Connection) -> None:
    """Quicker after the first rows are in than before."""
    for statement in _LOOKUPS.split(";"):
        db.execute(statement)


def fill(db: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    """Make an empty database searchable for entries that no commit holds."""
    create(db)
    words = fulltext.Writer(db)
    for entry in entries:
        add_entry(db, entry, entry.version, words)
    words.finish()


def add_entry(db: sqlite3.Connection, entry: Entry, version: str, words: fulltext.Writer) -> None:
    area = area_of(entry.path)
    rowid = db.execute(
        "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(area, entry.project, entry.kind, entry.status, entry.severity),
            *(bool(entry.archived), entry.pinned, entry.unreviewed, bool(entry.files)),
            *(entry.frequency, entry.last_active, entry.updated or entry.created),
            *(entry.id, entry.title, entry.path, version),
        ),
    ).lastrowid
    assert rowid
    start = entry.text.rindex(entry.body)
    db.execute(
        "INSERT INTO texts VALUES (?, ?, ?, ?, ?)",
        (rowid, json.dumps(entry.fields), entry.text, start, start + len(entry.body)),
    )
    db.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?, ?)", _labels(entry, rowid))
    _count_file(db, entry.path, 1)
    words.add(rowid, entry)


def remove_path(db: sqlite3.Connection, path: str, words: fulltext.Writer) -> list[str]:
    """Take out whatever stands at a path, and return the id that it had, if any."""
    db.execute("DELETE FROM files WHERE path = ?", (path,))
    row = db.execute("SELECT rowid FROM entries WHERE path = ?", (path,)).fetchone()
    if not row:
        return []
    entry = load(db, row)[row[0]]
    words.remove(row[0], entry)
    db.executemany(
        "DELETE FROM labels WHERE (name, value, entry) = (?, ?, ?)", _labels(entry, row[0])
    )
    db.execute("DELETE FROM texts WHERE entry = ?", row)
    db.execute("DELETE FROM entries WHERE rowid = ?", row)
    _count_file(db, path, -1)
    return [entry.id]


def _labels(entry: Entry, rowid: int) -> list[tuple[str, str, int]]:
    return [
        *(("tag", tag.casefold(), rowid) for tag in entry.tags),
        *(("file", path, rowid) for path in entry.files),
        *(("link", id_, rowid) for id_ in entry.related + entry.supersedes),
    ]


def _count_file(db: sqlite3.Connection, path: str, step: int) -> None:
    db.execute(
        "INSERT INTO folders VALUES (?1, ?2) ON CONFLICT DO UPDATE SET files = files + ?2",
        (path.rpartition("/")[0], step),
    )
