from collections import Counter
from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.options import Command, write_options
from memkit.importers.report import ImportReport
from memkit.model.text import counted, one_line

_ALIKE_SHOWN = 5


@click.command("import", cls=Command)
@click.argument("source", metavar="PATH")
@click.option("--format", metavar="FORMAT", help="The format, if it is not the one guessed.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and write nothing.")
@click.option("--verbose", "-v", is_flag=True, help="List every file and record.")
@click.option("--name", metavar="NAME", help="What later imports know the source by.")
@click.option("--overwrite", is_flag=True, help="Take the source's version of edited entries.")
@write_options
@click.pass_obj
def command(app: App, /, source: str, verbose: bool, **options: Any) -> None:
    """Bring in notes, or another tool's memory.

    \b
      memkit import ~/notes --dry-run
    """
    from memkit.importers.importing import import_path

    with app.progress("Importing") as progress:
        report = import_path(app.open(create=True), source, progress=progress, **options)
    app.show(report, lambda: _text(report, verbose))
    if report.failures:
        raise click.exceptions.Exit(1)


def _text(report: ImportReport, verbose: bool) -> str:
    lines = []
    alike: Counter[tuple[str, str | None]] = Counter()
    for outcome in report.outcomes:
        said = "; ".join(filter(None, (outcome.reason, *outcome.notes)))
        alike[outcome.result, outcome.reason] += 1
        is_news = said and alike[outcome.result, outcome.reason] <= _ALIKE_SHOWN
        if verbose or is_news or outcome.failed or outcome.notes:
            lines.append(f"{outcome.result:9}  {one_line(outcome.source)}: {one_line(said)}")
    counts = ", ".join(f"{count:,} {result}" for result, count in report.counts.items() if count)
    return "\n".join([*lines, f"{counted(len(report.outcomes), 'record')}: {counts}"])
