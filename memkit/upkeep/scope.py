"""Which entries upkeep covers."""

from typing import TYPE_CHECKING

from memkit.search.catalog import Filter
from memkit.store import optout

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot
    from memkit.store.store import Store


def covered(store: "Store", snapshot: "Snapshot") -> Filter:
    """Live memory of the project that the caller named, else of all that are not opted out."""
    if store.named_project:
        return Filter(projects=snapshot.projects.names_of(store.place(snapshot).project))
    return Filter(excluded_projects=optout.hidden_projects(store, snapshot))
