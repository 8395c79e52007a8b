"""What a person last saw of each thing that waits for their approval."""

from collections.abc import Sequence

from memkit.model.entry import Entry
from memkit.model.ids import digest
from memkit.repo.local_state import VIEWED
from memkit.view.handle import StoreHandle

_UNSEEN = ("sightings", "last_seen", "files")


def entry_version(entry: Entry) -> str:
    """What a person has seen of an entry. A sighting does not change it."""
    fields = sorted(
        (name, repr(value)) for name, value in entry.fields.items() if name not in _UNSEEN
    )
    return digest(repr(fields), entry.body)


def mark_viewed(store: StoreHandle, id_: str, version: str, *, listed_only: bool = False) -> None:
    """A glance, as at a list, never replaces a closer look."""
    seen = viewed_version(store, id_)
    if not store.is_agent and seen != version and not (listed_only and seen):
        store.local.remember(VIEWED / id_, {"version": version})


def mark_entries_viewed(
    store: StoreHandle, entries: Sequence[Entry], *, listed_only: bool = False
) -> None:
    for entry in entries:
        if entry.unreviewed:
            mark_viewed(store, entry.id, entry_version(entry), listed_only=listed_only)


def viewed_version(store: StoreHandle, id_: str) -> str | None:
    return store.local.read(VIEWED / id_).get("version")


def forget_viewed(store: StoreHandle, id_: str) -> None:
    store.local.write(VIEWED / id_, {})
