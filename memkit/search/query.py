"""Answering a query."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice, zip_longest

from memkit.index.catalog import Filter, load
from memkit.index.database import Index
from memkit.index.vocabulary import Vocabulary
from memkit.model.entry import Entry
from memkit.model.notices import Notify
from memkit.search.hit import Hit
from memkit.search.parse import ParsedQuery, bounded, parse_query
from memkit.search.rank import BLOCK, Ranked, rank
from memkit.search.shortlist import shortlist
from memkit.search.snippet import snippet

_MOST_ROWS = 2**31


def search(
    index: Index,
    text: str,
    where: Filter,
    *,
    limit: int = 10,
    offset: int = 0,
    model: str | None = None,
    note: Notify,
    progress: Callable[[int, int], None] | None = None,
) -> list[Hit]:
    """The entries that fit a text best. Any text is a valid query.

    With a `model`, meaning counts as well as words, and `progress` hears how many of how many
    entries have been embedded. `note` is told of whatever is done otherwise than was asked.
    """
    with index.reading():
        meaning = None
        if model and text.strip():
            from memkit.search.semantic import similarities

            meaning = similarities(index, bounded(text), where, model, note, progress)
        return _search(index.db, text, where, slice(offset, offset + limit), meaning, note)


def search_among(entries: Sequence[Entry], text: str, *, limit: int) -> list[Hit]:
    """The same for entries that are not in the index, such as pending proposals."""
    from memkit.index.tables import fill

    if not entries:
        return []
    # Several may be versions of one file, so each stands in under a path of its own.
    given = {f"memory/{number}.md": entry for number, entry in enumerate(entries)}
    with closing(sqlite3.connect(":memory:")) as db:
        fill(db, (Entry(path, e.fields, e.body, e.body) for path, e in given.items()))
        hits = _search(db, text, Filter(archived=None), slice(0, limit), None, lambda *_: None)
    return [hit._replace(entry=given[hit.entry.path]) for hit in hits]


def _search(
    db: sqlite3.Connection,
    text: str,
    where: Filter,
    page: slice,
    meaning: Mapping[int, float] | None,
    note: Notify,
) -> list[Hit]:
    words = Vocabulary(db, where)
    if not words.entries or page.stop <= page.start:
        return []
    plan = parse_query(text, words)
    size = min(page.stop + -page.stop % BLOCK, _MOST_ROWS)
    rowids = shortlist(db, plan, where, words, size)
    if meaning is not None:
        turns = chain.from_iterable(zip_longest(rowids, islice(meaning, size)))
        rowids = list(dict.fromkeys(filter(None, turns)))[:size]
    ranked = rank(db, rowids, plan, words.mean_length, meaning)
    if plan.only_phrase and ranked:
        exact = [one for one in ranked if "exact" in one.match.parts]
        if not exact:
            note("unknown_name", "no entry has that exact phrase; these have some of its words")
        ranked = exact or ranked
    for typed, meant in plan.corrections.items() if ranked else ():
        note("unknown_name", f"no entry has '{typed}'; searched for '{meant}'")
    entries = load(db, (one.rowid for one in ranked[page]))
    return [_hit(entries[one.rowid], one, plan) for one in ranked[page]]


def _hit(entry: Entry, ranked: Ranked, plan: ParsedQuery) -> Hit:
    parts, words, matched = ranked.match
    why = {"parts": _rounded(parts), "terms": _rounded(words), "corrections": plan.corrections}
    return Hit(entry, round(ranked.score, 6), snippet(entry, plan), round(matched, 6), why)


def _rounded(values: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 6) for name, value in values.items() if value}
