"""The second pass: scoring each candidate's text, and putting them in their final order."""

import math
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import islice, pairwise
from typing import NamedTuple

from memkit.index import catalog, fulltext
from memkit.index.catalog import load
from memkit.index.database import Damaged
from memkit.index.fulltext import CUE_WEIGHT, LABEL_WEIGHT, TITLE_WEIGHT, EntryTerms
from memkit.model.times import now
from memkit.search.parse import ParsedQuery, exactness

# BM25, as commonly set for passages: how soon repeats stop counting, and how much length does.
_SATURATION = 0.9
_LENGTH_EFFECT = 0.4
# Lengths are in characters of terms, about five to a word.
_HALF_PASSAGE = 250
_USUAL_TITLE = 30
_NEAR = 20
_NEARNESS = 0.1
_WORDING = 0.1
_PLACES = 500
# Candidates are scored a block at a time, so that later pages never reshuffle earlier ones.
BLOCK = 30
_MEANING = 0.5
# The most that being reviewed, frequent or recent adds, as a share: enough to break near ties.
_REVIEWED = 0.02
_FREQUENT = 0.02
_RECENT = 0.01
_RECENT_DAYS = 90


class Score(NamedTuple):
    """`parts` add up to the score. `words` has what each term gave to the entry as a whole."""

    parts: dict[str, float]
    words: dict[str, float]
    matched: float


class _Found(NamedTuple):
    """A term in one entry: its weighted count outside the body, and its places in the body."""

    weight: float
    head: float
    places: list[int]


def match(
    document: EntryTerms,
    plan: ParsedQuery,
    mean_length: float,
    saturation: float = _SATURATION,
    length_effect: float = _LENGTH_EFFECT,
) -> Score:
    total = plan.word_weight + sum(
        query_term.weight for query_term in plan.query_terms if not query_term.is_word
    )
    length = 1 - length_effect + length_effect * len(document.body) / max(mean_length, 1)
    whole = "".join(document)
    found: list[_Found] = []
    words = {}
    held = 0.0
    for query_term in plan.query_terms:
        terms = [term for term in query_term.terms if f" {term} " in whole]
        if not terms:
            continue
        degree = max(map(query_term.terms.__getitem__, terms))
        one = _find(document, terms, degree * query_term.weight / total)
        found.append(one)
        words[query_term.label] = one.weight * _saturated(
            one.head + len(one.places) / length, saturation
        )
        held += degree * query_term.weight * query_term.is_word
    parts = {
        "entry": sum(words.values()) / 2,
        "passage": _best_passage(found, len(document.body), saturation) / 2,
        "nearness": _NEARNESS * _nearness(found),
        "wording": _WORDING * bool(plan.wording and plan.wording in whole),
    }
    return Score(
        parts, words, min(held / plan.word_weight, 1) if held and not plan.only_stop_words else 0
    )


def _find(document: EntryTerms, terms: list[str], weight: float) -> _Found:
    head = 0.0
    places: list[int] = []
    for term in terms:
        needle = f" {term} "
        if needle in document.title:
            head += TITLE_WEIGHT / (0.75 + 0.25 * len(document.title) / _USUAL_TITLE)
        head += LABEL_WEIGHT * (needle in document.labels) + (needle in document.marks)
        head += CUE_WEIGHT * (needle in document.cues)
        place = document.body.find(needle)
        while place >= 0 and len(places) < _PLACES:
            places.append(place)
            place = document.body.find(needle, place + 1)
    return _Found(weight, head, places)


def _saturated(count: float, saturation: float) -> float:
    return count / (count + saturation)


def _best_passage(found: list[_Found], length: int, saturation: float) -> float:
    """The score of the best hundred words or so. Passages overlap by half and share the head."""
    if length <= 3 * _HALF_PASSAGE:
        return sum(one.weight * _saturated(one.head + len(one.places), saturation) for one in found)
    base = 0.0
    gains: dict[int, float] = {}
    for weight, head, places in found:
        counts: dict[int, int] = {}
        for place in places:
            half = place // _HALF_PASSAGE
            counts[half] = counts.get(half, 0) + 1
            counts[half - 1] = counts.get(half - 1, 0) + 1
        alone = _saturated(head, saturation)
        base += weight * alone
        for passage, count in counts.items():
            gains[passage] = gains.get(passage, 0) + weight * (
                _saturated(head + count, saturation) - alone
            )
    return base + max(gains.values(), default=0)


def _nearness(found: list[_Found]) -> float:
    """The weight of the query's neighbouring words that are neighbours in the entry too."""
    return sum(
        (first.weight + second.weight) / 2
        for first, second in pairwise(found)
        if (first.head and second.head) or _adjoin(first.places, second.places)
    )


def _adjoin(first: list[int], second: list[int]) -> bool:
    merged = sorted([*((place, 0) for place in first), *((place, 1) for place in second)])
    return any(a[1] != b[1] and b[0] - a[0] <= _NEAR for a, b in pairwise(merged))


class Candidates(NamedTuple):
    """One index's rows. `meaning` has each row's semantic score, from 0 to 1."""

    db: sqlite3.Connection
    rowids: list[int]
    meaning: Mapping[int, float] | None = None


class Ranked(NamedTuple):
    """`part` is the place of its index among those that were ranked."""

    part: int
    rowid: int
    score: float
    match: Score


def rank(parts: Sequence[Candidates], plan: ParsedQuery, mean_length: float) -> list[Ranked]:
    """Score the candidates of several indexes on one scale, best first."""
    matches = [_matches(part, plan, mean_length) for part in parts]
    leading = (one for found in matches for one in islice(found.values(), BLOCK))
    best = max((sum(one.parts.values()) for one in leading), default=0) or 1
    ranked: list[Ranked] = []
    for place, (part, found) in enumerate(zip(parts, matches, strict=True)):
        if part.meaning is not None:
            _fuse(found, part.meaning, best)
        _add_standing(part.db, found)
        ranked += _in_order(
            [Ranked(place, rowid, sum(one.parts.values()), one) for rowid, one in found.items()]
        )
    return sorted(ranked, key=lambda one: -one.score)


def _matches(part: Candidates, plan: ParsedQuery, mean_length: float) -> dict[int, Score]:
    documents = fulltext.documents(part.db, part.rowids)
    if len(documents) < len(part.rowids):
        raise Damaged("the index lacks the words of an entry")
    matches = {rowid: match(documents[rowid], plan, mean_length) for rowid in part.rowids}
    _add_exactness(part.db, matches, plan)
    return matches


def _in_order(scored: list[Ranked]) -> list[Ranked]:
    ranked: list[Ranked] = []
    for start in range(0, len(scored), BLOCK):
        block = sorted(scored[start : start + BLOCK], key=lambda one: -one.score)
        ranked += [_capped(one, ranked[-1].score) for one in block] if ranked else block
    return ranked


def _add_exactness(db: sqlite3.Connection, matches: dict[int, Score], plan: ParsedQuery) -> None:
    if not plan.literals:
        return
    for rowid, entry in load(db, matches).items():
        if bonus := exactness(entry, plan.literals):
            matches[rowid].parts["exact"] = bonus


def _fuse(matches: dict[int, Score], meaning: Mapping[int, float], best: float) -> None:
    for rowid, (parts, *_) in matches.items():
        for name in parts.keys() - {"exact"}:
            parts[name] *= (1 - _MEANING) / best
        parts["meaning"] = _MEANING * meaning.get(rowid, 0)


def _add_standing(db: sqlite3.Connection, matches: dict[int, Score]) -> None:
    present = now()
    for rowid, unreviewed, frequency, active in catalog.standings(db, matches):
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
