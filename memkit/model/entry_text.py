"""An entry's text form: reading it, writing a new one, and changing only what must change."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from memkit.model import limits
from memkit.model.document import Document, first_heading, split_document
from memkit.model.entry import Entry
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.fields import ORDER, TIMES, checks_in, field_name, read_field
from memkit.model.ids import derived_id
from memkit.model.layout import area_of
from memkit.model.names import GLOBAL, RECORD_KINDS, kind_name, project_name_from
from memkit.model.text import decode, encode
from memkit.model.yaml.read import read_yaml
from memkit.model.yaml.tree import Bare, Rows, Tree
from memkit.model.yaml.write import splice, write_yaml

_KINDS_BY_AREA = {"work": ("job", "session"), "proposals": ("proposal",)}
# Each step of a write reads the same files. While any of them holds an entry, it is parsed once.
_IN_USE: WeakValueDictionary[str, Entry] = WeakValueDictionary()


def parse_entry(path: str, content: bytes | str, version: str = "") -> Entry:
    """Read the file at a path of the store. Raises `BadFile` with the line at fault."""
    lines_before = 0
    try:
        data = encode(content) if isinstance(content, str) else content
        if len(data) > limits.ENTRY_BYTES:
            raise BadFile("an entry cannot be larger than 1 MiB")
        text = decode(data)
        if (known := _IN_USE.get(path)) and (known.text, known.version) == (text, version):
            return known
        document = split_document(text)
        lines_before = document.opening.count("\n")
        fields = _read_fields(read_yaml(document.header)) if document.header else {}
        body = document.body
        fields = _with_identity(fields, path, body)
    except BadFile as error:
        raise error.within(path, lines_before=lines_before) from None
    entry = _IN_USE[path] = Entry(path, fields, body, text, version)
    return entry


def try_entry(path: str, content: bytes | None) -> Entry | None:
    """The entry in a file, or None if there is no file or it does not parse."""
    with suppress(BadFile):
        return None if content is None else parse_entry(path, content)
    return None


def render_entry(fields: Mapping[str, Any], body: str) -> str:
    """The text of a new entry: known fields in their order, without defaults, then the rest."""
    values = _stored(fields)
    names = [name for name in ORDER if name in values] + [n for n in values if n not in ORDER]
    header = write_yaml({name: values[name] for name in names if values[name] is not None})
    return Document("---\n", header, "---\n", "").with_body(body).text


def revise(
    entry: Entry, changes: Mapping[str, Any], *, body: str | None = None, path: str | None = None
) -> Entry:
    """The entry with fields set (None removes one), another body or another path.

    Every other byte stays. What a moved file took from its old path is written into it.
    """
    values = {
        name: value for name, value in _stored(changes).items() if value != entry.fields.get(name)
    }
    if not values and body in (None, entry.body) and path in (None, entry.path):
        return entry
    document = split_document(entry.text)
    tree = read_yaml(document.header) if document.header else Tree("", {}, {})
    keys = {field_name(key): key for key in tree.values}
    moved = path not in (None, entry.path)
    if moved or (not document.opening and body not in (None, entry.body)):
        for name in ("id", "title", "kind", "project"):
            if name not in keys or read_field(name, tree.values[keys[name]]) is None:
                values.setdefault(name, entry.fields[name])
    if values:
        edits = {keys.get(name, name): value for name, value in values.items()}
        try:
            document = document.with_header(splice(tree, edits, ORDER))
        except BadFile as error:
            raise error.within(entry.path) from None
    if body is not None:
        document = document.with_body(body)
    return parse_entry(path or entry.path, document.text)


def _stored(fields: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for key, given in fields.items():
        name = field_name(key)
        value = read_field(name, given)
        if name == "checks" and isinstance(value, list) and checks_in(value):
            value = Rows(value)
        values[name] = Bare(value) if value and name in TIMES else value
    return values


def _read_fields(tree: Tree) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    seen = set()
    for key, written in tree.values.items():
        name = field_name(key)
        try:
            if name in seen:
                raise InvalidInput(f"the key '{name}' stands twice")
            seen.add(name)
            value = read_field(name, written)
        except InvalidInput as error:
            raise BadFile(error.message, line=tree.line_of(key)) from None
        if value is not None:
            fields[name] = value
    return fields


def _with_identity(fields: dict[str, Any], path: str, body: str) -> dict[str, Any]:
    """Fill in what a hand-made file leaves to its place."""
    area = area_of(path)
    if not fields.keys() >= {"id", "title", "kind", "project"}:
        *folders, name = path.split("/")[1:] or [path]
        kind = "proposal" if area == "proposals" else "note"
        with suppress(InvalidInput, IndexError):
            kind = kind_name(folders[1])
        in_project = folders and area != "proposals"
        fields = {
            "id": derived_id("path", path),
            "title": (first_heading(body) or name.rpartition(".")[0])[: limits.TITLE_CHARACTERS],
            "kind": "note" if area == "memory" and kind in RECORD_KINDS else kind,
            "project": project_name_from(folders[0]) if in_project else GLOBAL,
        } | fields
    allowed = _KINDS_BY_AREA.get(area)
    if fields["kind"] not in allowed if allowed else fields["kind"] in RECORD_KINDS:
        raise BadFile(f"a {fields['kind']} does not belong under {path.partition('/')[0]}/")
    return fields
