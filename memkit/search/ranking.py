"""Putting candidates in their final order."""

import json
import math
import sqlite3
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from memkit.model.times import now
from memkit.search import fulltext
from memkit.search.catalog import load
from memkit.search.index import Damaged
from memkit.search.literals import exactness
from memkit.search.plan import Plan
from memkit.search.scoring import Match, match

# Candidates are scored a block at a time, so that later pages never reshuffle earlier ones.
BLOCK = 30

_MEANING = 0.5
# The most that being reviewed, frequent or recent adds, as a share: enough to settle near ties.
_REVIEWED = 0.02
_FREQUENT = 0.02
_RECENT = 0.01
_RECENT_DAYS = 90


class Ranked(NamedTuple):
    rowid: int
    score: float
    match: Match


def rank(
    db: sqlite3.Connection,
    rowids: list[int],
    plan: Plan,
    mean_length: float,
    meaning: Mapping[int, float] | None = None,
) -> list[Ranked]:
    """Score candidates, best first. `meaning` has each row's semantic score, from 0 to 1."""
    documents = fulltext.documents(db, rowids)
    if len(documents) < len(rowids):
        raise Damaged("the index lacks the words of an entry")
    matches = {rowid: match(documents[rowid], plan, mean_length) for rowid in rowids}
    _add_exactness(db, matches, plan)
    if meaning is not None:
        _fuse(matches, meaning, rowids[:BLOCK])
    _add_standing(db, matches)
    ranked: list[Ranked] = []
    for start in range(0, len(rowids), BLOCK):
        block = [
            Ranked(rowid, sum(matches[rowid].parts.values()), matches[rowid])
            for rowid in rowids[start : start + BLOCK]
        ]
        block.sort(key=lambda one: -one.score)
        ranked += [_capped(one, ranked[-1].score) for one in block] if ranked else block
    return ranked


def _add_exactness(db: sqlite3.Connection, matches: dict[int, Match], plan: Plan) -> None:
    if not plan.literals:
        return
    for rowid, entry in load(db, matches).items():
        if bonus := exactness(entry, plan.literals):
            matches[rowid].parts["exact"] = bonus


def _fuse(matches: dict[int, Match], meaning: Mapping[int, float], first: list[int]) -> None:
    best = max((sum(matches[rowid].parts.values()) for rowid in first), default=0) or 1
    for rowid, (parts, *_) in matches.items():
        for name in parts.keys() - {"exact"}:
            parts[name] *= (1 - _MEANING) / best
        parts["meaning"] = _MEANING * meaning.get(rowid, 0)


def _add_standing(db: sqlite3.Connection, matches: dict[int, Match]) -> None:
    query = """SELECT e.rowid, e.unreviewed, e.frequency, e.active
        FROM json_each(?) wanted CROSS JOIN entries e ON e.rowid = wanted.value"""
    present = now()
    for rowid, unreviewed, frequency, active in db.execute(query, (json.dumps(list(matches)),)):
        parts = matches[rowid].parts
        relevance = sum(parts.values())
        age = (present - datetime.fromisoformat(active)).total_seconds() if active else math.inf
        parts["reviewed"] = relevance * _REVIEWED * (not unreviewed)
        parts["frequent"] = relevance * _FREQUENT * (1 - 1 / max(frequency, 1))
        parts["recent"] = relevance * _RECENT / (1 + max(age, 0) / 86400 / _RECENT_DAYS)


def _capped(one: Ranked, ceiling: float) -> Ranked:
    """Scores fall down the list, even where the first pass placed a row too low."""
    if one.score <= ceiling:
        return one
    one.match.parts["depth"] = ceiling - one.score
    return one._replace(score=ceiling)
