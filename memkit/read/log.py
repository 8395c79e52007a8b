"""The log of `main`, from tables in the index that are filled when first needed.

`git log -- PATH` is slow on a long history, and hides the losing side of a merge.
"""

import json
import sqlite3
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from memkit.index.catalog import storable
from memkit.model.errors import Ambiguous, NotFound
from memkit.model.layout import area_of, is_entry_path
from memkit.model.times import parse_since, stamp
from memkit.read.queries import checked_limit, resolve

if TYPE_CHECKING:
    from memkit.git.log import Commit
    from memkit.read.snapshot import Snapshot
    from memkit.store import Store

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


class LogEntry(NamedTuple):
    """One commit. `op` is None for one made with plain git, and `author` is the git author."""

    commit: str
    time: str
    actor: str
    op: str | None
    subject: str
    reason: str | None
    session: str | None
    proposal: str | None
    entries: list[str]
    author: str
    bookkeeping: bool
    projects: list[str]

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def log(
    store: "Store",
    ref: str | None = None,
    *,
    author: str | None = None,
    op: str | None = None,
    since: str | None = None,
    until: str | None = None,
    session: str | None = None,
    project: str | None = None,
    bookkeeping: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> list[LogEntry]:
    """Commits, newest first: all, or those of one entry, which may be forgotten by now.

    Sightings, work records, costs, sync merges and the drafts of approved proposals are left out
    unless `bookkeeping` is set, or an `op` or a work record is asked for.
    `author` is part of an actor's or git author's name.
    """
    snapshot = with_history(store.snapshot())
    terms: list[tuple[str, Any]] = []
    if ref is not None:
        keys = keys_of(store, snapshot, ref)
        bookkeeping |= any(key.startswith("work/") for key in keys)
        touching = "SELECT number FROM touches WHERE key IN (SELECT value FROM json_each(?))"
        terms.append((f"number IN ({touching})", json.dumps(keys)))
    if project:
        names = snapshot.projects.names_of(store.current_project(snapshot, project).name)
        among = "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(' ' || projects || ' ', value))"
        terms.append((among, json.dumps([f" {name} " for name in names])))
    terms += [
        ("instr(lower(actor || ' ' || author), ?)", author and author.lower()),
        ("op = ?", op and op.lower()),
        ("time >= ?", since and stamp(parse_since(since))),
        ("time <= ?", until and stamp(parse_since(until))),
        ("session = ?", session),
        ("bookkeeping = ?", None if bookkeeping or op else "0"),
    ]
    given = [(term, storable(value)) for term, value in terms if value]
    where = " AND ".join(term for term, _ in given) or "1"
    order = "ORDER BY time DESC, number DESC"
    sql = f"SELECT {_COLUMNS} FROM log WHERE {where} {order} LIMIT ? OFFSET ?"
    values = [
        *(value for _, value in given),
        checked_limit(limit) + 1 if limit is not None else -1,
        offset,
    ]
    rows = snapshot.query(lambda db: db.execute(sql, values).fetchall())
    if limit is not None and len(rows) > limit:
        store.note("there are older commits; raise --limit to see them")
    return [
        LogEntry._make([*row[:8], row[8].split(), row[9], bool(row[10]), row[11].split()])
        for row in rows[:limit]
    ]


def git_authors(store: "Store") -> list[str]:
    """Everybody who has committed to the store."""
    sql = "SELECT DISTINCT author FROM log"
    return [
        name
        for (name,) in with_history(store.snapshot()).query(lambda db: db.execute(sql).fetchall())
    ]


def keys_of(store: "Store", snapshot: "Snapshot", ref: str) -> list[str]:
    """An entry's id, then every path that it has had. The snapshot must have its history."""
    try:
        entry = resolve(store, snapshot, ref)
        keys = [entry.id, entry.path]
    except NotFound:
        keys = [_former_key(snapshot, ref)]
    sql = "SELECT path FROM touches WHERE key = ?1 UNION SELECT was FROM touches WHERE key = ?1"
    for key in keys:
        rows = snapshot.index.db.execute(sql, (key,))
        keys += [path for (path,) in rows if path and path not in keys]
    return keys


def with_history(snapshot: "Snapshot") -> "Snapshot":
    """The snapshot, with the tables of history brought up to it."""
    index = snapshot.index
    if snapshot.query(lambda _: index.metadata("log")) != snapshot.commit:
        snapshot.query(lambda _: index.change(lambda: _catch_up(snapshot)))
    return snapshot


def is_bookkeeping(commit: "Commit") -> bool:
    op = commit.message.value("Memkit-Op")
    if op in ("seen", "sync", "propose") or (commit.parents[1:] and op is None):
        return True
    areas = {area_of(delta.path) for delta in commit.deltas}
    return op != "project" and bool(areas) and areas <= {"work", "costs", "projects"}


def _former_key(snapshot: "Snapshot", ref: str) -> str:
    by_prefix = "SELECT key FROM touches WHERE key >= ?1 AND key < ?1 || char(127) AND path IS NULL"
    title = "substr(subject, instr(subject, ': ') + 2)"
    by_title = f"SELECT entries FROM log WHERE op = 'forget' AND {title} = ?1"
    sql = f"SELECT key FROM touches WHERE key = ?1 UNION {by_prefix} UNION {by_title}"
    keys = [key for (key,) in snapshot.index.db.execute(sql, (storable(ref),))] if ref else []
    if not keys:
        raise NotFound(f"no entry matches '{ref}', now or in the past", hint="look in: memkit log")
    if keys[1:]:
        raise Ambiguous(ref, [(key, "gone") for key in keys])
    return str(keys[0])


def _catch_up(snapshot: "Snapshot") -> None:
    from memkit.git.log import read_commits
    from memkit.git.refs import is_ancestor

    index, git = snapshot.index, snapshot.repository.git
    known = index.metadata("log")
    main = snapshot.repository.main()
    for statement in _TABLES.split(";"):
        index.db.execute(statement)
    if known and not is_ancestor(git, known, main):
        known = None
        index.db.execute("DELETE FROM log")
        index.db.execute("DELETE FROM touches")
    _insert(index.db, read_commits(git, main, *([f"^{known}"] if known else []), deltas=True))
    index.set_metadata("log", main)


def _projects_of(db: sqlite3.Connection, commit: "Commit") -> set[str]:
    paths = [delta.path.split("/") for delta in commit.deltas]
    found = {storable(p[1]) for p in paths if p[0] in ("memory", "work") and len(p) > 2}
    # A decision has no files of its own to tell by.
    if not found and (
        id_ := commit.message.value("Memkit-Proposal") or commit.message.value("Memkit-Entry")
    ):
        found = {name for (name,) in db.execute("SELECT project FROM entries WHERE id = ?", (id_,))}
    return found


def _insert(db: sqlite3.Connection, commits: Sequence["Commit"]) -> None:
    for commit in reversed(commits):
        message = commit.message
        ids = message.values("Memkit-Entry")
        number = db.execute(
            f"INSERT INTO log ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(commit.id, commit.time, commit.actor, message.value("Memkit-Op")),
                *(message.subject, message.reason, message.value("Memkit-Session")),
                *(
                    message.value("Memkit-Proposal"),
                    " ".join(ids),
                    commit.author,
                    is_bookkeeping(commit),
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
                if path[-14:-13] == "-" or len(ids) == 1 == len(commit.deltas) - len(removed):
                    rows.append(
                        (path[-13:-3] if path[-14:-13] == "-" else ids[0], number, path, None)
                    )
        db.executemany("INSERT INTO touches VALUES (?, ?, ?, ?)", rows)
