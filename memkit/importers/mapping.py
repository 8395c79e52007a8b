"""Turning another tool's keys into memkit's fields, so that none is lost and none gains power."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from memkit.importers.items import Record
from memkit.model import limits
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.fields import ENFORCING_FIELDS, ORDER, TIMES, field_name, read_field
from memkit.model.names import KNOWLEDGE, RECORD_KINDS
from memkit.model.text import keyword_of
from memkit.model.times import parse_time, stamp
from memkit.model.yaml.tree import is_null, typed

ORIGINAL = "original"
# These mean something to memkit, in a file or in its JSON, so a source's value cannot stand there.
_IN_JSON = ("body", "path", "version", "score", "snippet", "stale")
_RESERVED = {*ORDER, *ENFORCING_FIELDS, *_IN_JSON, ORIGINAL}
_USUAL = {
    "title": ("title",),
    "kind": ("kind", "type"),
    "tags": ("tags", "tag"),
    "severity": ("severity",),
    "status": ("status",),
    "applies_when": ("applieswhen", "applicablewhen"),
    "created": ("created", "createdat", "datecreated", "date", "started", "timestamp"),
    "updated": ("updated", "updatedat", "lastupdated", "modified", "datemodified", "lastmod"),
    "last_seen": ("lastseen",),
    "frequency": ("frequency",),
}
_KINDS = {"adr": "decision", "bug": "failure", "success": "pattern", "learning": "lesson"}
_SEVERITIES = {"low": "standard", "medium": "standard", "high": "critical"}


class Foreign:
    """A source's keys, found in any case and spelling. What is not taken is kept."""

    def __init__(self, values: Any, shared: Mapping[str, Any] | None = None) -> None:
        """`shared` are keys that hold for many records, unless one has its own."""
        if not isinstance(values, dict):
            raise BadFile("expected an object with keys and values")
        given = {**shared, **values} if shared else values
        self.fields: dict[str, Any] = {}
        self.rest = {key: value for key, value in given.items() if not _is_empty(value)}
        self._keys = {plain_key(key): key for key in reversed(self.rest)}
        self.notes: list[str] = []
        self._has_usual = False

    def get(self, name: str) -> Any:
        return self.rest.get(self._keys.get(plain_key(name), ""))

    def pop(self, name: str) -> Any:
        return self.rest.pop(self._keys.get(plain_key(name), ""), None)

    def text(self, name: str) -> str:
        """Take a key's text. A list or a map is not text, and stays."""
        return "" if isinstance(self.get(name), dict | list | None) else str(self.pop(name)).strip()

    def rows(self, name: str) -> list[Any]:
        """Take a key's list."""
        if not isinstance(rows := self.pop(name) or [], list):
            raise BadFile(f"{name}: expected a list")
        return rows

    def time(self, name: str) -> str | None:
        """Take a key's time, in its stored form. One without a zone is taken for UTC."""
        text = self.text(name)
        return stamp(parse_time(text)) if text else None

    def amount(self, name: str) -> float | None:
        """Take a key's number, which may be written as text."""
        if (value := self.pop(name)) is None:
            return None
        text = str(value).strip().removeprefix("$")
        if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", text):
            text = text.replace(",", "")
        with suppress(ValueError):
            if math.isfinite(number := float(text)) and number >= 0:
                return number
        raise BadFile(f"{name}: '{value}' is not a plain number, such as 1200 or 0.42")

    def count(self, name: str) -> int:
        value = self.get(name)
        number = self.amount(name) or 0.0
        # As text, 12.000 is twelve to some people and twelve thousand to others.
        if not number.is_integer() or re.fullmatch(r"\d+\.\d{3}", str(value)):
            raise BadFile(f"{name}: '{value}' is not a whole number")
        return int(number)

    def take(self, field: str, *names: str) -> None:
        """Fill a field, if it is still empty, from the first of these keys that can be read."""
        notes = len(self.notes)
        for name in names:
            key = self._keys.get(plain_key(name))
            if key not in self.rest or key is None or field in self.fields:
                continue
            try:
                value, is_exact = _read(field, self.rest[key])
            except InvalidInput as error:
                if field != "kind":
                    cause = error.message.removeprefix(f"{field}: ")
                    self.notes.append(f"{key} is kept as written: {cause}")
                continue
            self.fields[field] = value
            if is_exact:
                del self.rest[key]
        if field in TIMES and len(self.notes) > notes:
            self.fields.setdefault(field, None)  # No lesser hint may stand in for an unclear date.

    def take_from(self, lines: Mapping[str, str], *fields: str) -> None:
        """Fill empty fields from labelled lines of the body, where the rest of them stay."""
        other = Foreign(lines)
        for field in fields:
            if field not in self.fields:
                other.take(field, *_USUAL[field])
        self.fields |= other.fields
        self.notes += other.notes

    def default(self, field: str, value: Any) -> None:
        """Fill a field that is still empty, if the value fits it."""
        if value and field not in self.fields:
            with suppress(InvalidInput):
                self.fields[field] = _read(field, value)[0]

    def take_description(self) -> None:
        """Fill `applies_when` from a description that says more than the title."""
        if words_of(str(self.get("description"))) == words_of(self.fields.get("title", "")):
            self.pop("description")
        self.take("applies_when", *_USUAL["applies_when"], "description")

    def take_usual(self) -> "Foreign":
        for field, names in () if self._has_usual else _USUAL.items():
            if not self._keys.keys().isdisjoint(names):
                self.take(field, *names)
        self._has_usual = True
        return self

    def record(
        self, key: str, body: str, *, related: Sequence[str] = (), supersedes: Sequence[str] = ()
    ) -> Record:
        fields = {name: value for name, value in self.fields.items() if value is not None}
        if (frequency := fields.pop("frequency", 1)) > 1:
            fields["sightings"] = {"import": frequency - 1}
        is_record = (
            fields.get("kind") in RECORD_KINDS
        )  # Each of those has further fields of its own.
        for name, value in self.rest.items():
            is_taken = field_name(name).lower() in _RESERVED or name in self.fields
            if is_record or is_taken or not name.strip():
                fields.setdefault(ORIGINAL, {})[name] = typed(value)
            else:
                fields[name] = typed(value)
        return Record(key, fields, body, related, supersedes, tuple(dict.fromkeys(self.notes)))


