from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.options import Command, reason_option
from memkit.cli.tables import table
from memkit.model.text import counted
from memkit.upkeep.prune import Pruning, prune

_LISTED = 30


@click.command("prune", cls=Command)
@click.option("--days", type=int, metavar="N", help="Unseen for more than N days (prune.days).")
@click.option("--dry-run", is_flag=True, help="Show what would be archived.")
@reason_option
@click.option("--propose", is_flag=True, help="Offer the change for approval instead.")
@click.pass_obj
def command(app: App, /, **options: Any) -> None:
    """Archive entries that have gone unseen for long.

    \b
      memkit prune --days 120 --dry-run

    It covers every project, unless --project names one, and also takes old completed sessions.
    Critical, security, pinned and undated entries stay.
    """
    pruning = prune(app.store, **options)
    app.show(pruning, lambda: _report(pruning))


def _report(pruning: Pruning) -> str:
    entries = pruning.entries
    if not entries:
        return f"Nothing to prune at {counted(pruning.days, 'day')}"
    rows = [[e.id, e.kind, e.project, (e.last_active or "")[:10], e.title] for e in entries]
    listed = table(["id", "kind", "project", "last seen", "title"], rows[:_LISTED])
    if len(rows) > _LISTED:
        listed += f"\nand {len(rows) - _LISTED:,} more, which --json lists"
    total = ["total:", "", len(entries)]
    counts = table(["project", "kind", "entries"], pruning.counts, numbers=[2], total=total)
    return "\n\n".join([listed, counts, _outcome(pruning)])


def _outcome(pruning: Pruning) -> str:
    many = counted(len(pruning.entries), "entry")
    if pruning.written is None:
        return f"Would archive {many}; nothing changed"
    if proposal := pruning.written.proposal:
        return f"Proposed in {proposal} to archive {many}; a person decides with: memkit review"
    return f"Archived {many}; bring one back with: memkit restore ID, or all with: memkit undo"
