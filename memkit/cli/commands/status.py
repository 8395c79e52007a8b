import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.model.errors import NoStoreYet
from memkit.model.text import one_line


@click.command("status", cls=Command)
@click.pass_obj
def command(app: App) -> None:
    """Show where you stand, and what to run next.

    Plain `memkit` does the same.
    """
    try:
        store = app.store
    except NoStoreYet as error:
        data = {"store": None, "message": error.message, "hint": error.hint}
        lines = [error.message.replace("there", "There", 1), error.hint or ""]
        lines.append("or fetch yours from another machine: memkit clone URL")
        app.show(data, "\n".join(map(one_line, lines)))
        return
    from memkit.cli.status import status_view
    from memkit.overview.status import status

    overview = status(store)
    app.show(overview.to_json(), lambda: status_view(overview))
