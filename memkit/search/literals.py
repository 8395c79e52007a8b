"""Parts of a query that are wanted letter for letter."""

from typing import NamedTuple

from memkit.model.entry import Entry
from memkit.search.words import fold, terms_of

_MOST = 8
_MOST_TERMS = 32
_LEAST_FOR_A_PHRASE = 0.1


class Literal(NamedTuple):
    """A quoted phrase, or code such as `src/app.py`.

    Holding it adds `bonus` to a score: 1, which outweighs all else, if it is the whole query.
    """

    text: str
    terms: str
    bonus: float


def find_literals(text: str, shares: dict[str, float], *, quote_all: bool) -> list[Literal]:
    """A query's literals, weightiest first. `shares` has each term's share of the query."""
    phrases = text.split('"')[1:-1:2] + [text] * quote_all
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
