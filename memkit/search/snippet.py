"""The stretch of an entry that shows best why it was found."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from memkit.index.words import fold
from memkit.model.entry import Entry
from memkit.model.text import visible
from memkit.search.parse import ParsedQuery

_WIDTH = 200
_LEAD = 40
_PLACES = 50


def snippet(entry: Entry, plan: ParsedQuery) -> str:
    text = _prose(entry)
    if len(text) <= _WIDTH:
        return visible(text)
    start = _opening(text, _densest(text, plan))
    end = start + _WIDTH
    if end < len(text) and (space := text.rfind(" ", end - _LEAD // 2, end + 1)) > 0:
        end = space
    return visible(("…" if start > 0 else "") + text[start:end] + ("…" if end < len(text) else ""))


def _prose(entry: Entry) -> str:
    """The body on one line, without a heading that repeats the title."""
    first, _, rest = entry.body.lstrip().partition("\n")
    repeats = first.startswith("#") and first.strip("# \r") == entry.title
    return " ".join((rest if repeats else entry.body).split()) or entry.applies_when or ""


def _densest(text: str, plan: ParsedQuery) -> int:
    """Where the stretch with the most of the query begins."""
    # Folded character by character, so that places in it are places in the text.
    table = {} if text.isascii() else {ord(char): (fold(char) or char)[0] for char in set(text)}
    folded = text.translate(table) if table else text.lower()
    wanted = [
        (query_term.weight, list(map(_spelled, query_term.terms)))
        for query_term in plan.query_terms
    ]
    wanted += [(plan.word_weight, [literal.text]) for literal in plan.literals]
    hits = sorted(
        (place, number)
        for number, (_, needles) in enumerate(wanted)
        for needle in needles
        for place in islice(_starts(text, folded, needle), _PLACES)
    )
    inside: Counter[int] = Counter()
    best, most, last = 0, 0.0, 0
    for place, number in hits:
        while last < len(hits) and hits[last][0] < place + _WIDTH - 2 * _LEAD:
            inside[hits[last][1]] += 1
            last += 1
        weight = sum(wanted[one][0] for one, count in inside.items() if count)
        if weight > most + 1e-9:
            best, most = place, weight
        inside[number] -= 1
    return best


def _spelled(term: str) -> str:
    """What a term's words start with: `retri` stands for `retry`, and `cache` for `caching`."""
    return term[:-1] if len(term) > 3 and term[-1] in "ie" else term


def _starts(text: str, folded: str, needle: str) -> Iterator[int]:
    place = folded.find(needle)
    while place >= 0:
        before = folded[place - 1 : place]
        if text[place].isupper() or not (before.isascii() and before.isalpha()):
            yield place
        place = folded.find(needle, place + 1)


def _opening(text: str, place: int) -> int:
    """A little before a place: at the start of its sentence if that is near, else of a word."""
    earliest = min(place - _LEAD, len(text) - _WIDTH)
    if place <= 2 * _LEAD:
        return 0
    if (stop := text.rfind(". ", place - 2 * _LEAD, place)) >= 0:
        return stop + 2
    space = text.find(" ", earliest, min(place, earliest + _LEAD))
    return space + 1 or text.rfind(" ", place - 2 * _LEAD, place) + 1 or earliest
