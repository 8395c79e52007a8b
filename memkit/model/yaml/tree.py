"""YAML as it was written: values that keep their spelling, and where each one stands."""

import re
from typing import Any, NamedTuple


class Bare(str):
    """A scalar without quotes. Whether it is text or a number depends on the field."""

    __slots__ = ()


class Rows(list[Any]):
    """A list that is written with an item on each line."""


class Span(NamedTuple):
    """Offsets of a key with its value, or of a list item. Block collections have `children`."""

    start: int
    end: int
    # Quoted whole, the type would be compiled on import, which costs a hook two milliseconds.
    children: dict[str, "Span"] | list["Span"] | None = None


class Tree(NamedTuple):
    """A top-level mapping. `spans` is None if it is in flow style, which cannot be spliced."""

    text: str
    values: dict[str, Any]
    spans: dict[str, Span] | None

    def line_of(self, key: str) -> int:
        return self.text.count("\n", 0, self.spans[key].start) + 1 if self.spans else 1


_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {"true": True, "True": True, "TRUE": True}
_BOOLEANS |= {"false": False, "False": False, "FALSE": False}


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, Bare) and value in _NULLS)


def typed(value: Any) -> Any:
    """Plain JSON values. A bare scalar is a number only if it would be written back the same."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, Bare):
        return value
    if value in _NULLS:
        return None
    if value in _BOOLEANS:
        return _BOOLEANS[value]
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", value):
        return int(value)
    if (
        re.fullmatch(r"-?[0-9]+\.[0-9]+(e[+-][0-9]+)?", value)
        and spell_float(float(value)) == value
    ):
        return float(value)
    return str(value)


def spell_float(number: float) -> str:
    # YAML 1.1 takes `1e-07` for text; it needs the dot.
    text = repr(number)
    return text if "." in text else text.replace("e", ".0e")
