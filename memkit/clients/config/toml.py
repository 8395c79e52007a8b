"""Changing a TOML file in place, so that its comments, order and spacing stay."""

import re
import tomllib
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

_COMMENTED = r"""(?:[^#"']|"(?:[^"\\]|\\.)*"|'[^']*')*+(#.*\n?)"""


def read_toml(text: str) -> dict[str, Any]:
    """Raises `ValueError`. A `nan` is kept as its text, so that it equals itself."""
    return tomllib.loads(text, parse_float=lambda word: word if "nan" in word else float(word))


def rewrite_toml(text: str, wanted: Mapping[str, Any]) -> str:
    """The text, changed to read as `wanted`. Raises `ValueError` if that cannot be done.

    Each attempt is read back: among dotted keys, tomlkit puts a table where it swallows others.
    """
    from tomlkit.exceptions import TOMLKitError

    ending = text[len(text.rstrip()) :] if text.strip() else "\n"
    for attempt in (_edited, _extended):
        with suppress(TOMLKitError, ValueError):
            # A table brings a blank line with it, and would leave that behind.
            new = attempt(text, wanted).rstrip()
            new += ending if new else ""
            # A table that was only implied by the tables in it goes with the last of them.
            if _without_empty(read_toml(new)) == _without_empty(wanted):
                return new
    raise ValueError("memkit cannot change it without changing other settings")


def _without_empty(data: Mapping[str, Any]) -> dict[str, Any]:
    inner = {k: _without_empty(v) if isinstance(v, dict) else v for k, v in data.items()}
    return {key: value for key, value in inner.items() if value != {}}


def _edited(text: str, wanted: Mapping[str, Any]) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    _update(document, read_toml(text), wanted)
    return _with_comments(text, tomlkit.dumps(document))


def _with_comments(old: str, new: str) -> str:
    """tomlkit drops a table with the comments in it and after it, which are the user's."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    lines = []
    for tag, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        lines += after[k:m]
        found = (re.fullmatch(_COMMENTED, line) for line in before[i:j] if tag != "equal")
        lines += [match[1] for match in found if match and match[1] not in "".join(after[k:m])]
    return "".join(lines)


def _update(
    table: MutableMapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any]
) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value)
        elif value != old.get(key):
            table[key] = value


def _extended(text: str, wanted: Mapping[str, Any]) -> str:
    """The text, followed by the tables that it lacks."""
    import tomlkit

    return f"{text}\n{tomlkit.dumps(_lacking(read_toml(text), wanted))}"


def _lacking(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _lacking(old[key], value) if isinstance(old.get(key), dict) else value
        for key, value in new.items()
        if value != old.get(key)
    }
