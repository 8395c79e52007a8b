import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from shutil import which

import click

from memkit.agents.setup.plan import SetupPlan, apply_setup, plan_setup
from memkit.cli.app import App, NotConfirmed
from memkit.cli.file_edits import edit_diff
from memkit.cli.options import Command
from memkit.clients import connectable_clients
from memkit.environment import Environment
from memkit.model.errors import InvalidInput, MemkitError
from memkit.model.text import counted, one_line
from memkit.proposals.find import list_proposals
from memkit.repo.local_state import DAILY
from memkit.view import View


@click.command("setup", cls=Command)
@click.argument("agent", required=False)
@click.option("--here", is_flag=True, help="For this project only, in its own files.")
@click.option("--shared", is_flag=True, help="For this project's team, in files to be committed.")
@click.option("--remove", is_flag=True, help="Take out what setup put in.")
@click.option("--diff", is_flag=True, help="Preview every line that would change.")
@click.pass_obj
def command(
    app: App, /, agent: str | None, here: bool, shared: bool, remove: bool, diff: bool
) -> None:
    """Connect an agent: MCP server, hooks and skill.

    \b
      memkit setup
      memkit setup codex --here

    AGENT is claude-code, codex, copilot, cursor, gemini, opencode, pi or vscode. Without it, each
    one that is installed. It shows the files that it would change, and asks. All else in them
    stays, and it is safe to repeat. Then it offers to download the model for recall by meaning, to
    import what agents remember here, to make rules of the project's AGENTS.md, and to learn from
    the past.
    """
    folder = Environment.of_process().folder if here else None
    agents = [agent] if agent else _installed_agents(app)
    planned = partial(plan_setup, here=folder, store=app.path, actor=app.actor, along_with=agents)
    planned = partial(planned, remove=remove, shared=shared)
    plans = {name: planned(name) for name in agents}
    data = [*plans.values()] if len(plans) > 1 else next(iter(plans.values()))
    due = [name for name, plan in plans.items() if plan.edits or plan.new_store]
    names = ", ".join(due or plans)
    if not due:
        state = "not set up" if remove else "set up already"
        verb, place = "are" if len(plans) > 1 else "is", " here" * (here or shared)
        app.show(data, f"Nothing changed: {names} {verb} {state}{place}")
        if not (remove or shared):
            _fetch_model(app)
        return
    if not app.json:
        previews = (tuple(lines) for name in due for lines in _preview(plans[name], diff=diff))
        app.tell("\n".join(line for lines in dict.fromkeys(previews) for line in lines))
    elif not app.yes:
        app.show(data, "")
    app.confirm(f"{'Disconnect' if remove else 'Set up'} {names}?")
    for name in due:
        # Clients share some files, which the one before may have written.
        apply_setup(plans[name] if name == due[0] else planned(name))
    done = f"Set up {names}; it takes effect in {'their' if due[1:] else 'its'} next session"
    app.show(data, f"Disconnected {names}; your memory stays" if remove else done)
    for note in dict.fromkeys(note for name in due for note in plans[name].notes):
        app.note(note)
    if not (remove or shared):
        _fetch_model(app)
        if not app.json:
            _offer_more(app, due[0])


def _fetch_model(app: App) -> None:
    from memkit.queries.meaning import model_here
    from memkit.search.model_files import (
        DEFAULT_MEGABYTES,
        DEFAULT_MODEL,
        has_libraries,
        is_offline,
    )
    from memkit.search.semantic import required_model

    view = View(app.store)
    name = view.settings.get("search.model")
    if not view.settings.get("search.semantic") or model_here(view) or is_offline(view.environment):
        return
    size = f" ({DEFAULT_MEGABYTES} MB)" if name == DEFAULT_MODEL else ""
    what = f"{one_line(name)}{size} from Hugging Face, to recall notes by their meaning"
    is_wanted = has_libraries() and app.yes
    if is_wanted:
        app.note(f"downloading {what}")
    elif has_libraries() and app.interactive and not app.json:
        is_wanted = click.confirm(f"\nDownload {what}?", default=True, err=True)
    try:
        required_model(name, view.environment, fetch=is_wanted)
    except MemkitError as error:  # The agent is set up all the same.
        app.note(f"words alone serve for now: {error.message}; {error.hint}")


def _installed_agents(app: App) -> list[str]:
    clients, environment = connectable_clients(), Environment.of_process()
    found = [
        n for n, one in clients.items() if one.home(environment).is_dir() or which(one.program)
    ]
    if found:
        return found
    if not app.interactive or app.json:
        raise InvalidInput("name the agent", hint=f"use one of {', '.join(clients)}")
    return [click.prompt("Which agent", type=click.Choice(list(clients)), err=True)]


