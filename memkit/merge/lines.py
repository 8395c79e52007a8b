"""Merging text by line, with `git merge-file`.

Git also reports changes that only touch: two additions at one place, or edits of neighbouring
lines. Those are resolved here, so that both hold.
"""

import re
import tempfile
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from memkit.git.runner import Git
from memkit.model.document import fenced_lines

Lines = list[str]


class MergedLines(NamedTuple):
    """A merged text with conflicts resolved for each side. The two are equal if there were none."""

    ours: Lines
    theirs: Lines


class _Edit(NamedTuple):
    """A change that puts `lines` in place of those from `start` up to `end`."""

    start: int
    end: int
    lines: Lines


def merge_lines(
    base: Lines | None, ours: Lines, theirs: Lines, *, keep_both: bool = False
) -> MergedLines:
    """Without a base, what the sides share is taken for it. `keep_both` leaves no conflict."""
    if theirs in (base, ours) or ours == base:
        return MergedLines(*[theirs if ours == base else ours] * 2)
    # In a fixed order, so that the result does not depend on which side is called ours.
    if ours > theirs:
        return MergedLines(*reversed(merge_lines(base, theirs, ours, keep_both=keep_both)))
    is_guess = base is None
    if base is None:
        shared = SequenceMatcher(None, ours, theirs).get_matching_blocks()
        base = [line for start, _, size in shared for line in ours[start : start + size]]
    start, *parts = _merge_file(ours, base, theirs, "--diff3")
    merged = MergedLines([*start], [*start])
    for mine, old, other, after in zip(*[iter(parts)] * 4, strict=True):
        resolved = _resolved(old, mine, other)
        if is_guess and resolved not in (mine, other):
            resolved = None  # These may be two wordings of one line, rather than two additions.
        if resolved is None and keep_both:
            resolved = _both(mine, other)
        merged.ours.extend((mine if resolved is None else resolved) + after)
        merged.theirs.extend((other if resolved is None else resolved) + after)
    return merged


def with_markers(ours: str, theirs: str) -> str:
    """One text with git's conflict markers wherever the two differ."""
    old, new = (text.removesuffix("\n").split("\n") for text in (ours, theirs))
    marked, *parts = _merge_file(old, [], new, "--no-diff3")
    for mine, other, after in zip(*[iter(parts)] * 3, strict=True):
        marked += ["<<<<<<< ours", *mine, "=======", *other, ">>>>>>> theirs", *after]
    return "\n".join([*marked, ""])


def _merge_file(ours: Lines, base: Lines, theirs: Lines, style: str) -> list[Lines]:
    """Git's result, split at each conflict marker."""
    # Git is given a number for each line, so that no text can look binary or like a marker.
    lines = ours + base + theirs
    numbers = {line: number for number, line in enumerate(lines)}
    files = {"ours": ours, "base": base, "theirs": theirs}
    with tempfile.TemporaryDirectory() as folder:
        for name, side in files.items():
            Path(folder, name).write_bytes(b"".join(b"%d\n" % numbers[line] for line in side))
        output = Git(Path(folder)).text("merge-file", "--stdout", style, *files, ok=range(128))
    return [[lines[int(n)] for n in part.split()] for part in re.split(r"[<|=>].*", output)]


def _resolved(base: Lines, ours: Lines, theirs: Lines) -> Lines | None:
    """A conflict of git's with both changes made, or None if they change the same line."""
    first, second = sorted(_edit(base, side) for side in (ours, theirs))
    if first.end > second.start:
        return None
    if first.start == second.end:
        return base[: first.start] + _both(first.lines, second.lines) + base[second.end :]
    for edit, other in ((first, second), (second, first)):
        is_repeat = any(map(str.strip, edit.lines)) and _contains(other.lines, edit.lines)
        if edit.start == edit.end and is_repeat:  # The other side added these lines too.
            return base[: other.start] + other.lines + base[other.end :]
    between = base[first.end : second.start]
    return base[: first.start] + first.lines + between + second.lines + base[second.end :]


def _edit(base: Lines, side: Lines) -> _Edit:
    start = _same_at_start(base, side)
    tail = _same_at_start(base[start:][::-1], side[start:][::-1])
    return _Edit(start, len(base) - tail, side[start : len(side) - tail])


def _same_at_start(one: Lines, other: Lines) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _both(ours: Lines, theirs: Lines) -> Lines:
    """Two additions at one place, with a beginning that they share said once."""
    first, second = sorted((ours, theirs))
    for longer, shorter in ((first, second), (second, first)):
        if _contains(longer, shorter):
            return longer
    shared = 0
    fences = (fence for _, fence in fenced_lines("".join(f"{line}\n" for line in first)))
    for count, (line, other, fence) in enumerate(zip(first, second, fences, strict=False), 1):
        if line != other:
            break
        if line.strip() and not fence:
            shared = count
    return first + second[shared:]


def _contains(lines: Lines, part: Lines) -> bool:
    """Whether all of `part` stands in `lines`, in order."""
    remaining = iter(lines)
    return all(line in remaining for line in part)
