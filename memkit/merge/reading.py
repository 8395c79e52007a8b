"""Reading from git just the changes that a merge has to look at."""

import re
import sys
from collections.abc import Collection, Sequence

from memkit.git.objects import Blob, Delta, read_blobs, read_deltas
from memkit.git.runner import Git
from memkit.merge.placing import folders_of
from memkit.merge.steps import Step, find_steps
from memkit.model.change import FileChange
from memkit.model.layout import area_of, folded, forgotten_path, is_entry_path, size_limit

# The digit tells an id from a word of ten letters.
_ID_IN_NAME = re.compile(r"-(?=[a-z]*[0-9])([a-z][0-9a-z]{9})\.md$")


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
        rest = [delta for delta in ours if delta.path not in read and is_entry_path(delta.path)]
        changes += read_whole(git, rest)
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
