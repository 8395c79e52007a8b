import click

from memkit.agents.setup.checks import doctor
from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.model.errors import StateError
from memkit.model.text import one_line

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command("doctor", cls=Command)
@click.pass_obj
def command(app: App) -> None:
    """Check the installation, and say how to mend it.

    It looks at git, SQLite, the store, the remote, each agent's set-up and recent failures of
    hooks, and changes nothing. A problem, unlike a warning, makes it exit 2. For the store's
    content there is `memkit check`.
    """
    diagnoses = doctor(app.path, app.actor)
    width = max(len(diagnosis.check) for diagnosis in diagnoses)
    lines = []
    for check, level, message, fix in diagnoses:
        mark = click.style(f"{level:7}", fg=_COLOURS[level])
        lines.append(f"{mark}  {check:{width}}  {one_line(message)}")
        lines += (
            [f"{'':{width + 11}}{click.style('fix:', fg='cyan')} {one_line(fix)}"] if fix else []
        )
    app.show(diagnoses, "\n".join(lines))
    if any(diagnosis.level == "problem" for diagnosis in diagnoses):
        raise click.exceptions.Exit(StateError.exit_code)
