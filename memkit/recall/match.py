"""An entry that a moment brings up."""

from collections.abc import Collection
from typing import NamedTuple

from memkit.model.entry import Entry

# How many entries a moment may bring.
MOST = 3


class Match(NamedTuple):
    """`reason` is for people. A near miss, which only `why` reports, is not sure.

    `words` find the passage to quote from a long entry, and `path` is the file that matched.
    """

    entry: Entry
    moment: str
    reason: str
    is_sure: bool = True
    words: Collection[str] = ()
    path: str = ""
