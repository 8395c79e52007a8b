from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import entry_json, marks, spelled, stale_among
from memkit.cli.options import Command, limit_option, scope_options
from memkit.model.text import one_line
from memkit.search.hit import Hit


@click.command("search", cls=Command)
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@scope_options
@click.option("--semantic/--no-semantic", default=None, help="Rank by meaning as well as by words.")
@click.option("--pending", is_flag=True, help="Also search what waits for approval.")
@click.option("--explain", is_flag=True, help="Show why each hit ranks where it does.")
@limit_option(10)
@click.pass_obj
def command(
    app: App,
    /,
    words: list[str],
    semantic: bool | None,
    pending: bool,
    explain: bool,
    **options: Any,
) -> None:
    """Find entries. Any text is a query.

    \b
      memkit search why does the build hang
      memkit search '"connection pool"' migrat*
    """
    query = " ".join(words)
    found: list[tuple[Hit, str | None]] = []
    if pending:
        from memkit.proposals.find import search_pending

        found += [
            (hit, proposal.id) for hit, proposal in search_pending(app.store, query, **options)
        ]
    with app.progress("Embedding") as progress:
        found += [
            (hit, None)
            for hit in app.store.search(query, semantic=semantic, progress=progress, **options)
        ]
    stale = stale_among(app, [hit.entry for hit, _ in found])
    data, blocks = [], []
    for hit, proposal in found:
        entry = hit.entry
        extras = ({"pending": proposal} if pending else {}) | ({"why": hit.why} if explain else {})
        data.append(entry_json(entry, stale) | hit.to_json() | extras)
        waits = f"[pending in {proposal}] " if proposal else ""
        title = click.style(one_line(entry.title), bold=True)
        about = click.style(f"({entry.kind}, {entry.project})", dim=True)
        lines = [one_line(hit.snippet), *(_explanation(hit) if explain else ())]
        head = f"{click.style(entry.id, fg='yellow')}  {waits}{marks(entry, stale)}{title} {about}"
        blocks.append("\n    ".join([head, *filter(None, lines)]))
    app.show(data, "\n".join(blocks))
    if not found and not app.json:
        app.tell("Nothing matches.")


def _explanation(hit: Hit) -> list[str]:
    lines = [f"score {hit.score:.3f}"]
    for name, parts in hit.why.items():
        if parts and isinstance(parts, dict):
            shown = (
                f"{key} {value:.3f}" if isinstance(value, float) else f"{key} → {spelled(value)}"
                for key, value in parts.items()
            )
            lines.append(one_line(f"{name}: {', '.join(shown)}"))
    return lines
