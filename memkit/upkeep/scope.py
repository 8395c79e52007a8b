"""Which entries upkeep covers."""

from memkit.index.catalog import Filter
from memkit.read.opt_out import hidden_projects
from memkit.read.snapshot import Snapshot
from memkit.store import Store


def covered(store: Store, snapshot: Snapshot) -> Filter:
    """Live memory of the project that the caller named, else of all that are not opted out."""
    if store.named_project:
        return Filter(projects=snapshot.projects.names_of(store.current_project(snapshot).name))
    return Filter(excluded_projects=hidden_projects(store, snapshot))
