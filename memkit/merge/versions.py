"""One side's version of a file, and the conflict between two."""

from collections.abc import Iterable
from typing import NamedTuple

from memkit.merge.lines import with_markers
from memkit.merge.outcome import Conflict, FileMerge
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.model.layout import is_entry_path, size_limit


class Version(NamedTuple):
    """`entry` is None unless the file is an entry that parses."""

    path: str
    data: bytes
    entry: Entry | None

    @property
    def id(self) -> str | None:
        return self.entry.id if self.entry else None


class Candidates(NamedTuple):
    """A merged text with the `clashes` ("the title") settled for each side, not yet validated."""

    ours: bytes
    theirs: bytes
    clashes: Iterable[str] = ()

    @classmethod
    def clean(cls, data: bytes) -> "Candidates":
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
