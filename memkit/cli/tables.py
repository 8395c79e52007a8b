"""Plain tables. rich measures wide characters, but its own tables would double a read's time."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence

import click

from memkit.model.text import one_line


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    numbers: Collection[int] = (),
    total: Sequence[object] | None = None,
) -> str:
    """Cells made safe and aligned, those in the columns `numbers` to the right.

    On a terminal the widest column is cut to fit. With no rows, the table is empty.
    """
    body = [[_cell(cell) for cell in row] for row in rows]
    if not body:
        return ""
    lines = [[name.upper() for name in header], *body, *([[*map(_cell, total)]] if total else [])]
    widths = [max(width_of(line[column]) for line in lines) for column in range(len(header))]
    if sys.stdout.isatty():
        widest = widths.index(max(widths))
        excess = sum(widths) + 2 * len(widths) - 2 - (os.get_terminal_size().columns or 80)
        widths[widest] = max(widths[widest] - max(excess, 0), min(widths[widest], 20))
    texts = [
        "  ".join(_fit(cell, widths[n], right=n in numbers) for n, cell in enumerate(line)).rstrip()
        for line in lines
    ]
    return "\n".join([click.style(texts[0], dim=True), *texts[1:]])


def labelled(pairs: Iterable[tuple[str, object]]) -> str:
    """Lines of a dimmed label and its value. Empty values are left out."""
    cells = [(one_line(label), _cell(value)) for label, value in pairs]
    width = max((len(label) for label, value in cells if value), default=0)
    return "\n".join(
        f"{click.style(label.ljust(width), dim=True)}  {value}" for label, value in cells if value
    )


def listed_under(label: str, lines: Sequence[str], most: int) -> Iterator[tuple[str, str]]:
    """Pairs for `labelled`: the first few lines under one label, and a count of the rest."""
    for number, line in enumerate(lines[:most]):
        yield "" if number else label, line
    if len(lines) > most:
        yield "", f"and {len(lines) - most:,} more"


def _cell(value: object) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "" if value is None else one_line(str(value))


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _fit(text: str, width: int, *, right: bool) -> str:
    if width_of(text) > width:
        from rich.cells import set_cell_size

        return set_cell_size(text, width - 1) + "…"
    padding = " " * (width - width_of(text))
    return padding + text if right else text + padding
