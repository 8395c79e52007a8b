from collections.abc import Iterator, Sequence

import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.model.entry import Entry
from memkit.model.text import counted, one_line
from memkit.upkeep.consolidate import Consolidation, Merge, consolidate


@click.command("consolidate", cls=Command)
@click.option("--dry-run", is_flag=True, help="Show what would be proposed.")
@click.option(
    "--limit", "-n", type=int, metavar="N", default=20, help="Propose and list at most N (20)."
)
@click.pass_obj
def command(app: App, dry_run: bool, limit: int) -> None:
    """Propose to merge duplicates, and show contradictions.

    \b
      memkit consolidate --dry-run

    Each merge is a proposal that keeps all wording. Entries that look alike but disagree are only
    shown, as are those unseen for six months. It covers every project, unless --project names one.
    """
    found = consolidate(app.store, dry_run=dry_run, limit=limit)
    app.show(found.to_json(), lambda: "\n\n".join(_sections(found, limit)))


def _sections(found: Consolidation, limit: int) -> Iterator[str]:
    merges = counted(len(found.merges), "merge")
    if not found.merges:
        yield "No duplicates to merge"
    elif found.dry_run:
        yield _section(f"Would propose {merges}", [*map(_merge, found.merges)], limit)
    else:
        heading = f"Proposed {merges}; decide with: memkit review"
        yield _section(heading, [*map(_merge, found.merges)], limit)
    if pairs := found.contradictions:
        heading = f"{counted(len(pairs), 'possible contradiction')}; edit or archive the wrong one"
        items = [
            f"  {one_line(why or '')}\n    {_named(one)}\n    {_named(other)}"
            for one, other, why in pairs
        ]
        yield _section(heading, items, limit)
    if unseen := found.unseen:
        heading = f"{counted(len(unseen), 'entry')} long unseen; confirm with: memkit seen ID"
        items = [f"  {(entry.last_active or '')[:10]}  {_named(entry)}" for entry in unseen]
        yield _section(heading, items, limit)


def _section(heading: str, items: Sequence[str], limit: int) -> str:
    more = (
        [f"  and {len(items) - limit:,} more; raise --limit to see them"]
        if len(items) > limit
        else []
    )
    return "\n".join([click.style(heading, bold=True), *items[:limit], *more])


def _merge(merge: Merge) -> str:
    lines = [f"  keep {_named(merge.kept)}", *(f"     + {_named(e)}" for e in merge.others)]
    return "\n".join(lines + ([f"       in proposal {merge.proposal}"] if merge.proposal else []))


def _named(entry: Entry) -> str:
    about = click.style(f"({entry.kind}, {entry.project})", dim=True)
    return f"{click.style(entry.id, fg='yellow')}  {one_line(entry.title)} {about}"
