from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import entry_json, marks, stale_among
from memkit.cli.options import Command, limit_option, scope_options
from memkit.cli.tables import table
from memkit.conversations.told import Use, listing_by_use


@click.command("list", cls=Command)
@scope_options
@click.option("--stale", is_flag=True, help="Only entries whose files have changed or gone.")
@click.option("--file", metavar="PATH", help="Only entries about this file or folder.")
@click.option(
    "--sort", type=click.Choice(["recent", "used"]), default="recent", help="The order (recent)."
)
@click.option("--unused", is_flag=True, help="Only what no agent was shown or fetched.")
@limit_option(50)
@click.pass_obj
def command(app: App, /, sort: str, unused: bool, **options: Any) -> None:
    """List the entries of this project and global ones, newest first."""
    uses: dict[str, Use] = {}
    if sort == "used" or unused:
        entries, uses = listing_by_use(app.store, unused=unused, **options)
    else:
        entries = app.store.list(**options)
    if options["unreviewed"]:
        from memkit.proposals.viewed import mark_entries_viewed

        mark_entries_viewed(app.store, entries, listed_only=True)
    stale = stale_among(app, entries)
    header = ["id", "kind", "project", "date", "title"]
    rows = [
        [e.id, e.kind, e.project, (e.last_active or "")[:10], marks(e, stale) + e.title]
        + (["; ".join(map(str, stale[e.id]))] if options["stale"] else [])
        for e in entries
    ]
    header += ["why"] if options["stale"] else []
    data = [entry_json(entry, stale) for entry in entries]
    if uses and not unused:
        header[4:4] = ["shown", "fetched", "enforced"]
        for entry, row, item in zip(entries, rows, data, strict=True):
            row[4:4] = map(str, uses[entry.id][:3])
            item["use"] = uses[entry.id]
    app.show(data, table(header, rows))
    if not entries and not app.json:
        app.tell("No entries.")
