"""Where a team's entries lie, and what its index remembers of them."""

from typing import TypedDict

from memkit.model.names import GLOBAL

FOLDER = ".memkit"
# The index knows entries by their place in a store, which also gives a bare file its kind.
_INDEXED = f"memory/{GLOBAL}"


class SourceState(TypedDict):
    """What an index reflects. It holds for as long as `given` and the `stamps` of files do."""

    given: list[str | None]
    stamps: dict[str, str]
    branch: str | None
    commit: str | None
    problems: list[str]


def indexed_path(path: str) -> str:
    return _INDEXED + path.removeprefix(FOLDER)


def folder_path(indexed: str) -> str:
    return FOLDER + indexed.removeprefix(_INDEXED)
