"""Serena's memories: Markdown without a header, linked by `mem:name`."""

import re
from collections.abc import Iterator
from pathlib import Path

from memkit.importers.items import Format, Item, Record, Source
from memkit.importers.mapping import title_of_slug
from memkit.importers.notes import Note, each_note


def recognises(path: Path) -> bool:
    return path.is_dir() and (
        path.match(".serena/memories") or path.match(".serena/memories/global")
    )


def read(source: Source) -> Iterator[Item]:
    return each_note(source, _record)


def _record(note: Note) -> Record:
    note.header.take_usual().default("title", note.heading or title_of_slug(note.stem))
    return note.record(*re.findall(r"\bmem:([\w/-]+)", note.body))


FORMAT = Format("serena", recognises, read, (".serena/memories", "memories"))
