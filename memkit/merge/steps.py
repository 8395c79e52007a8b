"""What one side did to each file, with a moved entry followed to its new path."""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from memkit.git.objects import Blob, Delta, read_blobs, read_deltas
from memkit.git.runner import Git
from memkit.merge.entry import has_own_id
from memkit.merge.paths import folders_of
from memkit.merge.result import Version, read_version
from memkit.model.change import FileChange
from memkit.model.layout import area_of, folded, forgotten_path, is_entry_path, size_limit

# The same on both sides for the same file: its path in the base, else its id, else its new path.
Key = tuple[str, str]
# The digit tells an id from a word of ten letters.
_ID_IN_NAME = re.compile(r"-(?=[a-z]*[0-9])([a-z][0-9a-z]{9})\.md$")


class Step(NamedTuple):
    old: Version | None
    new: Version | None

    @property
    def changes(self) -> list[FileChange]:
        old, new = self
        if old and new and old.path == new.path:
            return [FileChange(new.path, old.data, new.data)]
        removal = [FileChange(old.path, old.data, None)] if old else []
        return removal + ([FileChange(new.path, None, new.data)] if new else [])


def find_steps(changes: Iterable[FileChange]) -> dict[Key, Step]:
    gone, came = {}, {}
    for path, old, new in sorted(changes, key=lambda change: change.path):
        if old == new:
            continue
        if old is not None:
            gone[path] = read_version(path, old)
        if new is not None:
            came[path] = read_version(path, new)
    steps: dict[Key, Step] = {}
    for likeness in (_place_and_id, _id, _place, _content, _name):
        for step in _pairs(gone, came, likeness):
            assert step.old
            steps["base", step.old.path] = step
    steps |= {("base", path): Step(version, None) for path, version in gone.items()}
    for path, version in came.items():
        is_first = version.id and ("id", version.id) not in steps
        steps[("id", str(version.id)) if is_first else ("path", path)] = Step(None, version)
    return steps


def _pairs(
    gone: dict[str, Version], came: dict[str, Version], likeness: Callable[[Version], object]
) -> Iterable[Step]:
    """Take the versions that are alike out of both, unless they name different ids."""
    if not gone:
        return
    waiting: dict[object, list[Version]] = {}
    for version in came.values():
        waiting.setdefault(likeness(version), []).append(version)
    waiting.pop(None, None)
    for old in list(gone.values()):
        alike = waiting.get(likeness(old), [])
        if alike and (old.id == alike[-1].id or not (_is_named(old) and _is_named(alike[-1]))):
            yield Step(gone.pop(old.path), came.pop(alike.pop().path))


def _is_named(version: Version) -> bool:
    return bool(version.entry and has_own_id(version.entry))


def _place_and_id(version: Version) -> object:
    return version.path, version.id


def _id(version: Version) -> object:
    return version.id


def _place(version: Version) -> object:
    return version.path


def _content(version: Version) -> object:
    """An id that comes from the path changes with a plain move, so the text is compared."""
    return version.data if version.entry else None


def _name(version: Version) -> object:
    """Moved and edited at once: the file name and the title are all that is left to go by."""
    return version.entry and (version.path.rpartition("/")[2], version.entry.title)


def read_whole(git: Git, deltas: Sequence[Delta]) -> list[FileChange]:
    """Contents at their full length, since a merge must never write a file that was cut short."""
    changes = read_deltas(git, deltas)
    for at, (delta, change) in enumerate(zip(deltas, changes, strict=True)):
        if max(len(change.old or b""), len(change.new or b"")) > size_limit(delta.path):
            changes[at] = FileChange(delta.path, _uncut(git, delta.old), _uncut(git, delta.new))
    return changes


def read_related(git: Git, ours: list[Delta], theirs: Collection[Step]) -> list[FileChange]:
    """Those of our changes that touch their paths or may hold their entries.

    A file that memkit named is taken at its name, unless an entry has gone missing.
    """
    if not ours or not theirs:
        return []
    versions = [version for step in theirs for version in step if version]
    paths = {version.path for version in versions}
    ids = {version.id for version in versions if version.id}
    markers = {path.rpartition("/")[2] for path in paths if area_of(path) == "forgotten"}
    may_be_anywhere = bool(markers) or any(not old and new and new.id for old, new in theirs)
    ids |= markers
    near = {folded(path) for path in paths} | {folded(forgotten_path(id_)) for id_ in ids}
    near |= set(map(folded, {folder for path in paths for folder in folders_of(path)}))
    folders = {delta.path.rpartition("/")[0] for delta in ours}
    blocked = {folder for folder in folders if not paths.isdisjoint(folders_of(folder + "/"))}

    def is_related(path: str) -> bool:
        if folded(path) in near or path.rpartition("/")[0] in blocked:
            return True
        named = _ID_IN_NAME.search(path)
        return named[1] in ids if named else may_be_anywhere and is_entry_path(path)

    changes = read_whole(git, [delta for delta in ours if is_related(delta.path)])
    if _lost_track(changes, paths):
        read = {change.path for change in changes}
        unread = [delta for delta in ours if delta.path not in read and is_entry_path(delta.path)]
        changes += read_whole(git, unread)
    return changes


def _uncut(git: Git, blob: Blob | None) -> bytes | None:
    if not blob or not blob.is_plain:
        return None
    [content] = read_blobs(git, [(blob.id, sys.maxsize)])
    return content


def _lost_track(ours: list[FileChange], paths: set[str]) -> bool:
    """Whether an entry that they changed has left its path on our side for an unknown one."""
    markers = {change.path for change in ours if change.new is not None}
    return any(
        old and old.id and old.path in paths and forgotten_path(old.id) not in markers
        for old, new in find_steps(ours).values()
        if not (old and new and old.id == new.id)
    )
