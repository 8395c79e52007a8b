"""The first pass: FTS5 puts matching rows in a rough order, for a closer look at the best."""

import json
import sqlite3
from collections.abc import Iterator

from memkit.search import fulltext
from memkit.search.catalog import Filter
from memkit.search.fulltext import LABEL_WEIGHT, TITLE_WEIGHT, any_of, within
from memkit.search.plan import Clue, Plan
from memkit.search.vocabulary import Vocabulary

# Ranking costs microseconds a row, so common words must not bring in half a large store.
_RANKED_ROWS = 1000
_COMMON_ROWS = 300
_COMMON_CLUES = 4


def shortlist(
    db: sqlite3.Connection, plan: Plan, where: Filter, words: Vocabulary, size: int
) -> list[int]:
    """Up to `size` row ids. A longer list always starts with the shorter one."""
    if not plan.clues:
        return []
    phrases = [literal.terms for literal in plan.literals if " " in literal.terms]
    rare, common = _by_rarity(plan.clues)
    found: list[int] = []
    if common:
        common = common[:_COMMON_CLUES]
        pool = _pool(db, phrases, rare, common, where, words)
        found = _ranked(
            db, within(any_of(phrases + _terms(rare + common)), words), where, size, pool
        )
    if len(found) < size:
        found += _ranked(db, within(any_of(phrases + _terms(plan.clues)), words), where, size)
    return list(dict.fromkeys(found))[:size]


def _by_rarity(clues: list[Clue]) -> tuple[list[Clue], list[Clue]]:
    """The clues whose every holder can be ranked, and the rest."""
    ordered = sorted(clues, key=lambda clue: clue.holders)
    rows = 0
    for place, clue in enumerate(ordered):
        rows += clue.holders
        if rows > _RANKED_ROWS:
            return ordered[:place], ordered[place:]
    return ordered, []


def _pool(
    db: sqlite3.Connection,
    phrases: list[str],
    rare: list[Clue],
    common: list[Clue],
    where: Filter,
    words: Vocabulary,
) -> set[int]:
    """The rows worth ranking: all with a phrase or a rare clue, and the likeliest of the rest."""
    pool: set[int] = set()
    for terms in filter(None, (phrases, _terms(rare))):
        pool.update(fulltext.newest(db, within(any_of(terms), words), where, _RANKED_ROWS))
    likely: set[int] = set()
    for expression in _narrowest_first(common):
        likely.update(fulltext.newest(db, within(expression, words), where, _COMMON_ROWS))
        if len(likely) >= _COMMON_ROWS:
            break
    return pool | likely


def _narrowest_first(common: list[Clue]) -> Iterator[str]:
    each = [any_of(clue.terms) for clue in common]
    every = " AND ".join(each)
    yield f"{{title labels}} : ({every})"
    if len(each) > 1:
        yield f"({every}) AND {{title labels}} : ({' OR '.join(each)})"
    yield every
    if len(each) > 2:
        yield " OR ".join(f"({a} AND {b})" for place, a in enumerate(each) for b in each[:place])
    if len(each) > 1:
        yield f"{{title labels}} : ({' OR '.join(each)})"
        yield each[0]


def _terms(clues: list[Clue]) -> list[str]:
    return list(dict.fromkeys(term for clue in clues for term in clue.terms))


def _ranked(
    db: sqlite3.Connection, expression: str, where: Filter, size: int, pool: set[int] | None = None
) -> list[int]:
    condition, values = where.sql()
    if pool is not None:
        # The plus keeps SQLite from running the match once for every row of the pool.
        condition += " AND +words.rowid IN (SELECT value FROM json_each(?))"
        values.append(json.dumps(list(pool)))
    query = f"""SELECT e.rowid FROM words CROSS JOIN entries e NOT INDEXED ON e.rowid = words.rowid
        WHERE words MATCH ? AND {condition}
        ORDER BY bm25(words, {TITLE_WEIGHT}, {LABEL_WEIGHT}, 1, 1),
            e.unreviewed, e.frequency DESC, e.active DESC, e.path LIMIT ?"""
    return [rowid for (rowid,) in db.execute(query, (expression, *values, size))]
