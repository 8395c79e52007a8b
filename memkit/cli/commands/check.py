from pathlib import Path
from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.options import Command, reason_option
from memkit.environment import Environment
from memkit.model.errors import InvalidInput, StateError
from memkit.model.text import counted, one_line
from memkit.repo.repository import store_around
from memkit.upkeep import check as checking
from memkit.upkeep.check import CheckReport


@click.command("check", cls=Command)
@click.option("--fix", is_flag=True, help="Mend what is safe to mend, in one commit.")
@click.option("--redact", is_flag=True, help="With --fix: also take secrets out.")
@click.option("--dry-run", is_flag=True, help="With --fix: show what would be mended.")
@click.option("--propose", is_flag=True, help="With --fix: offer the change for approval.")
@reason_option
@click.pass_obj
def command(app: App, /, fix: bool, **options: Any) -> None:
    """Find bad files, broken links, duplicate ids and secrets.

    \b
      memkit check --fix

    It exits with 2 if anything is wrong. In a git host's CI it checks the commit that is checked
    out, with or without a branch main; signatures are checked only on main. With --team it checks
    the project's .memkit/ instead.
    """
    if not fix and (given := next((name for name in options if options[name]), None)):
        raise InvalidInput(f"--{given.replace('_', '-')} goes with --fix")
    if app.team:
        _check_team(app, fix)
        return
    named = app.path or Environment.of_process().get("MEMKIT_STORE")
    root = checking.clone_without_main(Path(named or ".").expanduser().resolve(), exact=bool(named))
    if not (root or named or fix) and (around := store_around(Environment.of_process().folder)):
        app.path = str(around.root)  # Checking serves nothing, so an agent may do it anywhere.
    if root and fix:
        raise StateError(f"{root} has no branch main to mend", hint="run: git switch main")
    if root:
        report = checking.check_clone(root)
    else:
        report = checking.fix(app.store, **options) if fix else checking.check(app.store)
    app.show(report, lambda: _view(report))
    if report.problems:
        _advise(app, report, root or app.store.path, fixing=fix)
        raise click.exceptions.Exit(StateError.exit_code)


def _check_team(app: App, fix: bool) -> None:
    if fix:
        raise InvalidInput("--fix does not change a team's folder", hint="edit its files")
    report = checking.check_team_folder(Environment.of_process().folder)
    app.show(report, lambda: _view(report))
    if report.problems:
        raise click.exceptions.Exit(StateError.exit_code)


def _view(report: CheckReport) -> str:
    written = report.written
    done = "would fix" if written is None else "proposed" if written.proposal else "fixed"
    lines = [f"{done}: {one_line(problem.message)}" for problem in report.fixed]
    lines += [one_line(p.message) for p in report.problems if p not in report.fixed]
    if written and written.proposal:
        lines.append(f"Waiting for approval in proposal {written.proposal}")
    found = counted(len(report.problems), "problem") if report.problems else "no problems"
    return "\n".join([*lines, f"Checked {counted(report.entries, 'entry')}: {found}"])


def _advise(app: App, report: CheckReport, root: Path, *, fixing: bool) -> None:
    faults = {problem.fault for problem in report.problems}
    if not fixing and (fixable := sum(problem.fixable for problem in report.problems)):
        app.note(f"mend {fixable:,} of them with: memkit check --fix")
    if "unreadable" in faults:
        app.note("mend a file that cannot be read in an editor, then run: memkit save")
    if "secret" in faults:
        app.note("revoke a secret, then take it out with: memkit check --fix --redact")
        if (root / ".git" / "shallow").exists():
            app.note("a shallow clone cannot tell which secrets a person allowed; fetch it whole")
