"""Making one entry of several that say the same."""

from collections.abc import Iterable, Sequence
from typing import Any

from memkit.index.words import fold
from memkit.model.document import prose_of
from memkit.model.entry import Entry
from memkit.model.fields import ORDER, SEVERITIES
from memkit.model.superseding import MERGED_HEADING
from memkit.model.text import one_line


def merged_fields(kept: Entry, others: Sequence[Entry]) -> dict[str, Any]:
    """What changes in the header of the entry that stays."""
    everyone = [kept, *others]
    ids = {entry.id for entry in everyone}
    # One that was restored after a merge may meet the entry that already counts its sightings.
    counts = {other.id: other.frequency - other.sightings.get(kept.id, 0) for other in others}
    own = {k: v for e in reversed(everyone) for k, v in e.fields.items() if k not in ORDER}
    if cues := _united(entry.cues for entry in everyone):
        own["cues"] = cues
    superseded = _united(e.supersedes for e in everyone) + [other.id for other in others]
    return own | {
        "tags": _united(entry.tags for entry in everyone),
        "severity": max((entry.severity for entry in everyone), key=SEVERITIES.index),
        "pinned": any(entry.pinned for entry in everyone),
        "applies_when": "; ".join(_united([e.applies_when] for e in everyone if e.applies_when)),
        "files": {path: hash_ for e in reversed(everyone) for path, hash_ in e.files.items()},
        "related": [id_ for id_ in _united(e.related for e in everyone) if id_ not in ids],
        "supersedes": [id_ for id_ in superseded if id_ != kept.id],
        "sightings": kept.sightings | counts,
        "last_seen": max(filter(None, (e.last_active for e in everyone)), default=None),
    }


def merged_body(kept: Entry, others: Sequence[Entry]) -> str:
    """The text of the entry that stays, followed by every wording that it lacks."""
    body = kept.body
    for other in others:
        is_blank = not prose_of(other.body) and other.body.split() == kept.body.split()
        text = "" if is_blank or _holds(body, other.body) else other.body.strip("\n")
        heading = MERGED_HEADING + one_line(other.title)
        if text or not (fold(other.title) == fold(kept.title) or _holds(body, heading)):
            body = "\n\n".join(filter(None, [body.rstrip("\n"), heading, text]))
    return body


def _holds(text: str, part: str) -> bool:
    return f" {' '.join(part.split())} " in f" {' '.join(text.split())} " or not part.strip()


def _united(lists: Iterable[list[str]]) -> list[str]:
    """All the items in order, each in its first spelling."""
    first: dict[str, str] = {}
    for items in lists:
        for item in items:
            first.setdefault(item.casefold(), item)
    return list(first.values())
