"""Basic Memory's notes. Observations and relations stay in the text, and give tags and links."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from memkit.environment import Environment
from memkit.importers.files import folder_name, opening_of
from memkit.importers.items import Format, Item, Record, Source
from memkit.importers.notes import Note, add_inline_tags, each_note


def recognises(path: Path) -> bool:
    if path.name == "basic-memory":
        return path.is_dir()
    # What merely holds Basic Memory's folder, as a home does, is not all Basic Memory's.
    if (path / "basic-memory").is_dir() or path == Environment.of_process().home.resolve():
        return False
    below = () if (path / ".git").exists() else path.glob("*/*.md")
    openings = (opening_of(file) for file in islice(chain(path.glob("*.md"), below), 20))
    # A static site has permalinks too, but they start with a slash, and its pages have no type.
    signs = (r"(?im)^permalink: *['\"]?\w", r"(?im)^type:")
    return any(all(re.search(sign, text) for sign in signs) for text in openings)


def read(source: Source) -> Iterator[Item]:
    return each_note(source, _record)


def _record(note: Note) -> Record:
    add_inline_tags(note)
    return note.record()


FORMAT = Format("basic-memory", recognises, read, ("basic-memory",), origin=folder_name)
