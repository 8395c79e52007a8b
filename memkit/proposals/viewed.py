"""What a person last saw of each thing that waits for their approval."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memkit.model.entry import Entry
from memkit.model.ids import digest

if TYPE_CHECKING:
    from memkit.store import Store

_UNSEEN = ("sightings", "last_seen", "files")


def entry_version(entry: Entry) -> str:
    """What a person has seen of an entry. A sighting does not change it."""
    fields = sorted(
        (name, repr(value)) for name, value in entry.fields.items() if name not in _UNSEEN
    )
    return digest(repr(fields), entry.body)


def note_look(store: "Store", id_: str, version: str, *, glance: bool = False) -> None:
    """A glance, as at a list, never replaces a closer look."""
    seen = last_look(store, id_)
    if not store.is_agent and seen != version and not (glance and seen):
        store.local.remember(f"looked/{id_}", {"version": version})


def note_entries_seen(store: "Store", entries: Sequence[Entry], *, glance: bool = False) -> None:
    for entry in entries:
        if entry.unreviewed:
            note_look(store, entry.id, entry_version(entry), glance=glance)


def last_look(store: "Store", id_: str) -> str | None:
    return store.local.read(f"looked/{id_}").get("version")


def forget_look(store: "Store", id_: str) -> None:
    store.local.write(f"looked/{id_}", {})
