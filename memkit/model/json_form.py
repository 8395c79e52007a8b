"""Results as JSON: what `--json` prints, and what a result's `to_json` gives."""

import os
from typing import Any


def as_json(value: Any) -> Any:
    """A value in JSON's own types. A record is an object of its fields, unless it has `to_json`."""
    if hasattr(value, "to_json"):
        return as_json(value.to_json())
    if hasattr(value, "_asdict"):
        return json_fields(value)
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return str(value) if isinstance(value, os.PathLike) else value


def json_fields(record: Any, **changed: Any) -> dict[str, Any]:
    """A named tuple's fields as JSON, with some replaced or added."""
    return {name: as_json(value) for name, value in (record._asdict() | changed).items()}
