"""A result of a search, apart so that naming its type loads no ranking code."""

from typing import Any, NamedTuple

from memkit.model.entry import Entry


class Hit(NamedTuple):
    """An entry that was found.

    `matched` is the share of the query's words that it holds, from 0 to 1, where rare words count
    for more and stop words for nothing. `why` has the `parts` that add up to `score`, what each
    of the query's `terms` gave, and any `corrections` of spelling.
    """

    entry: Entry
    score: float
    snippet: str
    matched: float
    why: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return {**self.entry.to_json(), "score": self.score, "snippet": self.snippet}
