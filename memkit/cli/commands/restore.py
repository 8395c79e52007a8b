from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written
from memkit.cli.options import Command, write_options


@click.command("restore", cls=Command)
@click.argument("ref")
@write_options
@click.pass_obj
def command(app: App, /, ref: str, **options: Any) -> None:
    """Bring an archived entry back."""
    show_written(app, app.store.restore(ref, **options))
