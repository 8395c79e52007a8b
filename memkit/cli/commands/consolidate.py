from collections.abc import Iterator, Sequence

import click

from memkit.cli.app import App
from memkit.cli.asking import answer_in, asking_options, confirming, show_request
from memkit.cli.options import Command
from memkit.model.document import prose_of
from memkit.model.entry import Entry
from memkit.model.text import counted, one_line
from memkit.search.duplicates.groups import Pair
from memkit.search.subjects import written
from memkit.upkeep.consolidate import Consolidation, consolidate
from memkit.upkeep.merge_proposals import Merge

_EXCERPT = 84


@click.command("consolidate", cls=Command)
@click.option("--dry-run", is_flag=True, help="Show what would be proposed.")
@click.option(
    "--limit", "-n", type=int, metavar="N", default=20, help="Propose and list at most N (20)."
)
@asking_options
@click.pass_obj
def command(
    app: App, dry_run: bool, limit: int, client: str | None, request: bool, answer: str | None
) -> None:
    """Propose to merge duplicates, and show what may disagree.

    \b
      memkit consolidate --dry-run
      memkit consolidate --with codex

    Only entries that plainly say the same are merged, each merge being a proposal. Others on one
    subject are shown in pairs, the later first, as are entries unseen for six months. A model
    judges those pairs, and writes cues for entries that lack them. It covers every project, unless
    --project names one.
    """
    found = consolidate(
        app.store,
        dry_run=dry_run,
        limit=limit,
        with_client=client,
        request=request,
        answer=answer_in(app.store, answer),
        confirm=confirming(app),
    )
    if request:
        show_request(app, found.request)
    else:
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
    relating = "would propose" if found.dry_run else "proposed"
    for pairs, noun, more in (
        (found.both_hold, "pair", f" in which both hold; {relating} to relate them"),
        (found.contradictions, "possible contradiction", ", the later entry first"),
        (found.similar, "pair", " on one subject, the later entry first"),
    ):
        if pairs:
            yield _section(counted(len(pairs), noun) + more, [*map(_pair, pairs)], limit)
    if found.contradictions or found.similar:
        yield (
            "If one is outdated:  memkit archive ID\n"
            "If both hold:        memkit edit ID --set related=OTHER\n"
            "To have them judged: memkit consolidate --with CLIENT"
        )
    if cued := counted(len(found.cued.entries), "entry") if found.cued.entries else "":
        yield f"{relating.capitalize()} cues for {cued}" + (
            f"; decide with: memkit review {found.cued.proposal}" if found.cued.proposal else ""
        )
    if found.cued.more:
        yield (
            f"{counted(found.cued.more, 'entry')} without cues, which help a prompt to find one; "
            "to have them written: memkit consolidate --with CLIENT"
        )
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
    sign = "drop" if merge.replaces else "+"
    lines = [f"  keep {_named(merge.kept)}", *(f"  {sign:>4} {_named(e)}" for e in merge.others)]
    remarks = (merge.why, merge.proposal and f"in proposal {merge.proposal}")
    return "\n".join(lines + [f"       {remark}" for remark in remarks if remark])


def _pair(pair: Pair) -> str:
    lines = []
    for mark, entry in zip("- ", pair[:2], strict=True):
        lines.append(f"  {mark} {_named(entry, written(entry)[:10])}")
        if text := one_line(prose_of(entry.body), _EXCERPT):
            lines.append(click.style(f"{'':16}{text}", dim=True))
    return "\n".join(lines + ([f"{'':16}({one_line(pair.conflict)})"] if pair.conflict else []))


def _named(entry: Entry, day: str = "") -> str:
    about = click.style(f"({', '.join(filter(None, (entry.kind, entry.project, day)))})", dim=True)
    return f"{click.style(entry.id, fg='yellow')}  {one_line(entry.title)} {about}"
