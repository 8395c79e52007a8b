import os

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written
from memkit.cli.options import Group
from memkit.cli.teams import look_at_teams, teams_view
from memkit.model.errors import InvalidInput
from memkit.model.text import counted, one_line
from memkit.team import membership
from memkit.team.standing import list_teams
from memkit.view import View


@click.group("team", cls=Group, invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Read a team's memory beside your own.

    A team's memory is the folder .memkit/ of this project, or of another repository. Without a
    command, this shows what you have joined. The commands are for people.
    """
    if context.invoked_subcommand is None:
        app = context.ensure_object(App)
        teams = list_teams(app.store)
        app.show(teams, lambda: teams_view(teams))
        look_at_teams(app.store)


@command.command()
@click.option("--ci", is_flag=True, help="Add a GitHub or Gitea workflow for pull requests.")
@click.option("--source", metavar="URL", help="With --ci: where the workflow gets memkit.")
@click.pass_obj
def init(app: App, ci: bool, source: str | None) -> None:
    """Start .memkit/ in this project, and join it."""
    if source is not None and not ci:
        raise InvalidInput("--source goes with --ci")
    store = app.open(create=True)
    files = membership.start_folder(store, ci=ci, source=source)
    lines = [f"Created {one_line(os.path.relpath(file, store.folder))}" for file in files]
    app.show({"created": files}, "\n".join([*lines, "Joined this project's team"]))
    if files:
        store.note("next_step", "commit and merge that; teammates then run: memkit team join")


@command.command()
@click.argument("url", required=False)
@click.pass_obj
def join(app: App, url: str | None) -> None:
    """Read this project's .memkit/, or that of a repository.

    Your agents will be given its rules, so join only a team whose review you trust.
    """
    from memkit.index.catalog import Filter
    from memkit.queries.entries import note_team_problems

    store = app.open(create=True)
    chosen = membership.join_team(store, url, prompts=app.interactive)
    view = View(store)
    text = f"Joined {chosen.name}"
    if source := view.memory.source_named(chosen.name):
        rules = source.count(Filter(kinds=["rule"]))
        text += f": {counted(source.count(), 'entry')}, with {counted(rules, 'rule')}"
    app.show({"name": chosen.name, "url": chosen.url}, one_line(text))
    note_team_problems(view)


@command.command()
@click.argument("name", required=False)
@click.pass_obj
def leave(app: App, name: str | None) -> None:
    """Stop reading this project's folder, or the team NAME."""
    chosen = membership.leave_team(app.store, name)
    app.show({"name": chosen.name, "url": chosen.url}, one_line(f"Left {chosen.name}"))


@command.command()
@click.argument("ref")
@click.option("--undo", is_flag=True, help="Be served the entry again.")
@click.pass_obj
def mute(app: App, ref: str, undo: bool) -> None:
    """Leave a team's entry out, for yourself alone."""
    written = membership.mute(app.store, ref, not undo)
    entry = written.entries[0]
    done = f"{'Unmuted' if undo else 'Muted'} {entry.kind} {entry.id}: {entry.title}"
    show_written(app, written, one_line(done))
