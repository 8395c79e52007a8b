import sys
from pathlib import Path

import click

from memkit.cli.options import Group
from memkit.environment import Environment

# A path in the store may start with a dash.


@click.group("git-hook", cls=Group, hidden=True)
def command() -> None:
    """What git calls: its hooks and the merge driver."""


@command.command("pre-commit")
def pre_commit() -> None:
    """Check what is staged."""
    from memkit.write.git_hooks import check_staged

    check_staged(Environment.of_process().folder)


@command.command("pre-receive")
def pre_receive() -> None:
    """Check a push, on a server."""
    from memkit.write.git_hooks import check_push

    check_push(Environment.of_process().folder, sys.stdin)


@command.command("merge", context_settings={"allow_interspersed_args": False})
@click.argument("base", type=Path)
@click.argument("ours", type=Path)
@click.argument("theirs", type=Path)
@click.argument("path")
def merge(base: Path, ours: Path, theirs: Path, path: str) -> None:
    """Merge one file by field, into OURS."""
    from memkit.sync.merge_driver import merge_for_git

    merge_for_git(Environment.of_process().folder, base, ours, theirs, path)
