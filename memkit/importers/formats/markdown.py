"""A folder of Markdown notes, or an Obsidian vault."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from memkit.importers.files import folder_name, key_of, read_json
from memkit.importers.items import Format, Item, Record, Skip, Source
from memkit.importers.mapping import Foreign
from memkit.importers.notes import Note, add_inline_tags, each_note, links_in
from memkit.model.errors import BadFile
from memkit.model.layout import folded

# Where Obsidian and its Templater plug-in name the folder of templates, or a single one.
_TEMPLATE_SETTINGS = (
    ("templates.json", "folder"),
    ("plugins/templater-obsidian/data.json", "templates_folder"),
    ("daily-notes.json", "template"),
    ("zk-prefixer.json", "template"),
)


def read(source: Source) -> Iterator[Item]:
    folders = (source.root, *source.root.parents)
    vault = next((folder for folder in folders if (folder / ".obsidian").is_dir()), None)
    templates: set[str] = set()
    for file, key in _TEMPLATE_SETTINGS:
        try:
            templates |= _templates(source, vault, file, key) if vault else set()
        except (OSError, BadFile) as error:
            yield Skip(f".obsidian/{file}", f"templates may have come in: {error}", failed=True)
    # A template's placeholders need not be valid YAML, so it is not even read.
    yield from (Skip(key_of(name), "a template") for name in source.files if name in templates)
    notes = source._replace(files=[name for name in source.files if name not in templates])
    yield from each_note(notes, partial(_record, source.root.name, bool(vault)))


def _templates(source: Source, vault: Path, file: str, key: str) -> set[str]:
    """The source's files that a setting of the vault names. One that a person names is wanted."""
    settings = vault / ".obsidian" / file
    place = Foreign(read_json(settings)).text(key) if source.is_whole and settings.is_file() else ""
    if not (place := folded(place.strip("/"))):
        return set()
    places = (f"{place}/", f"{place.removesuffix('.md')}.md")
    inner = "".join(f"{part}/" for part in source.root.relative_to(vault).parts)
    return {name for name in source.files if folded(inner + name).startswith(places)}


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
