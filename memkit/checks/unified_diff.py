"""A unified diff as edits, so that checks can be tried on it without applying it."""

from collections.abc import Callable
from typing import NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from memkit.checks.findings import Edit
from memkit.model.errors import InvalidInput

_MOST_LINES = 2_000_000
_PREFIXES = ("a/", "b/", "c/", "i/", "w/", "./")
_HINT = "give the output of git diff, without colours"


class _Hunk(NamedTuple):
    """Its lines before and after, and how many lines of the file precede each."""

    starts: tuple[int, int]
    sides: tuple[list[str], list[str]]


def edits_in_diff(
    diff: str, read: Callable[[str], str], locate: Callable[[str], str] = str
) -> list[Edit]:
    """`read` gives a file's text today. If the diff fits it, it fills the gaps between hunks.

    `locate` gives the project's path for a changed file, wherever the diff counts its name from.
    """
    try:
        files = PatchSet(diff.replace("\r\n", "\n"))
    except UnidiffParseError as error:
        raise InvalidInput(f"this is no unified diff: {error}".strip(), hint=_HINT) from None
    if diff.strip() and not files:
        raise InvalidInput("this is no unified diff: it names no file", hint=_HINT)
    edits = []
    for file in files:
        source, target = _path(file.source_file), _path(file.target_file)
        if source and target and "\nrename from " not in str(file.patch_info):
            source = target = locate(target)
        old, new = _versions(_hunks(file), read(target or source))
        if source == target:
            # A picture has changed though its diff has no lines.
            edits.append(Edit(target, old, b"\0" if file.is_binary_file else new))
        else:
            edits += [Edit(source, old, None)] * bool(source)
            edits += [Edit(target, None, new)] * bool(target)
    return edits


def _path(name: str) -> str:
    if "\r" in (name := name.rstrip()):
        raise InvalidInput("this is no unified diff: its lines end in CR alone", hint=_HINT)
    if name.startswith('"'):  # Git quotes a name that is not ASCII, with its bytes in octal.
        raw = name.strip('"').encode().decode("unicode_escape").encode("latin-1", "replace")
        name = raw.decode(errors="replace")
    return "" if name == "/dev/null" else name[2:] if name[:2] in _PREFIXES else name


def _hunks(file: PatchedFile) -> list[_Hunk]:
    return [
        _Hunk(
            (
                min(hunk.source_start - bool(hunk.source_length), _MOST_LINES),
                min(hunk.target_start - bool(hunk.target_length), _MOST_LINES),
            ),
            (
                [line.value.removesuffix("\n") for line in hunk.source_lines()],
                [line.value.removesuffix("\n") for line in hunk.target_lines()],
            ),
        )
        for hunk in file
    ]


def _versions(hunks: list[_Hunk], text: str) -> tuple[bytes, bytes]:
    today = text.replace("\r\n", "\n").split("\n")

    def fits(side: int) -> bool:
        places = ((hunk.starts[side], hunk.sides[side]) for hunk in hunks)
        return all(today[start : start + len(lines)] == lines for start, lines in places)

    # The diff may have been applied already. If it fits neither way, blank lines keep the numbers.
    side = 1 if fits(1) else 0
    if not fits(side):
        today = [""] * max(hunk.starts[0] for hunk in hunks)
    old: list[str] = []
    new: list[str] = []
    at = 0
    for starts, sides in hunks:
        old += today[at : starts[side]] + sides[0]
        new += today[at : starts[side]] + sides[1]
        at = starts[side] + len(sides[side])
    return _bytes(old + today[at:]), _bytes(new + today[at:])


def _bytes(lines: list[str]) -> bytes:
    return "\n".join(lines).encode(errors="replace")
