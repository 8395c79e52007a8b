"""Putting a commit's files into the index."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from memkit.git.objects import Delta, blob_id, diff_trees, read_blobs
from memkit.git.runner import Git
from memkit.index import fulltext, tables
from memkit.index.catalog import storable
from memkit.index.database import Index
from memkit.index.second_core import shared_map
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.errors import BadFile, GitError
from memkit.model.files.project import parse_project
from memkit.model.files.validate import validate_file
from memkit.model.layout import area_of, size_limit

_MANY = 1000
# This process also has all of SQLite's work.
_HELPER_SHARE = 0.7

# A path, its blob id and its content; both None for a removal, the content alone for a symlink.
Update = tuple[str, str | None, bytes | None]
# A write has read and checked its entries, and gives them in place of their content.
_Checked = tuple[str, str | None, bytes | Entry | None]


class _File(NamedTuple):
    """A row of `files`, or with no version, a removal."""

    path: str
    version: str | None
    parsed: str | None = None
    problem: str | None = None


def advance(
    index: Index, git: Git, commit: str, keep: Callable[[Update], bool] | None = None
) -> None:
    """Make the index reflect a commit, whichever it reflects now. Call it inside `index.change`."""
    old = index.metadata("commit")
    if old == commit:
        return
    if old is None:
        tables.create(index.db)
    try:
        deltas = diff_trees(git, old, commit)
    except GitError:
        if old is None:
            raise
        # History was rewritten and the old commit is gone.
        paths = index.db.execute("SELECT path FROM entries UNION SELECT path FROM files").fetchall()
        deltas = [Delta(path, None, None) for (path,) in paths] + diff_trees(git, None, commit)
    updates = filter(keep, _read(git, deltas))
    apply(index, commit, updates, fresh=old is None)


def apply(index: Index, commit: str, updates: Iterable[_Checked], *, fresh: bool = False) -> None:
    """Take in files whose content the caller has at hand."""
    db = index.db
    ids = set()
    writer = tables.Writer(db)
    for rows in shared_map(_rows, updates, _HELPER_SHARE):
        if not fresh:
            ids.update(writer.remove(rows.path))
        if isinstance(rows, tables.Rows):
            writer.add(rows)
            ids.add(rows.id)
        elif rows.version is not None:
            db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)
    writer.finish()
    if len(ids) >= _MANY:
        fulltext.compact(db)
    if fresh:
        tables.create_lookups(db)
    if fresh or len(ids) >= _MANY:
        contested = "SELECT id FROM entries GROUP BY id HAVING count(*) > 1"
        lost = "SELECT id FROM entries WHERE shadowed = 1"
        ids = {id_ for (id_,) in db.execute(f"{contested} UNION {lost}")}
    # A record outranks a copy of its id elsewhere, so that no write can hide a decision.
    db.executemany(
        """UPDATE entries SET shadowed = rowid != (SELECT rowid FROM entries WHERE id = ?1
           ORDER BY area = 'proposals' DESC, updated DESC, path LIMIT 1) WHERE id = ?1""",
        ((id_,) for id_ in ids),
    )
    index.set_metadata("commit", commit)


def apply_changes(
    index: Index, commit: str, changes: Iterable[FileChange], checked: Iterable[Entry] = ()
) -> None:
    entries = {entry.path: entry for entry in checked}

    def update(change: FileChange) -> _Checked:
        path, _, new = change
        if new is None:
            return path, None, None
        entry = entries.get(path)
        return path, blob_id(new, commit), entry if entry and entry.text.encode() == new else new

    apply(index, commit, map(update, changes))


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


def _rows(update: _Checked) -> tables.Rows | _File:
    path, version, data = update
    file = _File(storable(path), version)
    if version is None:
        return file
    if isinstance(data, Entry):
        return tables.rows_of(data, version)
    area = area_of(path)
    try:
        if data is None:
            raise BadFile("symlinks and submodules are not allowed", path=path)
        if area == "settings":
            from memkit.model.files.settings_text import parse_settings

            return file._replace(parsed=json.dumps(parse_settings(data)))
        if area == "projects":
            return file._replace(parsed=json.dumps(parse_project(path, data)))
        entry = validate_file(path, data)
    except BadFile as error:
        return file._replace(problem=storable(error.message))
    return tables.rows_of(entry, version) if entry else file
