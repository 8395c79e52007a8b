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
from memkit.model.change import Written
from memkit.model.fields import TRIGGER_FIELDS


@click.command("edit", cls=Command)
@click.argument("ref")
@click.option("--title", metavar="TEXT", help="Another title.")
@click.option("--kind", metavar="KIND", help="Another kind.")
@field_options
@click.option("--append", metavar="TEXT", help="Add a paragraph; - reads standard input.")
@click.option("--untag", "untags", multiple=True, metavar="TAG", help="Remove a tag; repeatable.")
@click.option(
    "--if-version", metavar="V", help="Refuse if it has changed since this version was read."
)
@write_options
@click.pass_obj
def command(app: App, /, ref: str, **options: Any) -> None:
    """Change an entry; with no options, in your editor."""
    change = {
        **{name: options.pop(name) for name in ("title", "kind", "severity", "files")},
        **{name: options.pop(name, None) for name in TRIGGER_FIELDS},
        **{name: text_argument(options.pop(name)) for name in ("body", "append")},
        **{name: tag_arguments(options.pop(name)) or None for name in ("tags", "untags")},
        "fields": field_arguments(options.pop("pairs")) or None,
    }
    given = {name: value for name, value in change.items() if value not in (None, ())}
    show_written(
        app, app.store.edit(ref, **given, **options) if given else _in_editor(app, ref, options)
    )


def _in_editor(app: App, ref: str, options: dict[str, Any]) -> Written:
    from memkit.cli.editor import with_edited
    from memkit.memory.hand_edits import rewrite

    entry = app.store.get(ref)
    options["if_version"] = options["if_version"] or entry.version
    return with_edited(
        app,
        {entry.path: entry.text},
        lambda new: rewrite(app.store, entry.id, new[entry.path], **options),
    )
