"""A Markdown file cut into header and body, such that the pieces join to the same text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memkit.model.errors import BadFile

_OPENING = re.compile(r"(?:[ \t]*\r?\n)*+---[ \t]*\r?\n")
_CLOSING = re.compile(r"^---[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_STARTS_WITH_KEY = (
    r"""(?:[ \t]*(?:#.*)?\r?\n)*+ *(?:\{|(?:"[^"\n]*"|'[^'\n]*'|[\w<$@][^\n:]*) *:\s)"""
)
_FENCED_HEADER = r"\s*(?:```.*\s+---|---\s+```.*|(?<=[^\S\n])---)[ \t]*\r?\n"
FENCED_HEADER = "its header is indented or in a code fence, and so counts as text; start with ---"
_LINE = r"[^\n]*\n|[^\n]+"
_FENCE = r"[ \t]*(`{3,}+(?!.*`)|~{3,})(.*)"


class Document(NamedTuple):
    """`opening` and `closing` are the delimiter lines; both are empty if there is no header."""

    opening: str
    header: str
    closing: str
    rest: str

    @property
    def text(self) -> str:
        return "".join(self)

    @property
    def body(self) -> str:
        """The text without the blank line after the header and the file's final line end."""
        newline = self.newline
        rest = self.rest.removeprefix(newline) if self.opening else self.rest
        return rest.removesuffix(newline)

    @property
    def newline(self) -> str:
        first_line = (self.opening or self.rest).partition("\n")[0]
        return "\r\n" if first_line.endswith("\r") else "\n"

    def with_header(self, header: str) -> "Document":
        if self.opening:
            return self._replace(header=header)
        rule = "---" + self.newline
        gap = self.newline if self.rest else ""
        return Document(rule, header.replace("\n", self.newline), rule, gap + self.rest)

    def with_body(self, body: str) -> "Document":
        if body == self.body:
            return self
        newline = self.newline
        closing = self.closing if self.closing.endswith("\n") else self.closing + newline
        return self._replace(closing=closing, rest=newline + body + newline if body else "")


def split_document(text: str) -> Document:
    """Find the header. A note that merely opens with a horizontal rule has none."""
    opening = _OPENING.match(text)
    if not opening:
        return Document("", "", "", text)
    closing = _CLOSING.search(text, opening.end())
    header = text[opening.end() : closing.start() if closing else None]
    is_header = starts_with_key(header)
    if closing and (is_header or not header.strip()):
        return Document(opening[0], header, closing[0], text[closing.end() :])
    if is_header:
        raise BadFile("the header has no closing --- line", line=opening[0].count("\n"))
    return Document("", "", "", text)


def starts_with_key(text: str) -> bool:
    return text.startswith("id: ") or bool(re.match(_STARTS_WITH_KEY, text))


def has_fenced_header(text: str) -> bool:
    """Whether a file was pasted from a chat with its code fence or indentation."""
    fence = re.match(_FENCED_HEADER, text)
    return bool(fence and starts_with_key(text[fence.end() :]))


def first_heading(body: str) -> str | None:
    """The text of the first heading outside code fences."""
    headings = (re.match(r"#{1,6}[ \t]+(\S.*)", line) for line in prose_lines(body))
    return next((heading[1].strip() for heading in headings if heading), None)


def prose_of(body: str) -> str:
    """The body without headings and comments: empty for a template that nobody filled in."""
    lines = (line for line in body.split("\n") if not re.match(r"#{1,6} |<!--.*-->\s*$", line))
    return "\n".join(lines).strip()


def is_conflict_marker(line: str) -> bool:
    """Whether a line opens or closes a conflict. The line between the sides may be a heading's."""
    return bool(re.match(r"(?:<{7}|>{7})(?: [^<>]|\s*$)", line))


def prose_lines(text: str) -> Iterator[str]:
    """The lines outside code fences, each with its end."""
    before = ""
    for line, fence in fenced_lines(text):
        if not fence and not before:
            yield line
        before = fence


def fenced_lines(text: str) -> list[tuple[str, str]]:
    """Each line with its end, and the code fence that is open after it, if one is."""
    lines, fence = [], ""
    for line in re.findall(_LINE, text):
        if found := re.match(_FENCE, line):
            closes = found[1].startswith(fence) and not found[2].strip()
            fence = found[1] if not fence else "" if closes else fence
        lines.append((line, fence))
    return lines
