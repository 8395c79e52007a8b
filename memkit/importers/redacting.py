"""Taking secrets out of what was read, before anything is hashed, named or reported."""

import json

from memkit.importers.items import Copy, Cost, Item, Record, Skip
from memkit.model.entry_text import parse_entry, render_entry
from memkit.model.errors import BadFile
from memkit.model.guards.secrets import find_secrets, redact
from memkit.model.layout import folder_for
from memkit.model.text import decode


def without_secrets(item: Item) -> Item:
    """The item without its secrets, and with a note of their kinds."""
    if isinstance(item, Skip):
        return item._replace(key=redact(item.key), reason=redact(item.reason))
    if isinstance(item, Record) and not find_secrets(_roughly(item)):
        return item
    text = _text_of(item)
    if not (secrets := find_secrets(f"{item.key}\n{text}")):
        return item
    kinds = ", ".join(sorted({secret.kind for secret in secrets}))
    notes = (*map(redact, item.notes), f"redacted: {kinds}")
    item = item._replace(key=redact(item.key), notes=notes)
    if isinstance(item, Copy):
        return item._replace(data=redact(text).encode())
    if isinstance(item, Cost):
        return item._replace(row=json.loads(redact(text)))
    folder = folder_for(item.fields.get("kind", "note"), "global", "2000-01")
    entry = parse_entry(f"{folder}/redacted.md", redact(text))
    fields = {name: value for name, value in entry.fields.items() if name in item.fields}
    return item._replace(fields=fields, body=entry.body)


def _roughly(record: Record) -> str:
    """All of a record's text. Rendering it exactly is slow, and few records hold a secret."""
    return f"{record.key}\n{json.dumps(record.fields, ensure_ascii=False)}\n{record.body}"


def _text_of(item: Record | Cost | Copy) -> str:
    """The item as it would be stored, which is what the write path will scan."""
    if isinstance(item, Record):
        return render_entry(item.fields, item.body)
    if isinstance(item, Cost):
        return json.dumps(item.row, ensure_ascii=False)
    try:
        return decode(item.data)
    except BadFile:
        return item.data.decode("latin-1")
