"""Finding a user's regular expression or code pattern in a text, in time that cannot run away."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from memkit.model.errors import InvalidInput

_SUFFIXES = {
    "python": "py pyi ipynb bzl",
    "typescript": "ts mts cts",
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
_METAVARIABLE = r"\$+[A-Z_][A-Z0-9_]*|\$\$\$"


class Occurrence(NamedTuple):
    """The whole line that a regular expression matched, or the code that a pattern did."""

    line: int
    text: str


@lru_cache(maxsize=1024)
def regex(pattern: str, *, by_line: bool = True) -> Any:
    """A compiled RE2 expression for bytes. `^` and `$` match at each line."""
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl = False, True, by_line
    try:
        return re2.compile(b"(?m)" + pattern.encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise InvalidInput(
            f"the regular expression '{pattern}' is not valid: {cause}",
            hint="the syntax is RE2's, which has no look-ahead, look-behind or back-reference",
        ) from None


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
    # Parsing is what takes time, and most files lack a word of the pattern.
    words = re.findall(r"\w+", " ".join(fixed_parts(pattern)))
    if not all(word.encode() in data for word in words):
        return
    rules: list[dict[str, Any]] = [{"pattern": pattern}]
    if language in _CALL_CONTEXTS and re.fullmatch(r"(?s)[\w$.]+\(.*\)", pattern.strip()):
        context = _CALL_CONTEXTS[language] % pattern
        rules = [{"pattern": {"context": context, "selector": "call_expression"}}]
    try:
        nodes = _parsed(data, language).find_all(any=rules)
    except RuntimeError:  # The pattern is not one piece of code in this language.
        return
    for node in nodes:
        yield Occurrence(node.range().start.line + 1, node.text())


@lru_cache(maxsize=4)
def _parsed(data: bytes, language: str) -> Any:
    from ast_grep_py import SgRoot

    return SgRoot(data.decode(errors="replace"), language).root()
