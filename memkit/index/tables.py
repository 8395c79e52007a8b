"""The index's tables, and an entry's rows in them."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from memkit.index import fulltext
from memkit.index.catalog import load
from memkit.index.told import told_summary
from memkit.model.checks import valid_checks
from memkit.model.entry import Entry
from memkit.model.layout import area_of

_BATCH_CHARACTERS = 1 << 16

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
CREATE INDEX entries_severe ON entries (
    area, frequency, active, project, archived, shadowed, severity) WHERE severity != 'standard';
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
    writer = Writer(db)
    for entry in entries:
        writer.add(rows_of(entry, entry.version))
    writer.finish()


class Rows(NamedTuple):
    """All that the index holds of an entry. Making it needs no database."""

    id: str
    path: str
    columns: tuple[str | int | None, ...]
    texts: tuple[str, str, int, int]
    labels: list[tuple[str, str]]
    words: fulltext.Unscoped


def rows_of(entry: Entry, version: str) -> Rows:
    columns = (*_columns(entry), version)
    words = fulltext.unscoped(entry)
    return Rows(entry.id, entry.path, columns, _texts(entry), _labels(entry), words)


class Writer:
    """Adds and removes entries within one transaction. Call `finish` before it ends.

    Entries go through each step in batches, which keeps the processor's caches warm.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._words = fulltext.Words(db)
        self._waiting: dict[str, Rows] = {}
        self._characters = 0

    def add(self, rows: Rows) -> None:
        self._waiting[rows.path] = rows
        self._characters += len(rows.texts[1])
        if self._characters > _BATCH_CHARACTERS:
            self._flush()

    def remove(self, path: str) -> list[str]:
        """Take out whatever stands at a path, and return the id that it had, if any."""
        db = self._db
        if path in self._waiting:
            self._flush()
        db.execute("DELETE FROM files WHERE path = ?", (path,))
        row = db.execute("SELECT rowid FROM entries WHERE path = ?", (path,)).fetchone()
        if not row:
            return []
        entry = load(db, row)[row[0]]
        self._words.remove(row[0], entry)
        db.executemany(
            "DELETE FROM labels WHERE (name, value, entry) = (?, ?, ?)",
            [(*label, row[0]) for label in _labels(entry)],
        )
        db.execute("DELETE FROM texts WHERE entry = ?", row)
        db.execute("DELETE FROM entries WHERE rowid = ?", row)
        _count_files(db, [path], -1)
        return [entry.id]

    def finish(self) -> None:
        self._flush()
        self._words.finish()

    def _flush(self) -> None:
        db = self._db
        (last,) = db.execute("SELECT coalesce(max(rowid), 0) FROM entries").fetchone()
        numbered = list(enumerate(self._waiting.values(), last + 1))
        db.executemany(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?)",
            [(rowid, *rows.columns) for rowid, rows in numbered],
        )
        db.executemany(
            "INSERT INTO texts VALUES (?, ?, ?, ?, ?)",
            [(rowid, *rows.texts) for rowid, rows in numbered],
        )
        db.executemany(
            "INSERT OR IGNORE INTO labels VALUES (?, ?, ?)",
            [(*label, rowid) for rowid, rows in numbered for label in rows.labels],
        )
        _count_files(db, self._waiting, 1)
        self._words.add({rowid: rows.words for rowid, rows in numbered})
        self._waiting, self._characters = {}, 0


def _columns(entry: Entry) -> tuple[str | int | None, ...]:
    # sqlite3 binds an int directly, but looks for an adapter for each bool.
    flags = map(int, (bool(entry.archived), entry.pinned, entry.unreviewed, bool(entry.files)))
    return (
        *(area_of(entry.path), entry.project, entry.kind, entry.status, entry.severity, *flags),
        *(entry.frequency, entry.last_active, entry.updated or entry.created),
        *(entry.id, entry.title, entry.path),
    )


def _texts(entry: Entry) -> tuple[str, str, int, int]:
    body = entry.body
    start = entry.text.rindex(body)
    return json.dumps(entry.fields), entry.text, start, start + len(body)


def _labels(entry: Entry) -> list[tuple[str, str]]:
    triggers: Iterable[tuple[str, str]] = ()
    if "commands" in entry.fields or "paths" in entry.fields:
        from memkit.index.triggers import trigger_labels
        from memkit.model.patterns import command_rule, path_patterns

        triggers = trigger_labels(command_rule(entry.commands), path_patterns(entry))
    if checks := valid_checks(entry.checks):
        from memkit.index.check_labels import check_labels

        triggers = [*triggers, *check_labels(checks)]
    return [
        *triggers,
        *((how, id_) for how, ids in told_summary(entry).items() for id_ in ids),
        *(("tag", tag.casefold()) for tag in entry.tags),
        *(("file", path) for path in entry.files),
        *(("link", id_) for id_ in entry.related + entry.supersedes),
    ]


def _count_files(db: sqlite3.Connection, paths: Iterable[str], step: int) -> None:
    counts = Counter(path.rpartition("/")[0] for path in paths)
    db.executemany(
        "INSERT INTO folders VALUES (?1, ?2) ON CONFLICT (path) DO UPDATE SET files = files + ?2",
        [(folder, step * count) for folder, count in counts.items()],
    )
