"""An entry that a moment brings up."""

from collections.abc import Collection
from typing import NamedTuple

from memkit.model.entry import Entry

# How many entries a moment may bring in full, and how many more it may name.
MOST = 3
MOST_NAMED = 4


class Match(NamedTuple):
    """`reason` is for people. One that is not sure is named if it `is_near`, and else not told.

    `words` find the passage to quote from a long entry, and `path` is the file that matched.
    """

    entry: Entry
    moment: str
    reason: str
    is_sure: bool = True
    words: Collection[str] = ()
    path: str = ""
    is_near: bool = False

    @property
    def is_trigger(self) -> bool:
        """Whether the entry's own `commands`, `paths` or `files` brought it."""
        return self.moment in ("command", "file") and not self.words
