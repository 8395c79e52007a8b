import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.cli.tables import table
from memkit.proposals.find import list_decisions, list_proposals
from memkit.proposals.viewed import mark_viewed


@click.command("proposals", cls=Command)
@click.option("--all", "decided", is_flag=True, help="Include past decisions, with their reasons.")
@click.pass_obj
def command(app: App, decided: bool) -> None:
    """List what waits for approval.

    It covers every project, unless --project names one.
    """
    waiting = list_proposals(app.store, app.project)
    for proposal in waiting:
        mark_viewed(app.store, proposal.id, proposal.tip, listed_only=True)
    past = list_decisions(app.store, app.project) if decided else []
    rows = [
        [
            r.id,
            r.status,
            r.project,
            r.author,
            (r.last_active or "")[:10],
            r.title + (f" ({r.fields['reason']})" if "reason" in r.fields else ""),
        ]
        for r in (*(proposal.record for proposal in waiting), *past)
    ]
    data = [item.to_json() for item in waiting] + past
    app.show(data, table(["id", "status", "project", "by", "date", "title"], rows))
    if not rows and not app.json:
        app.tell("Nothing waits for approval.")
