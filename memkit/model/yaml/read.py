"""Reading YAML. One-line fields and plain block lists skip ruamel, which is 100 times slower."""

import json
import re
from sys import intern
from typing import Any

from memkit.model import limits
from memkit.model.errors import BadFile
from memkit.model.yaml.tree import Bare, Span, Tree

# A key with its value on the line, or with the items of a list below it, all indented alike.
_FIELD = re.compile(
    r"([A-Za-z_][\w-]{0,99}):(?: (.+)\n| ?\n(( *+)- .+\n(?:\4- .+\n)*+)?)", re.ASCII
)
_ITEM = re.compile(r" *- (.+)\n")
_QUOTED = re.compile(r'"(?:[^"\\]|\\["\\nrt]|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4})*"')
_IN_FLOW = re.compile(r"-?\w(?:[\w ./@+-]*[\w./@+-])?")

# To YAML, `title: Revert PR #12` ends at `PR`. A comment that was meant has a space after its sign.
HASH_IN_PROSE = re.compile(
    r"^((?:title|name|description|summary|applies[_ -]when): ++)(?=(?:(?! # ).)*(?<= )#\S)"
    r"""((?!# )[^\s"'\[{|>].*(?:\n +[^\s#].*)*)""",
    re.IGNORECASE | re.MULTILINE,
)


class _NotSimple(Exception):
    pass


def read_yaml(text: str) -> Tree:
    """Read a mapping, forgiving an unquoted colon in a value and tags that start with `#`."""
    if len(text) > limits.HEADER_BYTES // 4 and len(text.encode()) > limits.HEADER_BYTES:
        raise BadFile(f"more than {limits.HEADER_BYTES // 1024} KiB of YAML", line=1)
    if tree := read_simple(text):
        return tree
    from memkit.model.yaml.ruamel_events import parse

    text = _quote_hash_tags(_plain_spaces(text))
    try:
        return parse(text)
    except BadFile:
        mended = _quote_colons(text)
        if mended == text:
            raise
    return parse(mended)


def read_simple(text: str) -> Tree | None:
    """The fast path: None unless every line is a key or a list item with only one reading."""
    values: dict[str, Any] = {}
    spans: dict[str, Span] = {}
    if not text.replace("\n", "").isprintable():
        return None
    lines = text.removesuffix("\n") + "\n"
    start = 0
    try:
        while start < len(lines):
            field = _FIELD.match(lines, start)
            if not field or field[1] in values:
                return None
            values[intern(field[1])], spans[field[1]] = _simple_field(field)
            start = field.end()
    except (_NotSimple, IndexError):
        return None
    return Tree(text, values, spans)


def _simple_field(field: re.Match[str]) -> tuple[Any, Span]:
    if field[2]:
        return _simple_value(field[2], 1), Span(field.start(), field.end(2))
    if not field[3]:
        return Bare(""), Span(field.start(), field.end(1) + 1)
    items = list(_ITEM.finditer(field.string, *field.span(3)))
    span = Span(field.start(), items[-1].end(1), [Span(*item.span(1)) for item in items])
    return [_simple_value(item[1], 2) for item in items], span


def _simple_value(text: str, depth: int) -> Any:
    if text[0].isalnum():
        if ": " in text or " #" in text or text[-1] in ": ":
            raise _NotSimple
        return Bare(text)
    value, end = _flow(text, 0, depth)
    if end != len(text):
        raise _NotSimple
    return value


def _flow(text: str, at: int, depth: int) -> tuple[Any, int]:
    if text[at] not in "[{":
        if quoted := _QUOTED.match(text, at):
            return json.loads(quoted[0]) if "\\" in quoted[0] else quoted[0][1:-1], quoted.end()
        if bare := _IN_FLOW.match(text, at):
            return Bare(bare[0]), bare.end()
        raise _NotSimple
    if depth >= limits.NESTING:
        raise _NotSimple
    closer = "]" if text[at] == "[" else "}"
    items: list[Any] = []
    pairs: dict[str, Any] = {}
    at += 1
    while text[at] != closer:
        if items or pairs:
            at = _past(", ", text, at)
        value, end = _flow(text, at, depth + 1)
        if closer == "]":
            items.append(value)
        elif isinstance(value, str) and value not in pairs and end - at < 1000:
            pairs[intern(str(value))], end = _flow(text, _past(": ", text, end), depth + 1)
        else:
            raise _NotSimple
        at = end
    return items if closer == "]" else pairs, at + 1


def _past(separator: str, text: str, at: int) -> int:
    if not text.startswith(separator, at):
        raise _NotSimple
    return at + len(separator)


def _plain_spaces(text: str) -> str:
    """Text pasted from a web page has no-break spaces, which nobody can tell from YAML's own."""
    lead = r"(?m)^[ \xa0]*(?:-[ \xa0]+)?(?:[\w-]+:[ \xa0]+)?"
    return (
        re.sub(lead, lambda found: found[0].replace("\xa0", " "), text) if "\xa0" in text else text
    )


def _quote_hash_tags(text: str) -> str:
    """To YAML, `tags: #db #ci` is a comment; to the person who wrote it, it is two tags."""

    def quote(field: re.Match[str]) -> str:
        key, value = field[1], field[2]
        words = value.rstrip()
        if "\n" not in words and (gap := re.match(r"[ \t]++(?=#\w|[^'\"\[]+, *+#\w)", words)):
            quoted = json.dumps(words[gap.end() :], ensure_ascii=False)
            return key + gap[0] + quoted + value[len(words) :]
        return key + re.sub(
            r"((?:\[|,|\n *-) *)(#\w[\w/-]*)(?=[ \t]*(?:[,\]\r\n]|$))", r'\1"\2"', value
        )

    return re.sub(r"(?im)^(tags:)(.*(?:\n *- .*)*)", quote, text)


def _quote_colons(text: str) -> str:
    """`title: Deploy: step 2` is not YAML, but has only one meaning."""
    return re.sub(
        r"(?m)^([A-Za-z_][\w -]*+: ++)(?=[^\r\n]*:(?: |\r?$))([^\s\"'\[{&*!|>#%@`][^\r\n]*)",
        lambda line: line[1] + json.dumps(line[2].rstrip(), ensure_ascii=False),
        text,
    )
