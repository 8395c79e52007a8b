from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written
from memkit.cli.options import (
    Command,
    field_arguments,
    field_options,
    tag_arguments,
    text_argument,
    write_options,
)
from memkit.queries.kinds import memory_kind, template
from memkit.view import View


@click.command("add", cls=Command)
@click.argument("title")
@click.option(
    "--kind",
    default="note",
    metavar="KIND",
    help="decision, lesson, failure, pattern, architecture, preference, note, rule or skill.",
)
@field_options
@click.option(
    "--edit", is_flag=True, help="Write the text in your editor, from the kind's template."
)
@write_options
@click.pass_obj
def command(
    app: App,
    /,
    title: str,
    body: str | None,
    tags: list[str],
    pairs: list[str],
    edit: bool,
    **options: Any,
) -> None:
    """Remember something.

    \b
      memkit add "Run migrations first" --kind lesson --body "The seed needs the tables."

    With no text, the entry gets its kind's template. What is there already, word for word, is
    counted as seen again.
    """
    store = app.open(create=True)
    options |= {"tags": tag_arguments(tags), "fields": field_arguments(pairs)}
    body = text_argument(body)
    if edit:
        from memkit.cli.editor import with_edited

        view = View(store)
        start = {"entry.md": body or template(view, memory_kind(view, options["kind"]))}
        written = with_edited(
            app, start, lambda new: store.add(title, new["entry.md"].rstrip(), **options)
        )
    else:
        written = store.add(title, body, **options)
    show_written(app, written)
