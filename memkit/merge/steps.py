"""What one side did to each file, with a moved entry followed to its new path."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from memkit.merge.entry_parts import has_own_id
from memkit.merge.versions import Version, read_version
from memkit.model.change import FileChange

# The same on both sides for the same file: its path in the base, else its id, else its new path.
Key = tuple[str, str]


class Step(NamedTuple):
    old: Version | None
    new: Version | None

    @property
    def changes(self) -> list[FileChange]:
        old, new = self
        if old and new and old.path == new.path:
            return [FileChange(new.path, old.data, new.data)]
        removal = [FileChange(old.path, old.data, None)] if old else []
        return removal + ([FileChange(new.path, None, new.data)] if new else [])


def find_steps(changes: Iterable[FileChange]) -> dict[Key, Step]:
    gone, came = {}, {}
    for path, old, new in sorted(changes, key=lambda change: change.path):
        if old == new:
            continue
        if old is not None:
            gone[path] = read_version(path, old)
        if new is not None:
            came[path] = read_version(path, new)
    steps: dict[Key, Step] = {}
    for likeness in (_place_and_id, _id, _place, _content, _name):
        for step in _pairs(gone, came, likeness):
            assert step.old
            steps["base", step.old.path] = step
    steps |= {("base", path): Step(version, None) for path, version in gone.items()}
    for path, version in came.items():
        is_first = version.id and ("id", version.id) not in steps
        steps[("id", str(version.id)) if is_first else ("path", path)] = Step(None, version)
    return steps


def _pairs(
    gone: dict[str, Version], came: dict[str, Version], likeness: Callable[[Version], object]
) -> Iterable[Step]:
    """Take the versions that are alike out of both, unless they name different ids."""
    if not gone:
        return
    waiting: dict[object, list[Version]] = {}
    for version in came.values():
        waiting.setdefault(likeness(version), []).append(version)
    waiting.pop(None, None)
    for old in list(gone.values()):
        alike = waiting.get(likeness(old), [])
        if alike and (old.id == alike[-1].id or not (_is_named(old) and _is_named(alike[-1]))):
            yield Step(gone.pop(old.path), came.pop(alike.pop().path))


def _is_named(version: Version) -> bool:
    return bool(version.entry and has_own_id(version.entry))


def _place_and_id(version: Version) -> object:
    return version.path, version.id


def _id(version: Version) -> object:
    return version.id


def _place(version: Version) -> object:
    return version.path


def _content(version: Version) -> object:
    """An id that comes from the path changes with a plain move, so the text must stand in."""
    return version.data if version.entry else None


def _name(version: Version) -> object:
    """Moved and edited at once: the file name and the title are all that is left to go by."""
    return version.entry and (version.path.rpartition("/")[2], version.entry.title)
