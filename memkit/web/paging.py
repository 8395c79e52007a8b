"""One page of a longer list."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

SIZE = 25

_T = TypeVar("_T")


class Page(NamedTuple, Generic[_T]):
    """One page of a list.

    `number` counts from 1. `total` is None where counting would cost too much.
    """

    rows: Sequence[_T]
    number: int
    has_more: bool
    total: int | None

    @property
    def offset(self) -> int:
        return (self.number - 1) * SIZE


def fetch_page(
    number: int, fetch: Callable[[int, int], Sequence[_T]], total: int | None = None
) -> Page[_T]:
    """`fetch` takes an offset and a limit. Past the end of a counted list is its last page."""
    number = max(1, number if total is None else min(number, -(-total // SIZE)))
    rows = fetch((number - 1) * SIZE, SIZE + 1)
    return Page(rows[:SIZE], number, len(rows) > SIZE, total)


def page_of(rows: Sequence[_T], number: int) -> Page[_T]:
    return fetch_page(number, lambda offset, limit: rows[offset : offset + limit], len(rows))
