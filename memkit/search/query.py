"""Answering a query."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from memkit.model.entry import Entry
from memkit.model.text import one_line
from memkit.search import fulltext
from memkit.search.catalog import Filter, load
from memkit.search.index import Index


class Hit(NamedTuple):
    """`matched` is the share of the query that the entry holds, and `why` explains `score`."""

    entry: Entry
    score: float
    snippet: str
    matched: float
    why: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return {**self.entry.to_json(), "score": self.score, "snippet": self.snippet}


def search(
    index: Index,
    text: str,
    where: Filter,
    *,
    limit: int = 10,
    offset: int = 0,
    model: str | None = None,
    note: Callable[[str], None],
    progress: Callable[[int, int], None] | None = None,
) -> list[Hit]:
    """The entries that fit a text best. Any text is a valid query."""
    scores = fulltext.ranked(index.db, text, where, offset + limit)
    entries = load(index.db, list(scores)[offset:])
    return [_hit(entry, scores[rowid], text) for rowid, entry in entries.items()]


def search_among(entries: Sequence[Entry], text: str, *, limit: int) -> list[Hit]:
    """The same for entries that are not in the index."""
    hits = [_hit(entry, 1.0, text) for entry in entries]
    return sorted((hit for hit in hits if hit.matched), key=lambda hit: -hit.matched)[:limit]


def _hit(entry: Entry, score: float, text: str) -> Hit:
    words = text.lower().split()
    held = f"{entry.title} {entry.body}".lower()
    matched = sum(word in held for word in words) / max(len(words), 1)
    return Hit(entry, score, one_line(entry.body, 160), matched, {"text": score})
