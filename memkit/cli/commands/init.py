from pathlib import Path

import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.model.text import one_line
from memkit.repo.databases import move_databases
from memkit.repo.repository import default_path
from memkit.store import Store
from memkit.view import View


@click.command("init", cls=Command)
@click.argument("path", required=False)
@click.option(
    "--index-in",
    metavar="FOLDER",
    help="Keep the index under this folder, as for a store on a network file system.",
)
@click.pass_obj
def command(app: App, path: str | None, index_in: str | None) -> None:
    """Create a store, by default ~/.memkit.

    In a store that a plain git clone made, it installs memkit's hook and merge driver.
    """
    store = app.opened = Store.init(path or app.path, actor=app.actor)
    if index_in:
        store.close()
        folder = move_databases(store.local, Path(index_in).expanduser().resolve())
        store.note("done", f"the index lies in {folder}")
    data = {
        "id": None,
        "path": str(store.path),
        "commit": View(store).commit,
        "proposal": None,
    }
    app.show(data, f"The store at {one_line(str(store.path))} is ready")
    if store.path != default_path() and not app.path:
        store.note("next_step", f"to use it from anywhere, set MEMKIT_STORE={store.path}")
