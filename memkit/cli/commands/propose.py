from typing import IO, Any

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written
from memkit.cli.options import Command, reason_option, secret_options, text_argument
from memkit.model.errors import InvalidInput
from memkit.model.limits import ENTRY_BYTES
from memkit.proposals.create import amend, propose

_LARGEST_PATCH = 16 * ENTRY_BYTES


@click.command("propose", cls=Command)
@click.argument("title", required=False)
@click.option("--body", metavar="TEXT", help="The rationale; - reads standard input.")
@click.option(
    "--patch",
    type=click.File("rb"),
    help="A unified diff against the store; - reads standard input.",
)
@click.option("--amend", "amended", metavar="REF", help="Revise this proposal instead.")
@click.option("--withdraw", "withdrawn", metavar="REF", help="Take this proposal back.")
@reason_option
@secret_options
@click.pass_obj
def command(
    app: App,
    /,
    title: str | None,
    body: str | None,
    patch: IO[bytes] | None,
    amended: str | None,
    withdrawn: str | None,
    **options: Any,
) -> None:
    """Offer an improvement for a person to approve.

    With no rationale it gets the template: problem, evidence, root cause, change, what it affects,
    risks, benefit, how to verify, how to roll back. To propose an entry, use --propose on add.
    """
    if withdrawn:
        from memkit.cli.approval import decision_line
        from memkit.proposals.decide import withdraw

        written = withdraw(app.store, withdrawn, options["reason"])
        app.show(written, decision_line(written))
        return
    diff = patch.read(_LARGEST_PATCH + 1) if patch else None
    if diff and len(diff) > _LARGEST_PATCH:
        raise InvalidInput("a patch cannot be larger than 16 MiB")
    body = text_argument(body)
    if amended:
        written = amend(app.store, amended, title=title, body=body, patch=diff, **options)
    elif title:
        written = propose(app.open(create=True), title, body, patch=diff, **options)
    else:
        raise click.UsageError("a proposal needs a TITLE", click.get_current_context())
    show_written(app, written, "Proposed")
