"""Architecture decision records, as MADR and as Nygard's adr-tools write them."""

import re
from collections.abc import Iterator
from pathlib import Path

from memkit.importers.files import folder_name, is_markdown, names_in, opening_of
from memkit.importers.items import Format, Item, Record, Skip, Source
from memkit.importers.notes import Note, each_note
from memkit.importers.sections import labelled_lines, sections_of

_NUMBERED = re.compile(r"(?!\d{4}[-_]\d\d[-_]\d\d)(?:adr[-_ ]?(\d{1,5})|(\d{3,5}))[-_. ]", re.I)
_SUCCESSOR = re.compile(r"superseded\sby(?:\W{0,4}(?:adr\W?)?(\d+)|\s.*?\]\(\D*(\d+))", re.I)
_TEMPLATE = re.compile(r"(?:^|/)(?:0+[-_])?(?:m?adr[-_])?template[\w-]*\.md$", re.I)
_SIGNS = re.compile(r"^(?:#+ +|[-*] +)?\**(?:status|context|decision)\b", re.I | re.MULTILINE)


def recognises(path: Path) -> bool:
    names = [name for name in names_in(path) if is_markdown(name)]
    numbered = [name for name in names if _NUMBERED.match(name)]
    has_signs = any(_SIGNS.search(opening_of(path / name)) for name in numbered[:5])
    return has_signs and len(names) - len(numbered) <= max(3, len(numbered))


def read(source: Source) -> Iterator[Item]:
    # A template's placeholders need not be valid YAML, so it is not even read.
    templates = [name for name in source.files if _TEMPLATE.search(name)]
    yield from (Skip(name, "a template") for name in templates)
    files = [name for name in source.files if name not in templates]
    items = list(each_note(source._replace(files=files), _item))
    records = [item for item in items if isinstance(item, Record)]
    numbers = {_number(record.key) for record in records} - {None}
    replaced: dict[int | None, list[str]] = {}
    for record in records:
        if (successor := _successor(record)) in numbers:
            replaced.setdefault(successor, []).append(record.key)
            # With no date to give, `true` still archives it.
            record.fields["archived"] = record.fields.get("created", True)
    for item in items:
        if isinstance(item, Record):
            item = item._replace(supersedes=replaced.get(_number(item.key), ()))
        yield item


def _item(note: Note) -> Item:
    if _number(note.key) is None:
        return note.record()
    note.header.fields["kind"] = "decision"
    header = note.header.take_usual()
    header.take_from(labelled_lines(note.body), "status", "created", "tags")
    for heading, text in sections_of(note.body):
        if heading.lower() == "status":
            lines = [line for line in text.split("\n") if line.strip()]
            header.default("status", next(filter(_SUCCESSOR.search, lines), "".join(lines[:1])))
    if status := header.fields.get("status"):
        header.fields["status"] = (
            status[0].lower() + status[1:] if " " in status else status.lower()
        )
    return note.record()


def _number(key: str) -> int | None:
    found = _NUMBERED.match(key.rpartition("/")[2])
    return int(found[1] or found[2]) if found else None


def _successor(record: Record) -> int | None:
    found = _SUCCESSOR.search(record.fields.get("status", "")[:500])
    number = int(found[1] or found[2]) if found else None
    return number if number != _number(record.key) else None


_HOMES = tuple(
    f"{parent}{name}"
    for parent in ("docs/", "doc/", "docs/architecture/", "doc/architecture/", "")
    for name in ("adr", "adrs", "decisions")
)
FORMAT = Format("adr", recognises, read, _HOMES, origin=folder_name)
