"""Cutting a Markdown file that holds many memories at its headings."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from memkit.importers.headers import trimmed
from memkit.model.document import fenced_lines

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


class Section(NamedTuple):
    """A heading and its text. The text before the first heading has the heading `""`."""

    heading: str
    text: str


class Keys:
    """Keys for the parts of one file. Parts of one name are numbered, so that each has its own."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._seen: Counter[str] = Counter()

    def of(self, name: str) -> str:
        plain = " ".join(name.casefold().split())[:120]
        self._seen[plain] += 1
        return f"{self._file}#{plain}" + (f"~{self._seen[plain]}" if self._seen[plain] > 1 else "")


def lines_of(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is prose, as opposed to part of a fenced block."""
    was_fenced = False
    for line, fence in fenced_lines(text):
        yield line.removesuffix("\n"), not fence and not was_fenced
        was_fenced = bool(fence)


def sections_of(text: str, levels: tuple[int, ...] = (2,)) -> list[Section]:
    parts: list[tuple[str, list[str]]] = [("", [])]
    for line, is_prose in lines_of(text):
        heading = re.match(r"(#+)\s+(\S.*)", line) if is_prose else None
        if heading and len(heading[1]) in levels:
            parts.append((re.sub(r" #+$", "", heading[2].strip()), []))
        else:
            parts[-1][1].append(line)
    return [Section(heading, trimmed("\n".join(lines))) for heading, lines in parts]


def labelled_lines(text: str) -> dict[str, str]:
    """The `Key: value` lines before the first section, also as bullets, in bold or in a table."""
    values: dict[str, str] = {}
    for line, is_prose in lines_of(sections_of(text)[0].text):
        line = re.sub(r"^\|\s*([^|]*?):?\s*\|\s*([^|]*?)\s*\|\s*$", r"\1: \2", line[:500])
        pair = re.match(r"(?:[-*>]\s+)?\**([A-Za-z][A-Za-z\s-]{0,24})\**:\**\s+(\S.*)", line)
        if pair and is_prose:
            values.setdefault(pair[1].strip().lower(), pair[2].strip())
    return values


def says_something(text: str) -> bool:
    """Whether there is more than comments, rules and white space."""
    return bool(_COMMENT.sub("", text).strip("-*_ \t\n"))


def plain_text(line: str) -> str:
    """A line without the marks of a heading, list, quote, link or bold type."""
    text = re.sub(r"^(?:\s*(?:#+|[-*+>]|\d+\.)\s+)+|\*\*|^```.*", "", line)
    return re.sub(r"\[([^][]*)\]\([^()]*\)", r"\1", text).strip()
