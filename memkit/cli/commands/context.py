import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.model.errors import NoStoreYet
from memkit.recall.briefing import briefing, empty_briefing


@click.command("context", cls=Command)
@click.argument("words", nargs=-1, metavar="[QUERY]")
@click.option("--budget", type=int, metavar="TOKENS", help="At most this long (context.budget).")
@click.pass_obj
def command(app: App, /, words: list[str], budget: int | None) -> None:
    """Print the briefing that an agent starts with.

    \b
      memkit context
      memkit context invoice rounding --budget 800

    It has the rules and pinned entries, the last hand-off, a job waiting elsewhere, recent
    rejections, and the most useful entries: with a QUERY, those that match it.
    """
    try:
        result = briefing(app.store, " ".join(words), budget=budget)
    except NoStoreYet:
        result = empty_briefing()
    app.show(result.to_json(), result.text)
