"""Entries that state one fact at different times, as "It listens on 8443" and "It moved to 9443".

They may share a single word, so they are known by the signs of a change, not by likeness.
"""

import re
import sqlite3
from collections.abc import Collection

from memkit.index import catalog, fulltext
from memkit.index.catalog import Filter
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


def on_same_subject(
    db: sqlite3.Connection, where: Filter, entry: Entry, asked: Collection[str] = ()
) -> list[Entry]:
    """The indexed entries on an entry's subject. The terms that were `asked` may bridge two."""
    if not (terms := _subject(entry.title)):
        return []
    titled = "{title} : " + fulltext.any_of(sorted(terms))
    others = catalog.load(db, fulltext.best(db, titled, where, _CANDIDATES)).values()
    return [
        other
        for other in others
        if other.id != entry.id and (restates(other, entry, asked) or restates(entry, other, asked))
    ]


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
    texts = [f"{entry.title}\n{entry.body[:_OPENING]}" for entry in (new, old)]
    unknown = len(own - _subject(texts[1]) - set(asked))
    says_changed = bool(re.search(_CHANGE, new.title))
    is_denied = bool(re.search(_NEGATION, new.title)) != bool(re.search(_NEGATION, old.title))
    has_other_value = _differ_in_value(new.title, old.title)
    if says_changed:  # One new word may be the new value, or another name for what has it.
        has_no_value = not re.search(_VALUE, new.title)
        return unknown <= (has_other_value or has_no_value)
    if has_other_value or is_denied:
        return 3 * unknown <= len(own) and 2 * len(own & theirs) >= len(theirs)
    return own == theirs and new.body != old.body


def _differ_in_value(one: str, other: str) -> bool:
    """Whether each has a number that the other lacks, of about the same size."""
    mine, theirs = (set(re.findall(_VALUE, text)) for text in (one, other))
    return any(abs(len(a) - len(b)) <= 1 for a in mine - theirs for b in theirs - mine)


def _subject(text: str) -> set[str]:
    words = split_words(re.sub(f"{_CHANGE}|{_VALUE}|\\b(?:never|always|uses?)\\b", " ", text))
    return {stem(word.text) for word in words if word.text not in STOP_WORDS}
