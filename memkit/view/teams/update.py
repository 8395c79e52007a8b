"""Bringing a source's index to its default branch, and to what the work tree adds."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from memkit.git.objects import Blob, blob_id, list_tree, parse_delta, read_blobs
from memkit.git.refs import resolve
from memkit.git.runner import Git
from memkit.index import tables
from memkit.index.catalog import storable
from memkit.index.database import Index
from memkit.model.errors import BadFile, GitError
from memkit.model.times import days_ago, parse_time, stamp
from memkit.repo.stamp import file_stamp
from memkit.view.teams.branch import DefaultBranch, OfflineGit, default_branch
from memkit.view.teams.files import (
    MOST_BYTES,
    MOST_FILES,
    TOO_MANY,
    is_entry_file,
    list_folder,
    read_plain_file,
    served_entry,
    try_team_file,
)
from memkit.view.teams.layout import (
    FOLDER,
    SourceLocation,
    SourceState,
    empty_state,
    folder_path,
    indexed_path,
)

# A path, its blob id, its content (None for a link), and whether it is on the default branch.
_File = tuple[str, str, bytes | None, bool]
_GIT_FILES = ("config", "packed-refs", "reftable/tables.list", "shallow")
# This bounds the first walk through the history of the project's code.
_HISTORY_DAYS = 90


def update_index(index: Index, source: SourceLocation, before: SourceState) -> SourceState:
    """Call it inside `index.change`. If git fails, the index keeps what it has."""
    is_new = index.metadata("source") is None
    if is_new:
        tables.create(index.db)
        tables.create_lookups(index.db)
    state = empty_state(source.given)
    _watch(state, *(os.path.join(source.common_dir, name) for name in _GIT_FILES))
    if source.url and not (source.root / "HEAD").exists():
        state["problems"].append("it has not been fetched yet; run: memkit sync")
        return state
    git = OfflineGit(source.root)
    try:
        branch = _watched_branch(source, git, state)
        # The source's name is in the rows, as their project and in ids.
        is_same = before["given"][:1] == state["given"][:1]
        commit = state["commit"] = _trusted_commit(source, git, branch, before, state)
        _note_former_versions(source.name, git, before if is_same else None, state)
        merged = merged_files(git, commit)
        added = [] if source.url else _added_files(source, git, commit, merged, state)
        if len(merged) > MOST_FILES:
            state["problems"].append(TOO_MANY)
            merged = dict(_rules_first(source.name, git, merged)[:MOST_FILES])
        wanted = {(path, blob.id, True) for path, blob in merged.items()}
        wanted |= {(path, version, False) for path, version, *_ in added}
        kept = {path for path, *_ in wanted & _indexed(index)} if is_same else set()
        files = [*_read(git, {path: blob for path, blob in merged.items() if path not in kept})]
        files += [file for file in added if file[0] not in kept]
    except GitError as error:
        # A partial clone gains the files that it lacked in a new pack.
        _watch(state, os.path.join(source.common_dir, "objects", "pack"))
        state["problems"] = [f"it cannot be read now: {error.message}"]
        return state
    _replace(index, {indexed_path(path) for path in kept}, files, source)
    return state


def merged_files(git: Git, commit: str | None) -> dict[str, Blob]:
    """The entry files and links that a commit has in the folder."""
    files = list_tree(git, commit, [FOLDER]) if commit else {}
    return {path: blob for path, blob in files.items() if is_entry_file(path) or not blob.is_plain}


def _watch(state: SourceState, *paths: str) -> None:
    state["stamps"] |= {path: file_stamp(path) for path in paths}


def _watched_branch(source: SourceLocation, git: Git, state: SourceState) -> DefaultBranch:
    # A ref is stamped before it is read, or a fetch in between would go unnoticed for good.
    while True:
        branch = default_branch(git, source.named_branch)
        paths = {os.path.join(source.common_dir, ref) for ref in branch.refs}
        if paths <= state["stamps"].keys():
            break
        _watch(state, *paths)
    state["branch"] = branch.shown if branch.name else None
    return branch


def _trusted_commit(
    source: SourceLocation, git: Git, branch: DefaultBranch, before: SourceState, state: SourceState
) -> str | None:
    """The default branch's tip. While that branch is missing, as after a rename, its last one."""
    if branch.commit:
        return branch.commit
    is_same_choice = before["given"][-1:] == state["given"][-1:]
    last = resolve(git, before["commit"]) if before["commit"] and is_same_choice else None
    if last or (branch.remote and not source.url):
        served = "are served as last read" if last else "count as unreviewed, and none as a rule"
        state["problems"].append(f"its entries {served}; {_remedy(branch)}")
    return last


def _remedy(branch: DefaultBranch) -> str:
    if not branch.remote:
        return "no default branch is known; name it: git config memkit.teamBranch BRANCH"
    if branch.is_named:
        fetch = f"git fetch --depth 1 {branch.remote} {branch.name}:{branch.ref}"
        return f"{branch.shown} is not here, so name another branch or fetch it: {fetch}"
    cause = f"{branch.shown} is gone" if branch.name else "no default branch is known"
    return f"{cause}: run memkit sync, or name one: git remote set-head {branch.remote} BRANCH"


