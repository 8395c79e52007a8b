"""Reading YAML. The one-line fields that memkit writes skip ruamel, which is 100 times slower."""

import json
import re
from sys import intern
from typing import Any

from memkit.model import limits
from memkit.model.errors import BadFile
from memkit.model.yaml_tree import Bare, Span, Tree

_KEY = re.compile(r"([A-Za-z_][\w-]{0,99}): ", re.ASCII)
_QUOTED = re.compile(r'"(?:[^"\\]|\\["\\nrt]|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4})*"')
_IN_FLOW = re.compile(r"-?\w(?:[\w ./@+-]*[\w./@+-])?")


class _NotSimple(Exception):
    pass


def read_yaml(text: str) -> Tree:
    """Read a mapping, forgiving an unquoted colon in a value and tags that start with `#`."""
    if len(text) > limits.HEADER_BYTES // 4 and len(text.encode()) > limits.HEADER_BYTES:
        raise BadFile(f"more than {limits.HEADER_BYTES // 1024} KiB of YAML", line=1)
    if tree := read_simple(text):
        return tree
    from memkit.model import yaml_full

    text = _quote_hash_tags(_plain_spaces(text))
    try:
        return yaml_full.parse(text)
    except BadFile:
        mended = _quote_colons(text)
        if mended == text:
            raise
    return yaml_full.parse(mended)


def read_simple(text: str) -> Tree | None:
    """The fast path: None unless every line is a key with a value that has only one reading."""
    values: dict[str, Any] = {}
    spans: dict[str, Span] = {}
    start = 0
    try:
        for line in text.removesuffix("\n").split("\n"):
            key = _KEY.match(line)
            if not key or key[1] in values or not line.isprintable():
                return None
            values[intern(key[1])] = _simple_value(line[key.end() :])
            spans[key[1]] = Span(start, start + len(line))
            start += len(line) + 1
    except (_NotSimple, IndexError):
        return None
    return Tree(text, values, spans)


def _simple_value(text: str) -> Any:
    if text[0].isalnum():
        if ": " in text or " #" in text or text[-1] in ": ":
            raise _NotSimple
        return Bare(text)
    value, end = _flow(text, 0, 1)
    if end != len(text):
        raise _NotSimple
    return value


def _flow(text: str, at: int, depth: int) -> tuple[Any, int]:
    if text[at] not in "[{":
        if quoted := _QUOTED.match(text, at):
            return json.loads(quoted[0]), quoted.end()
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
        if inline := re.fullmatch(
            r"([ \t]+)(#\w[^\r\n]*?|[^\r\n'\"\[]+, *#\w[^\r\n]*?)(\s*)", value
        ):
            return key + inline[1] + json.dumps(inline[2], ensure_ascii=False) + inline[3]
        return key + re.sub(
            r"((?:\[|,|\n *-) *)(#\w[\w/-]*)(?=[ \t]*(?:[,\]\r\n]|$))", r'\1"\2"', value
        )

    return re.sub(r"(?im)^(tags:)(.*(?:\n *- .*)*)", quote, text)


def _quote_colons(text: str) -> str:
    """`title: Deploy: step 2` is not YAML, but has only one meaning."""
    return re.sub(
        r"(?m)^([A-Za-z_][\w -]*: +)(?=[^\r\n]*:(?: |\r?$))([^\s\"'\[{&*!|>#%@`][^\r\n]*)",
        lambda line: line[1] + json.dumps(line[2].rstrip(), ensure_ascii=False),
        text,
    )
