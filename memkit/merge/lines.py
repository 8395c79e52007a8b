"""Merging text by line. Nothing here depends on which side is called ours."""

from collections.abc import Iterator
from typing import NamedTuple

from memkit.git.hunks import Hunk, find_hunks
from memkit.model.document import fenced_lines

Lines = list[str]


class MergedLines(NamedTuple):
    """The result with clashes settled for each side. The two are equal if there were none."""

    ours: Lines
    theirs: Lines


def merge_lines(
    base: Lines | None, ours: Lines, theirs: Lines, *, keep_both: bool = False
) -> MergedLines:
    """Without a base, what the sides share is taken for it. `keep_both` leaves no clash."""
    is_guess = base is None
    if base is None:
        base = _shared(*sorted((ours, theirs)))
    merged = MergedLines([], [])
    at = 0
    for start, end, our_hunks, their_hunks in _regions(base, ours, theirs):
        mine, other = _applied(base, start, end, our_hunks), _applied(base, start, end, their_hunks)
        settled = _settled(base[start:end], mine, other)
        if is_guess and settled not in (mine, other):
            settled = None  # These may be two wordings of one line, rather than two additions.
        if settled is None and not any(hunk.lines for hunk in our_hunks + their_hunks):
            settled = []
        if settled is None and keep_both:
            settled = _both(mine, other)
        merged.ours.extend(base[at:start] + (mine if settled is None else settled))
        merged.theirs.extend(base[at:start] + (other if settled is None else settled))
        at = end
    return MergedLines(merged.ours + base[at:], merged.theirs + base[at:])


def with_markers(ours: str, theirs: str) -> str:
    """One text with git's conflict markers wherever the two differ."""
    old, new = (text.removesuffix("\n").split("\n") for text in (ours, theirs))
    marked: Lines = []
    at = 0
    for start, end, lines in find_hunks(old, new):
        marked += [*old[at:start], "<<<<<<< ours", *old[start:end]]
        marked += ["=======", *lines, ">>>>>>> theirs"]
        at = end
    return "\n".join([*marked, *old[at:], ""])


def _shared(first: Lines, second: Lines) -> Lines:
    removals = [hunk._replace(lines=[]) for hunk in find_hunks(first, second)]
    return _applied(first, 0, len(first), removals)


def _regions(
    base: Lines, ours: Lines, theirs: Lines
) -> Iterator[tuple[int, int, list[Hunk], list[Hunk]]]:
    """Stretches of the base, each with the hunks of both sides that meet in it."""
    hunks = [(hunk, n) for n, side in enumerate((ours, theirs)) for hunk in find_hunks(base, side)]
    hunks.sort()
    at = 0
    while at < len(hunks):
        reach = hunks[at][0]
        start = reach.start
        sides: tuple[list[Hunk], list[Hunk]] = ([], [])
        while at < len(hunks) and (not any(sides) or _meet(reach, hunks[at][0])):
            hunk, side = hunks[at]
            sides[side].append(hunk)
            reach = hunk if hunk.end > reach.end else reach
            at += 1
        yield start, reach.end, *sides


def _meet(earlier: Hunk, later: Hunk) -> bool:
    """Neighbours stay apart, unless one adds lines that the other has too."""
    if later.start != earlier.end:
        return later.start < earlier.end
    added, other = sorted((earlier, later), key=lambda hunk: hunk.end - hunk.start)
    if added.start != added.end:
        return False
    if other.start == other.end:
        return True
    return any(map(str.strip, added.lines)) and _holds(other.lines, added.lines)


def _applied(base: Lines, start: int, end: int, hunks: list[Hunk]) -> Lines:
    lines: Lines = []
    for hunk in hunks:
        lines += base[start : hunk.start] + hunk.lines
        start = hunk.end
    return lines + base[start:end]


def _settled(base: Lines, ours: Lines, theirs: Lines) -> Lines | None:
    """What one stretch becomes, or None if the sides clash in it."""
    if ours == theirs or theirs == base:
        return ours
    if ours == base:
        return theirs
    if not base:
        return _both(ours, theirs)
    if len(base) == len(ours) == len(theirs):
        rows = list(zip(base, ours, theirs, strict=True))
        if all(len(set(row)) < 3 for row in rows):
            return [other if mine == old else mine for old, mine, other in rows]
    for further, other in ((ours, theirs), (theirs, ours)):
        if _goes_further(base, further, other):
            return further
    return None


def _goes_further(base: Lines, further: Lines, other: Lines) -> bool:
    """Whether one side made all of the other's change, and then some."""
    known = set(base)
    added = [line for line in other if line not in known]
    removed = known.difference(other)
    if not added or not _holds(further, added) or not removed.isdisjoint(further):
        return False
    # Lines that the other side only dropped may be ones that this side rewrote.
    return len(other) >= len(base)


def _both(ours: Lines, theirs: Lines) -> Lines:
    """Two additions at one place, with a beginning that they share said once."""
    first, second = sorted((ours, theirs))
    for longer, shorter in ((first, second), (second, first)):
        if _holds(longer, shorter):
            return longer
    shared = 0
    fences = (fence for _, fence in fenced_lines("".join(f"{line}\n" for line in first)))
    for count, (line, other, fence) in enumerate(zip(first, second, fences, strict=False), 1):
        if line != other:
            break
        if line.strip() and not fence:
            shared = count
    return first + second[shared:]


def _holds(lines: Lines, part: Lines) -> bool:
    """Whether all of `part` stands in `lines`, in order."""
    rest = iter(lines)
    return all(line in rest for line in part)
