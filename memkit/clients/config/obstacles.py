"""What a client's own settings say about memkit: that it is a plugin, or is kept from running."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memkit.clients.config.edits import value_at
from memkit.clients.config.file_edits import read_text
from memkit.clients.config.jsonc import read_json
from memkit.clients.config.toml import read_toml


class Obstacle(NamedTuple):
    message: str
    fix: str


def enables_plugin(files: list[Path], key: str) -> bool:
    """`files` are a client's settings, with the one that has the last word last."""
    states = {
        name: state
        for file in files
        for name, state in table_in(file, key).items()
        if name.startswith("memkit@")
    }
    return any(state is True or value_at(state, ["enabled"]) for state in states.values())


def switched_off(
    files: list[Path], setting: str, off: bool, what: str = "all hooks are"
) -> Iterator[Obstacle]:
    """The obstacle, if the last of the files that has a setting gives it the value `off`."""
    found = [(file, value_at(table_in(file), setting.split("."))) for file in files]
    given = [(file, value) for file, value in found if value is not None]
    if given and given[-1][1] is off:
        yield Obstacle(f"{what} disabled", f"take {setting} out of {given[-1][0]}")


def table_in(file: Path, *keys: str) -> dict[str, Any]:
    """What a file of settings has under these keys; empty if that is no table or is unreadable."""
    with suppress(ValueError):
        text = read_text(file) or ""
        found = value_at(read_toml(text) if file.suffix == ".toml" else read_json(text), keys)
        if isinstance(found, dict):
            return found
    return {}
