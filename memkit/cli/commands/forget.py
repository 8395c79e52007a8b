from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written
from memkit.cli.options import Command, write_options


@click.command("forget", cls=Command)
@click.argument("ref")
@write_options
@click.pass_obj
def command(app: App, /, ref: str, **options: Any) -> None:
    """Remove an entry. History keeps its text."""
    written = app.store.forget(ref, **options)
    show_written(app, written)
    if written.commit and not written.proposal:
        app.note(f"history keeps the text; to bring it back: memkit undo {written.commit[:8]}")
