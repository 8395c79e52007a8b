"""Which checks a piece of work breaks. It reads nothing: callers say what the work was."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from memkit.checks.patterns import (
    Occurrence,
    Sieve,
    code_in,
    language_of,
    matching_code,
    matching_lines,
    regex,
)
from memkit.model.checks import FORBIDDING_KINDS, Check
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.patterns import covered_paths, scope_patterns
from memkit.model.text import decode, unix_lines

# A team's rules hold their own bad examples.
_RULES_FOLDER = ".memkit/"
_MARKS = (b"//", b"#", b"/*", b"*", b"--", b"<!--", b"@")
_MOST_COMMENTS = 20


class Edit(NamedTuple):
    """A file before and after, by its path from the project's root; None where it is absent.

    A move is two edits.
    """

    path: str
    old: bytes | None
    new: bytes | None


class Work(NamedTuple):
    """What is judged. Unless it `is_whole`, more edits may follow, so none is missing yet."""

    edits: Sequence[Edit] = ()
    message: str | None = None
    is_whole: bool = True


class Finding(NamedTuple):
    """A place where a check is broken, with the offending `text` if there is one."""

    check: Check
    path: str = ""
    line: int | None = None
    text: str = ""


def findings(checks: Iterable[Check], work: Work) -> list[Finding]:
    """All that is newly broken. An old violation does not count, even if it has moved."""
    edits = [edit for edit in work.edits if edit.old != edit.new]
    work = work._replace(edits=edits)
    checks = list(checks)
    added = _added([check for check in checks if check.kind in FORBIDDING_KINDS], edits)
    found: list[Finding] = []
    for check in checks:
        found += added.get(check, ())
        if check.kind in _JUDGES:
            with suppress(InvalidInput):  # A bad pattern that came in by sync costs only its check.
                found += _JUDGES[check.kind](check, work)
    return found


def covers(patterns: Sequence[str], path: str) -> bool:
    return bool(covered(patterns, [path]))


def covered(patterns: Sequence[str], paths: Collection[str]) -> list[str]:
    """The files that a check's paths take in. Exceptions alone leave every other file in."""
    meant, clues = _scope(tuple(patterns))
    if not any(_RULES_FOLDER in one for one in patterns):
        paths = [path for path in paths if not path.startswith(_RULES_FOLDER)]
    near = [path for path in paths if _has_clue(path, clues)]
    # A glob's star stops at a line end, and its engine takes only Unicode.
    names = [path.encode(errors="replace").decode().replace("\n", " ") for path in near]
    matched = set(covered_paths(meant, names)) if near else set()
    inside = [path for path, name in zip(near, names, strict=True) if name in matched]
    if not _spares_only(patterns):
        return inside
    spared = set(inside)
    return [path for path in paths if path not in spared]


def _spares_only(patterns: Sequence[str]) -> bool:
    return all(pattern.startswith("!") for pattern in patterns)


@lru_cache(maxsize=1024)
def _scope(patterns: tuple[str, ...]) -> tuple[list[str], list[list[str]]]:
    """The globs to match, and for each the pieces of text that its paths must hold.

    Those pieces rule most globs out before they are compiled.
    """
    meant = [one[1:] if _spares_only(patterns) else one for one in scope_patterns(patterns)]
    plain = (re.sub(r"(?s)\[.*\]|\\.", "*", one) for one in meant if not one.startswith("!"))
    return meant, [re.findall(r"[\w.-]+", one.lower(), re.ASCII) for one in plain]


def _has_clue(path: str, clues: list[list[str]]) -> bool:
    path = path.lower()
    return any(all(map(path.__contains__, pieces)) for pieces in clues)


def occurrences(check: Check, path: str, content: bytes | None) -> list[Occurrence]:
    """Where a `forbid` or `forbid_code` check matches a file, new or not."""
    data = _source(content, path.endswith(".ipynb"))
    if check.kind == "forbid":
        found = list(matching_lines(check.pattern, data))
    else:
        language = language_of(path)
        found = (
            list(matching_code(check.pattern, code_in(path, data), language)) if language else []
        )
    if not (found and check.unless):
        return found
    lines, spares = data.split(b"\n"), regex(check.unless, by_line=False).search
    return [one for one in found if not spares(_with_comments(one, lines))]


