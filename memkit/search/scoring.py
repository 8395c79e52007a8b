"""The second pass: how well one entry's text meets a query."""

from itertools import pairwise
from typing import NamedTuple

from memkit.model.entry import Entry
from memkit.search.fulltext import LABEL_WEIGHT, TITLE_WEIGHT, Document
from memkit.search.plan import Literal, Plan
from memkit.search.words import fold

# BM25's usual constants: how soon repeats stop counting, and how much length does.
_SATURATION = 1.2
_LENGTH_EFFECT = 0.75
# Lengths are in characters of terms, about five to a word.
_HALF_PASSAGE = 250
_USUAL_TITLE = 30
_NEAR = 20
_NEARNESS = 0.1
_PLACES = 500


class Match(NamedTuple):
    """`parts` add up to the score. `words` has what each clue gave to the entry as a whole."""

    parts: dict[str, float]
    words: dict[str, float]
    matched: float


class _Found(NamedTuple):
    """A clue in one entry: its weighted count outside the body, and its places in the body."""

    weight: float
    head: float
    places: list[int]


def match(document: Document, plan: Plan, mean_length: float) -> Match:
    total = sum(clue.weight for clue in plan.clues)
    length = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(document.body) / mean_length
    whole = "".join(document)
    found: list[_Found] = []
    words = {}
    held = 0.0
    for clue in plan.clues:
        terms = [term for term in clue.terms if f" {term} " in whole]
        if not terms:
            continue
        degree = max(map(clue.terms.__getitem__, terms))
        one = _find(document, terms, degree * clue.weight / total)
        found.append(one)
        words[clue.label] = one.weight * _saturated(one.head + len(one.places) / length)
        held += degree * clue.weight * clue.is_word
    parts = {
        "entry": sum(words.values()) / 2,
        "passage": _best_passage(found, len(document.body)) / 2,
        "nearness": _NEARNESS * _nearness(found),
    }
    return Match(parts, words, min(held / plan.word_weight, 1) if held else 0)


def held_literals(entry: Entry, plan: Plan) -> list[Literal]:
    fields = (entry.title, *entry.tags, entry.applies_when or "", entry.body, *entry.files)
    text = "\n".join(map(fold, fields))
    return [literal for literal in plan.literals if _stands_in(text, literal.text)]


def _find(document: Document, terms: list[str], weight: float) -> _Found:
    head = 0.0
    places: list[int] = []
    for term in terms:
        needle = f" {term} "
        if needle in document.title:
            head += TITLE_WEIGHT / (0.75 + 0.25 * len(document.title) / _USUAL_TITLE)
        head += LABEL_WEIGHT * (needle in document.labels) + (needle in document.marks)
        place = document.body.find(needle)
        while place >= 0 and len(places) < _PLACES:
            places.append(place)
            place = document.body.find(needle, place + 1)
    return _Found(weight, head, places)


def _saturated(count: float) -> float:
    return count / (count + _SATURATION)


def _best_passage(found: list[_Found], length: int) -> float:
    """The score of the best hundred words or so. Passages overlap by half and share the head."""
    if length <= 2 * _HALF_PASSAGE:
        return sum(one.weight * _saturated(one.head + len(one.places)) for one in found)
    base = 0.0
    gains: dict[int, float] = {}
    for weight, head, places in found:
        counts: dict[int, int] = {}
        for place in places:
            half = place // _HALF_PASSAGE
            counts[half] = counts.get(half, 0) + 1
            counts[half - 1] = counts.get(half - 1, 0) + 1
        alone = _saturated(head)
        base += weight * alone
        for passage, count in counts.items():
            gains[passage] = gains.get(passage, 0) + weight * (_saturated(head + count) - alone)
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


def _stands_in(text: str, literal: str) -> bool:
    """Whether a literal occurs other than inside a longer word or number."""
    start = text.find(literal)
    while start >= 0:
        end = start + len(literal)
        before, after = text[max(start - 2, 0) : start], text[end : end + 2]
        if not (_runs_on(literal[0], before[::-1]) or _runs_on(literal[-1], after)):
            return True
        start = text.find(literal, start + 1)
    return False


def _runs_on(edge: str, beyond: str) -> bool:
    if edge.isdigit() and beyond[:1] == "." and beyond[1:].isdigit():
        return True
    pair = edge + beyond[:1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()
