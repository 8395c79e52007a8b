from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written
from memkit.cli.options import Group, reason_option, secret_options, tag_arguments
from memkit.cli.tables import table
from memkit.model.change import Written
from memkit.model.errors import InvalidInput
from memkit.model.text import one_line
from memkit.view import View

_SUCCESSIONS = 10


@click.group("job", cls=Group, invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Track work that outlasts sessions.

    \b
      memkit job start release-notes --done-when "docs/releases/*.md"
      memkit job park release-notes --reason "waiting for the last fix"
    """
    if context.invoked_subcommand is None:
        context.invoke(list_)


@command.command()
@click.argument("name")
@click.option("--goal", metavar="TEXT", help="What it is to achieve.")
@click.option(
    "--cue", "cues", multiple=True, metavar="WORD", help="Points to it in a prompt; repeatable."
)
@click.option("--branch", metavar="NAME", help="A git branch on which it is the current job.")
@click.option("--done-when", metavar="GLOB", help="Complete it when such a file is written.")
@secret_options
@click.pass_obj
def start(app: App, /, name: str, cues: tuple[str, ...], **options: Any) -> None:
    """Start a job or take it up again, and make it current.

    --done-when takes a pattern as in .gitignore. Without hooks, a new matching file is noticed
    when a session starts or ends.
    """
    from memkit.work.job_changes import start_job

    written = start_job(app.open(create=True), name, cues=tag_arguments(cues), **options)
    _show(app, written, "Started", "in flight, and is the current job")


@command.command()
@click.argument("name")
@reason_option
@secret_options
@click.pass_obj
def park(app: App, /, name: str, **options: Any) -> None:
    """Set a job aside."""
    from memkit.work.job_changes import park_job

    _show(app, park_job(app.store, name, **options), "Parked", "parked")


@command.command()
@click.argument("name")
@reason_option
@secret_options
@click.pass_obj
def complete(app: App, /, name: str, **options: Any) -> None:
    """Mark a job as done."""
    from memkit.work.job_changes import complete_job

    _show(app, complete_job(app.store, name, **options), "Completed", "completed")


@command.command("list")
@click.option("--all-projects", is_flag=True, help="Cover every project, and what follows what.")
@click.pass_obj
def list_(app: App, all_projects: bool) -> None:
    """List jobs; a star marks the current one."""
    from memkit.cli.work import job_table
    from memkit.work.current_job import current_job
    from memkit.work.jobs import list_jobs, successions

    jobs = list_jobs(app.store, all_projects=all_projects)
    focus = current_job(View(app.store))
    current = focus.job.id if focus else None
    following = successions(jobs) if all_projects else []
    text = job_table(jobs, columns=["job", *(["project"] if all_projects else [])], current=current)
    if following:
        lines = (f"  {one_line(str(pair))}" for pair in following[:_SUCCESSIONS])
        text += "\n".join(["\n\nWhat tends to follow what:", *lines])
    if len(following) > _SUCCESSIONS and not app.json:
        app.store.note("more", f"{len(following) - _SUCCESSIONS} rarer successions are in --json")
    data = [job.to_json() | {"current": job.id == current} for job in jobs]
    for row in data if all_projects else ():
        row["followed_by"] = [pair for pair in following if pair.first == row["name"]]
    app.show(data, text)
    if not jobs and not app.json:
        app.tell("No jobs. Start one with: memkit job start NAME")


@command.command()
@click.argument("name")
@click.pass_obj
def show(app: App, name: str) -> None:
    """Show how a job stands in each project."""
    from memkit.cli.work import job_table
    from memkit.work.jobs import jobs_named

    jobs = jobs_named(app.store, name)
    goals = "\n".join(one_line(f"Goal in {job.project}: {job.goal}") for job in jobs if job.goal)
    parts = [click.style(one_line(jobs[0].name), bold=True), job_table(jobs, columns=["project"])]
    app.show(jobs, "\n\n".join(filter(None, [*parts, goals])))


@command.command()
@click.argument("name", required=False)
@click.option("--clear", is_flag=True, help="Leave it to the branch and the prompts again.")
@click.pass_obj
def focus(app: App, name: str | None, clear: bool) -> None:
    """Show the current job and its recent changes, or set it."""
    from memkit.cli.work import minute
    from memkit.work.current_job import clear_focus, current_job, focus_changes
    from memkit.work.job_changes import focus_on

    if name is not None and clear:
        raise InvalidInput("give either a NAME or --clear")
    if clear:
        clear_focus(app.store)
    elif name is not None:
        focus_on(app.store, name)
    current = current_job(View(app.store))
    changes = focus_changes(app.store)
    said = f"{current.job.name} ({current.evidence})" if current else "none"
    rows = [[minute(c.time), c.job, c.basis, c.evidence] for c in changes]
    parts = [one_line(f"Current job: {said}"), table(["utc", "job", "by", "evidence"], rows)]
    data = {"current": current, "changes": changes}
    app.show(data, "\n\n".join(filter(None, parts)))


def _show(app: App, written: Written, verb: str, already: str) -> None:
    job = written.entries[0]
    if written.commit:
        show_written(app, written, one_line(f"{verb} job {job.title} in {job.project}"))
    else:
        app.show(written, one_line(f"{job.title} is already {already}"))
