"""Reading a query: what it asks for, and how much each part of it tells."""

import re
from typing import NamedTuple

from memkit.search.dates import query_dates
from memkit.search.english import STOP_WORDS
from memkit.search.literals import Literal, find_literals
from memkit.search.spelling import correct
from memkit.search.vocabulary import Vocabulary
from memkit.search.words import Word, split_words, stem, terms_of, unaccented

_CHARACTERS = 4000
_CLUES = 32
_OF_A_KIND = 8
_COMPLETIONS = 30
# In a longer text, a word that the store lacks is seldom a slip, and the other words suffice.
_SHORT = 10
_CORRECTIONS = 2
_GUESS = 0.5
_PART = 0.25


class Clue(NamedTuple):
    """One thing asked for. Any of `terms` meets it, to the degree given there."""

    label: str
    terms: dict[str, float]
    holders: int
    weight: float
    is_word: bool = True


class Plan(NamedTuple):
    """`clues` are those that some entry meets; `word_weight` counts the unmet words too.

    `wording` is all the query's terms in order, stop words included.
    """

    clues: list[Clue]
    literals: list[Literal]
    corrections: dict[str, str]
    word_weight: float
    wording: str
    only_phrase: bool
    only_stop_words: bool


def bounded(text: str) -> str:
    """The start and the end of a long text, which is where a prompt says what it wants."""
    if len(text) <= _CHARACTERS:
        return text
    return f"{text[: _CHARACTERS // 2]} {text[-_CHARACTERS // 2 :]}"


def make_plan(text: str, words: Vocabulary) -> Plan:
    text = unaccented(bounded(text))
    prefixes = _prefixes(text)
    typed = list(dict.fromkeys(split_words(text)))
    telling = [word for word in typed if word.text not in STOP_WORDS or word.text in prefixes]
    reader = _Reader(words, telling or typed, prefixes)
    clues = [*reader.clues.values(), *_date_clues(text, words)]
    met = [clue for clue in clues if clue.holders]
    kept = {clue.label for clue in sorted(met, key=lambda clue: -clue.weight)[:_CLUES]}
    counted = [clue for clue in clues if clue.is_word and (clue.label in kept or not clue.holders)]
    word_weight = sum(clue.weight for clue in counted)
    shares = {stem(clue.label): clue.weight / word_weight for clue in counted}
    return Plan(
        [clue for clue in met if clue.label in kept],
        find_literals(text, shares, quote_all=len(typed) > 1 and not telling),
        reader.corrections,
        word_weight,
        wording=" " + terms_of(text) if 1 < len(typed) <= _SHORT else "",
        only_phrase=text.count('"') == 2 and text.strip()[0] == text.strip()[-1] == '"',
        only_stop_words=not telling,
    )


class _Reader:
    """Turns a query's words into `clues`, which are keyed by term and in the query's order."""

    def __init__(self, words: Vocabulary, typed: list[Word], prefixes: set[str]) -> None:
        self.clues: dict[str, Clue] = {}
        self.corrections: dict[str, str] = {}
        self._words = words
        self._prefixes = prefixes
        self._guessing = len(typed) <= _SHORT
        self._tries = _CORRECTIONS
        self._holders = words.holders({stem(t) for word in typed for t in (word.text, *word.parts)})
        for word in typed:
            self._read(word)

    def _read(self, word: Word) -> None:
        parts = [part for part in word.parts if part not in STOP_WORDS]
        if word.text in self._prefixes:
            self._add(word.text, self._completions(word.text), degree=1)
        elif stem(word.text) in self._holders:
            self._add(word.text)
            for part in parts:
                self._add_part(part)
        elif parts:
            for part in parts:
                self._add(part)
        elif self._guessing and word.text not in STOP_WORDS:
            self._add(word.text, self._guesses(word.text))
        else:
            self._add(word.text)

    def _add(self, word: str, others: dict[str, int] | None = None, degree: float = _GUESS) -> None:
        term = stem(word)
        terms = dict.fromkeys(others or (), degree)
        if self._holders.get(term):
            terms[term] = 1
        holders = sum({**(others or {}), term: self._holders.get(term, 0)}.values())
        self.clues[term] = Clue(word, terms, holders, self._words.rarity(holders))

    def _add_part(self, part: str) -> None:
        term = stem(part)
        holders = self._holders.get(term, 0)
        weight = _PART * self._words.rarity(holders)
        self.clues.setdefault(term, Clue(part, {term: 1}, holders, weight, is_word=False))

    def _guesses(self, word: str) -> dict[str, int]:
        """Terms for a word that the store lacks: those that it starts, else a near spelling."""
        if len(word) >= 4 and not word.isdigit() and (found := self._completions(word)):
            return found
        if self._tries:
            self._tries -= 1
            if meant := correct(word, self._words):
                self.corrections[word] = meant[0]
                return {stem(meant[0]): meant[1]}
        return {}

    def _completions(self, prefix: str) -> dict[str, int]:
        # `configura` runs past `configur`, the stem of the word that it starts.
        endings = ("ion", "tion", "ation", "on", "n", "g", "ng", "ent", "nt", "t", "ty", "y")
        shorter = self._words.holders({stem(prefix + ending) for ending in endings})
        found = shorter | self._words.starting_with(prefix, _COMPLETIONS)
        return {term: holders for term, holders in found.items() if holders}


def _prefixes(text: str) -> set[str]:
    # A star on both sides is Markdown's emphasis.
    starred = re.findall(r"(?<![\w*])(\w+)\*(?![\w*])", text)[:_OF_A_KIND] if "*" in text else []
    return {word.text for one in starred for word in list(split_words(one))[-1:]}


def _date_clues(text: str, words: Vocabulary) -> list[Clue]:
    clues = []
    for label, terms in list(query_dates(text.lower()).items())[:_OF_A_KIND]:
        holders = sum(words.holders(terms).values())
        degrees = dict.fromkeys(terms, 1.0)
        clues.append(Clue(f"date {label}", degrees, holders, words.rarity(holders), is_word=False))
    return clues
