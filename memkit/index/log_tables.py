"""The commit log as tables, filled when first needed.

`git log -- PATH` is slow on a long history, and hides the losing side of a merge.
"""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from memkit.git.log import Commit, read_commits
from memkit.git.refs import is_ancestor
from memkit.git.runner import Git
from memkit.index.catalog import storable
from memkit.index.database import Index
from memkit.model.layout import id_in_name, is_entry_path

_TABLES = """
CREATE TABLE IF NOT EXISTS log (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE, time TEXT, actor TEXT, op TEXT, subject TEXT,
    reason TEXT, session TEXT, proposal TEXT, entries TEXT, author TEXT, bookkeeping INT,
    projects TEXT);
CREATE INDEX IF NOT EXISTS log_by_time ON log (time);
CREATE INDEX IF NOT EXISTS log_by_session ON log (session) WHERE session IS NOT NULL;
CREATE TABLE IF NOT EXISTS touches (key TEXT, number INT, path TEXT, was TEXT);
CREATE INDEX IF NOT EXISTS touches_by_key ON touches (key)
"""
_COLUMNS = (
    "id, time, actor, op, subject, reason, session, proposal, entries, author, bookkeeping, "
    "projects"
)
_CONDITIONS = {
    "keys": "number IN (SELECT number FROM touches WHERE key IN (SELECT value FROM json_each(?)))",
    "projects": "EXISTS (SELECT 1 FROM json_each(?) "
    "WHERE instr(' ' || projects || ' ', ' ' || value || ' '))",
    "author": "instr(lower(actor || ' ' || author), ?)",
    "op": "op = ?",
    "since": "time >= ?",
    "until": "time <= ?",
    "session": "session = ?",
    "bookkeeping": "bookkeeping = ?",
}


def select(
    db: sqlite3.Connection, wanted: Mapping[str, Any], limit: int, offset: int
) -> list[list[Any]]:
    """Commits, newest first, that meet each of `_CONDITIONS` for which `wanted` has a value."""
    given = {name: value for name, value in wanted.items() if value}
    where = " AND ".join(_CONDITIONS[name] for name in given) or "1"
    values = [storable(v if isinstance(v, str) else json.dumps(v)) for v in given.values()]
    query = f"SELECT {_COLUMNS} FROM log WHERE {where} ORDER BY time DESC, number DESC"
    rows = db.execute(query + " LIMIT ? OFFSET ?", [*values, limit, offset])
    return [[*row[:8], row[8].split(), row[9], bool(row[10]), row[11].split()] for row in rows]


def authors(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT DISTINCT author FROM log")]


def touched_by(db: sqlite3.Connection, op: str, since: str) -> list[str]:
    """The ids of the entries that commits of one kind have changed."""
    query = """SELECT DISTINCT key FROM touches WHERE NOT instr(key, '/')
               AND number IN (SELECT number FROM log WHERE op = ? AND time >= ?)"""
    return [key for (key,) in db.execute(query, (op, since))]


def paths_of(db: sqlite3.Connection, key: str) -> list[str]:
    """The paths that an id has had, or that a path was moved from."""
    query = "SELECT path FROM touches WHERE key = ?1 UNION SELECT was FROM touches WHERE key = ?1"
    return [path for (path,) in db.execute(query, (key,)) if path]


def former_names(db: sqlite3.Connection, ref: str) -> list[tuple[str, str | None]]:
    """The ids and paths of the past that a REF could mean, each with a forgotten entry's title."""
    title = "substr(subject, instr(subject, ': ') + 2)"
    query = f"""
        SELECT key, NULL FROM touches WHERE key = ?1
        UNION SELECT key, NULL FROM touches
            WHERE key >= ?1 AND key < ?1 || char(127) AND path IS NULL
        UNION SELECT entries, ?1 FROM log WHERE op = 'forget' AND {title} = ?1
    """
    return db.execute(query, (storable(ref),)).fetchall()


def catch_up(index: Index, git: Git, main: str) -> None:
    known = index.metadata("log")
    for statement in _TABLES.split(";"):
        index.db.execute(statement)
    if known and not is_ancestor(git, known, main):
        known = None
        index.db.execute("DELETE FROM log")
        index.db.execute("DELETE FROM touches")
    _insert(index.db, read_commits(git, main, *([f"^{known}"] if known else []), deltas=True))
    index.set_metadata("log", main)


def _projects_of(db: sqlite3.Connection, commit: Commit) -> set[str]:
    paths = [delta.path.split("/") for delta in commit.deltas]
    found = {storable(p[1]) for p in paths if p[0] in ("memory", "work") and len(p) > 2}
    # A decision has no files of its own to tell by.
    if not found and (
        id_ := commit.message.value("Memkit-Proposal") or commit.message.value("Memkit-Entry")
    ):
        found = {name for (name,) in db.execute("SELECT project FROM entries WHERE id = ?", (id_,))}
    return found


def _insert(db: sqlite3.Connection, commits: Sequence[Commit]) -> None:
    for commit in reversed(commits):
        message = commit.message
        ids = message.values("Memkit-Entry")
        number = db.execute(
            f"INSERT INTO log ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(commit.id, commit.time, commit.actor, commit.op),
                *(message.subject, message.reason, message.value("Memkit-Session")),
                *(
                    message.value("Memkit-Proposal"),
                    " ".join(ids),
                    commit.author,
                    commit.is_bookkeeping,
                    " ".join(sorted(_projects_of(db, commit))),
                ),
            ),
        ).lastrowid
        rows: list[tuple[str, int | None, str | None, str | None]] = [
            (i, number, None, None) for i in ids
        ]
        removed = {delta.old: storable(delta.path) for delta in commit.deltas if delta.new is None}
        for path, _, new in commit.deltas:
            if is_entry_path(path):
                path = storable(path)
                rows.append((path, number, path, removed.get(new)))
                # The names that memkit gives end in the id, which so outlives the file.
                is_alone = len(ids) == 1 == len(commit.deltas) - len(removed)
                if id_ := id_in_name(path) or (ids[0] if is_alone else None):
                    rows.append((id_, number, path, None))
        db.executemany("INSERT INTO touches VALUES (?, ?, ?, ?)", rows)
