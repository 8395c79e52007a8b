"""Which entries upkeep covers."""

from memkit.index.catalog import Filter
from memkit.view import View
from memkit.view.opt_out import hidden_projects


def covered(view: View) -> Filter:
    """Live memory of the project that the caller named, else of all that are not opted out."""
    if view.store.named_project:
        return Filter(projects=view.projects.names_of(view.project.name))
    return Filter(excluded_projects=hidden_projects(view))
