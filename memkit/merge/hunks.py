"""The difference between two lists of lines, in near-linear time whatever they hold."""

from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

# How often a line may be looked at. Whatever is unmatched by then counts as replaced.
_PASSES = 16


class Hunk(NamedTuple):
    """`lines` take the place of the old lines from `start` up to `end`."""

    start: int
    end: int
    lines: list[str]


def find_hunks(old: list[str], new: list[str]) -> list[Hunk]:
    """A patience diff. difflib is not used, since repeated lines make it quadratic."""
    hunks = []
    budget = _PASSES * (len(old) + len(new))
    gaps = [(0, len(old), 0, len(new))]
    while gaps:
        start, end, first, last = gaps.pop()
        while start < end and first < last and old[start] == new[first]:
            start, first = start + 1, first + 1
        while start < end and first < last and old[end - 1] == new[last - 1]:
            end, last = end - 1, last - 1
        budget -= end - start + last - first
        anchors = _anchors(old, range(start, end), new, range(first, last)) if budget > 0 else []
        for at_old, at_new in reversed(anchors):
            gaps.append((at_old + 1, end, at_new + 1, last))
            end, last = at_old, at_new
        if anchors:
            gaps.append((start, end, first, last))
        elif start < end or first < last:
            hunks.append(Hunk(start, end, new[first:last]))
    return hunks


def _anchors(old: list[str], in_old: range, new: list[str], in_new: range) -> list[tuple[int, int]]:
    """Lines to match up: those that stand once on each side, or failing that any, in turn."""
    old_places, new_places = _places(old, in_old), _places(new, in_new)
    shared = [(at, new_places[line]) for line, at in old_places.items() if line in new_places]
    unique = [(a, b) for a, b in shared if len(a) == len(b) == 1 and old[a[0]].strip()]
    return _rising(sorted(pair for a, b in unique or shared for pair in zip(a, b, strict=False)))


def _places(lines: list[str], span: range) -> dict[str, list[int]]:
    places = defaultdict(list)
    for at in span:
        places[lines[at]].append(at)
    return places


def _rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest selection of pairs whose second members rise."""
    tops: list[int] = []
    lengths = []
    for _, place in pairs:
        length = bisect_left(tops, place)
        tops[length : length + 1] = [place]
        lengths.append(length)
    chosen: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tops) - len(chosen) - 1:
            chosen.append(pair)
    return chosen[::-1]
