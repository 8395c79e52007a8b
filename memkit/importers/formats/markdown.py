"""A folder of Markdown notes, or an Obsidian vault."""

from collections.abc import Iterator
from functools import partial

from memkit.importers.files import folder_name
from memkit.importers.items import Format, Item, Record, Source
from memkit.importers.notes import Note, add_inline_tags, each_note, links_in


def read(source: Source) -> Iterator[Item]:
    is_vault = any(
        (folder / ".obsidian").is_dir() for folder in (source.root, *source.root.parents)
    )
    return each_note(source, partial(_record, source.root.name, is_vault))


def _record(root: str, is_vault: bool, note: Note) -> Record:
    header = note.header.take_usual()
    for folder in reversed([root, *note.key.split("/")[:-1]]):
        header.default("kind", folder)
    if is_vault:
        add_inline_tags(note)
    return note.record(*links_in(_as_typed(header.get("related") or "")))


def _as_typed(value: object) -> str:
    """Without quotes, YAML takes `[[a link]]` for a list in a list."""
    return f"[{', '.join(map(_as_typed, value))}]" if isinstance(value, list) else str(value)


FORMAT = Format("markdown", lambda path: True, read, origin=folder_name)
