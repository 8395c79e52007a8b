"""What a merge comes to. Conflicts are data, and no content in them has markers but `marked`."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from memkit.model.change import FileChange

Side = Literal["ours", "theirs"]


class Conflict(NamedTuple):
    """One file that the sides disagree about, at its `path` in the merged tree.

    `ours` and `theirs` hold all that merged cleanly, with the clashes settled for that side, or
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
    """`changes` apply to our tree. They settle conflicts as ours, but an edit beats a removal."""

    changes: list[FileChange]
    conflicts: list[Conflict]

    def preferring(self, side: Side) -> list[FileChange]:
        """The changes to our tree that settle every conflict for one side, removals included."""
        turned = [change for c in self.conflicts if c.winner != side for change in c.loser]
        return net_changes([*self.changes, *turned])


def net_changes(changes: Iterable[FileChange]) -> list[FileChange]:
    """Changes made one after another, as one change a path."""
    net: dict[str, FileChange] = {}
    for change in changes:
        net[change.path] = net.get(change.path, change)._replace(new=change.new)
    return [change for _, change in sorted(net.items()) if change.old != change.new]
