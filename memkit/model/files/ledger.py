"""The usage ledger: cumulative rows, one JSON object a line."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from memkit.model.errors import BadFile
from memkit.model.text import decode

TOKENS = ("input", "output", "cache_read", "cache_write")
Row = dict[str, Any]


def ledger_path(day: str, clone: str) -> str:
    return f"costs/{day[:7]}/{clone}.jsonl"


def row_key(row: Row) -> tuple[str, str, str]:
    return row["day"], row["source"], row["model"]


def largest_rows(rows: Iterable[Row]) -> list[Row]:
    """One row for each key, in key order. Where a key stands twice, the larger row counts."""
    return [row for _, row in sorted({row_key(r): r for r in sorted(rows, key=_size)}.items())]


def parse_ledger(path: str, data: bytes) -> list[Row]:
    """The rows of a file, with absent figures filled in and unknown keys kept."""
    try:
        lines = decode(data).split("\n")
    except BadFile as error:
        raise error.within(path) from None
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                rows.append(_checked(json.loads(line)))
        except (ValueError, RecursionError, OverflowError) as error:
            raise BadFile(f"not a ledger row: {error}", path=path, line=number) from None
    return rows


def render_ledger(rows: Iterable[Row]) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in largest_rows(rows))


def _checked(given: Any) -> Row:
    if not isinstance(given, dict):
        raise ValueError("expected a JSON object")
    row: Row = dict.fromkeys(("source", "day", "model", "project", "session"))
    row |= dict.fromkeys((*TOKENS, "turns"), 0) | {"usd": None} | given
    for key in ("source", "day", "model", "project", "session"):
        if not isinstance(row[key], str) and (
            row[key] is not None or key in ("source", "day", "model")
        ):
            raise ValueError(f"'{key}' must be text")
    if not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", row["day"]):
        raise ValueError("'day' must be a date such as 2026-06-02")
    for key in (*TOKENS, "turns"):
        if type(row[key]) is not int or row[key] < 0:
            raise ValueError(f"'{key}' must be a whole number")
    usd = row["usd"]
    if usd is not None and (type(usd) not in (int, float) or not math.isfinite(usd) or usd < 0):
        raise ValueError("'usd' must be dollars or null")
    return row


def extent(row: Row) -> tuple[int, int, float, bool, bool]:
    """Of two rows with one key, the one that knows more has the greater extent."""
    usd = -1 if row["usd"] is None else row["usd"]
    tokens = sum(row[key] for key in TOKENS)
    return tokens, row["turns"], round(usd, 6), bool(row["session"]), "times" in row


def _size(row: Row) -> tuple[Any, ...]:
    # The text breaks ties, so that every clone picks the same row.
    return *extent(row), json.dumps(row, sort_keys=True)


class Tokens(NamedTuple):
    """Token counts by kind.

    `input` leaves out the cache. `cache_write_1h` is a part of `cache_write`.
    """

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write
