"""The projects of the folders that transcripts name."""

import os
import re
from pathlib import Path, PureWindowsPath

from memkit.git.locate import checkout_around, checkout_at
from memkit.model.files.project import Projects
from memkit.model.names import GLOBAL
from memkit.repo.local_state import OptOutPeriod
from memkit.view import View
from memkit.view.opt_out import hidden_projects, marked_folder, opt_out_periods
from memkit.view.project import (
    CurrentProject,
    project_of_checkout,
    project_of_folder,
    project_of_gone_folder,
)
from memkit.work.ledger import pending_projects

# How the folder starts in which memkit runs an agent. That run's cost is recorded as it ends.
HEADLESS_FOLDER = "memkit-with-"
# Where clients and people keep worktrees. The group is the repository's folder.
_WORKTREE_PLACES = (
    r"/\.codex/worktrees/[^/]+/([^/]+)",
    r"/(?:\.cursor/worktrees|\.claude-worktrees|conductor/workspaces)/([^/]+)/",
    r"^(?:\w:)?/(?:Users|home)/[^/]+/\.(?:\w+/)?worktrees/([^/]+)",
    r"/([^/]+)/(?:\.\w+/worktrees|\.worktrees|\.conductor)/",
    r"/([^/]+)\.worktrees/",
)


class Places:
    """`new` has the records of the projects that the store has yet to learn of.

    A project that the caller has named takes every folder, unless `by_folder` is set.
    """

    def __init__(self, view: View, *, by_folder: bool = False) -> None:
        self.store = view.store
        self.by_folder = by_folder
        self.known = view.projects
        self.new = pending_projects(view.store)
        self.hidden = hidden_projects(view)
        self.periods = [(one, self._projects_of(one)) for one in opt_out_periods(view.store)]

    def was_opted_out(self, time: str, folder: str, project: str) -> bool:
        """Whether opt-out held at that time, for that folder or its project."""
        return any(
            period["scope"] == "machine"
            or project in projects
            or (period["scope"] == "folder" and _lies_in(folder, period["name"]))
            for period, projects in self.periods
            if period["start"] <= time <= (period["end"] or time)
        )

    def _projects_of(self, period: OptOutPeriod) -> list[str]:
        """A marker at the top of a checkout holds for the project's other checkouts too."""
        name = period["name"]
        if period["scope"] == "folder" and (checkout := checkout_at(Path(name))):
            name = project_of_checkout(checkout, self.store.repository, self.known).name
        return [*self.known.names_of(name)]

    def project(self, name: str, of_session: str | None = None) -> str | None:
        """None if it has opted out, or is not the person's."""
        if PureWindowsPath(name).name.startswith(HEADLESS_FOLDER):
            return None
        if os.path.isabs(name) and marked_folder(Path(name)):
            return None
        project = of_session or self._found(name)
        return None if project in self.hidden else project

    def _found(self, name: str) -> str:
        projects = Projects([*self.known.records, *self.new])
        named = None if self.by_folder else self.store.named_project
        if os.path.isabs(name) and os.path.isdir(name):
            place = self._of_folder(Path(name), projects, named)
        elif named:
            place = self._of_folder(self.store.path, projects, named)
        else:
            place = self._of_gone(name, projects)
        if place.record and not projects.named(place.name):
            self.new.append(place.record)
        return place.name

    def _of_folder(self, folder: Path, projects: Projects, named: str | None) -> CurrentProject:
        repository = self.store.repository
        if not self.by_folder:
            return project_of_folder(folder, repository, projects, named)
        checkout = checkout_around(folder)
        if checkout is None or checkout.common_dir == repository.common_dir:
            return CurrentProject(GLOBAL)
        return project_of_checkout(checkout, repository, projects)

    def _of_gone(self, name: str, projects: Projects) -> CurrentProject:
        """For a folder that was removed, or is on another machine."""
        if os.path.isabs(name):
            folder = Path(os.path.realpath(name))
            if place := project_of_gone_folder(folder, self.store.repository, projects):
                return place
            checkout = checkout_around(folder)
            # A home that is kept in git holds other repositories.
            if checkout and not self.store.environment.home.resolve().is_relative_to(checkout.root):
                return self._of_folder(checkout.root, projects, None)
        clone = _clone_name(name)
        return CurrentProject(projects.cloned_as(clone) if clone else GLOBAL)


def _clone_name(name: str) -> str:
    """The name of a repository's own folder, from the path of it or of one of its worktrees."""
    path = PureWindowsPath(name)
    found = (re.search(pattern, path.as_posix()) for pattern in _WORKTREE_PLACES)
    return next((match[1] for match in found if match), path.name)


def _lies_in(folder: str, top: str) -> bool:
    return os.path.isabs(folder) and Path(os.path.realpath(folder)).is_relative_to(top)