def _with_comments(found: Occurrence, lines: list[bytes]) -> bytes:
    """Its whole lines, and the comments and annotations that stand right above them."""
    first, in_block = found.line - 1, False
    while first > max(found.line - _MOST_COMMENTS, 0):
        above = lines[first - 1].strip()
        in_block = (in_block or above.endswith(b"*/")) and b"/*" not in above
        if not (in_block or above.startswith(_MARKS)):
            break
        first -= 1
    return b"\n".join(lines[first : found.line + found.text.count("\n")])


def unformatted(text: str) -> str:
    """Text without what a formatter changes."""
    return "".join(text.split()).replace("'", '"').replace(",)", ")")


class _Match(NamedTuple):
    """A line that a pattern matches.

    `above` and `below` are the lines around it, which tell it from others with its text.
    """

    path: str
    line: int
    text: str
    above: bytes
    below: bytes


def _added(checks: list[Check], edits: list[Edit]) -> dict[Check, list[Finding]]:
    """It goes file by file, so that each is searched and parsed once for all the checks."""
    names = "\n".join(edit.path for edit in edits)
    checks = [
        check
        for check in dict.fromkeys(checks)
        if names and (_spares_only(check.within) or _has_clue(names, _scope(check.within)[1]))
    ]
    if not checks:
        return {}
    sieve = _sieve(tuple(checks))
    new: dict[Check, list[_Match]] = defaultdict(list)
    old: dict[Check, list[_Match]] = defaultdict(list)
    compared: dict[str, Collection[Check]] = {}
    for path, before, after in edits:
        present = compared[path] = _matches(sieve, None, path, after)
        former = _matches(sieve, present, path, before)
        for check, matches in present.items():
            left, spare = _unpaired(matches, former.get(check, []), _SAME_IN_FILE)
            new[check] += left
            old[check] += spare
    doubtful = {check for check, matches in new.items() if matches}
    for path, before, _ in edits if doubtful else ():
        for check, matches in _matches(sieve, doubtful - {*compared[path]}, path, before).items():
            old[check] += matches
    contents = {edit.path: edit.new or b"" for edit in edits}
    return {
        check: [
            Finding(check, one.path, _line_in_file(one, contents[one.path]), _first_line(one.text))
            for one in _unpaired(new[check], old[check], _SAME_ELSEWHERE)[0]
        ]
        for check in doubtful
    }


# Trying a rule on many commits asks for the same one each time.
_sieve = lru_cache(maxsize=4)(Sieve)


def _matches(
    sieve: Sieve, among: Collection[Check] | None, path: str, content: bytes | None
) -> dict[Check, list[_Match]]:
    """What the checks match in one version of a file; with `among`, only those checks."""
    is_wanted = among is None or among
    data = _source(content, path.endswith(".ipynb")) if is_wanted else b""
    found: dict[Check, list[_Match]] = {}
    lines: list[bytes] = []
    for check in sieve.passing(data) if data else ():
        if (among is None or check in among) and covers(check.within, path):
            with suppress(InvalidInput):
                for line, text in occurrences(check, path, content):
                    lines = lines or [b"", *data.split(b"\n"), b""]
                    around = lines[line - 1], lines[line + 1 + text.count("\n")]
                    found.setdefault(check, []).append(_Match(path, line, text, *around))
    return found


_Key = Callable[[_Match], object]
# What makes a match an old one, the surest first: it is untouched, or was formatted.
_SAME_IN_FILE: tuple[_Key, ...] = (
    lambda one: (one.text, one.above, one.below),
    lambda one: (one.text, one.above),
    lambda one: (one.text, one.below),
    lambda one: (one.text, one.line),
    lambda one: unformatted(one.text) or " ",
)
# It came from another file; or it is a block that opens as before, and was edited inside.
_SAME_ELSEWHERE: tuple[_Key, ...] = (
    lambda one: (one.text, one.above, one.below),
    lambda one: unformatted(one.text) or " ",
    lambda one: "\n" in one.text and (one.path, unformatted(_first_line(one.text))),
)


