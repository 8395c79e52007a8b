import click

from memkit.cli.app import App
from memkit.cli.approval import decision_line
from memkit.cli.options import Command
from memkit.proposals.decide import reject
from memkit.proposals.unsigned import match_unsigned, revert
from memkit.view import View


@click.command("reject", cls=Command)
@click.argument("ref")
@click.option(
    "--reason", required=True, metavar="TEXT", help="Why. Whoever offers it again is told this."
)
@click.option(
    "--only", multiple=True, metavar="REF", help="Reject just this entry; the rest keeps waiting."
)
@click.pass_obj
def command(app: App, ref: str, reason: str, only: list[str]) -> None:
    """Turn a proposal down, or revert an unsigned change."""
    if match_unsigned(View(app.store), ref):
        written = revert(app.store, ref, reason=reason)
    else:
        written = reject(app.store, ref, reason, only=only)
    app.show(written, decision_line(written))
