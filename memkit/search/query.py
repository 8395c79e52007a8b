"""Answering a query."""

import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING

from memkit.index.catalog import Filter, load
from memkit.index.database import Index
from memkit.index.vocabulary import PooledVocabulary, Vocabulary
from memkit.model.entry import Entry
from memkit.model.notices import Notify
from memkit.search.hit import Hit
from memkit.search.parse import ParsedQuery, parse_query
from memkit.search.rank import BLOCK, Candidates, Ranked, rank
from memkit.search.shortlist import shortlist
from memkit.search.snippet import snippet

if TYPE_CHECKING:
    from memkit.search.semantic import Meaning

_MOST_ROWS = 2**31


def search(
    indexes: Sequence[tuple[Index, Filter]],
    text: str,
    *,
    limit: int = 10,
    offset: int = 0,
    meaning: "Meaning | None" = None,
    note: Notify,
) -> list[tuple[int, Hit]]:
    """The entries that fit a text best, each with the place of its index. Any text is a query.

    `note` is told of whatever is done otherwise than was asked.
    """
    with ExitStack() as reading:
        for index, _ in indexes:
            reading.enter_context(index.reading())
        parts = [(index.db, where) for index, where in indexes]
        page = slice(offset, offset + limit)
        return _search(parts, text, page, meaning if text.strip() else None, note)


def search_among(entries: Sequence[Entry], text: str, *, limit: int) -> list[Hit]:
    """The same for entries that are not in the index, such as pending proposals."""
    from memkit.index.tables import fill

    if not entries:
        return []
    # Several may be versions of one file, so each stands in under a path of its own.
    given = {f"memory/{number}.md": entry for number, entry in enumerate(entries)}
    with closing(sqlite3.connect(":memory:")) as db:
        fill(db, (Entry(path, e.fields, e.body, e.body) for path, e in given.items()))
        hits = _search([(db, Filter(archived=None))], text, slice(0, limit), None, lambda *_: None)
    return [hit._replace(entry=given[hit.entry.path]) for _, hit in hits]


def _search(
    parts: Sequence[tuple[sqlite3.Connection, Filter]],
    text: str,
    page: slice,
    meaning: "Meaning | None",
    note: Notify,
) -> list[tuple[int, Hit]]:
    vocabularies = [Vocabulary(db, where) for db, where in parts]
    words = PooledVocabulary(vocabularies)
    if not words.entries or page.stop <= page.start:
        return []
    plan = parse_query(text, words)
    size = min(page.stop + -page.stop % BLOCK, _MOST_ROWS)
    candidates = [
        Candidates(db, shortlist(db, plan, where, own, size) if own.entries else [])
        for (db, where), own in zip(parts, vocabularies, strict=True)
    ]
    by_words = [one.rowids for one in candidates]
    if meaning and (found := meaning(by_words, size)):
        from memkit.search.semantic import similarities

        for place, scores in enumerate(similarities(found, by_words)):
            turns = chain.from_iterable(zip_longest(by_words[place], islice(scores, size)))
            rowids = list(dict.fromkeys(filter(None, turns)))[:size]
            candidates[place] = Candidates(parts[place][0], rowids, scores)
    ranked = rank(candidates, plan, words.mean_length)
    if plan.only_phrase and ranked:
        exact = [one for one in ranked if "exact" in one.match.parts]
        if not exact:
            note("unknown_name", "no entry has that exact phrase; these have some of its words")
        ranked = exact or ranked
    for typed, meant in plan.corrections.items() if ranked else ():
        note("unknown_name", f"no entry has '{typed}'; searched for '{meant}'")
    entries = [
        load(db, (one.rowid for one in ranked[page] if one.part == place))
        for place, (db, _) in enumerate(parts)
    ]
    return [(one.part, _hit(entries[one.part][one.rowid], one, plan)) for one in ranked[page]]


def _hit(entry: Entry, ranked: Ranked, plan: ParsedQuery) -> Hit:
    parts, words, matched = ranked.match
    why = {"parts": _rounded(parts), "terms": _rounded(words), "corrections": plan.corrections}
    return Hit(entry, round(ranked.score, 6), snippet(entry, plan), round(matched, 6), why)


def _rounded(values: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 6) for name, value in values.items() if value}
