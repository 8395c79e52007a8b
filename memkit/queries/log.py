"""The log of `main`."""

from typing import TYPE_CHECKING, Any, NamedTuple

from memkit.index import log_tables
from memkit.model.errors import NotFound
from memkit.model.notices import RAISE_LIMIT
from memkit.model.refs import named_by, the_one
from memkit.model.times import parse_since, stamp
from memkit.queries.entries import TeamsEntry, checked_limit, resolve
from memkit.queries.history import with_history
from memkit.view import View
from memkit.view.handle import StoreHandle

if TYPE_CHECKING:
    pass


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
    store: StoreHandle,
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
    view = with_history(View(store))
    keys = keys_of(view, ref) if ref is not None else []
    shows_all = bookkeeping or op or any(key.startswith("work/") for key in keys)
    name = view.project_named(project).name if project else None
    wanted = {
        "keys": keys,
        "projects": name and view.projects.names_of(name),
        "author": author and author.lower(),
        "op": op and op.lower(),
        "since": since and stamp(parse_since(since)),
        "until": until and stamp(parse_since(until)),
        "session": session,
        "bookkeeping": None if shows_all else "0",
    }
    most = -1 if limit is None else checked_limit(limit) + 1
    rows = view.query(lambda db: log_tables.select(db, wanted, most, offset))
    if limit is not None and len(rows) > limit:
        store.note("more", "there are older commits", RAISE_LIMIT)
    return [LogEntry._make(row) for row in rows[:limit]]


def git_authors(store: StoreHandle) -> list[str]:
    """Everybody who has committed to the store."""
    return with_history(View(store)).query(log_tables.authors)


def keys_of(view: View, ref: str) -> list[str]:
    """An entry's id, then every path that it has had. The snapshot must have its history."""
    try:
        entry = resolve(view, ref)
        keys = [entry.id, entry.path]
    except TeamsEntry as theirs:
        entry = theirs.entry
        if not view.query(lambda db: log_tables.former_names(db, entry.id)):
            theirs.hint = f"its history is in the team's repository: git log -p -- {entry.path}"
            raise
        keys = [entry.id]
    except NotFound:
        keys = [_former_key(view, ref)]
    for key in keys:
        keys += [path for path in log_tables.paths_of(view.index.db, key) if path not in keys]
    return keys


def _former_key(view: View, ref: str) -> str:
    names = view.query(lambda db: log_tables.former_names(db, ref))
    keys = list(dict.fromkeys(key for key, _ in named_by(ref, names, lambda both: both)))
    if key := the_one(ref, keys, lambda key: (key, "gone")):
        return key
    raise NotFound(f"no entry matches '{ref}', now or in the past", hint="look in: memkit log")
