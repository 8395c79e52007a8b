"""Entries that state one fact at different times, as "It listens on 8443" and "It moved to 9443".

They may share a single word, so they are known by the signs of a change, not by likeness.
"""

import re
import sqlite3
from collections.abc import Collection
from functools import lru_cache
from itertools import accumulate

from memkit.index import catalog, fulltext
from memkit.index.catalog import Filter
from memkit.index.vocabulary import Vocabulary
from memkit.index.words import STOP_WORDS, split_words, stem
from memkit.model.entry import Entry

_CHANGE = (
    r"(?i)\b(?:now(?:adays)?|moved|changed|switched|migrated|renamed|replaced|upgraded|raised"
    r"|lowered|bumped|became|instead|no longer|any ?more|these days)\b"
)
_NEGATION = r"(?i)\b(?:not?|never)\b|n['’]t\b"
# Not the number of an item in a series, as in "ADR-007" or "PR #12".
_VALUE = r"(?<![\w#.-])v?\d+(?:[.:]\d+)*(?![\d-])"
_CANDIDATES = 12
_OPENING = 400
_ROWS_READ = 1000


def on_same_subject(
    db: sqlite3.Connection, where: Filter, entry: Entry, asked: Collection[str] = ()
) -> list[Entry]:
    """The indexed entries on an entry's subject. The terms that were `asked` may bridge two."""
    if not (terms := _rarest(_subject(entry.title), Vocabulary(db, where))):
        return []
    titled = "{title} : " + fulltext.any_of(terms)
    others = catalog.load(db, fulltext.best(db, titled, where, _CANDIDATES)).values()
    return [
        other
        for other in others
        if other.id != entry.id and (restates(other, entry, asked) or restates(entry, other, asked))
    ]


def _rarest(terms: Collection[str], words: Vocabulary) -> list[str]:
    """Without those that are slow to look up, but with one at least that several entries have."""
    counts = words.document_frequencies(terms)
    ordered = sorted(counts, key=lambda term: (counts[term], term))
    cheap = sum(total <= _ROWS_READ for total in accumulate(map(counts.__getitem__, ordered)))
    return ordered[: max(cheap, 1 + sum(count <= 1 for count in counts.values()))]


def may_be_newer(one: Entry, other: Entry) -> bool:
    """False only if it was both made and last edited before the other."""
    return (one.created or "") >= (other.created or "") or written(one) >= written(other)


def written(entry: Entry) -> str:
    """When its text was last set. A sighting does not make it later."""
    return max(entry.updated or "", entry.created or "")


def restates(new: Entry, old: Entry, asked: Collection[str] = ()) -> bool:
    """Whether the titles are on one subject, with a sign that something has changed."""
    own, theirs = _subject(new.title), _subject(old.title)
    if not own & theirs:
        return False

    def unknown() -> int:
        return len(own - theirs - _subject(old.body[:_OPENING]) - set(asked))

    if re.search(_CHANGE, new.title):  # One new word may be the new value, or its holder's name.
        has_no_value = not re.search(_VALUE, new.title)
        return unknown() <= (has_no_value or _differ_in_value(new.title, old.title))
    if 2 * len(own & theirs) < len(theirs):
        return False
    is_denied = bool(re.search(_NEGATION, new.title)) != bool(re.search(_NEGATION, old.title))
    if is_denied or _differ_in_value(new.title, old.title):
        return 3 * unknown() <= len(own)
    return own == theirs and new.body != old.body


def _differ_in_value(one: str, other: str) -> bool:
    """Whether each has a number that the other lacks, of about the same size."""
    mine, theirs = (set(re.findall(_VALUE, text)) for text in (one, other))
    return any(abs(len(a) - len(b)) <= 1 for a in mine - theirs for b in theirs - mine)


@lru_cache(maxsize=64)
def _subject(text: str) -> frozenset[str]:
    words = split_words(re.sub(f"{_CHANGE}|{_VALUE}|\\b(?:never|always|uses?)\\b", " ", text))
    return frozenset(stem(word.text) for word in words if word.text not in STOP_WORDS)
