import click

from memkit.cli.app import App
from memkit.cli.commands.sync import report_view
from memkit.cli.options import Command
from memkit.index.catalog import Filter
from memkit.model.text import counted
from memkit.repo.repository import store_path
from memkit.view import View


@click.command("clone", cls=Command)
@click.argument("url")
@click.argument("path", required=False)
@click.pass_obj
def command(app: App, url: str, path: str | None) -> None:
    """Get a store from a remote, by default into ~/.memkit.

    A store that is already there joins the remote's, and keeps all that it has.

    \b
      memkit clone git@example.com:ada/memory.git
    """
    from memkit.sync.clone import clone_store

    with app.progress("Cloning") as advance:
        store, report = clone_store(
            url,
            path or app.path,
            actor=app.actor,
            prompts=app.interactive,
            progress=advance if app.interactive else None,
        )
    app.opened = store
    view = View(store)
    entries, approvers = view.count(Filter()), view.settings.get("policy.approvers")
    headline = (
        f"The store at {store.path} has {counted(entries, 'entry')}, and syncs with {report.remote}"
    )
    lines = [report_view(report, headline)]
    if approvers:
        lines += [click.style("Approvers, whose keys this machine now trusts", bold=True)]
        lines += [f"  {name}  {key}" for name, key in approvers.items()]
    data = {"path": str(store.path), "entries": entries, "approvers": approvers}
    app.show(report.to_json() | data, "\n".join(lines))
    if store.path != store_path(app.path, store.folder):
        store.note("next_step", f"to use it from anywhere, set MEMKIT_STORE={store.path}")
