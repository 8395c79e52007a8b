"""Opt-out: a machine or a project where memkit records nothing."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from memkit.git.locate import checkout_around, checkout_at
from memkit.model.errors import Refused
from memkit.read.current_project import known_repositories, project_of_checkout

if TYPE_CHECKING:
    from memkit.read.snapshot import Snapshot
    from memkit.store import Store

MARKER = ".memkit-opt-out"
# In this clone's state: `machine`, `projects` by name, and the `folders` given a marker from here.
STATE = "opt-out"


class OptedOut(Refused):
    code = "opt_out"


def opt_out_reason(
    store: "Store", snapshot: "Snapshot", projects: Iterable[str] = ()
) -> str | None:
    """Where opt-out holds for this caller, or for one of these projects; None if nowhere."""
    if store.local.read(STATE).get("machine"):
        return "on this machine"
    if folder := marked_folder(store.folder):
        return f"in {folder}"
    if hidden := hidden_projects(store, snapshot):
        # Naming another project, or `global`, is no way to record what is done in this one.
        own = _own_project(store, snapshot)
        concerned = {*projects, store.current_project(snapshot).name, own}.intersection(hidden)
        return f"for {min(concerned)}" if concerned else None
    return None


def refuse_if_opted_out(store: "Store", snapshot: "Snapshot", projects: Iterable[str] = ()) -> None:
    if where := opt_out_reason(store, snapshot, projects):
        undo = "memkit opt-out --undo"
        if where.startswith("for "):
            undo += f" --project {where.removeprefix('for ')}"
        raise OptedOut(f"opt-out engaged {where}", hint=f"to record again: {undo}")


def hidden_projects(store: "Store", snapshot: "Snapshot") -> list[str]:
    """The projects that views across projects leave out, under all their names."""
    projects = [*store.local.read(STATE).get("projects", []), *markers(store, snapshot).values()]
    return sorted({name for project in projects for name in snapshot.projects.names_of(project)})


def markers(store: "Store", snapshot: "Snapshot") -> dict[Path, str]:
    """The checkouts on this machine that have the marker at their top, with their projects."""
    here = checkout_around(store.folder)
    roots = {common_dir.parent for common_dir in known_repositories(store.repository)}
    roots |= {*map(Path, store.local.read(STATE).get("folders", []))}
    roots |= {here.root, here.common_dir.parent} if here else set()
    marked = (checkout_at(root) for root in sorted(roots) if os.path.lexists(root / MARKER))
    return {
        checkout.root: project_of_checkout(checkout, store.repository, snapshot.projects).name
        for checkout in marked
        if checkout and checkout.common_dir != store.repository.common_dir
    }


def marked_folder(folder: Path) -> Path | None:
    """The nearest folder at or above this one that has the marker."""
    tops = (folder, *folder.parents)
    return next((top for top in tops if os.path.lexists(os.path.join(top, MARKER))), None)


def _own_project(store: "Store", snapshot: "Snapshot") -> str:
    """The project whose checkout the caller is in, whatever it has named; empty outside one."""
    here = checkout_around(store.folder)
    if here is None or here.common_dir == store.repository.common_dir:
        return ""
    return project_of_checkout(here, store.repository, snapshot.projects).name
