"""A change to one file."""

from typing import NamedTuple


class FileChange(NamedTuple):
    """`old` is None for a new file, and `new` for a removed one."""

    path: str
    old: bytes | None
    new: bytes | None
