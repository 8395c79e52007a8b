"""Checks as people and models type them: YAML or JSON, one or several."""

import re
from collections.abc import Mapping
from textwrap import dedent, indent
from typing import Any

from memkit.model.checks import EXAMPLE, check_key, read_check
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.yaml.read import read_yaml
from memkit.model.yaml.tree import Bare, is_null


def given_checks(given: Any) -> list[dict[str, Any]]:
    """The stored form of a check, a list of them, or the YAML of either."""
    if isinstance(given, str):
        given = _parsed(given)
        items = given if isinstance(given, list) else [given]
    elif isinstance(given, list | tuple):
        return _distinct([check for one in given for check in given_checks(one)])
    else:
        items = [given]
    return _distinct([_stored(item) for item in items])


def _stored(given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        # Some clients make a model fill in every key of the schema.
        given = {key: value for key, value in given.items() if value not in (None, "", [])}
    kind = read_check(given).kind
    fields = {check_key(key): value for key, value in given.items()}
    return {kind: fields[kind]} | fields


def _distinct(checks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [check for at, check in enumerate(checks) if check not in checks[:at]]


def _parsed(text: str) -> Any:
    text = dedent(text.removeprefix("\ufeff")).strip()
    if all(re.fullmatch(r"(- )?\{.*\}\s*|\s*", line) for line in text.split("\n")) and "\n" in text:
        text = re.sub(r"(?m)^\{", "- {", text)
    try:
        tree = read_yaml(f"checks:\n{indent(text, '  ')}\n")
    except BadFile as error:
        raise InvalidInput(
            f"a check is not valid YAML: {error.cause}",
            hint=f"put each pattern in single quotes; {EXAMPLE}",
        ) from None
    return _as_text(tree.values["checks"])


def _as_text(value: Any) -> Any:
    """`404` and `true` are patterns here."""
    if isinstance(value, dict):
        return {key: None if is_null(item) else _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_text, value))
    return str(value) if isinstance(value, Bare) else value
