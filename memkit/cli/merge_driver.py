"""The command that git calls to merge a file of the store."""

from pathlib import Path

import click

from memkit.cli.options import Command
from memkit.environment import Environment


# A path in the store may start with a dash.
@click.command("merge", cls=Command, context_settings={"allow_interspersed_args": False})
@click.argument("base", type=Path)
@click.argument("ours", type=Path)
@click.argument("theirs", type=Path)
@click.argument("path")
def command(base: Path, ours: Path, theirs: Path, path: str) -> None:
    """Merge one file by field, into OURS."""
    from memkit.sync.merge_driver import merge_for_git

    merge_for_git(Environment.of_process().folder, base, ours, theirs, path)
