from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.options import Command, limit_option
from memkit.cli.tables import table
from memkit.queries.log import log


@click.command("log", cls=Command)
@click.argument("ref", required=False)
@click.option("--author", metavar="WHO", help="Only by this actor; part of a name will do.")
@click.option("--op", metavar="OP", help="Only this operation, such as add or approve.")
@click.option("--since", metavar="WHEN", help="Only from a date, or a span such as 7d.")
@click.option(
    "--all", "bookkeeping", is_flag=True, help="Include sightings, drafts, work, costs and syncs."
)
@limit_option(20)
@click.pass_obj
def command(app: App, /, ref: str | None, **options: Any) -> None:
    """Show what changed, when and by whom.

    It covers every project, unless --project names one.
    """
    commits = log(app.store, ref, project=app.project, session=app.session, **options)
    rows = [
        [
            c.commit[:8],
            c.time[:16].replace("T", " "),
            c.actor,
            "several" if len(c.projects) > 1 else "".join(c.projects),
            c.subject + (f" ({c.reason})" if c.reason else ""),
        ]
        for c in commits
    ]
    app.show(
        commits,
        table(["commit", "time (utc)", "actor", "project", "change"], rows),
    )
    if not commits and not app.json:
        app.tell("No commits match.")
