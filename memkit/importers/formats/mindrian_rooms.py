"""Mindrian's registry of rooms, and the markers with which a room keeps to itself."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from memkit.importers.files import opening_of, read_json
from memkit.importers.mapping import Foreign
from memkit.model.text import keyword_of

# Where a room lies and when it was last open is true of one machine only.
_LOCAL = ("slug", "path", "abs_path", "last_opened", "last_active")


class Rooms:
    def __init__(self, home: Path) -> None:
        self._home = home
        registry = home / ".rooms/registry.json"
        listed = Foreign(read_json(registry)).get("rooms") or {} if registry.exists() else {}
        if isinstance(listed, list):
            rooms = (Foreign(room).rest for room in listed)
            listed = {str(room.get("slug") or room.get("name")): room for room in rooms}
        self._rooms = {slug: Foreign(room).rest for slug, room in Foreign(listed).rest.items()}
        self._by_keyword = {keyword_of(slug): room for slug, room in self._rooms.items()}

    def slugs_with(self, known: Collection[str]) -> list[str]:
        """These slugs, and those of the other rooms. The registry may spell one differently."""
        taken = set(map(keyword_of, known))
        return sorted([*known, *(slug for slug in self._rooms if keyword_of(slug) not in taken)])

    def about(self, slug: str) -> dict[str, Any]:
        return {key: value for key, value in self._room(slug).items() if key not in _LOCAL}

    def slug_at(self, folder: Path) -> str:
        return next((slug for slug in self._rooms if folder in self._folders(slug)), folder.name)

    def files(self, slug: str, name: str) -> list[Path]:
        return [folder / name for folder in self._folders(slug) if (folder / name).exists()]

    def why_closed(self, slug: str) -> str | None:
        if self.files(slug, ".mindrian/.memory-opt-out"):
            return "the room has opted out of memory"
        # memkit shows jobs across projects, which is what a sealed room forbids.
        headers = map(opening_of, self.files(slug, "ROOM.md"))
        is_private = any(re.search(r"(?im)^brain_cross_room: *['\"]?false", h) for h in headers)
        return "the room is sealed" if is_private or self.files(slug, "GUARDRAIL.md") else None

    def _room(self, slug: str) -> dict[str, Any]:
        return self._rooms.get(slug) or self._by_keyword.get(keyword_of(slug), {})

    def _folders(self, slug: str) -> list[Path]:
        """Everywhere the room may be: a registry from another machine has that one's paths."""
        room = self._room(slug)
        paths = [str(room[key]).replace("\\", "/") for key in ("abs_path", "path") if key in room]
        names = [*paths, slug, *(path.rstrip("/").rpartition("/")[2] for path in paths)]
        return [self._home / name for name in names if name and "\0" not in name]
