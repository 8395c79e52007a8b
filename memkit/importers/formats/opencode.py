"""OpenCode team memory. Real records ignore the templates, so the folder says what each one is."""

import re
from collections.abc import Iterator
from pathlib import Path

from memkit.importers.files import names_in, opening_of
from memkit.importers.items import Format, Item, Skip, Source
from memkit.importers.mapping import Foreign, date_in
from memkit.importers.notes import Note, each_note
from memkit.importers.sections import labelled_lines

_KINDS = {
    **{f"{kind}s": kind for kind in ("decision", "lesson", "failure", "session")},
    "architecture": "architecture",
}
_PROPOSALS = {"pending": "pending", "applied": "approved", "rejected": "rejected"}
_SESSIONS = ("active", "interrupted", "completed")
_PREFIX = re.compile(r"(?:adr|lesson|failure|session|improvement)(?:-\d+)?:\s+", re.IGNORECASE)


def recognises(path: Path) -> bool:
    names = set(names_in(path))
    if path.name == "improvements":
        return bool(names & _PROPOSALS.keys())
    folders = sorted(names & _KINDS.keys())
    if path.name == "memory" and len(folders) > 1:
        return True
    if (path / ".git").exists():
        return False
    records = (path / f / name for f in folders for name in names_in(path / f)[:3])
    return any(_PREFIX.match(opening_of(file).lstrip("# \n")) for file in records)


def read(source: Source) -> Iterator[Item]:
    return each_note(source, _item)


def _item(note: Note) -> Item:
    if note.stem in ("README", "MEMORY"):
        return Skip(note.key, "a template or an index")
    folder = note.key.partition("/")[0]
    header = note.header
    lines = labelled_lines(note.body)
    if folder in _PROPOSALS:
        header.fields |= {"kind": "proposal", "status": _PROPOSALS[folder]}
    else:
        header.fields["kind"] = _KINDS.get(folder, "note")
    if "severity" in lines:  # A remark often follows it, and stays in the text.
        lines["severity"] = re.split(r"[\s,;(]", lines["severity"])[0]
    header.take_usual().take_from(lines, "created", "updated", "tags", "severity")
    if heading := note.heading:
        header.default("title", _PREFIX.sub("", heading, count=1))
    header.default("created", date_in(note.stem) or date_in(heading or ""))
    _take_status(header, lines.get("status", ""), is_archived="/archive/" in note.key)
    if (
        lines.get("recurring", "").lower().startswith("yes")
        or header.fields["status"] == "recurring"
    ):
        header.default("frequency", 2)
    record = note.record(*re.findall(r"\bmemory/([\w/.-]+\.md)", note.body))
    # Records move between folders as their state changes.
    key = (
        note.key.rpartition("/")[2] if folder in _PROPOSALS else note.key.replace("/archive/", "/")
    )
    return record._replace(key=key)


def _take_status(header: Foreign, written: str, *, is_archived: bool) -> None:
    """The first word of a status is the status. All of it stays in the text."""
    fields = header.fields
    word = re.match(r"\W*([^\W\d]*)", (fields.get("status") or written).lower())
    status = word[1] if word else ""
    if fields["kind"] == "session" and status not in _SESSIONS:
        status = "interrupted" if status in ("in", "open", "paused", "blocked") else "completed"
    fields["status"] = status or None
    if is_archived:
        fields["archived"] = fields.get("updated") or fields.get("created") or True


def _origin(root: Path) -> str:
    return "opencode-improvements" if root.name == "improvements" else "opencode"


FORMAT = Format("opencode", recognises, read, ("memory", "improvements"), _origin)
