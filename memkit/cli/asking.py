"""The options by which `learn` and `consolidate` reach a model."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from memkit.cli.app import App
from memkit.cli.options import stacked
from memkit.model.errors import InvalidInput
from memkit.model.text import decode_input

if TYPE_CHECKING:
    from memkit.store import Store

asking_options = stacked(
    click.option(
        "--with", "client", metavar="CLIENT", help="Have your own agent read it, on your account."
    ),
    click.option("--request", is_flag=True, help="Print the next request, for any model."),
    click.option("--answer", metavar="FILE", help="Take a model's answer; - is standard input."),
)


def answer_in(store: "Store", file: str | None) -> str | None:
    if file is None:
        return None
    try:
        data = sys.stdin.buffer.read() if file == "-" else store.environment.path(file).read_bytes()
    except OSError as error:
        raise InvalidInput(f"{file} cannot be read: {error.strerror}") from None
    return decode_input(data, note=store.note)


def confirming(app: App) -> Callable[[str], None]:
    """Asks before anything is sent, and says how much that is even where it need not ask."""

    def confirm(question: str) -> None:
        if app.yes or not app.interactive:
            app.tell(question)
        app.confirm(question)

    return confirm


def show_request(app: App, request: str | None) -> None:
    """Nothing but the request goes to standard output, so that it can be piped to a model."""
    if not request:
        app.note("there is nothing to ask a model")
    if app.json:
        app.show({"request": request}, "")
    elif request:
        click.echo(request, nl=False)
