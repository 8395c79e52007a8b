import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from memkit.cli.app import App
from memkit.cli.options import Command, text_argument
from memkit.model.errors import InvalidInput
from memkit.model.text import counted, one_line

if TYPE_CHECKING:
    from memkit.purge.places import Place
    from memkit.purge.run import Purge
    from memkit.sync.purges import PurgeWaiting

_LISTED = 10


@click.command("purge", cls=Command)
@click.argument("texts", metavar="TEXT...", nargs=-1, required=True)
@click.option("--refuse", is_flag=True, help="Also refuse the text in later writes.")
@click.option("--dry-run", is_flag=True, help="Show every place that holds it.")
@click.pass_obj
def command(app: App, /, texts: tuple[str, ...], refuse: bool, dry_run: bool) -> None:
    """Remove a text from all history, on every machine.

    It matches whole words and the parts of a name, and shows every word that would change. Then it
    rewrites history and replaces the remote's, which cannot be undone. Each other clone follows
    at its next sync. For people only. Revoke a secret first, and give it on standard input, one
    text a line, to keep it out of your shell's history.

    \b
      memkit purge "Acme Corp"
      memkit purge - --refuse
    """
    from memkit.purge.run import purge_texts
    from memkit.sync.purges import is_unfinished

    if app.project:
        raise InvalidInput("purge cannot be limited to a project; nothing was done")
    given = [text_argument(text) or "" for text in texts]
    if dry_run or not app.yes:
        found = purge_texts(app.store, given, dry_run=True, prompts=app.interactive)
        if dry_run or not (found.places or refuse or is_unfinished(app.store)):
            _show_unchanged(app, found)
            return
        app.tell(_preview(found, _LISTED))
        where = f"here and on {one_line(found.remote)}" if found.remote else "here"
        app.confirm(f"Rewrite history {where}? It cannot be undone.")
    done = purge_texts(app.store, given, refuse=refuse, prompts=app.interactive)
    if done.commit:
        app.show(done, _outcome(done, refuse))
    else:
        _show_unchanged(app, done)


def _show_unchanged(app: App, found: "Purge") -> None:
    app.show(found, _preview(found, None))
    if found.remote and not found.places:
        app.note("another clone may hold it unsent; with --refuse, that one is purged too")


def apply_if_agreed(
    app: App, waiting: "PurgeWaiting", remote: str | None, texts: Sequence[str] | None
) -> None:
    """Ask the person whether to apply a purge that a sync has met, and do so."""
    from memkit.purge.follow import PurgedTextNeeded, apply_purge

    app.tell(
        f"{one_line(waiting.message)}. To sync, this clone must take the new history, carry its "
        "unsent work over without the text, and delete the old history for good."
    )
    app.confirm("Apply the purge here?")
    try:
        applied = apply_purge(app.store, texts=texts, remote=remote, prompts=app.interactive)
    except PurgedTextNeeded as needed:
        if not app.interactive:
            raise
        app.tell("This clone cannot tell what was purged, and its unsent work may hold it.")
        question = "Type the text that became {}, or nothing if it was never written here"
        texts = [
            click.prompt(question.format(word), "", show_default=False, err=True)
            for word in needed.placeholders
        ]
        applied = apply_purge(app.store, texts=texts, remote=remote, prompts=True)
    app.tell(f"Applied the purge, and carried over {counted(applied.carried, 'unsent commit')}")
    for line in search_result(applied.left) if applied.searched else ():
        app.tell(line)


def _preview(found: "Purge", most: int | None) -> str:
    headline = f"Found in {counted(len(found.places), 'place')}"
    lines = [headline if found.places else "Not found in this store", *by_kind(found.places, most)]
    return "\n".join(
        [*lines, *_words("Words that would change", found.words), *_near(found), *_elsewhere(found)]
    )


def _outcome(done: "Purge", refuse: bool) -> str:
    from memkit.purge.run import OUT_OF_REACH

    lines = [
        f"Purged from {counted(len(done.places), 'place')}, in "
        f"{counted(done.rewritten, 'rewritten commit')}; "
        f"it now reads {', '.join(done.placeholders)}",
        *_words("Words that changed", done.words),
        *search_result(done.left),
        *(["Later writes that hold it are refused"] if refuse else []),
    ]
    if done.remote:
        lines.append(f"Pushed to {one_line(done.remote)}; on each other machine, run: memkit sync")
    reach = [click.style("A purge cannot reach", bold=True), *(f"  {x}" for x in OUT_OF_REACH)]
    return "\n".join([*lines, *_near(done), *_elsewhere(done), *reach])


def search_result(left: "Sequence[Place]") -> list[str]:
    if not left:
        return ["A search of every object and file here finds nothing"]
    return [click.style("It is still here; remove it by hand", fg="yellow"), *by_kind(left, None)]


def _near(found: "Purge") -> list[str]:
    return _words("Near matches, which stay unless you name them too", found.near)


def _words(heading: str, words: Sequence[str]) -> list[str]:
    lines = textwrap.wrap(", ".join(map(one_line, words)), 96, break_on_hyphens=False)
    return [click.style(heading, bold=True), *(f"  {line}" for line in lines)] if words else []


def _elsewhere(found: "Purge") -> list[str]:
    heading = click.style("Not rewritten", fg="yellow")
    return [heading, *by_kind(found.elsewhere, None)] if found.elsewhere else []


def by_kind(places: "Sequence[Place]", most: int | None) -> list[str]:
    lines = []
    for kind in dict.fromkeys(place.kind for place in places):
        group = [place for place in places if place.kind == kind]
        lines.append(f"  {click.style(one_line(kind), bold=True)} ({len(group):,})")
        lines += [
            f"    {one_line(p.name)}  {one_line(p.excerpt, 72)}".rstrip() for p in group[:most]
        ]
        if most and len(group) > most:
            lines.append(f"    and {len(group) - most:,} more, which --dry-run lists")
    return lines
