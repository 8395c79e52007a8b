from typing import Any

import click

from memkit.cli.app import App
from memkit.cli.entries import show_written, spelled
from memkit.cli.options import Command, value_argument, write_options
from memkit.cli.tables import table
from memkit.memory.settings import get_setting, get_settings, set_setting
from memkit.model.files.settings import SETTING_SPECS
from memkit.queries.meaning import demanded_model
from memkit.view import View


@click.command("config", cls=Command)
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--unset", is_flag=True, help="Return the key to its default.")
@write_options
@click.pass_obj
def command(app: App, /, key: str | None, value: str | None, unset: bool, **options: Any) -> None:
    """Show or change the settings in memkit.yaml.

    \b
      memkit config policy.agents propose
      memkit config policy.gated rule,skill,decision
    """
    if key is None:
        settings = get_settings(app.store)
        rows = [
            [name, spelled(settings[name]), setting.meaning]
            for name, setting in SETTING_SPECS.items()
        ]
        app.show(settings, table(["key", "value", "meaning"], rows))
    elif value is None and not unset:
        found = get_setting(app.store, key)
        app.show(found, spelled(found))
    else:
        given = None if unset or value is None else value_argument(value)
        written = set_setting(app.open(create=True), key, given, **options)
        show_written(
            app,
            written,
            f"Unset {spelled(key)}" if given is None else f"Set {spelled(key)} to {spelled(given)}",
        )
        if key.startswith("search.") and given and get_setting(app.store, "search.semantic"):
            demanded_model(View(app.store), fetch=True)
