"""How alike two entries are. Words decide; no model does."""

import sqlite3
import sys
from typing import NamedTuple

from memkit.index import catalog, fulltext
from memkit.index.catalog import Filter
from memkit.index.words import STOP_WORDS, terms_of
from memkit.model.document import prose_of
from memkit.model.entry import Entry
from memkit.model.superseding import MERGED_HEADING
from memkit.search.duplicates.wording import difference_between, plain_form

ALIKE = 0.65

_CANDIDATES = 8
# A write looks for look-alikes under the lock, so it leaves longer texts to `consolidate`.
_LONGEST_BODY = 20_000
_EMPTY = frozenset(terms_of(" ".join(STOP_WORDS)).split())


class WordSet(NamedTuple):
    """The words of an entry that carry its meaning, sorted."""

    title: tuple[str, ...]
    words: tuple[str, ...]

    @classmethod
    def of(cls, entry: Entry) -> "WordSet":
        title = frozenset(terms_of(entry.title).split())
        words = title.union(terms_of(_prose(entry)).split())
        return cls(_packed(title - _EMPTY), _packed(words - _EMPTY or words))

    def likeness(self, other: "WordSet") -> float:
        """From 0 to 1: the share of words in common, which agreeing titles can raise."""
        whole = _shared(self.words, other.words)
        return max(whole, (2 * whole + _shared(self.title, other.title)) / 3)


class Likeness(NamedTuple):
    """How alike two entries are. `conflict` is a sign that two entries that look alike disagree."""

    likeness: float
    conflict: str | None = None


def compare(one: Entry, other: Entry) -> Likeness | None:
    """None unless the two have most of their words in common."""
    likeness = WordSet.of(one).likeness(WordSet.of(other))
    return Likeness(likeness, conflict_between(one, other)) if likeness >= ALIKE else None


def conflict_between(one: Entry, other: Entry) -> str | None:
    """A sign that two entries with most words in common disagree."""
    return difference_between(own_text(one), own_text(other))


def own_text(entry: Entry) -> str:
    return f"{entry.title}\n{_prose(entry)}"


def sameness_key(entry: Entry) -> str:
    """Equal for entries that plainly say the same, which alone may be merged without a judge."""
    body = _own_body(entry) if prose_of(_own_body(entry)) else ""
    body = body.lstrip().removeprefix(f"# {entry.title}\n")  # An imported note keeps its heading.
    parts = (entry.title, body, entry.applies_when or "")
    return "\n".join([*(" ".join(plain_form(part)) for part in parts), repr(scope_of(entry))])


def scope_of(entry: Entry) -> tuple[object, ...]:
    """Where an entry is told and what it stops, which a merge must not change."""
    trigger = (pair for pair in entry.trigger.items() if pair[0] != "cues")  # A merge unites them.
    return tuple((name, sorted(map(str, v)) if isinstance(v, list) else v) for name, v in trigger)


def look_alikes(
    db: sqlite3.Connection, entry: Entry, where: Filter
) -> list[tuple[Entry, Likeness]]:
    """The indexed entries that seem to repeat or contradict this one, most alike first."""
    if len(entry.body) > _LONGEST_BODY:
        return []
    rowids = fulltext.candidates(db, own_text(entry), where, _CANDIDATES)
    loaded = catalog.load(db, rowids).values()
    others = (
        other for other in loaded if other.id != entry.id and len(other.body) <= _LONGEST_BODY
    )
    word_set = WordSet.of(entry)
    found = [
        (other, Likeness(likeness, conflict_between(entry, other)))
        for other in others
        if (likeness := word_set.likeness(WordSet.of(other))) >= ALIKE
    ]
    return sorted(found, key=lambda pair: -pair[1].likeness)


def near_duplicates(db: sqlite3.Connection, entry: Entry, where: Filter) -> list[Entry]:
    """The indexed entries that seem to say what this one says, most alike first."""
    return [other for other, match in look_alikes(db, entry, where) if not match.conflict]


def _own_body(entry: Entry) -> str:
    # What came from a merge would only dilute the entry's own wording.
    return entry.body.partition(MERGED_HEADING)[0]


def _prose(entry: Entry) -> str:
    return f"{prose_of(_own_body(entry))}\n\n{entry.applies_when or ''}"


def _packed(words: frozenset[str]) -> tuple[str, ...]:
    """No sets, and one copy of each word, since a whole project's words are held at once."""
    return tuple(sorted(map(sys.intern, words)))


def _shared(one: tuple[str, ...], other: tuple[str, ...]) -> float:
    return 2 * len(set(one).intersection(other)) / (len(one) + len(other) or 1)
