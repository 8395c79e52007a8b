"""The interface between the formats, which only read, and the import, which only writes."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memkit.model.files.ledger import Row

SAME_AS = "the same as"


class Record(NamedTuple):
    """A future entry. `key` names it within its source for good: a path, or `path#part`.

    `fields` are memkit's own. `related` and `supersedes` name other records, by key, file name or
    title. `notes` say what could not be understood, and was kept as it stands.
    """

    key: str
    fields: dict[str, Any]
    body: str
    related: Sequence[str] = ()
    supersedes: Sequence[str] = ()
    notes: Sequence[str] = ()


class ImportedCost(NamedTuple):
    """A future row of the ledger. `session` is the key of the record that it belongs to."""

    key: str
    row: Row
    session: str | None = None
    notes: Sequence[str] = ()


class Copy(NamedTuple):
    """A file of another memkit store. `key` is its path there."""

    key: str
    data: bytes
    notes: Sequence[str] = ()


class Skip(NamedTuple):
    """What is not imported. `failed` sets apart memory that was left out from what is none."""

    key: str
    reason: str
    failed: bool = False


Item = Record | ImportedCost | Copy | Skip


class Source(NamedTuple):
    """A folder to read: `files` are relative to `root`, and `passed` is what a walk left out.

    It is not whole if single files of the folder were chosen.
    """

    format: "Format"
    root: Path
    files: Sequence[str]
    passed: Sequence[Skip] = ()
    is_whole: bool = True


class Format(NamedTuple):
    """A format that can be imported.

    `recognises` is given a file or a folder, and `homes` are its usual places in a project. Later
    imports know a source by the format's name, or by what `origin` makes of its folder. If `files`
    are given, they are all that is read of a folder. `root` gives the folder from which a single
    file is named, where that is not the one it lies in.
    """

    name: str
    recognises: Callable[[Path], bool]
    read: Callable[[Source], Iterable[Item]]
    homes: Sequence[str] = ()
    origin: Callable[[Path], str] | None = None
    files: Sequence[str] = ()
    root: Callable[[Path], Path] | None = None
