"""Where a team's entries lie, and what its index remembers of them."""

from pathlib import Path
from typing import TypedDict

from memkit.environment import Environment
from memkit.model.names import GLOBAL

FOLDER = ".memkit"
# The index knows entries by their place in a store, which also gives a bare file its kind.
_INDEXED = f"memory/{GLOBAL}"


class SourceLocation:
    """Where a source is. `url` is set for another repository, whose private copy is at `root`.

    Otherwise `root` is the project's checkout, and `name` that of the project.
    """

    def __init__(self, name: str, root: Path, common_dir: Path, url: str | None) -> None:
        self.name = name
        self.root = root
        self.common_dir = common_dir
        self.url = url
        self.named_branch = (
            None if url else Environment.of_process().get("MEMKIT_TEAM_BRANCH") or None
        )

    @property
    def given(self) -> list[str | None]:
        return [self.name, str(self.root), self.named_branch]


class SourceState(TypedDict):
    """What an index reflects. It holds for as long as `given` and the `stamps` of files do.

    `removed` has the ids of the entries that the team has deleted, each with the time. `replaced`
    has, by id, the latest `updated` of the versions that it once had, which a revert goes back on.
    """

    given: list[str | None]
    stamps: dict[str, str]
    branch: str | None
    commit: str | None
    removed: dict[str, str]
    replaced: dict[str, str]
    problems: list[str]


def empty_state(given: list[str | None]) -> SourceState:
    return SourceState(
        given=given, stamps={}, branch=None, commit=None, removed={}, replaced={}, problems=[]
    )


def indexed_path(path: str) -> str:
    return _INDEXED + path.removeprefix(FOLDER)


def folder_path(indexed: str) -> str:
    return FOLDER + indexed.removeprefix(_INDEXED)
