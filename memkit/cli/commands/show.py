import click

from memkit.cli.app import App
from memkit.cli.entries import entry_json, entry_view, stale_among
from memkit.cli.options import Command
from memkit.conversations.told import use_of
from memkit.model.errors import NotFound
from memkit.model.patterns import what_it_stops
from memkit.view import View


@click.command("show", cls=Command)
@click.argument("ref")
@click.option("--at", metavar="WHEN", help="As it was at a commit or a date.")
@click.option("--raw", is_flag=True, help="Print the file as it is stored.")
@click.pass_obj
def command(app: App, ref: str, at: str | None, raw: bool) -> None:
    """Show an entry, or a pending proposal."""
    if at:
        from memkit.memory.diffs import entry_at

        entry = entry_at(app.store, ref, at)
    else:
        try:
            entry = app.store.get(ref)
        except NotFound:
            if _show_proposal(app, ref):
                return
            raise
        if entry.unreviewed and not app.store.is_agent:
            from memkit.proposals.viewed import mark_entries_viewed

            mark_entries_viewed(app.store, [entry])
        if app.store.is_agent:
            from memkit.recall.deliver import Conversation

            Conversation(View(app.store)).record("shell", "fetched", [entry])
    if raw and not app.json:
        click.echo(entry.text.encode(), nl=False)
    else:
        stale = stale_among(app, [entry])
        use = use_of(app.store, [entry.id])[entry.id]
        facts = {"effect": what_it_stops(entry), "used": use if use.total else None}
        data = entry_json(entry, stale) | {"use": use}
        app.show(data, entry_view(entry, stale, *facts.items()))


def _show_proposal(app: App, ref: str) -> bool:
    """Show the proposal that REF names. An entry that only waits in one is not memory yet."""
    from memkit.cli.diffs import proposal_view
    from memkit.proposals.find import is_named, match_proposal
    from memkit.proposals.preview import preview

    proposal = match_proposal(View(app.store), ref)
    if proposal and not is_named(ref, proposal):
        raise NotFound(
            f"'{ref}' is not memory yet: it waits in proposal {proposal.id}",
            hint=f"see it with: memkit show {proposal.id}",
        )
    if proposal:
        shown = preview(app.store, proposal.id)
        app.show(shown, proposal_view(shown))
    return proposal is not None
