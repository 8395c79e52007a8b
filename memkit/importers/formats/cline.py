"""Cline's memory bank: six files with fixed names, any of which may be missing."""

from collections.abc import Iterator
from pathlib import Path

from memkit.importers.files import is_markdown, names_in
from memkit.importers.items import Format, Item, Record, Source
from memkit.importers.notes import Note, each_note

# Their first headings are often only the file's name, or that of a section.
_FILES = {
    "projectbrief.md": ("Project brief", "note"),
    "productcontext.md": ("Product context", "note"),
    "activecontext.md": ("Active context", "note"),
    "systempatterns.md": ("System patterns", "architecture"),
    "techcontext.md": ("Technical context", "architecture"),
    "progress.md": ("Progress", "note"),
}


def recognises(path: Path) -> bool:
    names = {name.lower() for name in names_in(path) if is_markdown(name)}
    return bool(names) and (path.name == "memory-bank" or len(names & _FILES.keys()) > 1)


def read(source: Source) -> Iterator[Item]:
    return each_note(source, _record)


def _record(note: Note) -> Record:
    header = note.header.take_usual()
    for field, value in zip(("title", "kind"), _FILES.get(note.key.lower(), ()), strict=False):
        header.default(field, value)
    return note.record()


FORMAT = Format("cline", recognises, read, ("memory-bank",))
