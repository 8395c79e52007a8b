from collections.abc import Iterator
from pathlib import Path

import click

from memkit.agents.setup.plan import SetupPlan, apply_setup, plan_setup
from memkit.cli.app import App
from memkit.cli.file_edits import edit_diff
from memkit.cli.options import Command
from memkit.model.text import counted, one_line


@click.command("setup", cls=Command)
@click.argument("agent")
@click.option("--here", is_flag=True, help="For this project only, in its own files.")
@click.option("--shared", is_flag=True, help="For this project's team, in files to be committed.")
@click.option("--remove", is_flag=True, help="Take out what setup put in.")
@click.option("--diff", is_flag=True, help="Preview every line that would change.")
@click.pass_obj
def command(app: App, /, agent: str, here: bool, shared: bool, remove: bool, diff: bool) -> None:
    """Connect an agent: MCP server, hooks and skill.

    \b
      memkit setup claude-code
      memkit setup codex --here

    AGENT is claude-code, codex, copilot, cursor, gemini or opencode. It shows the files that it
    would change, and asks. All else in them stays, and it is safe to repeat.
    """
    folder = Path.cwd() if here else None
    plan = plan_setup(
        agent, here=folder, remove=remove, store=app.path, actor=app.actor, shared=shared
    )
    if not plan.edits and not plan.new_store:
        state = "is not set up" if remove else "is set up already"
        app.show(
            plan.to_json(), f"Nothing changed: {agent} {state}{' here' if here or shared else ''}"
        )
        return
    if not app.json:
        app.tell("\n".join(_preview(plan, diff=diff)))
    elif not app.yes:
        app.show(plan.to_json(), "")
    app.confirm(f"{'Disconnect' if remove else 'Set up'} {agent}?")
    apply_setup(plan)
    done = f"Set up {agent}; it takes effect in its next session"
    app.show(plan.to_json(), f"Disconnected {agent}; your memory stays" if remove else done)
    for note in plan.notes:
        app.note(note)
    if not (remove or shared or app.json):
        _offer_more(app, agent)


def _offer_more(app: App, agent: str) -> None:
    from importlib.util import find_spec

    from memkit.cli.commands import learn
    from memkit.learn.unread import unread_transcripts
    from memkit.memory.settings import set_setting
    from memkit.read.client_files import CLAUDE, memory_folders

    may_ask = app.interactive and not app.yes
    settings = app.store.snapshot().settings
    if agent == CLAUDE and not settings.get("import.follow"):
        question = (
            "Claude Code also keeps its own memory. "
            "Import what it gains after each session, for you to review?"
        )
        if may_ask:
            if click.confirm(question, err=True):
                set_setting(app.store, "import.follow", "true")
        elif memory_folders(Path.cwd()):
            app.note(
                "to import Claude Code's own memory as it grows: memkit config import.follow true"
            )
    if not settings.get("search.semantic"):
        first = "" if find_spec("onnxruntime") else "install git-memkit[semantic], then "
        app.note(
            "recall by meaning also finds notes that a prompt words differently: "
            f"{first}memkit config search.semantic true"
        )
    if unread := unread_transcripts(app.store):
        past = counted(unread, "past transcript")
        question = f"Learn from your {past} now? It calls no model, and opens one proposal."
        if not may_ask:
            app.note(f"to find lessons in your {past}: memkit learn")
        elif click.confirm(question, err=True):
            click.get_current_context().invoke(learn.command)


def _preview(plan: SetupPlan, *, diff: bool) -> Iterator[str]:
    if plan.new_store:
        yield one_line(f"create {plan.new_store}: an empty store")
    for edit in plan.edits:
        yield one_line(f"{edit.action} {edit.path}: {', '.join(plan.parts[edit.path])}")
        if edit.warning:
            yield click.style(f"  warning: {one_line(edit.warning)}", fg="yellow")
        if diff:
            # No lines of context: their neighbours may hold other servers' keys.
            yield from (f"  {line}" for line in edit_diff(edit, context=0))
