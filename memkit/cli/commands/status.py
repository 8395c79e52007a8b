import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.cli.teams import look_at_teams
from memkit.environment import Environment
from memkit.git.locate import checkout_around
from memkit.model.errors import NoStoreYet
from memkit.model.text import one_line
from memkit.view.teams.layout import FOLDER


@click.command("status", cls=Command)
@click.option(
    "--since", metavar="WHEN", help="What happened since a date, or in a span such as 7d."
)
@click.pass_obj
def command(app: App, since: str | None) -> None:
    """Show where you stand, and what to run next.

    Plain `memkit` does the same. With --since, it shows what was learned, what waits, what was
    stopped, jobs and cost: in all projects, unless one is named.
    """
    try:
        store = app.store
    except NoStoreYet as error:
        data = {"store": None, "message": error.message, "hint": error.hint}
        lines = [error.message.replace("there", "There", 1), error.hint or ""]
        lines.append("or connect an agent, and bring in what it knows: memkit setup")
        lines.append("or fetch yours from another machine: memkit clone URL")
        if (checkout := checkout_around(Environment.of_process().folder)) and (
            checkout.root / FOLDER
        ).is_dir():
            lines.append(f"this project has a team's memory in {FOLDER}/: memkit team join")
        app.show(data, "\n".join(map(one_line, lines)))
        return
    if since is not None:
        from memkit.cli.digest import digest_view
        from memkit.overview.digest import digest

        period = digest(store, since)
        app.show(period, lambda: digest_view(period))
        return
    from memkit.cli.status import status_view
    from memkit.overview.status import status

    overview = status(store)
    app.show(overview, lambda: status_view(overview))
    look_at_teams(store)
