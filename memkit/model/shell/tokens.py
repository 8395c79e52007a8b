"""Splitting a flat line of sh, one in which nothing nests, into words and operators."""

import re
from collections.abc import Iterator

# A quote that is not closed runs to the end, so no part of the line is read twice. No group
# repeats possessively, which Python gets wrong before 3.11.5.
_TOKEN = r"""(?sx)
    (?:[ \t\r]|\\\r?\n|\#[^\n]*)+
    |(?P<redirect>\d*+(?:<<<|<<-?|>>|[<>]&|>\||<>|[<>])|&>>?)
    |(?P<operator>&&|\|[|&]?|\([ \t]*+\)|[;&()\n])
    |(?P<word>(?:
        [^ \t\r\n;&|()<>'"`\\$]++|\\\r\n|\\.?|\$'(?:[^'\\]|\\.)*'?|\$|'[^']*'?|`(?:[^`\\]|\\.)*`?
        |"(?:[^"\\`]|\\.|`(?:[^`\\]|\\.)*`?)*"?
        |(?<==)\((?:(?<=\s)\#[^\n]*+|(?<!\s)\#|[^()'"\#]|'[^']*'|"(?:[^"\\]|\\.)*")*\)
    )+)"""
_NESTING = r"\$\(|[<>(]\(|(?<!<)<<(?!<)|\[\[|\bcase\s|\$\{(?!\w+\})"

Token = tuple[str, str]
"""A `word` as it is typed, a `redirect` or an `operator`."""


def is_flat(line: str) -> bool:
    """Whether `tokens` can split it with no help from the parser."""
    return not re.search(_NESTING, line)


def tokens(line: str) -> Iterator[Token]:
    for found in re.finditer(_TOKEN, line):
        if found.lastgroup:
            yield found.lastgroup, found[0]


def without_nesting(line: str) -> str:
    """A flat line with all that this one might run, and more: any quoted text may be a command."""
    line = re.sub(r"\\\r?\n|\0\d*", "", line)
    line = re.sub(r"\$\(|[<>]\(|<<+|[`()#]", ";", line)
    readings = (re.sub(r"""['"\\]""", filler, line) for filler in ("", ";"))
    return "\n".join(dict.fromkeys(part for one in readings for part in re.split("[;\n]", one)))
