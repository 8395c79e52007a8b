"""Differences, laid out for a page."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from memkit.model.change import FileChange
from memkit.model.difference import Difference, describe
from memkit.model.entry import Entry

_CONTEXT = 3
_FEWEST_FOLDED = 4


def as_new(entry: Entry) -> Difference:
    """All of an unreviewed entry, since no part of it has been approved."""
    (difference,) = describe([FileChange(entry.path, None, entry.text.encode())])
    difference.fields.pop("unreviewed", None)
    return difference


def stretches(difference: Difference) -> Iterator[tuple[str, str]]:
    """The pieces of a text, with the middle of long unchanged ones marked as `folded`."""
    whole = difference.unreviewed or not difference.fields.keys().isdisjoint(("kind", "pinned"))
    runs = groupby(difference.pieces, key=itemgetter(0))
    pieces = [(mark, "".join(text for _, text in run)) for mark, run in runs]
    for number, (mark, text) in enumerate(pieces, 1):
        lines = text.split("\n")
        start = _CONTEXT if number > 1 else 0
        end = len(lines) - (_CONTEXT if number < len(pieces) else 0)
        if whole or mark != "same" or end - start < _FEWEST_FOLDED:
            yield mark, text
        else:
            yield "same", "\n".join(lines[:start])
            yield "folded", "\n".join(lines[start:end])
            yield "same", "\n".join(lines[end:])
