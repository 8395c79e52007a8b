"""The entries that a prompt or an error brings up. docs/performance.md has how well."""

import math
import re
from functools import partial
from heapq import nlargest
from typing import TYPE_CHECKING

from memkit.index import catalog
from memkit.index.catalog import Filter
from memkit.index.vocabulary import PooledVocabulary, Vocabulary
from memkit.index.words import STOP_WORDS, split_words, stem
from memkit.model.entry import Entry
from memkit.queries.meaning import Patience, model_for, nearby
from memkit.recall.match import Match
from memkit.search.filler import without_filler
from memkit.search.gist import is_index
from memkit.search.parse import bounded
from memkit.search.relevance import Relevance
from memkit.view import View

if TYPE_CHECKING:
    from memkit.search.semantic import Nearby, Nearness

# The weights are a logistic regression on the benchmark's tuning half, scaled so that a fit of 1 is
# what it takes to be sure. Real prompts set that bar: they lie nearer to notes than made-up ones.
_BY_WORDS, _BY_WORDS_AND_CUES = 1.47, 1.29
# Of words, the nearest passage, the cues with the title, how near all entries are on average, and
# the logarithm of the number of terms.
_WITHOUT_CUES = (1.09, 1.09, 0.62, -1.7, 0)
_WITH_CUES = (1.0, 0.52, 1.35, -1.41, -0.05)
_ENOUGH_CUES = 4
# A small store says little about how near its entries are at all, so some usual ones are added.
_USUAL_NEARNESS, _USUAL_ENTRIES = 0.16, 8
# Output is full of words that are rare and mean nothing, so a failure needs more.
_FOR_A_FAILURE = 1.2
# An entry far behind the best is seldom about the same thing.
_SHARE_OF_BEST = 0.8
_NEAR_BY_WORDS, _NEAR = 0.45, 0.36
_NEAREST = 20
_LOOKED_AT = 12
_ERROR_LINE = r"(?i)error|fail|fatal|exception|denied|refus|cannot|can't|not found|no such|invalid"
_ERROR_LINES = 4


def text_matches(
    view: View, where: Filter, text: str, moment: str, *, may_wait: bool
) -> list[Match]:
    """The likeliest, best first, near misses included."""
    text = bounded(_cause(text) if moment == "failure" else text)
    said = without_filler(text)
    if not (terms := subject_of(said)):
        return []
    parts = view.memory.parts(where)
    vocabularies = [Vocabulary(part.index.db, part.where) for part in parts]
    words = PooledVocabulary(vocabularies)
    if not words.entries:
        return []
    relevance = Relevance(said, words)
    rows = [
        relevance.candidates(part.index.db, part.where, own)
        for part, own in zip(parts, vocabularies, strict=True)
    ]
    found = None
    if files := model_for(view, text):
        patience: Patience = "some" if may_wait else "none"
        found = nearby(view, files, parts, text, rows, _NEAREST, patience=patience)
    usual = _usual_nearness(found or [], [own.entries for own in vocabularies])
    fit_of = partial(_fit, usual=usual, length=math.log(len(terms)))
    needed = _FOR_A_FAILURE if moment == "failure" else 1
    scored = []
    for place, (part, rowids) in enumerate(zip(parts, rows, strict=True)):
        near = found[place].rows if found else {}
        scores = relevance.scores(part.index.db, {*rowids, *near})
        # Only its entry says whether a row has cues, so the likeliest either way are loaded.
        likeliest: set[int] = set()
        for cued in (0, 1):
            fits = {row: fit_of(score, near.get(row), cued) for row, score in scores.items()}
            likeliest.update(nlargest(_LOOKED_AT, fits, key=fits.__getitem__))
        for rowid, entry in catalog.load(part.index.db, sorted(likeliest)).items():
            fit = fit_of(scores[rowid], near.get(rowid), _cued(entry)) / needed
            if fit > 0 and not is_index(entry):
                scored.append((fit, part.mark(entry)))
    scored.sort(key=lambda one: -one[0])
    least = _NEAR if found else _NEAR_BY_WORDS
    return [
        _match(entry, moment, terms, fit, scored[0][0], least) for fit, entry in scored[:_LOOKED_AT]
    ]


def subject_of(said: str) -> set[str]:
    """The terms of a text without filler. A follow-up, such as "now the other one", has none."""
    words = (word.text for word in split_words(said) if word.text not in STOP_WORDS)
    return {stem(word) for word in words if len(word) > (2 if word.isdigit() else word.isascii())}


def _match(
    entry: Entry, moment: str, terms: set[str], fit: float, best: float, least: float
) -> Match:
    is_sure = fit >= max(1, _SHARE_OF_BEST * best)
    is_near = moment == "prompt" and fit >= least
    how = "well" if fit >= 1 else "in part" if is_near else "too little"
    reason = f"it fits {how} ({fit:.0%} of what it takes to be told in full)"
    if fit >= 1 and not is_sure:
        reason = "it fits, but far less well than the best"
    return Match(entry, moment, reason, is_sure, terms, is_near=is_near)


def _cued(entry: Entry) -> float:
    """How far its cues can stand for an entry, from 0 to 1."""
    return min(len(entry.cues) / _ENOUGH_CUES, 1)


def _fit(words: float, near: "Nearness | None", cued: float, usual: float, length: float) -> float:
    if near is None:
        return words * (cued * _BY_WORDS_AND_CUES + (1 - cued) * _BY_WORDS)
    signs = zip((words, *near, usual, length), _WITH_CUES, _WITHOUT_CUES, strict=True)
    return sum(sign * (cued * one + (1 - cued) * other) for sign, one, other in signs)


def _usual_nearness(found: "list[Nearby]", sizes: list[int]) -> float:
    """A prompt in a project's own words is somewhat near all of its entries."""
    total = sum(one.mean * size for one, size in zip(found, sizes, strict=False))
    return (total + _USUAL_NEARNESS * _USUAL_ENTRIES) / (sum(sizes) + _USUAL_ENTRIES)


def _cause(output: str) -> str:
    """The last lines that name what went wrong; failing that, the last lines."""
    lines = [line.strip()[:300] for line in output[-20_000:].splitlines() if line.strip()]
    lines = [line for line in lines if not re.fullmatch(r"(?i)exit code:? \d+", line)]
    telling = list(dict.fromkeys(line for line in lines if re.search(_ERROR_LINE, line)))
    return "\n".join((telling or lines)[-_ERROR_LINES:])
