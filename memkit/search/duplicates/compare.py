"""Whether two entries say the same, or look alike and disagree. Words decide; no model does."""

import sqlite3
import sys
from typing import NamedTuple

from memkit.index import catalog, fulltext
from memkit.index.catalog import Filter
from memkit.model.document import prose_of
from memkit.model.entry import Entry
from memkit.model.superseding import MERGED_HEADING
from memkit.search.duplicates.lexicon import EMPTY, tokens_of

ALIKE = 0.65

_CANDIDATES = 8
# A write looks for look-alikes under the lock, so it leaves longer texts to `consolidate`.
_LONGEST_BODY = 20_000


class WordSet(NamedTuple):
    """The words of an entry that carry its meaning, sorted."""

    title: tuple[str, ...]
    words: tuple[str, ...]

    @classmethod
    def of(cls, entry: Entry) -> "WordSet":
        title = frozenset(tokens_of(entry.title))
        words = title.union(tokens_of(_prose(entry)))
        return cls(_packed(title - EMPTY), _packed(words - EMPTY or words))

    def likeness(self, other: "WordSet") -> float:
        """From 0 to 1: the share of words in common, which agreeing titles can raise."""
        whole = _shared(self.words, other.words)
        return max(whole, (2 * whole + _shared(self.title, other.title)) / 3)


class Match(NamedTuple):
    """`conflict` says how two entries that look alike disagree; it is None for duplicates."""

    likeness: float
    conflict: str | None = None


def compare(one: Entry, other: Entry) -> Match | None:
    """How two entries match, or None if each says something of its own."""
    likeness = WordSet.of(one).likeness(WordSet.of(other))
    if likeness < ALIKE:
        return None
    from memkit.search.duplicates.contradictions import (
        Statement,
        conflict_between,
        differ_in_subject,
        each_adds,
    )

    first, second = (Statement(entry.title, _prose(entry)) for entry in (one, other))
    if differ_in_subject(first, second):
        return None
    if conflict := conflict_between(first, second, likeness):
        return Match(likeness, conflict)
    return None if each_adds(first, second, likeness) else Match(likeness)


def look_alikes(db: sqlite3.Connection, entry: Entry, where: Filter) -> list[tuple[Entry, Match]]:
    """The indexed entries that repeat or contradict this one, most alike first."""
    if len(entry.body) > _LONGEST_BODY:
        return []
    rowids = fulltext.candidates(db, f"{entry.title} {_prose(entry)}", where, _CANDIDATES)
    loaded = catalog.load(db, rowids).values()
    others = (
        other for other in loaded if other.id != entry.id and len(other.body) <= _LONGEST_BODY
    )
    word_set = WordSet.of(entry)
    alike = (other for other in others if word_set.likeness(WordSet.of(other)) >= ALIKE)
    found = [(other, match) for other in alike if (match := compare(entry, other))]
    return sorted(found, key=lambda pair: -pair[1].likeness)


def near_duplicates(db: sqlite3.Connection, entry: Entry, where: Filter) -> list[Entry]:
    """The indexed entries that say what this one says, most alike first."""
    return [other for other, match in look_alikes(db, entry, where) if not match.conflict]


def _prose(entry: Entry) -> str:
    # What came from a merge would only dilute the entry's own wording.
    own = entry.body.partition(MERGED_HEADING)[0]
    return f"{prose_of(own)}\n\n{entry.applies_when or ''}"


def _packed(words: frozenset[str]) -> tuple[str, ...]:
    """No sets, and one copy of each word, since a whole project's gists are held at once."""
    return tuple(sorted(map(sys.intern, words)))


def _shared(one: tuple[str, ...], other: tuple[str, ...]) -> float:
    return 2 * len(set(one).intersection(other)) / (len(one) + len(other) or 1)
