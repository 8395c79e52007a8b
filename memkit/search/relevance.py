"""How surely an entry bears on a prompt or an error, on one scale for every text and store.

A search's scores are shares of the query, so its best hit always looks good. Here evidence adds up
instead, which lets a threshold decide when to say nothing.
"""

import math
import sqlite3
from collections.abc import Iterable

from memkit.index import fulltext
from memkit.index.catalog import Filter
from memkit.index.vocabulary import Vocabulary
from memkit.index.words import stem
from memkit.search.filler import EVERYDAY_WORDS
from memkit.search.parse import parse_query
from memkit.search.rank import match
from memkit.search.shortlist import shortlist

_CANDIDATES = 30
# In a small store, rarity is judged as if it had this many more entries about other things.
_UNRELATED_ENTRIES = 30
# Stricter than a search on length, or a long note on many subjects would answer every prompt.
_SATURATION = 1.8
_LENGTH_EFFECT = 0.9
# A long prompt meets some words of any entry by chance.
_PROMPT_LENGTH_EFFECT = 0.4
_PART_OF_A_WORD = 0.25
_EVERYDAY = 0.25


class Relevance:
    """One text, weighed against the words of all that is searched."""

    def __init__(self, text: str, words: Vocabulary) -> None:
        self._mean_length = words.mean_length
        self._asked = asked = parse_query(text, words)
        self._everyday = set(map(stem, EVERYDAY_WORDS))
        terms = [
            term._replace(
                weight=_rarity(term.document_frequency, words.entries)
                * (1 if term.is_word else _PART_OF_A_WORD)
                * (_EVERYDAY if stem(term.label) in self._everyday else 1)
            )
            for term in asked.query_terms
        ]
        self._weighed = asked._replace(query_terms=terms, word_weight=1)
        # `match` divides by the sum of the weights, which this takes back.
        total = 1 + sum(term.weight for term in terms if not term.is_word)
        self._scale = total / max(asked.word_weight / words.rarity(1), 1) ** _PROMPT_LENGTH_EFFECT

    def candidates(self, db: sqlite3.Connection, where: Filter, words: Vocabulary) -> list[int]:
        if not words.entries or self._asked.only_stop_words:
            return []
        return shortlist(db, self._asked, where, words, _CANDIDATES)

    def scores(self, db: sqlite3.Connection, rowids: Iterable[int]) -> dict[int, float]:
        scores = {}
        for rowid, document in fulltext.documents(db, rowids).items():
            found = match(document, self._weighed, self._mean_length, _SATURATION, _LENGTH_EFFECT)
            parts = found.parts
            score = parts["entry"] + parts["passage"] + 2 * parts["nearness"]
            # One word in common is chance, however rare it is.
            telling = sum(stem(word) not in self._everyday for word in found.words)
            scores[rowid] = self._scale * score * (1 if telling > 1 else 0.5)
        return scores


def _rarity(holding: int, entries: int) -> float:
    """BM25's inverse document frequency, as a share of that of a word which one entry has."""

    def inverse(count: int) -> float:
        return math.log(1 + (entries + _UNRELATED_ENTRIES - count + 0.5) / (count + 0.5))

    return inverse(min(max(holding, 1), entries)) / inverse(1)
