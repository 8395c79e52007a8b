"""Bringing the user's files and git index forward, without touching what they changed by hand."""

import os
import stat
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memkit.git.objects import EXECUTABLE, PLAIN, Blob, Delta, blob_id, diff_trees, read_deltas
from memkit.git.worktree import (
    check_out,
    edited_paths,
    stage_blobs,
    stage_from_disk,
    staged_versions,
)
from memkit.model.change import FileChange
from memkit.model.errors import StateError
from memkit.model.ids import digest
from memkit.model.layout import escapes, size_limit, unportable
from memkit.model.text import is_blank
from memkit.repo.files import flush_folder, rename_over, replace_file
from memkit.repo.repository import Repository

# Past this many files, flushing each would take longer than all else. Their content is safe in git.
_FLUSHED_FILES = 50
_IN_THE_WAY = b"\0not a plain file"


class CheckoutPlan(NamedTuple):
    """What a checkout must do. git writes the `bulky` files: too large to hold, or programs."""

    changes: list[FileChange]
    bulky: list[Delta]


class UnsavedEdit(StateError):
    code = "unsaved_edit"

    def __init__(self, paths: Sequence[str]) -> None:
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        super().__init__(
            f"{paths[0]}{more} has an unsaved edit that this would overwrite",
            hint="keep it with: memkit save (off main: git commit); or drop it with git restore",
        )
        self.paths = list(paths)


def read_working_file(root: Path, path: str) -> bytes | None:
    """What stands at a path of the checkout. Links are never followed."""
    file = str(root)
    try:
        for name in path.split("/"):
            file += os.sep + name
            if stat.S_ISLNK(os.lstat(file).st_mode):
                return _IN_THE_WAY
        with open(file, "rb") as opened:
            return opened.read(size_limit(path) + 1)
    except FileNotFoundError:
        return None
    except (IsADirectoryError, NotADirectoryError, PermissionError):
        return _IN_THE_WAY


def fingerprint(content: bytes | None) -> str:
    return "" if content is None else digest(content.hex())


def same_text(one: bytes | None, other: bytes | None) -> bool:
    """Equal but for line ends, which git's settings may change in a checkout."""
    if one is None or other is None or one == other:
        return one == other
    return one.replace(b"\r\n", b"\n") == other.replace(b"\r\n", b"\n")


def edited_among(
    repository: Repository, changes: Sequence[FileChange], replaces: Mapping[str, str], commit: str
) -> list[str]:
    """The paths where a change would overwrite an edit, on disk or staged."""
    changes = [c for c in changes if not _is_off_limits(c.path, c.new)]
    edited = {change.path for change in changes if not _may_write(repository, change, replaces)}
    tracked = [
        change for change in changes if change.old is not None and change.path not in replaces
    ]
    staged = staged_versions(repository.git, [c.path for c in tracked]) if tracked else {}
    for path, old, new in tracked:
        known = [blob_id(content, commit) for content in (old, new) if content is not None]
        if path in staged and staged[path] not in known:
            edited.add(path)
    return sorted(edited)


def plan_between(repository: Repository, old: str | None, new: str) -> CheckoutPlan:
    deltas = [d for d in diff_trees(repository.git, old, new) if not _is_off_limits(d.path, d.new)]
    plan = CheckoutPlan([], [])
    for delta, change in zip(deltas, read_deltas(repository.git, deltas), strict=True):
        is_large = any(len(side or b"") > size_limit(delta.path) for side in change[1:])
        if is_large or (delta.new and delta.new.mode == EXECUTABLE):
            plan.bulky.append(delta)
        elif delta.old != delta.new and (change.old, change.new) != (None, None):
            plan.changes.append(change)
    return plan


def update_checkout(
    repository: Repository,
    plan: CheckoutPlan,
    replaces: Mapping[str, str],
    commit: str,
    while_git_runs: Callable[[], None] | None = None,
) -> None:
    """Write the changes to disk and to git's index. The caller holds `index.lock`.

    It can be repeated, and leaves a file alone that was edited in the meantime.
    """
    as_on_disk: list[str] = []
    as_blobs: dict[str, Blob | None] = {}
    flush = len(plan.changes) <= _FLUSHED_FILES
    for change in sorted(plan.changes, key=lambda change: change.new is not None):
        path, _, new = change
        if _is_off_limits(path, new):
            continue
        is_free = _may_write(repository, change, replaces)
        if is_free:
            _write(repository, path, new, flush=flush)
        if is_free and b"\r" not in (new or b""):  # git would change such line ends as it reads.
            as_on_disk.append(path)
        else:
            as_blobs[path] = None if new is None else Blob(PLAIN, blob_id(new, commit))
    # git cannot change the index whose lock we hold, so it changes a copy to take its place.
    git = repository.git
    index, copy = repository.git_dir / "index", repository.local.folder / "git-index"
    for leftover in (copy, copy.with_suffix(".lock")):
        leftover.unlink(missing_ok=True)
    if index.exists():
        _link_or_copy(index, copy)
    stage_from_disk(git, copy, as_on_disk, while_git_runs)
    stage_blobs(git, copy, as_blobs, len(commit))
    if plan.bulky:
        _check_out_with_git(repository, copy, plan.bulky, len(commit))
    if copy.exists():
        rename_over(copy, index)
        flush_folder(repository.git_dir)


def _check_out_with_git(
    repository: Repository, index: Path, deltas: list[Delta], width: int
) -> None:
    git = repository.git
    edited = set(edited_paths(git, index))
    blobs = {path: new if new and new.is_plain else None for path, _, new in deltas}
    stage_blobs(git, index, blobs, width)
    free = [path for path in blobs if path not in edited]
    for path in free:
        if blobs[path] is None:
            _write(repository, path, None, flush=False)
    check_out(git, index, [path for path in free if blobs[path]])


def _is_off_limits(path: str, new: object) -> bool:
    """An unportable name is never written, but can be removed where it stands harmlessly."""
    return bool(unportable(path)) and (new is not None or os.name == "nt" or escapes(path))


def _may_write(repository: Repository, change: FileChange, replaces: Mapping[str, str]) -> bool:
    found = read_working_file(repository.root, change.path)
    if same_text(found, change.old) or same_text(found, change.new) or is_blank(found):
        return True
    return change.path in replaces and replaces[change.path] == fingerprint(found)


def _write(repository: Repository, path: str, content: bytes | None, *, flush: bool) -> None:
    file = repository.root / path
    if content is None:
        file.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in _steps(repository.root, path)[1:]:
                folder.rmdir()
        return
    scratch = repository.local.folder / "file.tmp"
    try:
        replace_file(file, content, scratch=scratch, flush=flush)
    except FileNotFoundError:
        file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, content, scratch=scratch, flush=flush)
    if flush:
        flush_folder(file.parent)


def _steps(root: Path, path: str) -> list[Path]:
    """The file, then each folder above it, short of the root."""
    return [root / step for step in (Path(path), *Path(path).parents[:-1])]


def _link_or_copy(source: Path, target: Path) -> None:
    # Either way the time stays, by which git tells files that changed just as it was written.
    try:
        os.link(source, target)
    except OSError:
        import shutil

        shutil.copy2(source, target)
