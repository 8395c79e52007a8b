import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.cli.tables import table
from memkit.model.errors import InvalidInput
from memkit.model.text import counted
from memkit.upkeep.promote import Promotion, promote, promote_entry


@click.command("promote", cls=Command)
@click.argument("ref", required=False)
@click.option("--title", metavar="TEXT", help="With REF: the rule's wording.")
@click.option("--dry-run", is_flag=True, help="Show what would be proposed.")
@click.pass_obj
def command(app: App, ref: str | None, title: str | None, dry_run: bool) -> None:
    """Propose rules for lessons that keep proving true.

    \b
      memkit promote
      memkit promote "CI hung on an open pool" --title "Close pools in teardown"

    It takes a lesson, failure or pattern seen 5 times, or 3 if critical or security. One found in
    3 projects is proposed as global. A rule that was rejected is not offered again.
    """
    if ref is not None:
        promotions = [promote_entry(app.store, ref, title=title, dry_run=dry_run)]
    elif title:
        raise InvalidInput("--title goes with a REF")
    else:
        promotions = promote(app.store, dry_run=dry_run)
    app.show(promotions, _report(promotions, dry_run=dry_run))


def _report(promotions: list[Promotion], *, dry_run: bool) -> str:
    if not promotions:
        return "Nothing new has earned a rule"
    rules = counted(len(promotions), "rule")
    rows = [[p.proposal or "-", _sources(p), p.project, p.frequency, p.title] for p in promotions]
    outcome = (
        f"Would propose {rules}; nothing changed"
        if dry_run
        else f"Proposed {rules}; approve, reword or reject with: memkit review"
    )
    return f"{table(['proposal', 'from', 'for', 'seen', 'rule'], rows, numbers=[3])}\n\n{outcome}"


def _sources(promotion: Promotion) -> str:
    first, *others = promotion.sources
    return first.id + (f" and {len(others)} more" if others else "")
