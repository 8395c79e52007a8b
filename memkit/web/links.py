"""Which entry a link in an entry's text means."""

import posixpath
from functools import cached_property

from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.layout import id_in_name
from memkit.model.names import GLOBAL
from memkit.view import View


class Links:
    """Finds what one entry's links mean.

    They may be written for the files that it was imported from.
    """

    def __init__(self, view: View, entry: Entry) -> None:
        self._view = view
        self._entry = entry

    def address(self, name: str) -> str | None:
        """`name` is a file, or what stands in a wiki link: a title, a file's name or an id."""
        is_file = name.lower().endswith(".md")
        stem = (name[:-3] if is_file else name).strip()
        beside = (_from(path, stem) for path in _paths(self._entry))
        names = [*beside, stem.lstrip("/"), posixpath.basename(stem)] if is_file else [stem]
        found = self._view.memory.get(id_in_name(f"{stem}.md") or stem) or next(
            filter(None, (self._by_name.get(one.casefold()) for one in names)), None
        )
        return f"/entry/{found.id}" if found else None

    @cached_property
    def _by_name(self) -> dict[str, Entry]:
        """Of equal names, that of the same import holds, then the project's, then a live one."""
        own = self._entry
        projects = [*self._view.projects.names_of(own.project), GLOBAL]
        entries = self._view.memory.select(Filter(projects=projects, archived=None))
        entries.sort(
            key=lambda e: (_origin(e) == _origin(own), e.project == own.project, not e.archived)
        )
        stems = [(entry, path.removesuffix(".md")) for entry in entries for path in _paths(entry)]
        return {
            **{entry.title.casefold(): entry for entry in entries},
            **{posixpath.basename(stem).casefold(): entry for entry, stem in stems},
            **{stem.casefold(): entry for entry, stem in stems},
        }


def _from(file: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), target))


def _origin(entry: Entry) -> object:
    return entry.source.get("origin") if isinstance(entry.source, dict) else None


def _paths(entry: Entry) -> list[str]:
    """Where it is, and the file that it came from."""
    record = entry.source.get("record") if isinstance(entry.source, dict) else None
    return [entry.path, *([str(record).partition("#")[0]] if record else [])]
