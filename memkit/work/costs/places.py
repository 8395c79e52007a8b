"""The projects of the folders that transcripts name."""

import os
from pathlib import Path, PureWindowsPath

from memkit.git.locate import checkout_around, checkout_at
from memkit.model.files.project import Projects
from memkit.model.names import GLOBAL, project_name_from
from memkit.repo.local_state import OptOutPeriod
from memkit.view import View
from memkit.view.opt_out import hidden_projects, marked_folder, opt_out_periods
from memkit.view.project import project_of_checkout, project_of_folder
from memkit.work.ledger import pending_projects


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
        """None if it has opted out."""
        folder = Path(name) if os.path.isabs(name) and os.path.isdir(name) else None
        if folder and marked_folder(folder):
            return None
        project = of_session or self._found(name, folder)
        return None if project in self.hidden else project

    def _found(self, name: str, folder: Path | None) -> str:
        projects = Projects([*self.known.records, *self.new])
        named = None if self.by_folder else self.store.named_project
        if folder is None and not named:
            # The folder is gone or on another machine, and its name is all that is left.
            last = PureWindowsPath(name).name
            return projects.canonical(project_name_from(last)) if last else GLOBAL
        repository = self.store.repository
        if folder and self.by_folder:
            checkout = checkout_around(folder)
            if checkout is None or checkout.common_dir == repository.common_dir:
                return GLOBAL
            place = project_of_checkout(checkout, repository, projects)
        else:
            place = project_of_folder(folder or self.store.path, repository, projects, named)
        if place.record and not projects.named(place.name):
            self.new.append(place.record)
        return place.name


def _lies_in(folder: str, top: str) -> bool:
    return os.path.isabs(folder) and Path(os.path.realpath(folder)).is_relative_to(top)