def _rules_first(team: str, git: Git, files: dict[str, Blob]) -> list[tuple[str, Blob]]:
    """Enforced rules, then other rules and pinned entries, then all else."""
    ranks = {}
    for path, _, data, _ in _read(git, files):
        # Parsing every file would take the time that the limit is there to save. UTF-16 has NULs.
        text = os.fsencode(path) + (data or b"").replace(b"\0", b"")
        entry = try_team_file(team, path, data) if re.search(rb"(?i)rule|pinned", text) else None
        is_standing = entry and (entry.kind == "rule" or entry.pinned)
        ranks[path] = (not is_standing, not (entry and (entry.enforce or entry.checks)), path)
    return sorted(files.items(), key=lambda item: ranks[item[0]])


def _note_former_versions(
    team: str, git: Git, before: SourceState | None, state: SourceState
) -> None:
    """Fill in `removed` and `replaced`. A hook may ask, and GitPython is slow to import."""
    removed, replaced = state["removed"], state["replaced"]
    if before:
        removed |= before["removed"]
        replaced |= before["replaced"]
    commit, start = state["commit"], before and before["commit"]
    if not commit or commit == start:
        return
    options = ("--first-parent", "-m", "--diff-filter=DM", "--no-renames", "--raw", "--no-abbrev")
    since = f"^{start}" if start and resolve(git, start) else f"--since={days_ago(_HISTORY_DAYS)}"
    with suppress(GitError):  # A partial clone may lack the files.
        log = git.text(
            "log", "--reverse", "--format=%x00%cI", *options, since, commit, "--", FOLDER
        )
        files = [
            (stamp(parse_time(time)), delta, delta.old.id)
            for time, *lines in (one.split("\n") for one in log.split("\0")[1:])
            for delta in (parse_delta(*line.split("\t", 1)) for line in lines if line)
            if delta.old and is_entry_file(delta.path)
        ]
        contents = read_blobs(git, ((version, MOST_BYTES) for *_, version in files))
        for content, (time, delta, _) in zip(contents, files, strict=False):
            entry = try_team_file(team, delta.path, content)
            if entry and delta.new:
                replaced[entry.id] = max(entry.updated or "", replaced.get(entry.id, ""))
            elif entry:
                removed[entry.id] = time


def _added_files(
    source: SourceLocation,
    git: Git,
    commit: str | None,
    merged: dict[str, Blob],
    state: SourceState,
) -> list[_File]:
    """What this branch or the work tree adds. A change to a merged file waits for its merge."""
    paths = list_folder(source.root, state["stamps"])
    if len(paths) > MOST_FILES >= len(merged):
        state["problems"].append(TOO_MANY)
    paths = [path for path in paths[:MOST_FILES] if path not in merged]
    if paths and commit:
        # A branch that began before the team removed an entry still has the file.
        fork = git.text("merge-base", "HEAD", commit, ok=(0, 1, 128))
        paths = sorted(set(paths) - merged_files(git, fork).keys())
    _watch(state, *(os.path.join(source.root, path) for path in paths))
    contents = {path: read_plain_file(source.root, path) for path in paths}
    like = commit or "0" * 40
    return [(path, blob_id(data or b"", like), data, False) for path, data in contents.items()]


def _indexed(index: Index) -> set[tuple[str, str, bool]]:
    rows = index.db.execute("SELECT path, version, unreviewed FROM entries")
    return {(folder_path(path), version, not unreviewed) for path, version, unreviewed in rows}


def _read(git: Git, files: dict[str, Blob]) -> Iterator[_File]:
    plain = {path: blob.id for path, blob in files.items() if blob.is_plain}
    blobs = read_blobs(git, ((id_, MOST_BYTES) for id_ in plain.values()))
    contents = dict(zip(plain, list(blobs), strict=False))
    if len(contents) < len(plain) or None in contents.values():
        raise GitError("this clone lacks some of its files; run: memkit sync")
    return ((path, blob.id, contents.get(path), True) for path, blob in files.items())


def _replace(index: Index, kept: set[str], files: list[_File], source: SourceLocation) -> None:
    db = index.db
    writer = tables.Writer(db)
    for path in {path for (path,) in db.execute("SELECT path FROM entries")} - kept:
        writer.remove(path)
    db.execute("DELETE FROM files")
    project = None if source.url else source.name
    for path, version, data, is_merged in files:
        try:
            entry = served_entry(source.name, path, data, project, is_merged=is_merged)
            writer.add(tables.rows_of(entry, version))
        except BadFile as error:
            row = (storable(path), version, storable(error.message))
            db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, NULL, ?)", row)
    writer.finish()
    db.execute(
        """UPDATE entries SET shadowed = rowid != (SELECT rowid FROM entries other
           WHERE other.id = entries.id ORDER BY unreviewed, updated DESC, path LIMIT 1)"""
    )
