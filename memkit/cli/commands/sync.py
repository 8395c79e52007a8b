from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from memkit.cli.app import App
from memkit.cli.options import Command, text_argument
from memkit.cli.teams import news_line
from memkit.model.text import counted, one_line
from memkit.view import View

if TYPE_CHECKING:
    from memkit.sync.report import SyncedItem, SyncReport
    from memkit.team.syncing import TeamSync

_LISTED = 10
_OPEN = ("proposed", "revised")


@click.command("sync", cls=Command)
@click.option("--remote", metavar="URL", help="Make this the remote, and join the store there.")
@click.option("--dry-run", is_flag=True, help="Show what would come and go.")
@click.option("--rejoin", is_flag=True, help="Merge with a remote whose history was rewritten.")
@click.option("--redact", is_flag=True, help="Drop secrets from history that is not yet pushed.")
@click.option("--allow-secret", is_flag=True, help="Send what looks like a secret.")
@click.option(
    "--purged",
    metavar="TEXT",
    multiple=True,
    help="Name the text of a purge that waits, if this clone cannot find it; - is standard input.",
)
@click.pass_obj
def command(app: App, /, purged: tuple[str, ...], **options: Any) -> None:
    """Exchange memory with the remote, and fetch the teams'.

    It always finishes: where two machines changed the same lines, the text that reached the remote
    first stays, and the other waits as a proposal. All options but --dry-run are for people.

    \b
      memkit sync --remote git@example.com:ada/memory.git
      memkit sync
    """
    from memkit.git.remotes import RemoteError
    from memkit.sync.remote import configured_url

    store = app.open(create=bool(options["remote"]) and not options["dry_run"])
    if not any(options.values()) and not configured_url(store.git) and View(store).memory.sources:
        teams = _sync_teams(app)
        app.show({"teams": teams}, "\n".join(_team_lines(teams)))
        return
    try:
        report = _sync(app, options, [text_argument(text) or "" for text in purged] or None)
    except RemoteError:
        # A team's host may answer where the person's own does not.
        for line in _team_lines([] if options["dry_run"] or app.json else _sync_teams(app)):
            app.tell(line)
        raise
    teams = [] if report.dry_run else _sync_teams(app)
    data = report.to_json() | ({"teams": teams} if teams else {})
    app.show(data, lambda: "\n".join([report_view(report), *_team_lines(teams)]))
    if report.dry_run:
        store.note("caution", "nothing changed: this was a dry run")
    elif report.conflicts:
        store.note(
            "waiting", f"{'a person decides' if store.is_agent else 'decide'} with: memkit review"
        )


def _sync(
    app: App, options: dict[str, Any], purged: list[str] | None = None, *, may_ask: bool = True
) -> "SyncReport":
    from memkit.sync.purges import PurgeWaiting
    from memkit.sync.run import sync_store

    try:
        with app.progress("Syncing") as advance:
            progress = advance if app.interactive else None
            return sync_store(app.store, prompts=app.interactive, progress=progress, **options)
    except PurgeWaiting as waiting:
        if not may_ask or app.store.is_agent or options["dry_run"]:
            raise
        from memkit.cli.commands.purge import apply_if_agreed

        apply_if_agreed(app, waiting, options["remote"], purged)
    return _sync(app, options, may_ask=False)


def _sync_teams(app: App) -> "list[TeamSync]":
    from memkit.team.syncing import sync_teams

    return sync_teams(app.store, prompts=app.interactive)


def _team_lines(teams: "Sequence[TeamSync]") -> Iterator[str]:
    for name, news, failure in teams:
        if failure:
            yield one_line(f"Team {name} stays as last fetched: {failure}")
        else:
            yield one_line(
                f"Team {name}: {counted(len(news), 'change') if news else 'nothing new'}"
            )
        yield from (f"  {news_line(one)}" for one in news[:_LISTED])
        if news[_LISTED:]:
            yield f"  and {len(news) - _LISTED:,} more"


def report_view(report: "SyncReport", headline: str | None = None) -> str:
    labels = ("Would receive", "Would send") if report.dry_run else ("Received", "Sent")
    moved = [*_carried(labels[0], report.received), *_carried(labels[1], report.sent)]
    looks = [
        *map(str, report.conflicts),
        *report.notices,
        *(f"not served: {problem}" for problem in report.problems),
    ]
    lines = [one_line(headline or _headline(report)), *moved]
    if looks:
        lines += [click.style("Needs a look", fg="yellow"), *(f"  {one_line(x)}" for x in looks)]
    return "\n".join(lines)


def _headline(report: "SyncReport") -> str:
    if not (report.received or report.sent or report.joined):
        return f"In step with {report.remote}"
    if report.dry_run:
        return f"Preview of a {'join' if report.joined else 'sync'} with {report.remote}"
    return f"{'Joined the store at' if report.joined else 'Synced with'} {report.remote}"


def _carried(label: str, items: "Sequence[SyncedItem]") -> list[str]:
    if not items:
        return []
    lines = [click.style(f"{label} {counted(len(items), 'change')}", bold=True)]
    # What may need a decision comes first, and the store's own files last.
    items = sorted(items, key=lambda x: (x.action not in _OPEN, x.kind != "proposal", not x.id))
    for action, kind, id_, title in items[:_LISTED]:
        name = id_ if action == "proposed" else f"{kind} {id_}"
        lines.append(f"  {action:9} {one_line(f'{name}: {title}' if id_ else title, 88)}")
    if rest := Counter(item.action for item in items[_LISTED:]):
        lines.append("  and " + ", ".join(f"{n:,} more {action}" for action, n in rest.items()))
    return lines
