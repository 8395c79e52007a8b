"""An entry: one Markdown file, read."""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar, cast

from memkit.model.fields import DEFAULTS, TRIGGER_FIELDS, Trigger

_T = TypeVar("_T")
_MUTABLE = (list, dict)


class _Field(Generic[_T]):
    """A frontmatter field as a read-only attribute, with its default filled in."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.default = DEFAULTS.get(name)

    def __get__(self, entry: "Entry", owner: type) -> _T:
        if entry is None:
            return self
        value = entry.fields.get(self.name, self.default)
        if isinstance(value, _MUTABLE):
            value = value.copy()
        return value  # type: ignore[no-any-return]


class _TriggerField(_Field[_T]):
    """One that is read as it is used, since a file may have the name for ends of its own."""

    def __get__(self, entry: "Entry", owner: type) -> _T:
        if entry is None:
            return self
        return TRIGGER_FIELDS[self.name](entry.fields.get(self.name))  # type: ignore[no-any-return]


class Entry:
    """One Markdown file of the store.

    `fields` is the frontmatter, `text` the whole file, and `version` its git blob id. `from_team`
    names the team source that it comes from, and `path` is then its place in there.
    """

    __slots__ = ("__weakref__", "_body", "fields", "from_team", "path", "text", "version")

    id = _Field[str]()
    title = _Field[str]()
    kind = _Field[str]()
    project = _Field[str]()
    tags = _Field[list[str]]()
    severity = _Field[str]()
    status = _Field[str | None]()
    applies_when = _Field[str | None]()
    pinned = _Field[bool]()
    files = _Field[dict[str, str]]()
    paths = _TriggerField[list[str]]()
    commands = _TriggerField[list[str]]()
    cues = _TriggerField[list[str]]()
    checks = _TriggerField[list[dict[str, Any]]]()
    enforce = _TriggerField[str | None]()
    supersedes = _Field[list[str]]()
    related = _Field[list[str]]()
    author = _Field[str | None]()
    approved_by = _Field[str | None]()
    unreviewed = _Field[bool]()
    session = _Field[str | None]()
    source = _Field[Any]()
    created = _Field[str | None]()
    updated = _Field[str | None]()
    archived = _Field[str | None]()
    last_seen = _Field[str | None]()
    sightings = _Field[dict[str, int]]()

    def __init__(
        self,
        path: str,
        fields: Mapping[str, Any],
        body: str,
        text: str,
        version: str = "",
        from_team: str | None = None,
    ) -> None:
        self.path = path
        self.fields = fields
        # A large write holds all its entries at once, so the body is not kept a second time.
        start = text.rfind(body)
        self._body = (start, len(text) - start - len(body)) if start >= 0 else body
        self.text = text
        self.version = version
        self.from_team = from_team

    @property
    def body(self) -> str:
        if isinstance(self._body, str):
            return self._body
        return self.text[self._body[0] : len(self.text) - self._body[1]]

    @property
    def trigger(self) -> Trigger:
        """The trigger's fields that it has."""
        return cast(Trigger, {name: v for name in TRIGGER_FIELDS if (v := getattr(self, name))})

    @property
    def shared_by(self) -> str | None:
        """The person whom a team's entry names as having shared it."""
        name = self.fields.get("shared_by")
        return name if self.from_team and isinstance(name, str) else None

    @property
    def frequency(self) -> int:
        """How often it has proved true, the first time included."""
        return int(self.fields.get("frequency", 1)) + sum(self.sightings.values())

    @property
    def last_active(self) -> str | None:
        """When it was last written or seen; None if it is undated."""
        return max(filter(None, (self.created, self.updated, self.last_seen)), default=None)

    def texts(self, name: str) -> list[str]:
        """Any field as a list of texts, whatever a hand has made of it."""
        value = self.fields.get(name, [])
        return [str(item) for item in (value if isinstance(value, list) else [value])]

    def to_json(self) -> dict[str, Any]:
        return {
            **self.fields,
            **{name: getattr(self, name) for name in DEFAULTS if name not in self.fields},
            "frequency": self.frequency,
            "path": self.path,
            "version": self.version,
            "body": self.body,
            **({"from_team": self.from_team} if self.from_team else {}),
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entry) and (self.path, self.text) == (other.path, other.text)

    def __hash__(self) -> int:
        return hash((self.path, self.text))

    def __repr__(self) -> str:
        return f"<Entry {self.id} {self.kind} {self.title!r}>"
