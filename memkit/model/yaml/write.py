"""Writing YAML that versions 1.1 and 1.2 read alike, and changing it a line at a time."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from memkit.model import limits
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.text import encode
from memkit.model.yaml.read import read_yaml
from memkit.model.yaml.tree import Bare, Rows, Span, Tree, spell_float, typed

_KEYWORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_PLAIN_ON_A_LINE = re.compile(r"[^\W\d_].*(?<![: ])")
_PLAIN_IN_FLOW = re.compile(r"[^\W\d_][\w ./@+-]*(?<! )")

_Edit = tuple[int, int, str]


def write_yaml(values: Mapping[str, Any]) -> str:
    """One line for each key. A `Bare` value is written as it is."""
    return "".join(_line(key, value) + "\n" for key, value in values.items())


def flow_yaml(value: Any) -> str:
    """A value on one line."""
    return _flow(value)


def splice(tree: Tree, changes: Mapping[str, Any], order: Sequence[str] = ()) -> str:
    """Set keys, or remove those set to None, leaving every other byte and all comments.

    A new key goes after the last key that precedes it in `order`, else at the end.
    """
    wanted = {key: value for key, value in {**tree.values, **changes}.items() if value is not None}
    if tree.spans is None:
        return write_yaml(wanted)
    text = tree.text if tree.text.endswith("\n") or not tree.text else tree.text + "\n"
    edits = list(_mapping_edits(text, tree.spans, tree.values, wanted, order))
    newline = "\r\n" if "\r\n" in text else "\n"
    for start, end, new in sorted(edits, key=lambda edit: edit[:2])[::-1]:
        text = text[:start] + new.replace("\n", newline) + text[end:]
    if len(text.encode(errors="replace")) > limits.HEADER_BYTES:
        raise InvalidInput(f"the fields would take more than {limits.HEADER_BYTES // 1024} KiB")
    with suppress(BadFile):
        if _same(read_yaml(encode(text).decode()).values, wanted):
            return text
    raise BadFile("its YAML is laid out in a way that memkit cannot change safely")


def _mapping_edits(
    text: str,
    spans: dict[str, Span],
    old: Mapping[str, Any],
    new: Mapping[str, Any],
    order: Sequence[str] = (),
) -> Iterator[_Edit]:
    for key, span in spans.items():
        if key not in new:
            yield _removal(text, span)
        elif not _same(old[key], new[key]):
            yield from _value_edits(text, span, key, old[key], new[key])
    first = next(iter(spans.values()), None)
    indent = text[_line_start(text, first.start) : first.start] if first else ""
    added = [key for key in new if key not in spans]
    for key in sorted(added, key=lambda key: order.index(key) if key in order else len(order)):
        before = [*spans] if key not in order else order[: order.index(key)]
        ends = [spans[other].end for other in before if other in spans]
        at = _line_end(text, max(ends)) if ends else 0 if first else len(text)
        yield at, at, f"{indent}{_line(key, new[key])}\n"


def _value_edits(text: str, span: Span, key: str, old: Any, new: Any) -> Iterator[_Edit]:
    if isinstance(span.children, dict) and isinstance(new, Mapping) and new:
        yield from _mapping_edits(text, span.children, old, new)
        return
    if isinstance(span.children, list) and isinstance(new, list | tuple) and new:
        stays = [any(_same(item, other) for other in new) for item in old]
        kept = [item for item, keep in zip(old, stays, strict=True) if keep]
        dash = text[_line_start(text, span.children[0].start) : span.children[0].start]
        if _same(kept, list(new[: len(kept)])) and dash.strip() == "-":
            for child, keep in zip(span.children, stays, strict=True):
                if not keep:
                    yield _removal(text, child)
            at = _line_end(text, span.end)
            yield at, at, "".join(f"{dash}{_flow(item)}\n" for item in new[len(kept) :])
            return
    comments = _comments(text, span)
    indent = text[_line_start(text, span.start) : span.start]
    yield span.start, span.end, "".join(f"{c}\n{indent}" for c in comments) + _line(key, new)


def _removal(text: str, span: Span) -> _Edit:
    end = _line_end(text, span.end)
    comments = [*_comments(text, span), text[span.end : end].strip()]
    return _line_start(text, span.start), end, "".join(f"{c}\n" for c in comments if c)


def _comments(text: str, span: Span) -> list[str]:
    """Comments among the lines of a block collection, which outlive it."""
    if span.children is None:
        return []
    children = span.children.values() if isinstance(span.children, dict) else span.children
    found: list[str] = []
    at = span.start
    for child in children:
        found += re.findall(r"(?<=\s)#[^\r\n]*", text[at : child.start]) + _comments(text, child)
        at = child.end
    return found


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _line_end(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)


def _same(written: Any, value: Any) -> bool:
    if isinstance(written, dict) and isinstance(value, Mapping):
        return written.keys() == value.keys() and all(_same(written[k], value[k]) for k in written)
    if isinstance(written, list) and isinstance(value, list | tuple):
        return len(written) == len(value) and all(map(_same, written, value))
    if isinstance(written, str) and isinstance(value, str):
        return written == value or typed(written) is typed(value) is None
    return bool(
        typed(written) == value and isinstance(typed(written), bool) == isinstance(value, bool)
    )


def _line(key: str, value: Any) -> str:
    if isinstance(value, Rows):
        return f"{_flow(key)}:" + "".join(f"\n  - {_flow(item, 2)}" for item in value)
    is_prose = isinstance(value, str) and _is_safe(value, _PLAIN_ON_A_LINE)
    is_prose = is_prose and ": " not in value and " #" not in value
    return f"{_flow(key)}: {value if is_prose else _flow(value)}"


def _flow(value: Any, depth: int = 1) -> str:
    if isinstance(value, Bare):
        return value or "null"
    if isinstance(value, str):
        return _in_flow(value)
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float) and math.isfinite(value):
        return spell_float(value)
    if depth >= limits.NESTING:
        raise InvalidInput(f"more than {limits.NESTING} levels of nesting")
    if isinstance(value, Mapping):
        pairs = (f"{_flow(str(key))}: {_flow(item, depth + 1)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_flow(item, depth + 1) for item in value) + "]"
    raise InvalidInput(f"a field cannot hold {value!r}", hint="use text, numbers, lists and maps")


@lru_cache(maxsize=128)  # The same keys stand in every entry.
def _in_flow(text: str) -> str:
    return text if _is_safe(text, _PLAIN_IN_FLOW) else _quoted(text)


def _is_safe(text: str, pattern: re.Pattern[str]) -> bool:
    return text.isprintable() and text.lower() not in _KEYWORDS and bool(pattern.fullmatch(text))


def _quoted(text: str) -> str:
    is_plain = text.isprintable() and '"' not in text and "\\" not in text
    return '"' + (text if is_plain else "".join(map(_escaped, text))) + '"'


def _escaped(char: str) -> str:
    if char in _ESCAPES:
        return _ESCAPES[char]
    if char.isprintable() or "\ud800" <= char <= "\udfff":  # `encode` refuses the latter
        return char
    return f"\\u{ord(char):04x}" if ord(char) < 0x10000 else f"\\U{ord(char):08x}"
