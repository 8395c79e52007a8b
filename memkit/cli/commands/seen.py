from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written
from memkit.cli.options import Command, write_options


@click.command("seen", cls=Command)
@click.argument("ref")
@write_options
@click.pass_obj
def command(app: App, /, ref: str, **options: Any) -> None:
    """Count that an entry proved true again.

    Its anchors move to the project's files as they are now.
    """
    show_written(app, app.store.seen(ref, **options))
