"""Following a client's own memory, which models write to by habit."""

from contextlib import suppress

from memkit.clients import find_client
from memkit.importers.detecting import FORMATS, sources_of
from memkit.importers.importing import import_sources
from memkit.importers.report import ImportReport
from memkit.store import Store
from memkit.view import View
from memkit.view.opt_out import OptedOut


def follow_memory(store: Store, client: str) -> ImportReport | None:
    """Import what the client's memory of this project has gained, if a person agreed to that.

    The entries are the client's and unreviewed, whoever the caller is.
    """
    view, known = View(store), find_client(client)
    if not (known and view.settings.get("import.follow")):
        return None
    places = known.memory_folders(store.folder, store.environment)
    folders = [folder.resolve() for folder in places if folder.is_dir()]
    if not folders:
        return None
    with (
        Store.open(
            store.path,
            actor=f"agent:{client}",
            project=view.project.name,
            folder=store.folder,
        ) as agent,
        suppress(OptedOut),
    ):
        formats = dict.fromkeys(folders, FORMATS[known.memory_origin])
        return import_sources(agent, sources_of(formats))
    return None
