import click

from memkit.cli.app import App
from memkit.cli.options import Command
from memkit.model.errors import NoStoreYet
from memkit.recall.briefing import briefing, empty_briefing
from memkit.view import View


@click.command("context", cls=Command)
@click.argument("words", nargs=-1, metavar="[QUERY]")
@click.option("--budget", type=int, metavar="TOKENS", help="At most this long (context.budget).")
@click.option("--client", metavar="NAME", help="Leave out what this client loads by itself.")
@click.pass_obj
def command(app: App, /, words: list[str], budget: int | None, client: str | None) -> None:
    """Print the briefing that an agent starts with.

    \b
      memkit context
      memkit context invoice rounding --budget 800

    It has the rules, pinned and critical entries, the last hand-off, and an index of all else;
    with a QUERY, the entries that match it.
    """
    try:
        store, query = app.store, " ".join(words)
        if store.is_agent:
            from memkit.recall.deliver import Conversation

            result = Conversation(View(store), client=client).start(budget, query)
        else:
            result = briefing(store, query, budget=budget, client=client)
    except NoStoreYet:
        result = empty_briefing()
    app.show(result, result.text)
