"""The first pass: FTS5 puts matching rows in a rough order, for a closer look at the best."""

import sqlite3
from collections.abc import Callable, Iterator
from itertools import combinations

from memkit.index.catalog import Filter, first_rows, texts_holding
from memkit.index.fulltext import any_of, best, newest, within
from memkit.index.vocabulary import Vocabulary
from memkit.search.parse import ParsedQuery, QueryTerm, stands_in

# Ranking costs microseconds a row, so common words must not bring in half a large store.
_RANKED_ROWS = 500
_RANKED_SHARE = 0.02
_COMMON_ROWS = 150
_COMMON_TERMS = 3
_DECISIVE = 0.5


def shortlist(
    db: sqlite3.Connection, plan: ParsedQuery, where: Filter, words: Vocabulary, size: int
) -> list[int]:
    """Up to `size` row ids. A longer list always starts with the shorter one."""
    if not plan.query_terms:
        return []
    phrases = [literal.terms for literal in plan.literals if " " in literal.terms]
    rows = max(_RANKED_ROWS, int(words.entries * _RANKED_SHARE))
    rare, common = _by_rarity(plan.query_terms, rows)
    few = _few_covered(db, where, rows) if common else None
    common = common[:_COMMON_TERMS]
    telling = within(any_of(phrases + _terms(rare + common)), words)
    found: list[int] = []
    if exact := _as_typed(db, plan, where, words):
        found += best(db, telling, where, size, among=exact)
    if common and few is None and len(found) < size:
        likely = _likeliest(db, phrases, common, where, words)
        found += best(db, telling, where, size, among=likely, or_with=_terms(rare))
    if len(set(found)) < size and few != set():
        every = within(any_of(phrases + _terms(plan.query_terms)), words)
        found += best(db, every, where, size, among=few)
    return list(dict.fromkeys(found))[:size]


def _few_covered(db: sqlite3.Connection, where: Filter, rows: int) -> set[int] | None:
    """The rows that a filter by kind, tag or age leaves, if all of them can be ranked."""
    if not (where.kinds or where.tags or where.since or where.unreviewed):
        return None
    covered = first_rows(db, where, rows + 1)
    return covered if len(covered) <= rows else None


def _by_rarity(query_terms: list[QueryTerm], rows: int) -> tuple[list[QueryTerm], list[QueryTerm]]:
    """The rarest query terms, whose matches fit in so many rows, and the rest."""
    ordered = sorted(query_terms, key=lambda query_term: query_term.document_frequency)
    for place, query_term in enumerate(ordered):
        rows -= query_term.document_frequency
        if rows < 0:
            return ordered[:place], ordered[place:]
    return ordered, []


def _as_typed(
    db: sqlite3.Connection, plan: ParsedQuery, where: Filter, words: Vocabulary
) -> set[int]:
    """Rows with a literal that is most of the query: terms alone cannot tell `.env` from `env`."""
    if not plan.literals or (literal := plan.literals[0]).bonus < _DECISIVE:
        return set()
    rowids = newest(db, within(any_of([literal.terms]), words), where, _RANKED_ROWS)
    rows = texts_holding(db, rowids, literal.text)
    return {rowid for rowid, text in rows if stands_in(text.lower(), literal.text)}


def _likeliest(
    db: sqlite3.Connection,
    phrases: list[str],
    common: list[QueryTerm],
    where: Filter,
    words: Vocabulary,
) -> set[int]:
    """Of the many rows with a common term: those with a phrase, several terms or a like title."""
    exact = newest(db, within(any_of(phrases), words), where, _RANKED_ROWS) if phrases else []
    likely: set[int] = set()
    finds = _narrowest_first(common, lambda e: newest(db, within(e, words), where, _COMMON_ROWS))
    while len(likely) + len(exact) < _COMMON_ROWS and (found := next(finds, None)) is not None:
        likely.update(found)
    return likely.union(exact)


def _narrowest_first(
    common: list[QueryTerm], find: Callable[[str], list[int]]
) -> Iterator[list[int]]:
    each = [any_of(query_term.terms) for query_term in common]
    every, some = " AND ".join(each), " OR ".join(each)
    with_every = find(every)
    if len(with_every) == _COMMON_ROWS:  # Otherwise it holds all that these two would find.
        yield find(f"{{title labels}} : ({every})")
        if len(each) > 1:
            yield find(f"({every}) AND {{title labels}} : ({some})")
    yield with_every
    if len(each) > 2:
        yield find(" OR ".join(f"({a} AND {b})" for a, b in combinations(each, 2)))
    if len(each) > 1:
        yield find(f"{{title labels}} : ({some})")
        yield find(each[0])


def _terms(query_terms: list[QueryTerm]) -> list[str]:
    return list(dict.fromkeys(term for query_term in query_terms for term in query_term.terms))
