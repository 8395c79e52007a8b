"""Reading the fields of jobs and sessions, which a person may have written by hand."""

from contextlib import suppress
from typing import Any

from memkit.model.errors import InvalidInput
from memkit.model.times import parse_time, stamp


def text_in(value: Any) -> str | None:
    return None if value in (None, "") else str(value)


def texts_in(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [text for item in items if (text := text_in(item))]


def time_in(value: Any) -> str | None:
    with suppress(InvalidInput):
        return stamp(parse_time(str(value))) if value else None
    return None


def status_in(value: Any, known: tuple[str, ...]) -> str:
    """One of the known states in any spelling; the first if it is none of them."""
    word = "_".join(str(value).lower().replace("-", " ").split())
    return word if word in known else known[0]


def one_of(value: str, known: tuple[str, ...], what: str) -> str:
    if value.lower() not in known:
        raise InvalidInput(f"'{value}' is not {what}", hint=f"use one of: {', '.join(known)}")
    return value.lower()
