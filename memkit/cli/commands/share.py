import difflib
import shutil
from typing import TYPE_CHECKING, Any

import click

from memkit.cli.app import App
from memkit.cli.options import Command, reason_option
from memkit.model.errors import InvalidInput
from memkit.model.text import one_line, visible

if TYPE_CHECKING:
    from memkit.team.sharing import Shared, SharePlan


@click.command("share", cls=Command)
@click.argument("refs", nargs=-1, required=True, metavar="REF...")
@click.option("--to", metavar="TEAM", help="The team, where several could take it.")
@click.option("--here", is_flag=True, help="Write the files into the work tree, and push nothing.")
@click.option("--remove", is_flag=True, help="Ask the team to drop the entries.")
@click.option("--open/--no-open", "opens", default=None, help="Open the pull request with gh.")
@reason_option
@click.pass_obj
def command(app: App, /, refs: list[str], opens: bool | None, **options: Any) -> None:
    """Offer entries to a team, for a pull request.

    It shows all that would leave your store, asks, and pushes a branch. Your own branch, index and
    files stay as they are. An agent can only use --here.

    \b
      memkit share "Use pnpm" --reason "npm rewrote the lock file twice"
    """
    from memkit.team.sharing import plan_share, send

    if options["here"] and (opens or options["reason"]):
        raise InvalidInput("--here makes no commit, so it takes neither --reason nor --open")
    plan = plan_share(app.store, refs, prompts=app.interactive, **options)
    if plan.changes and plan.fetched:
        if not app.json:
            app.tell(_preview(plan))
        app.confirm(f"Offer this to {one_line(plan.source.name)}?")
    shared = send(app.store, plan)
    if not app.json:
        click.echo(_view(plan, shared))
    if address := _open_request(app, plan, shared, opens):
        shared = shared._replace(address=address)
    app.show(shared, one_line(f"Opened {address}") if address else "")


def _preview(plan: "SharePlan") -> str:
    from memkit.cli.diffs import quoted

    parts = [quoted(plan.message.rstrip())]
    for change in plan.changes:
        parts += ["", click.style(one_line(change.path), bold=True), *_diff(change.old, change.new)]
    return "\n".join([*parts, ""])


def _diff(old: str | None, new: str | None) -> list[str]:
    colours = {"+": "green", "-": "red"}
    lines = difflib.unified_diff((old or "").splitlines(), (new or "").splitlines(), lineterm="")
    changed = [line for line in list(lines)[2:] if not line.startswith("@")]
    return [click.style(visible(line), fg=colours.get(line[0])) for line in changed]


def _view(plan: "SharePlan", shared: "Shared") -> str:
    if not plan.changes:
        return "Nothing changed"
    if plan.fetched is None:
        lines = [f"{'Wrote' if c.new else 'Removed'} {c.path}" for c in plan.changes]
        lines.append("Commit that with your work; it counts as reviewed once it is merged")
    elif shared.was_offered:
        lines = [f"Nothing changed: {shared.branch} offers this already"]
    elif plan.fetched.host is None:
        lines = [
            f"Committed to {shared.branch}",
            f"It holds once merged: git merge {shared.branch}",
        ]
    else:
        lines = [f"{'Updated' if shared.is_update else 'Pushed'} {shared.branch}"]
        if shared.address:
            lines.append(
                f"{'Its' if shared.is_update else 'Open the'} pull request: {shared.address}"
            )
    return "\n".join(map(one_line, lines))


def _open_request(app: App, plan: "SharePlan", shared: "Shared", opens: bool | None) -> str | None:
    from memkit.team.host import open_with_gh

    host = plan.fetched and plan.fetched.host
    if not (plan.fetched and host and shared.branch) or shared.is_update:
        return None
    if opens is None and app.interactive and "github" in host.shown and shutil.which("gh"):
        opens = click.confirm("Open it now, with gh?", err=True)
    base = str(plan.fetched.branch.name)
    return open_with_gh(host.url, base, shared.branch, plan.message) if opens else None
