import threading
from contextlib import suppress

import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.store import Store
from memkit.view import View


@click.command("ui", cls=Command)
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", default=0, help="By default, a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.pass_obj
def command(app: App, port: int, no_browser: bool) -> None:
    """Review, search and undo in a browser.

    The page is served to this machine alone, until you press Ctrl-C. Its address lets one
    browser in, once. Started by an agent, the page is read-only.

    \b
      memkit ui
      memkit ui --port 8377 --no-browser
    """
    import webbrowser

    from memkit.web.server import ReviewServer

    store = app.store
    View(store)  # A store that cannot be read is an error here, not on every page.
    server = ReviewServer(
        lambda: Store.open(
            store.path,
            actor=app.actor,
            project=app.project,
            session=app.session,
            team=store.reads_team_folder,
        ),
        port,
    )
    app.show({"url": server.address, "read_only": store.is_agent}, server.address)
    if store.is_agent:
        app.note(f"the page is read-only, since this is {store.actor}")
    app.flush_notes()
    if not app.json:
        app.tell("The address works once. Press Ctrl-C to stop.")
    if not no_browser:
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()
