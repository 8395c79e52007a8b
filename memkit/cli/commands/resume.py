import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.model.text import counted


@click.command("resume", cls=Command)
@click.argument("ref", required=False)
@click.option("--days", type=int, metavar="N", help="List what was active in the last N days (7).")
@click.option("--dry-run", is_flag=True, help="Print the hand-off, and take nothing up.")
@click.pass_obj
def command(app: App, ref: str | None, days: int | None, dry_run: bool) -> None:
    """Pick up where you left off, in any project.

    It lists jobs in flight and unfinished sessions. With a REF, which is a job's name or a
    session, or with your pick on a terminal, it prints the hand-off and opens a session that
    takes over.

    \b
      memkit resume
      memkit resume release-notes
    """
    from memkit.cli.work import handoff_view
    from memkit.work.resume import handoff_of, resume

    ref = _pick(app, days) if ref is None else ref
    if ref is not None:
        handoff = (handoff_of if dry_run else resume)(app.store, ref)
        app.show(handoff, handoff_view(handoff))


def _pick(app: App, days: int | None) -> str | None:
    from memkit.cli.work import handoff_table
    from memkit.work.resume import resumable

    found = resumable(app.store, days=days)
    items = found.items
    app.show(items, handoff_table(items, numbered=app.interactive))
    if not items and not app.json:
        app.tell(f"Nothing to resume from the last {counted(found.days, 'day')}.")
    if found.older:
        app.store.note("more", f"{found.older:,} older not shown", "raise --days to see them")
    if found.parked:
        parked = counted(found.parked, "parked job")
        app.store.note("more", f"{parked} not shown", "see: memkit job list --all-projects")
    if items and not app.json and not app.interactive:
        app.store.note("next_step", "take one up with: memkit resume ID")
    app.flush_notes()
    while items and app.interactive:
        answer = click.prompt("Resume which? (Enter for none)", "", show_default=False, err=True)
        if answer.strip().lower() in ("", "q"):
            break
        for number, item in enumerate(items, 1):
            if answer.strip() in (str(number), item.subject.id):
                app.tell("")
                return item.subject.id
        app.tell(f"Give a number from 1 to {len(items)}.")
    return None
