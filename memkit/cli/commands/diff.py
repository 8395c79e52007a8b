import click

from memkit.cli.app import App
from memkit.cli.diffs import diff_view, proposal_view
from memkit.cli.options import Command
from memkit.proposals.diff import diff_or_preview
from memkit.proposals.preview import Preview


@click.command("diff", cls=Command)
@click.argument("ref", required=False)
@click.option(
    "--since", metavar="WHEN", help="All that changed from a commit or date, or in a span: 7d."
)
@click.pass_obj
def command(app: App, ref: str | None, since: str | None) -> None:
    """Show a change: fields as old → new, prose by word.

    REF is an entry (its last change), a proposal or a commit. Without one, it shows unsaved edits.
    """
    found = diff_or_preview(app.store, ref, since)
    differences = found.differences if isinstance(found, Preview) else found
    text = proposal_view(found) if isinstance(found, Preview) else diff_view(differences)
    app.show(differences, text)
    if not text and not app.json:
        app.tell("No changes." if ref or since else "No unsaved edits.")
