from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written
from memkit.cli.options import Command, write_options
from memkit.memory.hand_edits import save
from memkit.model.text import counted


@click.command("save", cls=Command)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@write_options
@click.pass_obj
def command(app: App, /, paths: list[str], **options: Any) -> None:
    """Turn hand edits in the store's folder into memory.

    An agent's edits of gated files go to a proposal. The files are put back, with a copy of each
    under .git/memkit/set-aside/.
    """
    written = save(app.store, paths, **options)
    count = len(written.entries)
    several = f"Saved {counted(count, 'entry') if count else 'the edits'}"
    show_written(app, written, None if count == 1 else several)