@lru_cache(maxsize=1024)
def plain_key(key: str) -> str:
    """`Last updated`, `last_updated` and `lastUpdated` are one key."""
    return re.sub(r"[\s_-]", "", key).lower()


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def title_from(text: str, width: int = 100) -> str:
    """A title for a text that has none: its first sentence, cut at a word."""
    line = " ".join(text.strip().partition("\n")[0].split())
    sentence = re.split(r"(?<=[^\s.]{3})\.(?: |$)", line, maxsplit=1)[0]
    return sentence if len(sentence) <= width else sentence[:width].rsplit(" ", 1)[0] + "…"


def title_of_slug(name: str) -> str:
    """`close_the_pool` or `closeThePool` as `Close the pool`."""
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda c: " " + c[0].lower(), name)
    words = re.sub(r"[_-]+", " ", words).strip() or name
    return words[:1].upper() + words[1:]


def date_in(text: str) -> str | None:
    """The date in a file's name or in a title, where the year comes first."""
    found = re.search(r"(?<!\d)(?:19|20)\d\d([-_/.])\d\d\1\d\d(?!\d)", text)
    return found[0].replace(found[1], "-") if found else None


def _read(field: str, value: Any) -> tuple[Any, bool]:
    """A field's value, and whether it says all that the source's value did."""
    if field == "status" and isinstance(value, list) and len(value) == 1:
        return read_field(field, str(value[0]).strip("[]")), False  # An Obsidian list property.
    word = keyword_of(value) if field in ("kind", "severity") else ""
    if field == "kind":
        if word in KNOWLEDGE or word.removesuffix("s") in KNOWLEDGE:
            return read_field(field, word), True
        if word.removesuffix("s") in _KINDS:
            return _KINDS[word.removesuffix("s")], False
        raise InvalidInput(f"'{value}' is no kind of knowledge")
    if field == "severity" and word in _SEVERITIES:
        return read_field(field, _SEVERITIES[word]), False
    if field == "title" and isinstance(value, str):
        if len(title := " ".join(value.split())) > limits.TITLE_CHARACTERS:
            return title_from(title), False
        return title, True
    return read_field(field, value), True


def _is_empty(value: Any) -> bool:
    return is_null(value) or value in ([], {}) or (isinstance(value, str) and not value.strip())
