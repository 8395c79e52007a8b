from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memkit.cli.app import App
from memkit.cli.entries import note_review
from memkit.cli.options import Command, reason_option
from memkit.cli.tables import table
from memkit.environment import Environment
from memkit.model.errors import InvalidInput
from memkit.model.names import GLOBAL
from memkit.model.text import counted, one_line, some_of
from memkit.store import Store
from memkit.view import View

if TYPE_CHECKING:
    from memkit.importers.items import Source
    from memkit.importers.report import ImportReport, Outcome

_ALIKE_SHOWN = 5
_WOULD = {"imported": "import", "updated": "update", "proposed": "propose", "skipped": "skip"}


@click.command("import", cls=Command)
@click.argument("source", metavar="[PATH]", required=False)
@click.option("--format", metavar="FORMAT", help="The format, if it is not the one guessed.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and write nothing.")
@click.option("--verbose", "-v", is_flag=True, help="List every file and record.")
@click.option("--name", metavar="NAME", help="What later imports know the source by.")
@click.option("--overwrite", is_flag=True, help="Take the source's version of edited entries.")
@click.option(
    "--restore", is_flag=True, help="It is your own export: bring all of it back at once."
)
@reason_option
@click.option("--propose", is_flag=True, help="Offer the entries for approval instead.")
@click.option("--allow-secret", is_flag=True, help="Redact nothing (people only).")
@click.pass_obj
def command(
    app: App, /, source: str | None, format: str | None, verbose: bool, **options: Any
) -> None:
    """Bring in notes, or another tool's memory.

    \b
      memkit import                  list what other tools remember here, and ask
      memkit import ~/notes --dry-run
      memkit import CLAUDE.md        propose as rules the sections that demand something

    Formats: markdown (Obsidian too), claude-memory, instructions, rules, skills, adr, basic-memory,
    cline, serena, mcp-memory, meowkit, opencode, mindrian, specsafe, memkit.

    It is safe to import again: edits made in memkit stay, and what was forgotten stays forgotten.
    The exit status is 1 if something could not be read.
    """
    from memkit.importers.detecting import sources_at

    if source is None:
        sources = _offered(app, format, dry_run=options["dry_run"])
    elif not source:  # An unset shell variable, which must not mean this whole folder.
        raise InvalidInput("the path is empty", hint="for this folder: memkit import .")
    else:
        sources = sources_at(Path(source), format)
    if sources:
        bring_in(app, sources, verbose=verbose, suggest_review=True, **options)


def bring_in(
    app: App,
    sources: "list[Source]",
    *,
    verbose: bool = False,
    dry_run: bool = False,
    suggest_review: bool = False,
    **more: Any,
) -> None:
    from memkit.importers.importing import import_sources

    with app.writing(dry_run=dry_run) as store, app.progress("Importing") as progress:
        report = import_sources(store, sources, progress=progress, dry_run=dry_run, **more)
    app.show(report, lambda: "\n".join([_text(report, verbose), *_outlook(store, report)]))
    if suggest_review and report.counts["proposed"] and not report.dry_run:
        note_review(app)
    if report.commit:
        _note_old(store, report)
    if failures := report.failures:
        raise InvalidInput(
            f"{counted(len(failures), 'record')} left out, first {failures[0].source}: "
            f"{failures[0].reason}",
            hint="see to that and import again; the rest will not be duplicated",
        )


def _offered(app: App, format: str | None, *, dry_run: bool) -> "list[Source]":
    from memkit.importers.detecting import format_named
    from memkit.importers.places import find_sources

    sources = [
        s
        for s in find_sources(Environment.of_process().folder)
        if not format or s.format == format_named(format)
    ]
    if not sources:
        app.show([], "Found no memory of other tools here. For notes, run: memkit import PATH")
        return []
    if not (app.json and (app.yes or dry_run)):
        show_sources(app, sources)
    if not dry_run:
        app.confirm("Import all of this?")
    return sources


def show_sources(app: App, sources: "list[Source]") -> None:
    rows = [
        (source.format.name, len(source.files), _place(source))
        for source in sources
        if source.files
    ]
    found = [dict(zip(("format", "files", "path"), row, strict=True)) for row in rows]
    app.show(found, table(("format", "files", "path"), rows, numbers=[1]))


