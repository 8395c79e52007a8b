"""Giving every merged file a path of its own."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from memkit.merge.result import Conflict, Version, conflicted
from memkit.model.change import FileChange
from memkit.model.entry_text import parse_entry, revise
from memkit.model.errors import BadFile
from memkit.model.layout import folded, is_entry_path
from memkit.model.text import encode


class Placed(NamedTuple):
    """A merged file on its way to `path`. `ours` is the file of our tree that it replaces."""

    id: str | None
    path: str
    content: bytes | None
    conflict: Conflict | None
    ours: Version | None


def folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def place(files: list[Placed]) -> list[Placed]:
    """Of entries that want one path, on any file system, the first by id keeps it."""
    present = [file for file in files if file.content is not None]
    wanted = {folded(file.path) for file in present}
    taken = set()
    placed = []
    for file in sorted(present, key=lambda file: (file.id or "", file.path)):
        if folded(file.path) in taken and is_entry_path(file.path):
            file = _moved(file, _free_path(file, wanted))
            wanted.add(folded(file.path))
        taken.add(folded(file.path))
        placed.append(file)
    return [*_without_blocked(placed), *(file for file in files if file.content is None)]


def _free_path(file: Placed, wanted: set[str]) -> str:
    stem = file.path[: -len(".md")] + (f"-{file.id}" if file.id else "")
    paths = (f"{stem}.md" if n == 1 else f"{stem}-{n}.md" for n in count(1))
    return next(path for path in paths if folded(path) not in wanted)


def _moved(file: Placed, path: str) -> Placed:
    def carried(data: bytes) -> bytes:
        with suppress(BadFile):
            return encode(revise(parse_entry(file.path, data), {}, path=path).text)
        return data

    assert file.content is not None
    content, conflict = carried(file.content), file.conflict
    if conflict and conflict.ours is not None and conflict.theirs is not None:
        other = carried(conflict.theirs)
        conflict = conflicted(file.id, path, conflict.reason, content, other).conflict
    elif conflict:
        ours, theirs = (content, None) if conflict.winner == "ours" else (None, content)
        loser = (FileChange(path, content, None), *conflict.loser[1:])
        conflict = conflict._replace(path=path, ours=ours, theirs=theirs, loser=loser)
    return file._replace(path=path, content=content, conflict=conflict)


def _without_blocked(files: list[Placed]) -> Iterable[Placed]:
    """Git would let a file take the place of a folder, or the reverse, without a word."""
    ours = {file.path: file for file in files if file.ours}
    within: dict[str, list[Placed]] = {}
    for file in ours.values():
        for folder in folders_of(file.path):
            within.setdefault(folder, []).append(file)
    for file in files:
        in_the_way = [ours[folder] for folder in folders_of(file.path) if folder in ours]
        in_the_way += within.get(file.path, [])
        if file.ours or not in_the_way:
            yield file
            continue
        reason = "one side has a file where the other has a folder"
        removals = (FileChange(other.path, other.content, None) for other in in_the_way)
        loser = (*removals, FileChange(file.path, None, file.content))
        conflict = Conflict(file.id, file.path, reason, None, file.content, None, "ours", loser)
        yield file._replace(content=None, conflict=conflict)
