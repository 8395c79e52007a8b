"""What an import compares: an entry's text and its other fields, each by a hash.

`source` keeps both hashes as they were imported. So a later import can tell, for each part, whether
the source has changed, memkit's copy has, or both.
"""

import json
from collections.abc import Mapping
from typing import Any

from memkit.importers.records import Record
from memkit.model.entry_text import parse_entry, render_entry
from memkit.model.fields import PROVENANCE, SIGHTING
from memkit.model.ids import digest
from memkit.model.layout import folder_for
from memkit.model.secrets import find_secrets, redact

# What living in a store does to an entry is no edit of what was imported.
_NOT_COMPARED = {
    *("id", "title", "project", "updated", "archived", "pinned", "files"),
    *SIGHTING,
    *PROVENANCE,
}


def compared(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in _NOT_COMPARED}


def text_hash(fields: Mapping[str, Any], body: str) -> str:
    return digest(fields["title"], body)


def fields_hash(fields: Mapping[str, Any]) -> str:
    return digest(json.dumps(compared(fields), sort_keys=True))[:8]


def without_secrets(record: Record) -> Record:
    """The record with its secrets taken out, and a note of their kinds."""
    text = render_entry(record.fields, record.body)
    if not (secrets := find_secrets(f"{record.key}\n{text}")):
        return record
    folder = folder_for(record.fields.get("kind", "note"), "global", "2000-01")
    entry = parse_entry(f"{folder}/redacted.md", redact(text))
    kinds = ", ".join(sorted({secret.kind for secret in secrets}))
    return record._replace(
        key=redact(record.key),
        fields={name: value for name, value in entry.fields.items() if name in record.fields},
        body=entry.body,
        notes=(*record.notes, f"redacted: {kinds}"),
    )
