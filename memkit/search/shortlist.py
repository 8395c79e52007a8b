"""The first pass: FTS5 puts matching rows in a rough order, for a closer look at the best."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

from memkit.index.catalog import Filter, storable
from memkit.index.fulltext import LABEL_WEIGHT, TITLE_WEIGHT, any_of, newest, within
from memkit.index.vocabulary import Vocabulary
from memkit.search.parse import ParsedQuery, QueryTerm, stands_in

# Ranking costs microseconds a row, so common words must not bring in half a large store.
_RANKED_ROWS = 500
_RANKED_SHARE = 0.02
_COMMON_ROWS = 150
_COMMON_CLUES = 3
_DECISIVE = 0.5

_Condition = tuple[str, list[Any]]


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
    common = common[:_COMMON_CLUES]
    telling = within(any_of(phrases + _terms(rare + common)), words)
    found: list[int] = []
    if exact := _as_typed(db, plan, where, words):
        found += _ranked(db, telling, _narrowed(where, exact, []), size)
    if common and few is None and len(found) < size:
        likely = _likeliest(db, phrases, common, where, words)
        found += _ranked(db, telling, _narrowed(where, likely, rare), size)
    if len(set(found)) < size and few != set():
        every = within(any_of(phrases + _terms(plan.query_terms)), words)
        found += _ranked(db, every, _narrowed(where, few, []) if few else where.sql(), size)
    return list(dict.fromkeys(found))[:size]


def _few_covered(db: sqlite3.Connection, where: Filter, rows: int) -> set[int] | None:
    """The rows that a filter by kind, tag or age leaves, if all of them can be ranked."""
    if not (where.kinds or where.tags or where.since or where.unreviewed):
        return None
    condition, values = where.sql()
    query = f"SELECT e.rowid FROM entries e WHERE {condition} LIMIT ?"
    covered = {rowid for (rowid,) in db.execute(query, (*values, rows + 1))}
    return covered if len(covered) <= rows else None


def _by_rarity(query_terms: list[QueryTerm], rows: int) -> tuple[list[QueryTerm], list[QueryTerm]]:
    """The clues whose holders fit in so many rows, and the rest."""
    ordered = sorted(query_terms, key=lambda query_term: query_term.document_frequencies)
    for place, query_term in enumerate(ordered):
        rows -= query_term.document_frequencies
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
    query = """SELECT entry, text FROM json_each(?) wanted CROSS JOIN texts ON entry = wanted.value
        WHERE instr(lower(text), ?)"""
    rows = db.execute(query, (json.dumps(rowids), storable(literal.text)))
    return {rowid for rowid, text in rows if stands_in(text.lower(), literal.text)}


def _likeliest(
    db: sqlite3.Connection,
    phrases: list[str],
    common: list[QueryTerm],
    where: Filter,
    words: Vocabulary,
) -> set[int]:
    """Of the many rows with a common clue: those with a phrase, several clues or a fit title."""
    exact = newest(db, within(any_of(phrases), words), where, _RANKED_ROWS) if phrases else []
    likely: set[int] = set()
    finds = _narrowest_first(common, lambda e: newest(db, within(e, words), where, _COMMON_ROWS))
    while len(likely) + len(exact) < _COMMON_ROWS and (found := next(finds, None)) is not None:
        likely.update(found)
    return likely.union(exact)


def _narrowed(where: Filter, likely: set[int], rare: list[QueryTerm]) -> _Condition:
    condition, values = where.sql()
    pool = "SELECT value FROM json_each(?)"
    if likely and not rare:
        condition += " AND words.rowid >= ?"  # FTS5 then skips the older rows.
        values.append(min(likely))
    values.append(json.dumps(list(likely)))
    if rare:
        pool += " UNION ALL SELECT rowid FROM words WHERE words MATCH ?"
        values.append(any_of(_terms(rare)))
    # The plus keeps SQLite from running the whole match once for every row of the pool.
    return f"{condition} AND +words.rowid IN ({pool})", values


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


def _ranked(db: sqlite3.Connection, expression: str, where: _Condition, size: int) -> list[int]:
    condition, values = where
    query = f"""SELECT e.rowid FROM words CROSS JOIN entries e NOT INDEXED ON e.rowid = words.rowid
        WHERE words MATCH ? AND {condition}
        ORDER BY bm25(words, {TITLE_WEIGHT}, {LABEL_WEIGHT}, 1, 1),
            e.unreviewed, e.frequency DESC, e.active DESC, e.path LIMIT ?"""
    return [rowid for (rowid,) in db.execute(query, (expression, *values, size))]
