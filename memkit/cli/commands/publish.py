from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memkit.cli.app import App
from memkit.cli.file_edits import edit_diff
from memkit.cli.options import Command
from memkit.clients.config.file_edits import FileEdit
from memkit.model.errors import Outdated
from memkit.model.text import counted, one_line

if TYPE_CHECKING:
    from memkit.upkeep.publish import Publication


@click.command("publish", cls=Command)
@click.option("--file", metavar="PATH", help="The file for rules, if not AGENTS.md or CLAUDE.md.")
@click.option("--skills", "skills_folder", metavar="PATH", help="The folder for skills.")
@click.option(
    "--client", "clients", metavar="NAME", multiple=True, help="Write for this client too."
)
@click.option("--with-global", is_flag=True, help="Include global rules and skills.")
@click.option("--dry-run", is_flag=True, help="Show what would change.")
@click.option("--check", is_flag=True, help="Change nothing, and fail if anything is out of date.")
@click.pass_obj
def command(app: App, /, dry_run: bool, check: bool, **options: Any) -> None:
    """Write approved rules and skills into the project.

    \b
      memkit publish --dry-run
      memkit publish --client cursor
      memkit publish --global --file ~/.claude/CLAUDE.md

    Rules go into one marked block of AGENTS.md or CLAUDE.md, and nothing outside it is touched.
    Rules with paths go into each client's own folder of rules, and skills become SKILL.md folders.
    Overwriting a hand edit needs a yes.

    Clients: claude-code, codex, gemini, opencode, cursor, copilot, windsurf, cline, antigravity.
    """
    from memkit.upkeep.publish import plan_publication, publish

    plan = plan_publication(app.store, **options)
    what = f"{_counts(plan, plan.written)} of {plan.project}"
    names = [one_line(_short(edit.path, app.store.folder)) for edit in plan.edits]
    edits = list(zip(names, plan.edits, strict=True))
    if not edits:
        app.show(plan, "\n".join([f"Up to date: {what}", *_received(plan)]))
        return
    preview = "\n\n".join("\n".join(_preview(name, edit)) for name, edit in edits)
    warnings = [f"{name}: {edit.warning}" for name, edit in edits if edit.warning]
    stops = dry_run or check or (bool(warnings) and not app.yes)
    if stops:
        app.show(plan, preview)
    for warning in warnings:
        app.note(warning)
    if check:
        raise Outdated(f"out of date: {', '.join(names)}", hint="run: memkit publish")
    if dry_run:
        return
    if warnings:
        app.confirm("Write anyway?")
    publish(plan, overwrite=True)
    done = [f"{edit.action.capitalize()}d {name}" for name, edit in edits]
    app.show(plan, "\n".join([*done, f"Published {what}", *_received(plan)]))


def _counts(plan: "Publication", ids: set[str]) -> str:
    """Such as `3 rules and 1 of 2 skills`."""
    parts = []
    for noun, entries in (("rule", plan.rules), ("skill", plan.skills)):
        count, whole = sum(entry.id in ids for entry in entries), counted(len(entries), noun)
        if entries or noun == "rule":
            parts.append(whole if count == len(entries) else f"{count:,} of the {whole}")
    return " and ".join(parts)


def _received(plan: "Publication") -> Iterator[str]:
    """What each client gets, unless all was written and each gets it all."""
    every = {entry.id for entry in (*plan.rules, *plan.skills)}
    if any(not every <= ids for ids in (plan.written, *plan.clients.values())):
        for client, ids in plan.clients.items():
            yield f"With the project's own files, {client} has {_counts(plan, ids)}"


def _short(path: Path, folder: Path) -> str:
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)


def _preview(name: str, edit: FileEdit) -> Iterator[str]:
    yield click.style(f"Would {edit.action} {name}", bold=True)
    yield from edit_diff(edit, context=2)
