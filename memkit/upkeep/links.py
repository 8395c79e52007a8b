"""Links between entries that lead nowhere."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from memkit.model.document import prose_lines
from memkit.model.entry import Entry

FIELDS = ("related", "supersedes")

_LINK = re.compile(r"\]\(([^()\s:#]+\.md)[)#]|\[\[([^\[\]|#\n]+)[\]|#]")
_ENDS_IN_ID = re.compile(r"(?:^|[-/])([a-hjkmnp-tv-z][0-9a-hjkmnp-tv-z]{9})(?:\.md)?$")


class BrokenLink(NamedTuple):
    """A link that leads nowhere.

    `field` is `body` for a link in the text, which has a `now` if its target has only moved.
    """

    entry: Entry
    field: str
    target: str
    now: str | None = None

    @property
    def is_mendable(self) -> bool:
        return self.field in FIELDS or self.now is not None

    def __str__(self) -> str:
        if self.field in FIELDS:
            return f"{self.entry.path}: '{self.field}' names {self.target}, which is no entry"
        fate = f"is now {self.now}" if self.now else "is gone"
        return f"{self.entry.path}: it links to {self.target}, which {fate}"


def broken_links(entries: Sequence[Entry], paths: Collection[str]) -> Iterator[BrokenLink]:
    by_id = {entry.id: entry for entry in entries}
    for entry in entries:
        if entry.kind == "proposal":  # A record tells of the past, and never changes.
            continue
        for field in FIELDS:
            targets = entry.fields.get(field, ())
            yield from (BrokenLink(entry, field, id_) for id_ in targets if id_ not in by_id)
        if "](" in entry.body or "[[" in entry.body:
            yield from _in_body(entry, by_id, paths)


def _in_body(entry: Entry, by_id: dict[str, Entry], paths: Collection[str]) -> Iterator[BrokenLink]:
    """Only a name that ends in an id is judged: any other may be a file of the project's."""
    folder = posixpath.dirname(entry.path)
    prose = re.sub(r"`[^`\n]*`", "", "".join(prose_lines(entry.body)))
    for file, wiki in dict.fromkeys(_LINK.findall(prose)):
        named = _ENDS_IN_ID.search(file or wiki)
        if not named:
            continue
        target = by_id.get(named[1])
        places = (posixpath.normpath(posixpath.join(at, unquote(file))) for at in (folder, ""))
        if (wiki and target) or any(place.lstrip("/") in paths for place in places):
            continue
        if target:
            yield BrokenLink(entry, "body", file, quote(posixpath.relpath(target.path, folder)))
        # Some words of ten letters could pass for an id.
        elif f"forgotten/{named[1]}" in paths or re.search(r"[0-9][a-z]", named[1]):
            yield BrokenLink(entry, "body", file or wiki)
