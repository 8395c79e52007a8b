"""Finding a user's regular expression or code pattern in a text, in time that cannot run away."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise, product
from typing import Any, NamedTuple

from memkit.model.checks import Check
from memkit.model.errors import InvalidInput

REGEX_KINDS = ("forbid", "require", "message", "forbid_message")
_SUFFIXES = {
    "python": "py pyi ipynb bzl",
    "typescript": "vue svelte mts cts ts",
    "tsx": "tsx",
    "javascript": "js jsx mjs cjs",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "kotlin": "kt kts",
    "swift": "swift",
    "ruby": "rb rake gemspec",
    "php": "php",
    "csharp": "cs",
    "c": "c",
    "cpp": "cpp cc cxx h hpp hh cu",
    "scala": "scala sc sbt",
    "dart": "dart",
    "elixir": "ex exs",
    "haskell": "hs",
    "lua": "lua",
    "solidity": "sol",
    "bash": "sh bash zsh",
    "nix": "nix",
    "hcl": "tf hcl",
    "css": "css scss",
    "html": "html htm",
    "json": "json",
    "yaml": "yaml yml",
}
LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# Standing alone, a call parses as a conversion in Go and as a macro in C.
_CALL_CONTEXTS = {"go": "func _() { %s }", "c": "void _() { %s; }"}
_EITHER_QUOTE = ("python", "typescript", "tsx", "javascript", "ruby", "php", "lua", "dart", "css")
_STRING = r"""("[^"'\\]*"|'[^"'\\]*')"""
_MOST_STRINGS = 4
_METAVARIABLE = r"\$+[A-Z_][A-Z0-9_]*|\$\$\$"


class Occurrence(NamedTuple):
    """The whole line that a regular expression matched, or the code that a pattern did."""

    line: int
    text: str


@lru_cache(maxsize=1024)
def regex(pattern: str, *, by_line: bool = True) -> Any:
    """A compiled RE2 expression for bytes. `^` and `$` match at each line."""
    import re2

    try:
        return re2.compile(_multiline(pattern), _options(by_line))
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise InvalidInput(
            f"the regular expression '{pattern}' is not valid: {cause}",
            hint="the syntax is RE2's, which has no look-ahead, look-behind or back-reference",
        ) from None


def _multiline(pattern: str) -> bytes:
    return b"(?m)" + pattern.encode(errors="replace")


def _options(by_line: bool) -> Any:
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl = False, True, by_line
    return options


class Sieve:
    """Tells in one pass over a text which of many content checks may match it.

    For a code pattern it looks for the words, since parsing is what takes time.
    """

    def __init__(self, checks: Sequence[Check]) -> None:
        import re2

        self._checks = checks
        self._set = re2.Set.SearchSet(_options(by_line=True))
        # RE2 reports no match when it runs out of memory. This one always matches, to show that.
        numbers = {r"\z": self._set.Add(rb"\z")}
        self._by_first: dict[int, list[tuple[Check, set[int]]]] = defaultdict(list)
        for check in checks:
            signs = [check.pattern] if check.kind == "forbid" else _word_patterns(check.pattern)
            with suppress(re2.error):
                for sign in (sign for sign in signs if sign not in numbers):
                    numbers[sign] = self._set.Add(_multiline(sign))
                needed = {0, *(numbers[sign] for sign in signs)}
                self._by_first[max(needed)].append((check, needed))
        try:
            self._set.Compile()
        except re2.error:  # Together they are too large.
            self._set = None

    def passing(self, data: bytes) -> Sequence[Check]:
        matched = set(self._set.Match(data) or ()) if self._set else set()
        if not matched:
            return self._checks
        near = (one for number in matched for one in self._by_first.get(number, ()))
        return [check for check, needed in near if needed <= matched]


def _word_patterns(pattern: str) -> list[str]:
    return [rf"\b{word}\b" if word.isascii() else word for word in _words(pattern)]


@lru_cache(maxsize=1024)
def _words(pattern: str) -> list[str]:
    return re.findall(r"\w+", " ".join(fixed_parts(pattern)))


def matching_lines(pattern: str, data: bytes) -> Iterator[Occurrence]:
    search, start, line = regex(pattern).search, 0, 1
    while start < len(data) and (match := search(data, start)):
        first = data.rfind(b"\n", 0, match.start()) + 1
        if first == len(data):  # What follows the last line end is no line.
            return
        last = data.find(b"\n", match.end())
        last = len(data) if last < 0 else last
        line += data.count(b"\n", start, first)
        yield Occurrence(line, data[first:last].decode(errors="replace"))
        start, line = last + 1, line + 1


def language_of(path: str) -> str | None:
    return LANGUAGES.get(path.rpartition(".")[2].lower())


def fixed_parts(pattern: str) -> list[str]:
    """The text of a code pattern around its metavariables."""
    return re.sub(_METAVARIABLE, " ", pattern).split()


def matching_code(pattern: str, data: bytes, language: str) -> Iterator[Occurrence]:
    if not all(word.encode() in data for word in _words(pattern)):
        return
    spellings = _in_either_quote(pattern) if language in _EITHER_QUOTE else [pattern]
    rules: list[dict[str, Any]] = [{"pattern": one} for one in spellings]
    if language in _CALL_CONTEXTS and re.fullmatch(r"(?s)[\w$.]+\(.*\)", pattern.strip()):
        context = _CALL_CONTEXTS[language] % pattern
        rules = [{"pattern": {"context": context, "selector": "call_expression"}}]
    try:
        nodes = _parsed(data, language).find_all(any=rules)
    except RuntimeError:  # The pattern is not one piece of code in this language.
        return
    for node in nodes:
        yield Occurrence(node.range().start.line + 1, node.text())


def _in_either_quote(pattern: str) -> list[str]:
    parts = re.split(_STRING, pattern, maxsplit=_MOST_STRINGS)
    choices = (
        (f'"{part[1:-1]}"', f"'{part[1:-1]}'") if number % 2 else (part,)
        for number, part in enumerate(parts)
    )
    return list(map("".join, product(*choices)))


def code_in(path: str, data: bytes) -> bytes:
    """A file's code, line for line. Of a Vue or Svelte component, that is its scripts."""
    if not path.lower().endswith((".vue", ".svelte")):
        return data
    parts = re.split(rb"""(?i)(<script\b(?:[^<>"]|"[^"]*")*+>|</script>)""", data)
    return b"".join(
        part if before[:7].lower() == b"<script" else b"\n" * part.count(b"\n")
        for before, part in pairwise([b"", *parts])
    )


@lru_cache(maxsize=4)
def _parsed(data: bytes, language: str) -> Any:
    from ast_grep_py import SgRoot

    return SgRoot(data.decode(errors="replace"), language).root()
