"""How costs are shown: as a table, with bars on a terminal, and as CSV."""

import io
import sys

import click

from memkit.cli.tables import table
from memkit.model.text import one_line
from memkit.work.costs.report import Cost, CostReport, CostRow

_FIGURES = ("input", "output", "cache_read", "cache_write", "turns")
_BAR = 12


def report_view(report: CostReport) -> str:
    most = max((row.cost.usd for row in report.rows), default=0)
    bars = [""] if most and sys.stdout.isatty() else []
    rows = [
        [_label(row), *_cells(row.cost), *(_bar(row.cost.usd / most) for _ in bars)]
        for row in report.rows
    ]
    header = [report.by, *(name.replace("_", " ") for name in _FIGURES), "cost", *bars]
    total = ["total:", *_cells(report.total), *bars] if len(rows) > 1 else None
    text = table(header, rows, numbers=range(1, 7), total=total)
    parts = [text or "No usage is recorded.", "\n".join(map(one_line, report.notes))]
    if about := report.about:
        heading = f"{about['kind'].capitalize()} {about['id']}: {about['title']}"
        parts.insert(0, click.style(one_line(heading), bold=True))
    return "\n\n".join(filter(None, parts))


def report_csv(report: CostReport) -> str:
    """One record for each row. `usd` is empty where nothing had a price."""
    import csv

    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    titled = ["title"] if report.by == "session" else []
    writer.writerow([report.by, *titled, *_FIGURES, "usd", "unpriced"])
    for key, label, cost, _ in report.rows:
        title = [_inert(label.removeprefix(key).strip()) if key else ""] * len(titled)
        usd = "" if cost.known_usd is None else f"{cost.known_usd:.6f}"
        writer.writerow(
            [_inert(key or ""), *title, *cost[:5], usd, _inert(" ".join(cost.unpriced))]
        )
    return output.getvalue().rstrip("\n")


def _label(row: CostRow) -> str:
    """A session that took over from another has the same title, so its day tells them apart."""
    return f"{row.label} ({row.started[:10]})" if row.started else row.label


def _cells(cost: Cost) -> list[object]:
    return [*cost[:5], cost.dollars]


def _bar(share: float) -> str:
    full, eighths = divmod(round(share * _BAR * 8), 8)
    return "█" * full + " ▏▎▍▌▋▊▉"[eighths].strip()


def _inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    line = one_line(text)
    return "'" + line if line.startswith(("=", "+", "-", "@")) else line
