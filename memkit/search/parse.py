"""Reading a query: its words, its exact parts, misspellings, and how much each part weighs."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from memkit.index.dates import query_dates
from memkit.index.vocabulary import Vocabulary
from memkit.index.words import STOP_WORDS, Word, fold, split_words, stem, terms_of, unaccented
from memkit.model.entry import Entry
from memkit.search.languages import Languages

_MOST = 8
_MOST_TERMS = 32
_LEAST_FOR_A_PHRASE = 0.1
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
# Shorter words are nearly all one slip away from some other word.
_LENGTHS = range(5, 25)
_SHORTEST_HALF = 3
_CHARACTERS = 4000
_CLUES = 32
_OF_A_KIND = 8
_COMPLETIONS = 30
# In a longer text, a word that the store lacks is seldom a slip, and the other words suffice.
_SHORT = 10
_SHORTEST_START = 4
_CORRECTIONS = 2
_GUESS = 0.5
_PART = 0.25


class Literal(NamedTuple):
    """A quoted phrase, or code such as `src/app.py`.

    Holding it adds `bonus` to a score: 1, which outweighs all else, if it is the whole query.
    """

    text: str
    terms: str
    bonus: float


def find_literals(text: str, shares: dict[str, float], *, quote_all: bool) -> list[Literal]:
    """A query's literals, weightiest first. `shares` has each term's share of the query."""
    phrases = text.split('"')[1:-1:2] + ([text] if quote_all else [])
    found = []
    for typed in dict.fromkeys(phrases + _code(text)):
        if terms := terms_of(typed).split():
            share = sum(shares.get(term, 0) for term in dict.fromkeys(terms))
            # A hyphen in a long question is seldom meant as strictly as quotes are.
            bonus = max(share, _LEAST_FOR_A_PHRASE) if typed in phrases else share**3
            found.append(Literal(fold(typed), " ".join(terms[:_MOST_TERMS]), bonus))
    return sorted(found, key=lambda literal: -literal.bonus)[:_MOST]


def exactness(entry: Entry, literals: list[Literal]) -> float:
    """The bonus for the literals that an entry holds."""
    fields = (entry.title, *entry.tags, entry.applies_when or "", entry.body, *entry.files)
    text = "\n".join(map(fold, fields))
    return min(sum(one.bonus for one in literals if stands_in(text, one.text)), 1)


def stands_in(text: str, literal: str) -> bool:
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


def _code(text: str) -> list[str]:
    """What is typed with signs in it, less the punctuation of the sentence round it."""
    chunks = (chunk.lstrip("\"'`([{<*").rstrip("\"'`()]}>,;:!?*.") for chunk in text.split())
    return [chunk for chunk in chunks if not chunk.replace("'", "").isalnum()]


def correct(word: str, words: Vocabulary) -> dict[str, int]:
    """The commonest word one slip away, else two words run together, with their frequencies."""
    if len(word) not in _LENGTHS or not (word.isascii() and word.isalpha()):
        return {}
    for guesses in (_swapped(word), _shortened(word) + _lengthened(word), _replaced(word)):
        if known := _known(guesses, words):
            best = max(known, key=known.__getitem__)
            return {best: known[best]}
    pairs = [(word[:i], word[i:]) for i in range(_SHORTEST_HALF, len(word) - _SHORTEST_HALF + 1)]
    known = _known([half for pair in pairs for half in pair], words)
    found = [{half: known[half] for half in pair} for pair in pairs if known.keys() >= set(pair)]
    return max(found, key=lambda halves: min(halves.values()), default={})


def _known(guesses: list[str], words: Vocabulary) -> dict[str, int]:
    stems = {guess: stem(guess) for guess in guesses}
    frequencies = words.document_frequencies(set(stems.values()) - STOP_WORDS)
    return {guess: frequencies[term] for guess, term in stems.items() if frequencies.get(term)}


def _swapped(word: str) -> list[str]:
    return [word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)]


# People seldom get the first letter wrong, and changing it mostly gives an unrelated word.
def _lengthened(word: str) -> list[str]:
    return [word[:i] + letter + word[i:] for i in range(1, len(word) + 1) for letter in _LETTERS]


def _shortened(word: str) -> list[str]:
    return [word[:i] + word[i + 1 :] for i in range(1, len(word))]


def _replaced(word: str) -> list[str]:
    return [word[:i] + letter + word[i + 1 :] for i in range(1, len(word)) for letter in _LETTERS]


class QueryTerm(NamedTuple):
    """One thing asked for. Any of `terms` meets it, to the degree given there."""

    label: str
    terms: dict[str, float]
    document_frequency: int
    weight: float
    is_word: bool = True


class ParsedQuery(NamedTuple):
    """A query as terms of the index.

    `query_terms` are those that some entry meets; `word_weight` counts the unmet words too.
    `wording` is all the query's terms in order, stop words included.
    """

    query_terms: list[QueryTerm]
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


def parse_query(text: str, words: Vocabulary) -> ParsedQuery:
    languages = Languages(words, bounded(text))
    text = unaccented(bounded(text))
    typed = list(dict.fromkeys(split_words(text)))
    reader = _Reader(words, typed, _prefixes(text), languages)
    query_terms = [*reader.query_terms.values(), *_date_clues(text, words)]
    remember = [query_term for query_term in query_terms if query_term.document_frequency]
    kept = {
        query_term.label
        for query_term in sorted(remember, key=lambda query_term: -query_term.weight)[:_CLUES]
    }
    counted = [
        query_term
        for query_term in query_terms
        if query_term.is_word and (query_term.label in kept or not query_term.document_frequency)
    ]
    word_weight = sum(query_term.weight for query_term in counted)
    shares = {stem(query_term.label): query_term.weight / word_weight for query_term in counted}
    return ParsedQuery(
        [query_term for query_term in remember if query_term.label in kept],
        find_literals(text, shares, quote_all=len(typed) > 1 and reader.only_stop_words),
        reader.corrections,
        word_weight,
        wording=" " + terms_of(text) if 1 < len(typed) <= _SHORT else "",
        only_phrase=text.count('"') == 2 and text.strip()[0] == text.strip()[-1] == '"',
        only_stop_words=reader.only_stop_words,
    )


class _Reader:
    """Turns a query's words into `query_terms`, keyed by term and in the query's order."""

    def __init__(
        self, words: Vocabulary, typed: list[Word], prefixes: set[str], languages: Languages
    ) -> None:
        self.query_terms: dict[str, QueryTerm] = {}
        self.corrections: dict[str, str] = {}
        self._words = words
        self._prefixes = prefixes
        self._tries = _CORRECTIONS
        telling = [word for word in typed if word.text not in STOP_WORDS or word.text in prefixes]
        self.only_stop_words = not telling
        self._guessing = 0 < len(telling) <= _SHORT
        self._joined = _joined(typed) if self._guessing else {}
        terms = {stem(text) for word in telling or typed for text in (word.text, *word.parts)}
        self._frequencies = words.document_frequencies(terms.union(*self._joined.values()))
        # Each takes a look through the vocabulary, and the long words say the most.
        longest = sorted((word.text for word in telling), key=len)[-_CLUES:]
        self._forms = {word: languages.forms(word) for word in longest if not word.isdigit()}
        for word in telling or typed:
            self._read(word)

    def _read(self, word: Word) -> None:
        parts = [part for part in word.parts if part not in STOP_WORDS]
        others = self._present(self._joined.get(word.text, ())) | self._forms.get(word.text, {})
        if word.text in self._prefixes:
            self._add(word.text, self._completions(word.text), degree=1)
        elif stem(word.text) in self._frequencies or others:
            self._add(word.text, others)
            for part in parts:
                self._add_part(part)
        elif parts:
            for part in parts:
                self._add(part, {})
        elif not (self._guessing and self._guess(word.text)):
            self._add(word.text, {})

    def _add(self, word: str, others: dict[str, int], degree: float = _GUESS) -> None:
        term = stem(word)
        own = self._present([term])
        terms = dict.fromkeys(others, degree) | dict.fromkeys(own, 1.0)
        frequency = sum((others | own).values())
        self.query_terms[term] = QueryTerm(word, terms, frequency, self._words.rarity(frequency))

    def _add_part(self, part: str) -> None:
        term = stem(part)
        frequency = self._frequencies.get(term, 0)
        weight = _PART * self._words.rarity(frequency)
        self.query_terms.setdefault(
            term, QueryTerm(part, {term: 1}, frequency, weight, is_word=False)
        )

    def _present(self, terms: Iterable[str]) -> dict[str, int]:
        return {term: self._frequencies[term] for term in terms if self._frequencies.get(term)}

    def _guess(self, word: str) -> bool:
        """Let others stand for a word that the store lacks: those it starts, or a near spelling."""
        if len(word) >= _SHORTEST_START and word.isalpha() and (found := self._completions(word)):
            self._add(word, found)
            return True
        self._tries -= 1
        meant = correct(word, self._words) if self._tries >= 0 else {}
        for one, document_frequencies in meant.items():
            self.corrections[word] = " ".join(meant)
            self._add(one, {stem(one): document_frequencies})
        return bool(meant)

    def _completions(self, prefix: str) -> dict[str, int]:
        # `configura` runs past `configur`, the stem of the word that it starts.
        endings = ("ion", "tion", "ation", "on", "n", "g", "ng", "ent", "nt", "t", "ty", "y")
        shorter = self._words.document_frequencies({stem(prefix + ending) for ending in endings})
        found = shorter | self._words.starting_with(prefix, _COMPLETIONS)
        return {
            term: document_frequencies
            for term, document_frequencies in found.items()
            if document_frequencies
        }


def _joined(typed: list[Word]) -> dict[str, list[str]]:
    """For each word, its terms when written as one with a neighbour: `file name`, `log in`."""
    joined: dict[str, list[str]] = {}
    for (first, _), (second, _) in pairwise(typed):
        if first not in STOP_WORDS and len(second) > 1:
            for word in (first, second):
                joined.setdefault(word, []).append(stem(first + second))
    return joined


def _prefixes(text: str) -> set[str]:
    # A star on both sides is Markdown's emphasis.
    starred = re.findall(r"(?<![\w*])(\w+)\*(?![\w*])", text)[:_OF_A_KIND] if "*" in text else []
    return {word.text for one in starred for word in list(split_words(one))[-1:]}


def _date_clues(text: str, words: Vocabulary) -> list[QueryTerm]:
    query_terms = []
    for label, terms in list(query_dates(text.lower()).items())[:_OF_A_KIND]:
        frequencies = sum(words.document_frequencies(terms).values())
        degrees = dict.fromkeys(terms, 1.0)
        query_terms.append(
            QueryTerm(
                f"date {label}",
                degrees,
                frequencies,
                words.rarity(frequencies),
                is_word=False,
            )
        )
    return query_terms
