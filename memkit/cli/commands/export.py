import os
from pathlib import Path

import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.model.errors import InvalidInput
from memkit.model.text import one_line
from memkit.upkeep.export import FORMATS, export


@click.command("export", cls=Command)
@click.option(
    "--format",
    "format_",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="A digest by topic (markdown, the default), or the data whole.",
)
@click.option("--output", "-o", metavar="PATH", help="Write to this file.")
@click.pass_obj
def command(app: App, format_: str | None, output: str | None) -> None:
    """Print a digest of memory, or all its data.

    \b
      memkit export > MEMORY.md
      memkit export --format json --output backup.json

    It covers every project, unless --project names one. `memkit import --restore` reads JSON and
    JSONL back.
    """
    by_suffix = Path(output or "").suffix[1:].lower().replace("md", "markdown")
    default = by_suffix if by_suffix in FORMATS else "json" if app.json else "markdown"
    format_ = format_ or default
    if output and output != "-":
        data = export(app.store, format_).encode()
        with open(output, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
        app.tell(one_line(f"Wrote {output}"))
        app.show({"path": output, "format": format_}, "")
    elif app.json and format_ == "markdown":
        raise InvalidInput("--json and --format markdown do not go together")
    else:
        click.echo(export(app.store, format_).encode(), nl=False)
