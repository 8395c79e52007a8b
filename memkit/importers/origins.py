"""Which earlier import a source continues. That is its origin, and with a key it gives an id.

An origin is a name, never a path, so that it is the same on every machine.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memkit.importers.files import key_of
from memkit.importers.records import Source
from memkit.model.entry import Entry
from memkit.model.secrets import redact

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot
    from memkit.store.store import Store

Hashes = Mapping[str, str]
_STATE = "imports"


class Origins:
    """The imports that one project has had: for each origin, the text hash of each key."""

    def __init__(
        self, store: "Store", snapshot: "Snapshot", project: str, waiting: Iterable[Entry]
    ) -> None:
        self._store = store
        self._project = project
        self._folders: dict[str, str] = store.local.read(_STATE).get(project, {})
        self._chosen: dict[str, str] = {}
        self.known: dict[str, dict[str, str]] = defaultdict(dict)
        names = snapshot.projects.names_of(project)
        proposed = (entry.fields.get("source") for entry in waiting if entry.project in names)
        for source in (*proposed, *_sources(snapshot, names)):
            if isinstance(source, dict) and {"origin", "key", "hash"} <= source.keys():
                self.known[str(source["origin"])][str(source["key"])] = source["hash"]

    def choose(self, source: Source, hashes: Hashes, name: str | None = None) -> str:
        """The origin of a source whose records have these hashes."""
        folder = f"{source.format.name}:{source.root}"
        name = name or next((n for n, last in self._folders.items() if last == folder), None)
        name = name or self._renamed(hashes)
        name = name or next(n for n in _names(source) if self._fits(n, folder, hashes))
        self._chosen[name] = folder
        return name

    def remember(self) -> None:
        """Note on this machine which folder each origin was."""
        taken = set(self._chosen.values())
        earlier = {name: folder for name, folder in self._folders.items() if folder not in taken}
        self._store.local.remember(_STATE, {self._project: earlier | self._chosen})

    def _renamed(self, hashes: Hashes) -> str | None:
        """The origin that has mostly the very same files, whatever its folder was called."""
        for name, known in sorted(self.known.items()):
            same = sum(known.get(key) == hash_ for key, hash_ in hashes.items())
            if 2 * same > max(len(known), len(hashes)):
                return name
        return None

    def _fits(self, name: str, folder: str, hashes: Hashes) -> bool:
        """Whether a name is free, or is that of this source on another machine or at another time."""
        if self._chosen.get(name, folder) != folder:
            return False
        known = self.known.get(name, {})
        shared = known.keys() & hashes.keys()
        mostly_shared = 2 * len(shared) > min(len(known), len(hashes))
        if not known or (
            mostly_shared and 2 * sum(known[k] == hashes[k] for k in shared) >= len(shared)
        ):
            return True
        if name in self._folders and Path(self._folders[name].partition(":")[2]).exists():
            return False
        return mostly_shared or not shared


def _names(source: Source) -> Iterator[str]:
    """The usual name of a source, and then others for when that belongs to another."""
    name, parent = (redact(key_of(p.name)) or "root" for p in (source.root, source.root.parent))
    usual = source.format.name if source.format.per_project else name
    yield usual
    if not source.format.per_project:
        yield f"{parent}/{name}"
    yield from (f"{usual}-{number}" for number in count(2))


def _sources(snapshot: "Snapshot", projects: Iterable[str]) -> list[Any]:
    # Only this field is read, since whole entries would not fit the memory of a large import.
    sql = """
        SELECT json_extract(t.fields, '$.source') FROM entries e JOIN texts t ON t.entry = e.rowid
        WHERE e.project IN (SELECT value FROM json_each(?))
        AND json_type(t.fields, '$.source') = 'object'
    """
    names = (json.dumps(list(projects)),)
    return snapshot.query(lambda db: [json.loads(text) for (text,) in db.execute(sql, names)])
