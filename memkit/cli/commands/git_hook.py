import sys

import click

from memkit.cli import merge_driver
from memkit.cli.options import Group
from memkit.environment import Environment


@click.group("git-hook", cls=Group, hidden=True)
def command() -> None:
    """What git calls: its hooks and the merge driver."""


command.add_command(merge_driver.command)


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
