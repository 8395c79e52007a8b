"""Putting a commit's files into the index."""

import json
import sqlite3
from collections.abc import Iterable, Iterator

from memkit.git.objects import Delta, diff_trees, read_blobs
from memkit.git.runner import Git
from memkit.model.entry import Entry
from memkit.model.errors import BadFile, GitError
from memkit.model.layout import area_of, size_limit
from memkit.model.validate import validate_file
from memkit.search import fulltext
from memkit.search.catalog import load, storable
from memkit.search.index import Index

# `entries` is kept narrow, because every search joins it. `shadowed` marks the loser of two files
# that claim one id. `files` holds all else; its `data` is the parsed form, so reads need no YAML.
_TABLES = """
CREATE TABLE entries (
    rowid INTEGER PRIMARY KEY, area TEXT, project TEXT, kind TEXT, status TEXT, severity TEXT,
    archived INT, pinned INT, unreviewed INT, anchored INT, shadowed INT, frequency INT,
    active TEXT, updated TEXT, id TEXT, title TEXT, path TEXT UNIQUE, version TEXT);
CREATE INDEX entries_by_id ON entries (id);
CREATE INDEX entries_by_title ON entries (title);
CREATE INDEX entries_by_time ON entries (area, active);
CREATE INDEX entries_by_kind ON entries (area, kind, project, archived, shadowed, severity, active);
CREATE INDEX entries_pinned ON entries (area, active) WHERE pinned = 1;
CREATE INDEX entries_unreviewed ON entries (area, active) WHERE unreviewed = 1;
CREATE INDEX entries_anchored ON entries (area, active) WHERE anchored = 1;
CREATE INDEX entries_shadowed ON entries (id) WHERE shadowed = 1;
CREATE TABLE texts (
    entry INTEGER PRIMARY KEY, fields TEXT, text TEXT, body_start INT, body_end INT);
CREATE TABLE labels (
    name TEXT, value TEXT, entry INT, PRIMARY KEY (name, value, entry)) WITHOUT ROWID;
CREATE TABLE folders (path TEXT PRIMARY KEY, files INT) WITHOUT ROWID;
CREATE TABLE files (path TEXT PRIMARY KEY, version TEXT, data TEXT, problem TEXT)
"""

# A path, its blob id and its content; both None for a removal, the content alone for a symlink.
Update = tuple[str, str | None, bytes | None]


def advance(index: Index, git: Git, commit: str) -> None:
    """Make the index reflect a commit, whichever it reflects now. Call it inside `index.change`."""
    old = index.mark("commit")
    if old == commit:
        return
    if old is None:
        for statement in _TABLES.split(";"):
            index.db.execute(statement)
        fulltext.create(index.db)
    try:
        deltas = diff_trees(git, old, commit)
    except GitError:
        if old is None:
            raise
        # History was rewritten and the old commit is gone.
        paths = index.db.execute("SELECT path FROM entries UNION SELECT path FROM files").fetchall()
        deltas = [Delta(path, None, None) for (path,) in paths] + diff_trees(git, None, commit)
    apply(index, commit, _read(git, deltas), fresh=old is None)


def apply(index: Index, commit: str, updates: Iterable[Update], *, fresh: bool = False) -> None:
    """Take in files whose content the caller has at hand."""
    db = index.db
    ids = set()
    for path, version, data in updates:
        if not fresh:
            ids.update(_remove(db, storable(path)))
        if version is not None:
            ids.update(_add(db, path, version, data))
    if fresh:
        ids = {
            id_ for (id_,) in db.execute("SELECT id FROM entries GROUP BY id HAVING count(*) > 1")
        }
    # A record outranks a copy of its id elsewhere, so that no write can hide a decision.
    db.executemany(
        """UPDATE entries SET shadowed = rowid != (SELECT rowid FROM entries WHERE id = ?1
           ORDER BY area = 'proposals' DESC, updated DESC, path LIMIT 1) WHERE id = ?1""",
        ((id_,) for id_ in ids),
    )
    index.set_mark("commit", commit)


def _read(git: Git, deltas: list[Delta]) -> Iterator[Update]:
    wanted = []
    for path, _, new in deltas:
        if new and new.is_plain and area_of(path) != "other":
            wanted.append((path, new.id))
        else:
            yield path, new.id if new else None, b"" if new and new.is_plain else None
    contents = read_blobs(git, ((version, size_limit(path)) for path, version in wanted))
    for (path, version), data in zip(wanted, contents, strict=True):
        if data is None:
            raise GitError(f"the repository lacks the content of {path}", hint="run: git fsck")
        yield path, version, data


def _add(db: sqlite3.Connection, path: str, version: str, data: bytes | None) -> list[str]:
    parsed = problem = None
    area = area_of(path)
    try:
        if data is None:
            raise BadFile("symlinks and submodules are not allowed", path=path)
        if area == "settings":
            from memkit.model.settings_text import parse_settings

            parsed = json.dumps(parse_settings(data))
        elif area == "projects":
            from memkit.model.project import parse_project

            parsed = json.dumps(parse_project(path, data))
        elif entry := validate_file(path, data):
            _add_entry(db, entry, version)
            return [entry.id]
    except BadFile as error:
        problem = storable(error.message)
    db.execute(
        "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)",
        (storable(path), version, parsed, problem),
    )
    return []


def _add_entry(db: sqlite3.Connection, entry: Entry, version: str) -> None:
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
    fulltext.add(db, rowid, entry)


def _remove(db: sqlite3.Connection, path: str) -> list[str]:
    db.execute("DELETE FROM files WHERE path = ?", (path,))
    row = db.execute("SELECT rowid FROM entries WHERE path = ?", (path,)).fetchone()
    if not row:
        return []
    entry = load(db, row)[row[0]]
    fulltext.remove(db, row[0], entry)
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
