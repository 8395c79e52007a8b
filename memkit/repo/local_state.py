"""What belongs to this clone alone, as small JSON files under `.git/memkit/`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memkit.model.ids import new_id
from memkit.repo.files import file_lock, replace_file


class LocalState:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, name: str) -> dict[str, Any]:
        """A file's content; empty if it is missing or damaged."""
        # Without pathlib, which would take longer than the reading: every command asks often.
        with suppress(OSError, ValueError), open(f"{self.folder}/{name}.json", "rb", 0) as file:
            if isinstance(value := json.loads(file.read()), dict):
                return value
        return {}

    def write(self, name: str, value: dict[str, Any]) -> None:
        """Replace a file. An empty value removes it."""
        path = self._path(name)
        if not value:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, json.dumps(value).encode())

    def remember(self, name: str, values: dict[str, Any]) -> None:
        """Set keys in a file that only saves work, so that a read-only store goes without."""
        with suppress(OSError):
            self.write(name, self.read(name) | values)

    @contextmanager
    def editing(self, name: str) -> Iterator[dict[str, Any]]:
        """Read, change and write a file, with other processes kept out. Do not nest it."""
        self.folder.mkdir(exist_ok=True)
        with file_lock(self.folder / "state.lock", 10):
            value = self.read(name)
            yield value
            self.write(name, value)

    @property
    def clone(self) -> str:
        """This clone's name in sightings and in the ledger.

        A copy of the folder takes a new one, or its counts and the original's would not add up.
        """
        if (known := self.read("clone")).get("id") and self._is_here(known):
            return str(known["id"])
        with self.editing("clone") as clone:
            if not (clone.get("id") and self._is_here(clone)):
                clone.update(id=new_id()[:6], inode=self.folder.stat().st_ino)
            return str(clone["id"])

    def _is_here(self, clone: dict[str, Any]) -> bool:
        return clone.get("inode") == self.folder.stat().st_ino

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.json"
