from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from memkit.cli import violations
from memkit.cli.app import App
from memkit.cli.options import Command, reason_option
from memkit.environment import Environment
from memkit.model.errors import InvalidInput, NoStoreYet, StateError
from memkit.model.text import counted, one_line
from memkit.repo.repository import store_around
from memkit.upkeep.check_changes import check_diff, check_staged

if TYPE_CHECKING:  # Every commit would wait for what checks a store.
    from memkit.upkeep.check import CheckReport


@click.command("check", cls=Command)
@click.option("--staged", is_flag=True, help="Check the project's staged files by its rules.")
@click.option(
    "--message-file",
    type=click.File("rb"),
    metavar="FILE",
    help="Check a commit's message by them, as a commit-msg hook.",
)
@click.option("--diff", "base", metavar="BASE", help="Check the commits since BASE by its rules.")
@click.option("--annotate", is_flag=True, help="Print annotations for GitHub or Gitea Actions.")
@click.option("--fix", is_flag=True, help="Mend what is safe to mend, in one commit.")
@click.option("--redact", is_flag=True, help="With --fix: also take secrets out.")
@click.option("--dry-run", is_flag=True, help="With --fix: show what would be mended.")
@click.option("--propose", is_flag=True, help="With --fix: offer the change for approval.")
@reason_option
@click.pass_obj
def command(
    app: App,
    /,
    staged: bool,
    message_file: IO[bytes] | None,
    base: str | None,
    annotate: bool,
    fix: bool,
    **options: Any,
) -> None:
    """Check a change by the rules, or look for damage in the store.

    \b
      memkit check --staged
      memkit check --diff origin/main
      memkit check --fix

    A change is checked by your rules and those in the project's .memkit/, and needs no store. It
    exits with 2 if a block rule is broken, and warns of the others.

    Otherwise it finds bad files, broken links, duplicate ids and secrets, and exits with 2 if there
    are any. In a git host's CI it checks the commit that is checked out, with or without a branch
    main; signatures are checked only on main. With --team it checks the project's .memkit/ instead.
    """
    if not fix and (given := next((name for name in options if options[name]), None)):
        raise InvalidInput(f"--{given.replace('_', '-')} goes with --fix")
    if annotate and app.json:
        raise InvalidInput("give one of --annotate and --json")
    is_next_commit = staged or message_file is not None
    if is_next_commit + (base is not None) + fix > 1:
        raise InvalidInput("give one of --diff, --fix, and --staged or --message-file")
    if is_next_commit or base is not None:
        _check_change(app, base, staged, message_file, annotate)
    elif app.team:
        _check_team(app, fix, annotate)
    elif annotate:
        raise InvalidInput("--annotate goes with --diff, --staged or --team")
    else:
        _check_store(app, fix, options)


def _check_change(
    app: App, base: str | None, staged: bool, draft: IO[bytes] | None, annotate: bool
) -> None:
    app.team, store = False, None  # The project's folder is read anyway.
    with suppress(NoStoreYet):
        store = app.store
    if base is None:
        message = draft.read().decode("utf-8-sig", "replace") if draft else None
        report = check_staged(store, message=message, files=staged)
    else:
        report = check_diff(store, base)
    if annotate:
        click.echo("\n".join(violations.report_annotations(report)))
    else:
        is_message_alone = base is None and not staged
        app.show(report, lambda: violations.report_view(report, of_message=is_message_alone))
    if not (annotate or app.json):
        for note in report.notes:
            app.note(note)
        if not report.ok and not (store and store.is_agent):
            app.note(violations.way_past(report, reads_trailers=not staged or bool(draft)))
    if not report.ok:
        raise click.exceptions.Exit(StateError.exit_code)


def _check_store(app: App, fix: bool, options: dict[str, Any]) -> None:
    from memkit.upkeep import check as checking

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


def _check_team(app: App, fix: bool, annotate: bool) -> None:
    from memkit.upkeep import check as checking

    if fix:
        raise InvalidInput("--fix does not change a team's folder", hint="edit its files")
    report = checking.check_team_folder(Environment.of_process().folder)
    if annotate:
        for problem in report.problems:
            click.echo(violations.annotation("error", one_line(problem.message), file=problem.path))
        click.echo(_view(report).rpartition("\n")[2])
    else:
        app.show(report, lambda: _view(report))
    if report.problems:
        raise click.exceptions.Exit(StateError.exit_code)


def _view(report: "CheckReport") -> str:
    written = report.written
    done = "would fix" if written is None else "proposed" if written.proposal else "fixed"
    lines = [f"{done}: {one_line(problem.message)}" for problem in report.fixed]
    lines += [one_line(p.message) for p in report.problems if p not in report.fixed]
    if written and written.proposal:
        lines.append(f"Waiting for approval in proposal {written.proposal}")
    found = counted(len(report.problems), "problem") if report.problems else "no problems"
    return "\n".join([*lines, f"Checked {counted(report.entries, 'entry')}: {found}"])


def _advise(app: App, report: "CheckReport", root: Path, *, fixing: bool) -> None:
    faults = {problem.fault for problem in report.problems}
    if not fixing and (fixable := sum(problem.fixable for problem in report.problems)):
        app.note(f"mend {fixable:,} of them with: memkit check --fix")
    if "unreadable" in faults:
        app.note("mend a file that cannot be read in an editor, then run: memkit save")
    if "secret" in faults:
        app.note("revoke a secret, then take it out with: memkit check --fix --redact")
        if (root / ".git" / "shallow").exists():
            app.note("a shallow clone cannot tell which secrets a person allowed; fetch it whole")
