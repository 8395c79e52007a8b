from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written
from memkit.cli.options import Command, write_options
from memkit.memory.undo import undo


@click.command("undo", cls=Command)
@click.argument("commit", required=False)
@click.option("--reopen", is_flag=True, help="Let an approved proposal wait again.")
@write_options
@click.pass_obj
def command(app: App, /, commit: str | None, **options: Any) -> None:
    """Take back the last change, or an older one, with a new commit.

    Each further undo goes one change further back. To redo, undo the undo by its commit.
    """
    written = undo(app.store, commit, **options)
    show_written(app, written, f"Undone in {(written.commit or '')[:8]}")