def _offer_more(app: App, agent: str) -> None:
    from memkit.team.standing import list_teams

    may_ask = app.interactive and not app.yes
    offers = (_offer_import, _offer_rules, _offer_learning, _offer_review, _offer_daily_learning)
    for offer in offers:
        try:
            offer(app, agent, may_ask)
        except MemkitError as error:  # The agent is set up all the same.
            app.note("; ".join(filter(None, (error.message, error.hint))))
    steps = {"memkit review": "decide on what waits"} if list_proposals(app.store) else {}
    if list_teams(app.store).has_unjoined_folder:
        steps["memkit team join"] = "give it the memory of this project's team"
    steps[f"memkit context --client {agent}"] = "see what it is told as it starts"
    steps["memkit why --prompt TEXT"] = "see what a prompt would bring up"
    if not View(app.store).settings.get("search.semantic"):
        steps["memkit config search.semantic true"] = "recall notes that are worded differently"
    width = max(map(len, steps))
    lines = (f"  {step:{width}}  {click.style(why, dim=True)}" for step, why in steps.items())
    app.tell("\n".join(["\nNext:", *lines]))


def _offer_import(app: App, agent: str, may_ask: bool) -> None:
    from memkit.cli.commands.import_ import bring_in, show_sources
    from memkit.importers.formats import instructions, rules
    from memkit.importers.places import find_sources
    from memkit.memory.settings import set_setting

    client = connectable_clients()[agent]
    found = find_sources(Environment.of_process().folder)
    # Agents load these by themselves, and each section or skill would be one more to review.
    left = (instructions.FORMAT, rules.SKILLS)
    sources = [one for one in found if one.files and one.format not in left]
    may_follow = client.memory_origin and not View(app.store).settings.get("import.follow")
    if not may_ask:
        if found:
            app.note("to bring in what other tools remember here: memkit import")
        if may_follow and client.memory_folders(
            Environment.of_process().folder, Environment.of_process()
        ):
            app.note(
                f"to import {client.title}'s own memory as it grows: "
                "memkit config import.follow true"
            )
        return
    if sources:
        click.echo(err=True)
        show_sources(app, sources)
        if click.confirm("Import this? The files stay as they are.", err=True):
            bring_in(app, sources)
    if any(one.format == rules.SKILLS for one in found):
        app.note("skills are left alone; to bring them in: memkit import")
    question = f"\nImport what {client.title} adds to its own memory in each session, for review?"
    if may_follow and click.confirm(question, err=True):
        set_setting(app.store, "import.follow", "true")


def _offer_rules(app: App, _agent: str, may_ask: bool) -> None:
    from memkit.cli.commands import learn
    from memkit.learn.instructions import main_instruction_file
    from memkit.upkeep.own_agent import usual_client

    folder = Environment.of_process().folder
    if not (file := main_instruction_file(folder)):
        return
    path = os.path.relpath(file, folder)
    if not (may_ask and (client := usual_client(app.store.environment))):
        app.note(f"to make rules of {file.name}: memkit learn {path} --with CLIENT")
        return
    app.tell(f"\n{client} can turn {file.name} into rules that stop what breaks them.")
    with suppress(NotConfirmed):  # `learn` asks, with the size of what it would send.
        click.get_current_context().invoke(learn.command, path=path, client=client)


def _offer_review(app: App, _agent: str, may_ask: bool) -> None:
    from memkit.cli.commands import review

    question = "\nNothing holds until you approve it. Review it now?"
    if may_ask and list_proposals(app.store) and click.confirm(question, default=True, err=True):
        with suppress(click.exceptions.Exit):
            click.get_current_context().invoke(review.command)


def _offer_learning(app: App, _agent: str, may_ask: bool) -> None:
    from memkit.cli.commands import learn
    from memkit.learn.unread import unread_transcripts

    if unread := unread_transcripts(app.store):
        past = counted(unread, "past transcript")
        question = f"\nLearn from your {past} now? It asks before it sends anything."
        if not may_ask:
            app.note(f"to find lessons in your {past}: memkit learn")
        elif click.confirm(question, err=True):
            click.get_current_context().invoke(learn.command)


def _offer_daily_learning(app: App, _agent: str, may_ask: bool) -> None:
    from memkit.cli.commands.learn import set_daily
    from memkit.learn.daily import CAP
    from memkit.upkeep.own_agent import usual_client

    client = may_ask and not app.store.local.read(DAILY) and usual_client(app.store.environment)
    question = f"\nHave {client} read your new turns for corrections once a day, on your account?"
    if client and click.confirm(question, err=True):
        set_daily(app, client, click.prompt("At most how many tokens a day", CAP, err=True))


def _preview(plan: SetupPlan, *, diff: bool) -> Iterator[list[str]]:
    """The lines for each file."""
    if plan.new_store:
        yield [one_line(f"create {plan.new_store}: an empty store")]
    for edit in plan.edits:
        lines = [one_line(f"{edit.action} {edit.path}: {', '.join(plan.parts[edit.path])}")]
        if edit.warning:
            lines.append(click.style(f"  warning: {one_line(edit.warning)}", fg="yellow"))
        # No lines of context: their neighbours may hold other servers' keys.
        yield lines + [f"  {line}" for line in (edit_diff(edit, context=0) if diff else ())]
