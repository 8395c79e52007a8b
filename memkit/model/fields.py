"""The fields that format 1 gives a meaning, and how each is read from what people write."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from sys import intern
from typing import Any, TypedDict

from memkit.model import limits
from memkit.model.checks import looks_like_check
from memkit.model.errors import InvalidInput
from memkit.model.names import is_reserved, kind_name, project_name
from memkit.model.times import parse_time, stamp
from memkit.model.yaml.tree import is_null, typed

SEVERITIES = ("standard", "critical", "security")
ENFORCE_MODES = ("remind", "ask", "block")
TIMES = ("created", "updated", "last_seen", "archived")
SIGHTING = ("sightings", "last_seen")
PROVENANCE = ("author", "approved_by", "session", "source", "unreviewed")
DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("applies_when", "status", "author", "approved_by", "session", "source")),
    **dict.fromkeys(TIMES),
    "severity": "standard",
    "pinned": False,
    "unreviewed": False,
    "tags": [],
    "supersedes": [],
    "related": [],
    "sightings": {},
    "files": {},
}


def field_name(key: str) -> str:
    """The known field that a key spells in any case, else the key itself."""
    if key in _READERS:
        return key
    name = re.sub(r"[ -]", "_", key.strip().lower())
    return name if name in _READERS else key


def read_field(name: str, value: Any) -> Any:
    """A field's value in its stored form; None if it is empty or the default."""
    if name not in _READERS:
        return typed(value)
    if is_null(value) or value in ("", [], (), {}):
        return None
    try:
        result = _READERS[name](value)
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error.message}", hint=error.hint) from None
    return None if result == DEFAULTS.get(name) else result


def read_flag(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise InvalidInput(f"expected true or false, not '{value}'")
    return word in ("true", "yes", "on", "1")


def read_list(value: Any) -> list[str]:
    """Distinct texts, from a list or from one string with commas."""
    if isinstance(value, str):
        value = [part.strip() for part in re.split(r"[,;]|\s(?=#)", value)]
    if not isinstance(value, list | tuple):
        raise InvalidInput("expected a list")
    texts = (_text(item) for item in value if not is_null(item))
    return list(dict.fromkeys(text for text in texts if text))


def field_text(name: str, value: object) -> str:
    """A field's value in words, without the hashes and clones' names that only memkit uses."""
    if name == "sightings" and isinstance(value, dict):
        return str(sum(value.values()))
    if name == "checks" and (checks := checks_in(value)):
        from memkit.model.yaml.write import flow_yaml

        return "; ".join(map(flow_yaml, checks))
    if name == "files" and isinstance(value, dict):
        value = list(value)
    if name == "source" and isinstance(value, dict) and value.keys() >= {"origin", "record"}:
        return f"{value['record']} from {value['origin']}"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def patterns_in(value: Any) -> list[str]:
    """The patterns in a text or in a list of texts; none in a value of another shape."""
    values = [value] if isinstance(value, str) else value
    if isinstance(values, list) and all(isinstance(one, str) for one in values):
        return [one.strip() for one in values if one.strip()]
    return []


def checks_in(value: Any) -> list[dict[str, Any]]:
    """The checks in a mapping or a list of mappings; none unless one looks like a check."""
    values = [value] if isinstance(value, dict) else value
    if not (isinstance(values, list) and all(isinstance(one, dict) for one in values)):
        return []
    return list(values) if any(map(looks_like_check, values)) else []


class Trigger(TypedDict, total=False):
    """What brings an entry up, and what a rule then does.

    Each key is a field, and a keyword argument of `Store.add` and `Store.edit`. A new one needs a
    reader below, and an option in each front end.
    """

    paths: Sequence[str] | None
    commands: Sequence[str] | None
    cues: Sequence[str] | None
    checks: Sequence[Mapping[str, Any] | str] | None
    enforce: str | None


# A reader gives nothing for a value of another shape, which is a field of the user's own.
TRIGGER_FIELDS: dict[str, Callable[[Any], Any]] = {
    "paths": patterns_in,
    "commands": patterns_in,
    "cues": patterns_in,
    "checks": checks_in,
    "enforce": lambda value: value if value in ENFORCE_MODES else None,
}
# Those that can stop a call, which only a person's review may grant.
ENFORCING_FIELDS = ("enforce", "checks")


def _text(value: Any) -> str:
    if isinstance(value, dict | list | tuple):
        raise InvalidInput("expected text; put the value in quotes")
    return str(value)


def _id(value: Any) -> str:
    # Wider than what memkit makes, so that an id given by hand holds too.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", _text(value)) or is_reserved(str(value)):
        raise InvalidInput(f"'{value}' is not made of letters and digits")
    return str(value)


def _title(value: Any) -> str | None:
    if len(_text(value)) > limits.TITLE_CHARACTERS:
        raise InvalidInput(
            f"longer than {limits.TITLE_CHARACTERS} characters", hint="put the rest in the body"
        )
    return str(value) if str(value).strip() else None


def _tags(value: Any) -> list[str]:
    return list(dict.fromkeys(tag.lstrip("#") or tag for tag in read_list(value)))


def _severity(value: Any) -> str:
    word = _text(value).strip().lower()
    if word not in SEVERITIES:
        raise InvalidInput(f"'{value}' is not one of {', '.join(SEVERITIES)}")
    return word


def _time(value: Any) -> str:
    return stamp(parse_time(value.isoformat() if isinstance(value, date) else _text(value)))


def _archived(value: Any) -> str | None:
    if str(value).lower() in ("true", "yes", "false", "no"):
        return "1970-01-01T00:00:00Z" if read_flag(value) else None
    return _time(value)


def _count(value: Any) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", str(value).strip()):
        raise InvalidInput(f"expected a whole number, not '{value}'")
    return int(value)


def _sightings(value: Any) -> dict[str, int]:
    if not isinstance(value, dict):
        raise InvalidInput("expected a count for each clone, such as {c4x9ab: 2}")
    return {str(clone): _count(count) for clone, count in value.items()}


def _files(value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        return dict.fromkeys(read_list(value), "")
    return {str(path): "" if is_null(hash_) else _text(hash_) for path, hash_ in value.items()}


_READERS: dict[str, Callable[[Any], Any]] = {
    "id": _id,
    "title": _title,
    "kind": lambda value: intern(kind_name(_text(value))),
    "project": lambda value: intern(project_name(_text(value))),
    "tags": _tags,
    "severity": _severity,
    "status": _text,
    "applies_when": _text,
    "pinned": read_flag,
    "files": _files,
    "supersedes": read_list,
    "related": read_list,
    "author": _text,
    "approved_by": _text,
    "unreviewed": read_flag,
    "session": _text,
    "source": typed,
    "created": _time,
    "updated": _time,
    "archived": _archived,
    "last_seen": _time,
    "frequency": _count,
    "sightings": _sightings,
}
ORDER = tuple(_READERS)