def _unpaired(
    new: list[_Match], old: list[_Match], keys: Sequence[_Key]
) -> tuple[list[_Match], list[_Match]]:
    for key in keys:
        if new and old:
            new, old = _less(new, old, key), _less(old, new, key)
    return new, old


def _less(these: list[_Match], those: list[_Match], key: _Key) -> list[_Match]:
    """Each of `those` cancels one of `these` that has the same key."""
    spare, left = Counter(map(key, those)), []
    for one in these:
        if (name := key(one)) and spare[name]:
            spare[name] -= 1
        else:
            left.append(one)
    return left


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def _line_in_file(match: _Match, content: bytes) -> int:
    """Jupyter saves each line of a notebook's code as a line of its file."""
    if not match.path.endswith(".ipynb"):
        return match.line
    numbers: list[int] = []
    is_code = in_source = False
    for number, line in enumerate(map(bytes.strip, content.split(b"\n")), 1):
        if line.startswith(b'"cell_type":'):
            is_code = b'"code"' in line
        elif in_source and line.startswith(b'"'):
            numbers.append(number)
        else:
            in_source = is_code and line == b'"source": ['
    return numbers[match.line - 1] if match.line <= len(numbers) else match.line


def _frozen(check: Check, work: Work) -> list[Finding]:
    existing = [edit.path for edit in work.edits if edit.old is not None]
    return [Finding(check, path) for path in covered(check.within, existing)]


def _require(check: Check, work: Work) -> Iterator[Finding]:
    """A file that was only moved is not new, and an empty one needs nothing."""
    moved = {edit.old for edit in work.edits if edit.new is None}
    new = {path: text for path, old, text in work.edits if old is None and text not in moved}
    for path in covered(check.within, new):
        if lacks(check, _source(new[path], path.endswith(".ipynb"))):
            yield Finding(check, path)


def lacks(check: Check, text: bytes) -> bool:
    return bool(text.strip()) and not regex(check.pattern, by_line=False).search(text)


def _also(check: Check, work: Work) -> list[Finding]:
    paths = [edit.path for edit in work.edits]
    if not work.is_whole or covered(check.also, paths):
        return []
    return [Finding(check, path) for path in covered(check.within, paths)[:1]]


def _message(check: Check, work: Work) -> Iterator[Finding]:
    if work.message is None:
        return
    data = work.message.replace("\r\n", "\n").strip().encode(errors="replace")
    match = regex(check.pattern, by_line=False).search(data)
    if bool(match) == (check.kind == "forbid_message"):
        line = data.count(b"\n", 0, match.start()) if match else 0
        yield Finding(check, text=data.split(b"\n")[line].decode(errors="replace"))


@lru_cache(maxsize=8)
def _source(content: bytes | None, is_notebook: bool) -> bytes:
    """A file's text as UTF-8 with LF line ends, or a notebook's code; empty if it is not text."""
    # UTF-16 has NULs too, but not so many in a row. Guessing a picture's encoding would take long.
    if not content or b"\0\0\0\0\0\0" in content:
        return b""
    try:
        text = decode(content)
    except BadFile:  # In most other encodings, code is still ASCII.
        text = content.decode(errors="replace")
    if is_notebook:
        # One cell's code, as an agent's tool gives it, stays as it is.
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
            codes = filter(None, ("".join(cell["source"]) for cell in cells))
            text = "".join(code.removesuffix("\n") + "\n" for code in codes)
    # Code may have a NUL in a string.
    return b"" if "\0\0" in text else unix_lines(text.replace("\0", " ")).encode(errors="replace")


_JUDGES: dict[str, Callable[[Check, Work], Iterable[Finding]]] = {
    "require": _require,
    "frozen": _frozen,
    "also": _also,
    "message": _message,
    "forbid_message": _message,
}
