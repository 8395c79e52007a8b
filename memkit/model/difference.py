"""Changes as a person reads them: fields as old and new, prose word by word."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from memkit.model.change import FileChange
from memkit.model.document import split_document
from memkit.model.entry import Entry
from memkit.model.errors import BadFile
from memkit.model.layout import REJECTED_TEXT, area_of
from memkit.model.patterns import what_it_stops
from memkit.model.policy import Revision, pair_entries
from memkit.model.text import decode
from memkit.model.yaml.read import read_simple

_MOST_WORDS = 4000

Mark = Literal["same", "removed", "added"]
Piece = tuple[Mark, str]


class Difference(NamedTuple):
    """What happened to one entry, or to one other file (then `id` and `kind` are None).

    `unreviewed` says that nobody had approved the old text, so a reviewer needs to see all of it.
    `stops` and `stopped` say in words what a rule enforces after the change, and did before it.
    `evidence` is what a trial of the rule found, where a person is to decide on it.
    """

    action: Literal["added", "removed", "changed"]
    path: str
    id: str | None
    kind: str | None
    title: str
    fields: dict[str, tuple[Any, Any]]
    old_text: str
    new_text: str
    unreviewed: bool = False
    stops: str | None = None
    stopped: str | None = None
    evidence: Sequence[str] = ()

    @property
    def pieces(self) -> list[Piece]:
        """Both texts in one, cut where they differ."""
        return [piece for piece in _by_line(self.old_text, self.new_text) if piece[1]]

    def to_json(self) -> dict[str, Any]:
        fields = {name: {"old": old, "new": new} for name, (old, new) in self.fields.items()}
        return self._asdict() | {"fields": fields}


def describe(changes: Iterable[FileChange]) -> list[Difference]:
    revisions, others = pair_entries(changes)
    removed = {revision.entry.id for revision in revisions if revision.new is None}
    added = {revision.entry.id for revision in revisions if revision.old is None}
    # The marker of a forgotten entry says nothing that the removal does not.
    files = [
        change
        for change in others
        if area_of(change.path) != "forgotten"
        or change.new
        or not (
            change.path.partition("/")[2] in removed | added
            or change.path.startswith(REJECTED_TEXT)
        )
    ]
    return [*map(_of_entry, revisions), *map(_of_file, files)]


def _of_entry(revision: Revision) -> Difference:
    old, new = revision
    before, after = (dict(entry.fields) if entry else {} for entry in revision)
    if old and new:
        before["path"], after["path"] = old.path, new.path
    unsaid = ("updated",) if old and new else ("id", "title", "kind", "created", "updated")
    fields = {
        name: (before.get(name), after.get(name))
        for name in before | after
        if before.get(name) != after.get(name) and name not in unsaid
    }
    # A comment in the header is no field, and must not pass unseen.
    whole = _commented_lines(old) != _commented_lines(new)
    old_text, new_text = ((e.text if whole else e.body) if e else "" for e in revision)
    entry = revision.entry
    about = (_action(old, new), entry.path, entry.id, entry.kind, entry.title)
    stops, stopped = (what_it_stops(e) if e and not e.archived else None for e in (new, old))
    is_unread = bool(old and old.unreviewed) and not revision.changes_only_cues
    return Difference(*about, fields, old_text, new_text, is_unread, stops, stopped)


def _of_file(change: FileChange) -> Difference:
    path, old, new = change
    return Difference(_action(old, new), path, None, None, path, {}, _text(old), _text(new))


def _action(old: object, new: object) -> Literal["added", "removed", "changed"]:
    return "added" if old is None else "removed" if new is None else "changed"


def _commented_lines(entry: Entry | None) -> list[str]:
    header = split_document(entry.text).header if entry else ""
    return [line for line in header.split("\n") if "#" in line and not read_simple(line)]


def _text(data: bytes | None) -> str:
    try:
        return decode(data or b"").removesuffix("\n")
    except BadFile:
        return f"({len(data or b''):,} bytes that are not text)"


def _by_line(old: str, new: str) -> Iterator[Piece]:
    before, after = (re.findall(r"\n|[^\n]+", text) for text in (old, new))
    for tag, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
        gone, come = "".join(before[i:j]), "".join(after[k:m])
        if tag == "equal":
            yield "same", gone
        else:
            yield from _by_word(gone, come)


def _by_word(old: str, new: str) -> Iterator[Piece]:
    before, after = (re.findall(r"\w+|\s+|.", text) for text in (old, new))
    if len(before) + len(after) > _MOST_WORDS:  # Matching is quadratic at worst.
        yield from (("removed", old), ("added", new))
        return
    gone = come = ""
    for tag, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        text = "".join(before[i:j])
        # A shared space between two changed words is easier read as part of one change.
        if tag != "equal" or (text == " " and gone and come and j < len(before)):
            gone, come = gone + text, come + "".join(after[k:m])
        else:
            yield from (("removed", gone), ("added", come), ("same", text))
            gone = come = ""
    yield from (("removed", gone), ("added", come))