def _place(source: "Source") -> str:
    return str(source.root if source.is_whole else source.root / some_of(source.files, 2))


def _note_old(store: Store, report: "ImportReport") -> None:
    """Entries keep their source's dates, so the next prune may take what has only just come."""
    from memkit.upkeep.prune import prunable

    view = View(store)
    filters = prunable(view, view.settings.get("prune.days"))
    old = sum(view.count(where._replace(projects=report.projects)) for where in filters)
    if old and report.projects:
        store.note(
            "caution",
            f"an import keeps the source's dates, and {counted(old, 'old entry')} in "
            f"{', '.join(report.projects)} can now be archived",
            "see: memkit prune --dry-run",
        )


def _outlook(store: Store, report: "ImportReport") -> Iterator[str]:
    """What an agent is now told as it starts."""
    from memkit.clients import all_clients
    from memkit.recall.briefing import briefing

    if not (report.commit or report.proposal) or not report.projects:
        return
    here = View(store).project.name
    project = here if {here, GLOBAL} & {*report.projects} else report.projects[0]
    with Store.open(store.path, project=project, folder=store.folder) as reader:
        told = briefing(reader)
        owners = [one for one in all_clients().values() if one.memory_origin in report.formats]
        known = {one.title: briefing(reader, client=one.name).left_to_client for one in owners}
    if not report.commit:
        yield "An agent is told none of this until it is approved."
        return
    parts = (
        (len(told.shown), "in full"),
        (len(told.entries) - len(told.shown), "by name"),
        (told.left_to_client, "from its own files"),
        (told.left_out, "to search for"),
    )
    counts = ", ".join(f"{count:,} {how}" for count, how in parts if count) or "no entries"
    option = f" --project {project}" if store.named_project or project != here else ""
    yield f"An agent now starts with {counts}; see: memkit context{option}"
    for title, count in known.items():
        if count > told.left_to_client:
            yield f"{title} lists {count:,} of them itself, so it is told those as they come up."


def _text(report: "ImportReport", verbose: bool) -> str:
    """A line for all that needs a word. Of many that need the same, the first few."""
    from memkit.importers.items import SAME_AS

    lines = []
    alike: Counter[tuple[str, str]] = Counter()
    for outcome in report.outcomes:
        reason = outcome.reason or ""
        reason = f"{SAME_AS} others" if reason.startswith(SAME_AS) else reason
        if reason and not outcome.failed:
            alike[outcome.result, reason] += 1
        is_early = 0 < alike[outcome.result, reason] <= _ALIKE_SHOWN
        if verbose or is_early or outcome.failed or outcome.notes:
            lines.append(_line(outcome))
    for (result, reason), count in () if verbose else alike.items():
        if count > _ALIKE_SHOWN:
            lines.append(
                f"{result:9}  {count - _ALIKE_SHOWN:,} more (see --verbose): {one_line(reason)}"
            )
    return "\n".join([*lines, *_summary(report)])


def _line(outcome: "Outcome") -> str:
    result = click.style(f"{outcome.result:9}", fg="red" if outcome.failed else None)
    said = "; ".join(filter(None, (outcome.reason, *outcome.notes)))
    return f"{result}  {one_line(outcome.source + (f': {said}' if said else ''))}"


def _summary(report: "ImportReport") -> list[str]:
    counts = ", ".join(
        f"would {_WOULD[result]} {n:,}"
        if report.dry_run and result in _WOULD
        else f"{n:,} {result}"
        for result, n in report.counts.items()
        if n
    )
    named = some_of(report.sources or report.formats)
    # With several formats, it could not be told which belongs to which source.
    if len(report.formats) == 1 and report.sources and report.formats[0] not in report.sources:
        named += f" ({report.formats[0]})"
    into = f" into {', '.join(report.projects)}" if report.projects else ""
    lines = [one_line(f"From {named}{into}: {counts or 'nothing'}")]
    if report.proposal:
        lines.append(f"Waiting for approval in proposal {report.proposal}")
    return lines + (["This was a dry run; nothing was written."] if report.dry_run else [])
