"""Differences and conflicts, laid out for a page."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from memkit.merge.result import Conflict
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.errors import BadFile
from memkit.model.layout import area_of
from memkit.model.text import decode
from memkit.proposals.preview import Preview
from memkit.read.difference import Difference, describe

_CONTEXT = 3
_FEWEST_FOLDED = 4


class Change(NamedTuple):
    """One part of a proposal. In a conflict, the old text is `main`'s side."""

    difference: Difference
    conflict: Conflict | None = None

    @property
    def ref(self) -> str:
        """What names it in a decision on a part; nothing if it rides with whatever is taken."""
        return "" if area_of(self.difference.path) == "projects" else self.difference.path


def changes_in(preview: Preview) -> list[Change]:
    """Conflicts come first, since nothing can be approved without settling them."""
    clashes = {conflict.path: conflict for conflict in preview.conflicts}
    changes = [Change(d, clashes.get(d.path)) for d in preview.differences]
    return sorted(changes, key=lambda change: (change.conflict is None, not change.ref))


def as_new(entry: Entry) -> Difference:
    """All of an unreviewed entry, since no part of it has been approved."""
    (difference,) = describe([FileChange(entry.path, None, entry.text.encode())])
    difference.fields.pop("unreviewed", None)
    return difference


def text_of(content: bytes | None) -> str | None:
    """A file as it can be edited; None if there is none, or it is not text."""
    try:
        return None if content is None else decode(content)
    except BadFile:
        return None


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
