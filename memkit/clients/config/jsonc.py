"""Changing a JSON file in place, so that its comments, order and spacing stay."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(_STRING + r"|(\A\ufeff|//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|(,)(?=\s*[]}])", re.DOTALL)
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()

_Splice = tuple[int, int, str]


class _Member(NamedTuple):
    """An object's pair, which starts at its key, or an array's item."""

    key: str | None
    value: Any
    start: int
    value_start: int
    end: int


def read_json(text: str) -> Any:
    """JSON that may have comments and trailing commas. Anything else raises `ValueError`."""
    return json.loads(_blanked(_LAST_COMMA, _blanked(_COMMENT, text)), parse_constant=_refuse)


def rewrite_json(text: str, wanted: Any) -> str:
    """The text, changed no more than is needed for it to read as `wanted`."""
    while (found := read_json(text)) != wanted:
        source = _Source(text)
        for start, end, new in sorted(source.step(source.skip(0), found, wanted), reverse=True):
            text = text[:start] + new + text[end:]
    return text


def comments_in(text: str) -> list[str]:
    return [comment for comment in _COMMENT.findall(text) if comment.startswith("/")]


def _refuse(constant: str) -> None:
    """Python reads `NaN`, which equals nothing, so that a rewrite would never be finished."""
    raise ValueError(f"{constant} is not JSON")


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[1]) if match[1] else match[0], text)


class _Source:
    """A JSON text that may have comments.

    `code` is the text with blanks for its comments, and `strict` also for trailing commas.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.code = _blanked(_COMMENT, text)
        self.strict = _blanked(_LAST_COMMA, self.code)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'\n([ \t]+)"', text)
        self.unit = indented[1] if indented else "  "

    def skip(self, position: int) -> int:
        gap = _GAP.match(self.code, position)
        assert gap, "the pattern matches the empty string"
        return gap.end()

    def step(self, start: int, old: Any, new: Any) -> list[_Splice]:
        """The splices of one change that brings the value at `start` nearer to `new`."""
        end = _DECODER.raw_decode(self.strict, start)[1]
        if type(old) is not type(new) or not isinstance(old, dict | list):
            return [(start, end, self._spelled(new, self._margin(start)))]
        members = list(self._members(start, end))
        if isinstance(new, dict):
            # Of two pairs with one key, the later one counts.
            for member in {member.key: member for member in members}.values():
                if member.key not in new:
                    return self._removal(start, end, member)
                if member.value != new[member.key]:
                    return self.step(member.value_start, member.value, new[member.key])
            key = next(key for key in new if key not in old)
            return self._addition(start, end, members, json.dumps(key) + ": ", new[key])
        for number, member in enumerate(members):
            if new[number : number + 1] != [member.value]:
                if len(old) > len(new):
                    return self._removal(start, end, member)
                return self.step(member.value_start, member.value, new[number])
        return self._addition(start, end, members, "", new[len(old)])

    def _members(self, start: int, end: int) -> Iterator[_Member]:
        position = start + 1
        while (first := self.skip(position)) < end - 1:
            key, value_start = None, first
            if self.code[start] == "{":
                key, position = _DECODER.raw_decode(self.strict, first)
                value_start = self.skip(position)
            value, position = _DECODER.raw_decode(self.strict, value_start)
            yield _Member(key, value, first, value_start, position)

    def _addition(
        self, start: int, end: int, members: list[_Member], label: str, value: Any
    ) -> list[_Splice]:
        outer = self._margin(start)
        tail = len(self.text[: end - 1].rstrip())
        if not members:
            margin = outer + self.unit
            lines = ["", margin + label + self._spelled(value, margin), outer]
            return [(tail, end - 1, self.newline.join(lines))]
        last = members[-1]
        if "\n" in self.text[start:end]:
            margin = self._margin(last.start)
            added = self.newline + margin + label + self._spelled(value, margin)
        else:
            added = " " + label + json.dumps(value, ensure_ascii=False)
        if "," in self.code[last.end : end]:
            return [(tail, tail, added + ",")]
        return [(last.end, tail, "," + self.text[last.end : tail] + added)]

    def _removal(self, start: int, end: int, member: _Member) -> list[_Splice]:
        before, after = self.text[start + 1 : member.start], self.text[member.end : end - 1]
        margin = self.newline + self._margin(member.start)
        comments = comments_in(self.text[member.start : member.end])
        if not comments and not (before + after).replace(",", "").strip():
            return [(start + 1, end - 1, "")]
        comma = self.code.find(",", member.end, end)
        if comma < 0:
            comma = self.code.rfind(",", start, member.start)
        first = start + 1 + len(before.rstrip())
        # The line end before it may close a comment, which would then swallow what follows.
        if self.text[first - 1] != self.code[first - 1] and not re.match(r",? *\r?\n", after):
            first = member.start
        kept = "".join(margin + comment for comment in comments) + (margin if comments else "")
        return [(first, member.end, kept), *([(comma, comma + 1, "")] if comma >= 0 else [])]

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _spelled(self, value: Any, margin: str) -> str:
        text = json.dumps(value, indent=self.unit, ensure_ascii=False)
        return text.replace("\n", self.newline + margin)
