"""What an import compares: an entry's text and its other fields, each by a hash.

`source` keeps both hashes as they were imported. So a later import can tell, for each part, whether
the source has changed, memkit's copy has, or both.
"""

import json
from collections.abc import Mapping
from typing import Any

from memkit.model.entry import Entry
from memkit.model.fields import PROVENANCE, SIGHTING
from memkit.model.ids import digest

# What living in a store does to an entry is no edit of what was imported.
_NOT_COMPARED = {
    *("id", "title", "project", "updated", "archived", "pinned", "files"),
    *SIGHTING,
    *PROVENANCE,
}


def compared(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in _NOT_COMPARED}


def fields_hash(fields: Mapping[str, Any]) -> str:
    return digest(json.dumps(compared(fields), sort_keys=True))[:8]


def grown_sightings(old: Entry, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Counts and the last sighting only ever grow, whichever side saw more."""
    counts = old.sightings
    for name, count in fields.get("sightings", {}).items():
        counts[name] = max(count, counts.get(name, 0))
    last_seen = max(old.last_seen or "", fields.get("last_seen", "")) or None
    grown = {"sightings": counts or None, "last_seen": last_seen}
    return {name: value for name, value in grown.items() if value != old.fields.get(name)}
