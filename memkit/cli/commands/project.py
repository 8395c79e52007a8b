from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written
from memkit.cli.options import Group, write_options
from memkit.cli.tables import table
from memkit.memory.projects import list_projects, merge_projects, rename_project
from memkit.model.text import one_line


@click.group("project", cls=Group, invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List, rename and merge projects."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@command.command("list")
@click.pass_obj
def list_(app: App) -> None:
    """List the projects; a star marks this folder's."""
    projects = list_projects(app.store)
    rows = [
        [
            p.name + (" *" if p.current else ""),
            p.entries,
            ", ".join(p.aliases),
            ", ".join(p.remotes),
        ]
        for p in projects
    ]
    total = ["total:", sum(project.entries for project in projects), "", ""]
    text = table(["project", "entries", "aliases", "remotes"], rows, numbers=[1], total=total)
    app.show(projects, text)


@command.command()
@click.argument("old")
@click.argument("new")
@write_options
@click.pass_obj
def rename(app: App, /, old: str, new: str, **options: Any) -> None:
    """Rename a project. The old name keeps working."""
    show_written(
        app, rename_project(app.store, old, new, **options), one_line(f"Renamed {old} to {new}")
    )


@command.command()
@click.argument("source")
@click.argument("into")
@write_options
@click.pass_obj
def merge(app: App, /, source: str, into: str, **options: Any) -> None:
    """Make two projects one, under the second name."""
    show_written(
        app,
        merge_projects(app.store, source, into, **options),
        one_line(f"Merged {source} into {into}"),
    )
