"""Opt-out: a machine or a project where memkit records nothing."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from memkit.git.locate import checkout_around, checkout_at
from memkit.model.errors import Refused
from memkit.model.times import stamp
from memkit.repo.local_state import OPT_OUT, OptOutFile, OptOutPeriod
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.project import known_repositories, project_of_checkout

MARKER = ".memkit-opt-out"


class OptedOut(Refused):
    code = "opt_out"


def opt_out_reason(view: View, projects: Iterable[str] = ()) -> str | None:
    """Where opt-out holds for this caller, or for one of these projects; None if nowhere."""
    if place := _opted_out_place(view.store):
        return place
    project = _opted_out_project(view, projects)
    return f"for {project}" if project else None


def refuse_if_opted_out(view: View, projects: Iterable[str] = ()) -> None:
    hint = "to record again: memkit opt-out --undo"
    if place := _opted_out_place(view.store):
        raise OptedOut(f"opt-out engaged {place}", hint=hint)
    if project := _opted_out_project(view, projects):
        raise OptedOut(f"opt-out engaged for {project}", hint=f"{hint} --project {project}")


def _opted_out_place(store: StoreHandle) -> str | None:
    folder = marked_folder(store.folder)
    if _current_state(store, folder).get("machine"):
        return "on this machine"
    return f"in {folder}" if folder else None


def opt_out_periods(store: StoreHandle) -> list[OptOutPeriod]:
    """When and where opt-out has held. The clients went on writing transcripts meanwhile."""
    return _current_state(store, marked_folder(store.folder)).get("periods", [])


def _current_state(store: StoreHandle, marked: Path | None) -> OptOutFile:
    """The state, with its periods brought up to date: markers also come and go with git."""
    state, folders = store.local.read(OPT_OUT), [marked] if marked else []
    if update_periods(state, folders):
        with suppress(OSError), store.local.editing(OPT_OUT) as state:
            update_periods(state, folders, store.local.path(OPT_OUT))
    return state


def update_periods(state: OptOutFile, marked: Iterable[Path], file: Path | None = None) -> bool:
    """Start a period for each opt-out that has none, end those that are over, and say if any did.

    Given the state's `file`, they began unseen, when that file or their marker was written.
    """
    periods = state.setdefault("periods", [])
    running = {(one["scope"], one["name"]): one for one in periods if not one["end"]}
    folders = {*map(str, marked), *state.get("folders", [])}
    folders |= {name for scope, name in running if scope == "folder"}
    engaged = {("folder", name) for name in folders if os.path.lexists(Path(name, MARKER))}
    engaged |= {("project", name) for name in state.get("projects", [])}
    engaged |= {("machine", "")} if state.get("machine") else set()
    for over in running.keys() - engaged:
        running[over]["end"] = stamp()
    for scope, name in sorted(engaged - running.keys()):
        start = stamp()
        if file:
            written = (Path(name, MARKER) if scope == "folder" else file).lstat().st_mtime
            start = min(start, stamp(datetime.fromtimestamp(written, UTC)))
        periods.append({"scope": scope, "name": name, "start": start, "end": None})
    return engaged != running.keys()


def _opted_out_project(view: View, projects: Iterable[str]) -> str | None:
    if not (hidden := hidden_projects(view)):
        return None
    # Naming another project, or `global`, is no way to record what is done in this one.
    concerned = {*projects, view.project.name, _own_project(view)}
    return min(concerned.intersection(hidden), default=None)


def hidden_projects(view: View) -> list[str]:
    """The projects that views across projects leave out, under all their names."""
    projects = [*view.local.read(OPT_OUT).get("projects", []), *markers(view).values()]
    return sorted({name for project in projects for name in view.projects.names_of(project)})


def markers(view: View) -> dict[Path, str]:
    """The checkouts on this machine that have the marker at their top, with their projects."""
    here = checkout_around(view.folder)
    roots = {common_dir.parent for common_dir in known_repositories(view.repository)}
    roots |= {*map(Path, view.local.read(OPT_OUT).get("folders", []))}
    roots |= {here.root, here.common_dir.parent} if here else set()
    marked = (checkout_at(root) for root in sorted(roots) if os.path.lexists(root / MARKER))
    return {
        checkout.root: project_of_checkout(checkout, view.repository, view.projects).name
        for checkout in marked
        if checkout and checkout.common_dir != view.repository.common_dir
    }


def marked_folder(folder: Path) -> Path | None:
    """The nearest folder at or above this one that has the marker."""
    tops = (folder, *folder.parents)
    return next((top for top in tops if os.path.lexists(os.path.join(top, MARKER))), None)


def _own_project(view: View) -> str:
    """The project whose checkout the caller is in, whatever it has named; empty outside one."""
    here = checkout_around(view.folder)
    if here is None or here.common_dir == view.repository.common_dir:
        return ""
    return project_of_checkout(here, view.repository, view.projects).name
