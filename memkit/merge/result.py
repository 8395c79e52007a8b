"""One side's version of a file, and what a merge comes to. Conflicts are data."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from memkit.merge.lines import with_markers
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.model.layout import is_entry_path, size_limit

Side = Literal["ours", "theirs"]


class Conflict(NamedTuple):
    """One file that the sides disagree about, at its `path` in the merged tree.

    `ours` and `theirs` hold all that merged cleanly, with the clashes resolved for that side, or
    None where that side removed the file. `marked` is for a person's editor alone.

    The merged tree has the `winner`, and `loser` is the changes that turn it into the other side.
    There are none if the other side is something that a store cannot hold, such as a symlink.
    """

    id: str | None
    path: str
    reason: str
    ours: bytes | None
    theirs: bytes | None
    marked: bytes | None
    winner: Side = "ours"
    loser: tuple[FileChange, ...] = ()


class FileMerge(NamedTuple):
    """One merged file. With a conflict, `content` is its winner."""

    content: bytes | None
    conflict: Conflict | None = None


class Merged(NamedTuple):
    """The result of merging two trees.

    `changes` apply to our tree. They resolve conflicts as ours, but an edit beats a removal.
    """

    changes: list[FileChange]
    conflicts: list[Conflict]

    def preferring(self, side: Side) -> list[FileChange]:
        """The changes to our tree that resolve every conflict for one side, removals included."""
        turned = [change for c in self.conflicts if c.winner != side for change in c.loser]
        return net_changes([*self.changes, *turned])


def net_changes(changes: Iterable[FileChange]) -> list[FileChange]:
    """Changes made one after another, as one change a path."""
    net: dict[str, FileChange] = {}
    for change in changes:
        net[change.path] = net.get(change.path, change)._replace(new=change.new)
    return [change for _, change in sorted(net.items()) if change.old != change.new]


class Version(NamedTuple):
    """One side's version of a file. `entry` is None unless it is an entry that parses."""

    path: str
    data: bytes
    entry: Entry | None

    @property
    def id(self) -> str | None:
        return self.entry.id if self.entry else None


class Resolutions(NamedTuple):
    """A merged text with the `clashes` ("the title") resolved for each side, not yet validated."""

    ours: bytes
    theirs: bytes
    clashes: Iterable[str] = ()

    @classmethod
    def clean(cls, data: bytes) -> "Resolutions":
        return cls(data, data)


def read_version(path: str, data: bytes) -> Version:
    return Version(path, data, try_entry(path, data) if is_entry_path(path) else None)


def conflicted(id_: str | None, path: str, reason: str, ours: bytes, theirs: bytes) -> FileMerge:
    marked = None
    if is_text(path, ours) and is_text(path, theirs):
        marked = with_markers(ours.decode("latin-1"), theirs.decode("latin-1")).encode("latin-1")
    loser = (FileChange(path, ours, theirs),)
    return FileMerge(ours, Conflict(id_, path, reason, ours, theirs, marked, "ours", loser))


def is_text(path: str, data: bytes) -> bool:
    """Whether its lines can be told apart without decoding it, and are not too many."""
    return len(data) <= size_limit(path) and b"\0" not in data


def has_crlf(text: str) -> bool:
    """Whether every line ends in CR LF, so that converting it to LF and back loses nothing."""
    return 0 < text.count("\n") == text.count("\r\n")


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n") if has_crlf(text) else text


def with_merged_line_ends(text: str, base: str, ours: str, theirs: str) -> str:
    crlf = merge_flag(has_crlf(base), has_crlf(ours), has_crlf(theirs))
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if crlf else text


def merge_flag(base: bool, ours: bool, theirs: bool) -> bool:
    return theirs if ours == base else ours
