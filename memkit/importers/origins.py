"""Which earlier import a source continues. That is its origin, and with a key it gives an id.

An origin is a name, never a path, so that it is the same on every machine.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

from memkit.importers.files import folder_name
from memkit.importers.items import Source
from memkit.index.catalog import import_sources
from memkit.model.entry import Entry
from memkit.model.guards.secrets import redact
from memkit.repo.local_state import IMPORTS
from memkit.view import View

Hashes = Mapping[str, str]


class Origins:
    """The names under which sources are imported.

    `chosen` has, for each project, the origins of this import with the folder of each.
    """

    def __init__(self, view: View, waiting: Mapping[str, tuple[Entry, str]]) -> None:
        self.chosen: dict[str, dict[str, str]] = defaultdict(dict)
        self._store = view.store
        self._view = view
        self._waiting = waiting
        self._folders: dict[str, dict[str, str]] = view.local.read(IMPORTS)
        self._known: dict[str, dict[str, dict[str, str]]] = {}

    def known(self, project: str) -> dict[str, dict[str, str]]:
        """The imports that a project has had: for each origin, the text hash of each key."""
        if project not in self._known:
            known = self._known[project] = {}
            names = self._view.projects.names_of(project)
            proposed = (
                e.fields.get("source") for e, _ in self._waiting.values() if e.project in names
            )
            for source in (*proposed, *self._view.query(lambda db: import_sources(db, names))):
                if isinstance(source, dict) and {"origin", "record", "hash"} <= source.keys():
                    known.setdefault(str(source["origin"]), {})[str(source["record"])] = source[
                        "hash"
                    ]
        return self._known[project]

    def choose(self, source: Source, project: str, hashes: Hashes, name: str | None) -> str:
        """The origin of a source whose records have these hashes, unless the caller names it."""
        folder = str(source.root)
        name = name or self._renamed(project, hashes, folder)
        name = name or next(n for n in _names(source) if self._fits(project, n, folder, hashes))
        self.chosen[project][name] = folder
        return name

    def remember(self) -> None:
        """Note on this machine which folder each origin was."""
        folders = {p: self._folders.get(p, {}) | chosen for p, chosen in self.chosen.items()}
        self._store.local.remember(IMPORTS, folders)

    def _renamed(self, project: str, hashes: Hashes, folder: str) -> str | None:
        """The origin that this folder had, or that has mostly the very same files."""
        for name, known in sorted(self.known(project).items()):
            was_here = self._folders.get(project, {}).get(name) == folder
            same = sum(known.get(key) == hash_ for key, hash_ in hashes.items())
            if 2 * same > max(len(known), len(hashes)) or (
                was_here and known.keys() & hashes.keys()
            ):
                return name
        return None

    def _fits(self, project: str, name: str, folder: str, hashes: Hashes) -> bool:
        """Whether a name is free, or is this source's from another time, place or machine."""
        if self.chosen[project].get(name, folder) != folder:
            return False
        known = self.known(project).get(name, {})
        last = self._folders.get(project, {}).get(name)
        shared = known.keys() & hashes.keys()
        is_alike = 2 * len(shared) > min(len(known), len(hashes))
        same = sum(known[key] == hashes[key] for key in shared)
        if not known or last == folder or (is_alike and 2 * same >= len(shared)):
            return True
        # The folder that had the name is still there, so this is another.
        return not (last and Path(last).exists()) and (is_alike or not shared)


def _names(source: Source) -> Iterator[str]:
    """The usual name of a source, and then others for when that belongs to another."""
    format, root = source.format, source.root
    usual = redact(format.origin(root)) if format.origin else format.name
    yield usual
    if format.origin is folder_name:
        yield f"{redact(folder_name(root.parent))}/{usual}"
    yield from (f"{usual}-{number}" for number in count(2))
