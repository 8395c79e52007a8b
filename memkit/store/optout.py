"""Opt-out: a machine or a project where memkit records nothing."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from memkit.model.errors import Refused

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot
    from memkit.store.store import Store

MARKER = ".memkit-opt-out"


class OptedOut(Refused):
    code = "opt_out"


def engaged(store: "Store", snapshot: "Snapshot", projects: Iterable[str] = ()) -> str | None:
    """Where opt-out holds for this caller, or for one of these projects; None if nowhere."""
    if store.local.read("opt-out").get("machine"):
        return "on this machine"
    root = store.place(snapshot).root
    return f"in {root}" if root and (root / MARKER).exists() else None


def refuse_if_engaged(store: "Store", snapshot: "Snapshot", projects: Iterable[str] = ()) -> None:
    if where := engaged(store, snapshot, projects):
        raise OptedOut(f"opt-out engaged {where}", hint="to record again: memkit opt-out --undo")


def hidden_projects(store: "Store", snapshot: "Snapshot") -> list[str]:
    """The projects that views across projects leave out."""
    place = store.place(snapshot)
    opted_out = place.root and (place.root / MARKER).exists()
    return list(snapshot.projects.names_of(place.project)) if opted_out else []
