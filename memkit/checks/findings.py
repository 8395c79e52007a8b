"""Which checks a piece of work breaks. It reads nothing: callers say what the work was."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from memkit.checks.patterns import Occurrence, language_of, matching_code, matching_lines, regex
from memkit.model.checks import Check
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.patterns import path_matches, scope_patterns
from memkit.model.text import decode

# A team's rules hold their own bad examples.
_RULES_FOLDER = ".memkit/"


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
    found: list[Finding] = []
    for check in (check for check in checks if check.kind in _JUDGES):
        with suppress(InvalidInput):  # A bad pattern that came in by sync costs only its check.
            found += _JUDGES[check.kind](check, work)
    return found


def covers(patterns: Sequence[str], path: str) -> bool:
    """Whether a check's paths take in a file. Exceptions alone leave every other file in."""
    if path.startswith(_RULES_FOLDER) and not any(_RULES_FOLDER in one for one in patterns):
        return False
    meant = scope_patterns(tuple(patterns))
    if all(pattern.startswith("!") for pattern in patterns):
        return not path_matches([pattern[1:] for pattern in meant], path)
    return path_matches(meant, path)


def occurrences(check: Check, path: str, content: bytes | None) -> list[Occurrence]:
    """Where a `forbid` or `forbid_code` check matches a file, new or not."""
    data = _source(content, path.endswith(".ipynb")) if content else b""
    if check.kind == "forbid":
        return list(matching_lines(check.pattern, data))
    language = language_of(path)
    return list(matching_code(check.pattern, data, language)) if language else []


def _added(check: Check, work: Work) -> Iterator[Finding]:
    edits = [edit for edit in work.edits if covers(check.within, edit.path)]
    new = [(edit, one) for edit in edits for one in occurrences(check, edit.path, edit.new)]
    if not new:
        return
    old = [(edit, one) for edit in edits for one in occurrences(check, edit.path, edit.old)]
    for key in _SAMENESS:
        new, old = _less(new, old, key), _less(old, new, key)
    for edit, (line, text) in new:
        yield Finding(check, edit.path, line, text.strip().partition("\n")[0])


_Placed = tuple[Edit, Occurrence]


def _less(these: list[_Placed], those: list[_Placed], key: Callable[..., object]) -> list[_Placed]:
    """Each of `those` cancels one of `these` that has the same key."""
    spare, left = Counter(key(*one) for one in those), []
    for one in these:
        if (name := key(*one)) and spare[name]:
            spare[name] -= 1
        else:
            left.append(one)
    return left


def _unformatted(text: str) -> str:
    """Text without what a formatter changes."""
    return "".join(text.split()).replace("'", '"').replace(",)", ")")


# What makes a match an old one, the surest first: it is untouched; it was formatted; it came from
# another file; or it is a block that opens as before, and was edited inside.
_SAMENESS: tuple[Callable[[Edit, Occurrence], object], ...] = (
    lambda edit, one: (edit.path, one),
    lambda edit, one: (edit.path, _unformatted(one.text)),
    lambda edit, one: _unformatted(one.text) or " ",
    lambda edit, one: "\n" in one.text and (edit.path, _unformatted(one.text.partition("\n")[0])),
)


def _frozen(check: Check, work: Work) -> Iterator[Finding]:
    for edit in work.edits:
        if edit.old is not None and covers(check.within, edit.path):
            yield Finding(check, edit.path)


def _also(check: Check, work: Work) -> Iterator[Finding]:
    paths = [edit.path for edit in work.edits]
    if work.is_whole and not any(covers(check.also, path) for path in paths):
        yield from [Finding(check, path) for path in paths if covers(check.within, path)][:1]


def _message(check: Check, work: Work) -> Iterator[Finding]:
    if work.message is None:
        return
    data = work.message.replace("\r\n", "\n").strip().encode(errors="replace")
    match = regex(check.pattern, by_line=False).search(data)
    if bool(match) == (check.kind == "forbid_message"):
        line = data.count(b"\n", 0, match.start()) if match else 0
        yield Finding(check, text=data.split(b"\n")[line].decode(errors="replace"))


@lru_cache(maxsize=4096)
def _source(content: bytes, is_notebook: bool) -> bytes:
    """A file's text as UTF-8 with LF line ends, or a notebook's code; empty if it is not text."""
    try:
        text = decode(content)
    except BadFile:
        return b""
    if is_notebook:
        try:
            cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
            text = "\n".join("".join(cell["source"]) for cell in cells)
        except (ValueError, LookupError, TypeError):
            pass  # One cell's code, as an agent's tool gives it.
    return b"" if "\0" in text else text.replace("\r\n", "\n").encode(errors="replace")


_JUDGES: dict[str, Callable[[Check, Work], Iterable[Finding]]] = {
    "forbid": _added,
    "forbid_code": _added,
    "frozen": _frozen,
    "also": _also,
    "message": _message,
    "forbid_message": _message,
}
