"""Following a client's own memory, which models write to by habit."""

from contextlib import suppress

from memkit.importers.detecting import sources_of
from memkit.importers.formats import claude_memory
from memkit.importers.importing import import_sources
from memkit.importers.report import ImportReport
from memkit.read.client_files import CLAUDE, memory_folders
from memkit.read.opt_out import OptedOut
from memkit.store import Store


def follow_memory(store: Store, client: str) -> ImportReport | None:
    """Import what the client's memory of this project has gained, if a person agreed to that.

    The entries are the client's and unreviewed, whoever the caller is.
    """
    snapshot = store.snapshot()
    if client != CLAUDE or not snapshot.settings.get("import.follow"):
        return None
    folders = [folder.resolve() for folder in memory_folders(store.folder) if folder.is_dir()]
    if not folders:
        return None
    with (
        Store.open(
            store.path,
            actor=f"agent:{client}",
            project=store.current_project(snapshot).name,
            folder=store.folder,
        ) as agent,
        suppress(OptedOut),
    ):
        return import_sources(agent, sources_of(dict.fromkeys(folders, claude_memory.FORMAT)))
    return None
