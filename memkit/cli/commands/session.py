from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written
from memkit.cli.options import Group, limit_option, secret_options, stacked, text_argument
from memkit.model.change import Written
from memkit.model.text import one_line
from memkit.view import View


def _items(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> Any:
    return text_argument("-") if values == ("-",) else values or None


def _text(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    return text_argument(value)


def _list_option(*names: str, help: str) -> Any:
    return click.option(*names, multiple=True, metavar="TEXT", callback=_items, help=help)


note_options = stacked(
    click.option("--task", metavar="TEXT", callback=_text, help="What the session is for."),
    _list_option("--completed", help="Add what is done; repeatable."),
    _list_option("--in-progress", help="What is half done; repeatable."),
    _list_option("--next-steps", help="What comes next; repeatable."),
    click.option("--context", metavar="TEXT", callback=_text, help="What a successor must know."),
    secret_options,
)


@click.group("session", cls=Group, invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Record a sitting and its hand-off.

    \b
      memkit session start "Retry failed webhooks" --job webhooks
      memkit session update --completed "Backoff works" --next-steps "Cap the retries"
      memkit session end --outcome pass

    A session's REF may also be its label.
    """
    if context.invoked_subcommand is None:
        context.invoke(list_)


@command.command()
@click.argument("title")
@click.option("--job", metavar="NAME", help="Its job, if not the current one; started if need be.")
@click.option("--label", metavar="TEXT", help="A name to find it by, such as SPEC-12.")
@note_options
@click.pass_obj
def start(app: App, /, title: str, **options: Any) -> None:
    """Open a session; later writes belong to it."""
    from memkit.work.session_changes import start_session

    _show(app, "Started", start_session(app.open(create=True), title, **options))


@command.command()
@click.argument("ref", required=False)
@note_options
@click.pass_obj
def update(app: App, /, ref: str | None, **options: Any) -> None:
    """Write the hand-off of the open session.

    --completed adds to what is there; the others replace it, and "" clears it.
    A TEXT of - reads standard input.
    """
    from memkit.work.session_changes import update_session

    _show(app, "Updated", update_session(app.store, ref, **options))


@command.command()
@click.argument("ref", required=False)
@click.option("--outcome", metavar="HOW", help="pass, fail or abandoned.")
@click.option("--interrupted", is_flag=True, help="It is unfinished: keep it for resume.")
@note_options
@click.pass_obj
def end(app: App, /, ref: str | None, **options: Any) -> None:
    """Close the open session."""
    from memkit.work.session_changes import end_session

    _show(app, "Ended", end_session(app.store, ref, **options))


@command.command("list")
@click.option("--all-projects", is_flag=True, help="Cover every project.")
@limit_option(10)
@click.pass_obj
def list_(app: App, all_projects: bool, limit: int) -> None:
    """List the latest sessions and what they cost."""
    from memkit.cli.work import session_table
    from memkit.work.costs.report import session_costs
    from memkit.work.sessions import list_sessions

    sessions = list_sessions(app.store, all_projects=all_projects, limit=limit)
    costs = session_costs(app.store, sessions)
    app.show(
        [session.to_json() | {"cost": costs[session.id]} for session in sessions],
        session_table(sessions, costs, projects=all_projects),
    )
    if not sessions and not app.json:
        app.tell("No sessions. Start one with: memkit session start TITLE")


@command.command()
@click.argument("ref", required=False)
@click.option("--told", is_flag=True, help="Replay what its agent was told instead.")
@click.pass_obj
def show(app: App, ref: str | None, told: bool) -> None:
    """Show a session, and all that it wrote or proposed.

    By default that is the open session, else the latest.
    """
    from memkit.cli.work import session_view
    from memkit.work.costs.report import session_costs
    from memkit.work.session_log import session_writes
    from memkit.work.sessions import session_at

    session = session_at(app.store, ref)
    if told:
        _show_told(app, session.id)
        return
    cost = session_costs(app.store, [session])[session.id]
    writes = session_writes(app.store, session)
    data = session.to_json() | {"cost": cost, "writes": writes}
    app.show(data, session_view(session, cost, writes))


def _show_told(app: App, session: str) -> None:
    from memkit.cli.tables import table
    from memkit.cli.work import minute
    from memkit.conversations.told import told_in

    view = View(app.store)
    told = told_in(app.store, session)
    rows = []
    for time, moment, id_, version, how in told:
        entry = view.memory.get(id_)
        title = entry.title if entry else "(no longer in view.memory)"
        since = "(changed since) " if entry and not entry.version.startswith(version) else ""
        rows.append([minute(time) if time else "", moment, how, id_, since + title])
    app.show(told, table(["time", "moment", "how", "id", "title"], rows))
    if not told and not app.json:
        app.tell("Nothing is recorded as told to this session.")
    elif told and not told[0].time:
        app.store.note("caution", "this is its summary: only its own machine has the whole record")


def _show(app: App, verb: str, written: Written) -> None:
    entry = written.entries[0]
    done = f"{verb} session {entry.id}: {one_line(entry.title)}"
    if written.op == "live":
        app.show(written, done)
    else:
        show_written(app, written, done)
