"""Bringing the user's files and git index forward, without touching what they changed by hand."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memkit.git.objects import blob_id
from memkit.git.worktree import stage_blobs, stage_from_disk, staged_versions
from memkit.model.change import FileChange
from memkit.model.errors import StateError
from memkit.model.ids import digest
from memkit.model.layout import size_limit, unportable
from memkit.store.disk import flush_folder, replace_file
from memkit.store.repository import Repository

# Past this many files, flushing each would take longer than all else. Their content is safe in git.
_FLUSHED_FILES = 50
_IN_THE_WAY = b"\0not a plain file"


class UnsavedEdit(StateError):
    code = "unsaved_edit"

    def __init__(self, paths: Sequence[str]) -> None:
        more = f" and {len(paths) - 1} more" if paths[1:] else ""
        super().__init__(
            f"{paths[0]}{more} has an unsaved edit that this would overwrite",
            hint="keep it with: memkit save; or drop it with git restore",
        )
        self.paths = list(paths)


def read_working_file(root: Path, path: str) -> bytes | None:
    """What stands at a path of the checkout. Links are never followed."""
    file = os.path.join(root, path)
    try:
        if os.path.realpath(file) != file and any(p.is_symlink() for p in _steps(root, path)):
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
    changes = [change for change in changes if not unportable(change.path)]
    edited = {change.path for change in changes if not _may_write(repository, change, replaces)}
    tracked = [
        change for change in changes if change.old is not None and change.path not in replaces
    ]
    staged = staged_versions(repository.git, [c.path for c in tracked]) if tracked else {}
    for path, old, new in tracked:
        known = [blob_id(content, commit) for content in (old, new) if content is not None]
        if path in staged and staged[path] not in known and len(old or b"") <= size_limit(path):
            edited.add(path)
    return sorted(edited)


def bring_forward(
    repository: Repository, changes: Sequence[FileChange], replaces: Mapping[str, str], commit: str
) -> None:
    """Write the changes to disk and to git's index. The caller holds `index.lock`.

    It can be repeated, and leaves a file alone that was edited in the meantime.
    """
    written: list[str] = []
    held_back: dict[str, str | None] = {}
    flush = len(changes) <= _FLUSHED_FILES
    for change in sorted(changes, key=lambda change: change.new is not None):
        if unportable(change.path) or len(change.new or b"") > size_limit(change.path):
            continue
        if _may_write(repository, change, replaces):
            _write(repository, change.path, change.new, flush=flush)
            written.append(change.path)
        else:
            held_back[change.path] = None if change.new is None else blob_id(change.new, commit)
    # git cannot change the index whose lock we hold, so it changes a copy to take its place.
    index, copy = repository.git_dir / "index", repository.local.folder / "git-index"
    for leftover in (copy, copy.with_suffix(".lock")):
        leftover.unlink(missing_ok=True)
    if index.exists():
        _link_or_copy(index, copy)
    stage_from_disk(repository.git, copy, written)
    if held_back:
        stage_blobs(repository.git, copy, held_back, len(commit))
    if copy.exists():
        copy.replace(index)
        flush_folder(repository.git_dir)


def _may_write(repository: Repository, change: FileChange, replaces: Mapping[str, str]) -> bool:
    found = read_working_file(repository.root, change.path)
    if same_text(found, change.old) or same_text(found, change.new):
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
    if not file.parent.is_dir():
        file.parent.mkdir(parents=True)
    replace_file(file, content, scratch=repository.local.folder / "file.tmp", flush=flush)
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
