from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.model.text import counted, one_line

if TYPE_CHECKING:
    from memkit.learn.run import Learned


@click.command("learn", cls=Command)
@click.argument("path", required=False)
@click.option("--since", metavar="WHEN", help="Only from a date, or a span such as 30d.")
@click.option("--dry-run", is_flag=True, help="Show what would be proposed, with its evidence.")
@click.option("--with", "client", metavar="CLIENT", help="Have your own agent judge the findings.")
@click.pass_obj
def command(
    app: App, path: str | None, since: str | None, dry_run: bool, client: str | None
) -> None:
    """Propose rules and lessons from past transcripts.

    \b
      memkit learn --dry-run
      memkit learn --since 30d --with claude-code

    It finds what you told agents to remember, always do or never do, and the commands that fail
    again and again, with what then worked. PATH is a transcript or a folder; by default, the
    clients' own folders. No model is called unless --with names one of your agents.
    """
    from memkit.learn.run import learn

    with app.writing(dry_run=dry_run) as store, ExitStack() as bar:

        def confirm(question: str) -> None:
            bar.close()
            if app.yes or not app.interactive:
                app.tell(question)
            app.confirm(question)

        learned = learn(
            store,
            path,
            since=since,
            dry_run=dry_run,
            client=client,
            confirm=confirm,
            progress=bar.enter_context(app.progress("Reading transcripts")),
        )
    app.show(learned.to_json(), lambda: "\n".join(_lines(learned, client)))


def _lines(learned: "Learned", client: str | None) -> Iterator[str]:
    entries, sessions = counted(len(learned.entries), "entry"), counted(learned.sessions, "session")
    if not learned.entries:
        yield f"Nothing new to learn from {sessions}"
    elif learned.dry_run:
        yield click.style(f"Would propose {entries} from {sessions}", bold=True)
    else:
        yield click.style(f"Proposed {entries} from {sessions}", bold=True)
    for one in learned.entries:
        about = f"({one.kind}, {one.project}, {counted(one.sessions, 'session')})"
        yield f"  {one_line(one.title)} {click.style(one_line(about), dim=True)}"
        if learned.dry_run:
            yield from (f"      {one_line(line)}" for line in (one.lesson, *one.evidence) if line)
    if learned.left_out:
        yield f"  and {learned.left_out:,} more, for a run after you have decided on these"
    if learned.dropped:
        yield click.style(f"Dropped by {client}", bold=True)
        yield from (f"  {one_line(one.title)}" for one in learned.dropped)
    if learned.seen:
        done = "would be counted" if learned.dry_run else "counted"
        yield click.style(f"In memory already, and {done} as seen again", bold=True)
        for entry in learned.seen:
            yield f"  {click.style(entry.id, fg='yellow')}  {one_line(entry.title)}"
    if learned.proposal:
        yield f"They wait in proposal {learned.proposal}; decide with: memkit review"
