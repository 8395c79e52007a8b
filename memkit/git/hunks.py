"""The difference between two lists of lines, aligned as git's own merge aligns them."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from memkit.git.runner import Git


class Hunk(NamedTuple):
    """`lines` take the place of the old lines from `start` up to `end`."""

    start: int
    end: int
    lines: list[str]


def find_hunks(old: list[str], new: list[str]) -> list[Hunk]:
    """Not difflib: it is quadratic on repeated lines, and aligns them otherwise than git does."""
    shared = set(old).intersection(new)
    kept = [[at for at, line in enumerate(side) if line in shared] for side in (old, new)]
    # Where the shared lines are in the same order, there is only one alignment and git is spared.
    if [old[at] for at in kept[0]] != [new[at] for at in kept[1]]:
        kept = _kept_by_git(old, new)
    hunks = []
    old_start = new_start = 0
    for old_end, new_end in [*zip(*kept, strict=True), (len(old), len(new))]:
        if (old_start, new_start) != (old_end, new_end):
            hunks.append(Hunk(old_start, old_end, new[new_start:new_end]))
        old_start, new_start = old_end + 1, new_end + 1
    return hunks


def _kept_by_git(old: list[str], new: list[str]) -> list[list[int]]:
    """For each side, the positions of the lines that git's diff leaves unchanged."""
    # git is given a number for each line, so that no text can look binary or like a diff.
    numbers = {line: number for number, line in enumerate(old + new)}
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in (("old", old), ("new", new)):
            Path(folder, name).write_bytes(b"".join(b"%d\n" % numbers[line] for line in lines))
        diff = Git(Path(folder)).text(
            *("diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text"),
            *("--diff-algorithm=myers", "--no-indent-heuristic", f"-U{len(old) + len(new)}"),
            *("old", "new"),
            ok=(1,),
        )
    marks = [line[0] for line in diff.partition(" @@\n")[2].split("\n")]
    sides = ([mark for mark in marks if mark != absent] for absent in "+-")
    return [[at for at, mark in enumerate(side) if mark == " "] for side in sides]
