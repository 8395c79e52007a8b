"""The store as an agent in some project has it, wherever the page was started.

A project's checkout holds its team's entries, and the files that make an entry stale.
"""

from memkit.model.names import GLOBAL
from memkit.store import Store
from memkit.view import View
from memkit.view.project import known_checkouts
from memkit.view.teams.joined import joined


def open_in(store: Store, project: str) -> Store:
    """From the project's checkout, if this machine has used one. No name is the caller's own."""
    view = View(store)
    name = view.project_named(project).name
    checkout = known_checkouts(store.folder, store.repository, view.projects).get(name)
    folder = checkout.root if checkout else store.path
    return Store.open(
        store.path,
        actor=store.actor.name,
        project=name,
        session=store.named_session,
        folder=folder,
        team=store.reads_team_folder and store.folder.is_relative_to(folder),
    )


def project_holding(store: Store, id_: str) -> str:
    """The project to read an entry in. It is empty where the caller's own will do."""
    view = View(store)
    if entry := view.memory.get(id_):
        return "" if entry.project == GLOBAL else entry.project
    for team in (team for team in joined(view) if not team.url):
        with open_in(store, team.name) as there:
            if View(there).memory.get(id_):
                return team.name
    return ""
