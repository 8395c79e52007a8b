"""Entries that are about a project's files, and how those files have changed since.

An anchor's hash is the start of the file's git blob id, so that the project's own history can
give the old content back.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memkit.git.objects import blob_id, read_blobs
from memkit.git.runner import Git
from memkit.git.tracing import renames
from memkit.model.entry import Entry
from memkit.model.errors import GitError, InvalidInput
from memkit.model.text import counted

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot
    from memkit.store.store import Store

_HASH_LENGTH = 12
_LARGEST_FILE = 16 << 20


class Drift(NamedTuple):
    """What became of an anchored file. `now` is its path today, or None if it is gone.

    `added` and `removed` count lines, if the project's history has the old content.
    """

    path: str
    now: str | None
    added: int | None = None
    removed: int | None = None

    def __str__(self) -> str:
        if self.now is None:
            return f"{self.path} is gone"
        name = self.path if self.now == self.path else f"{self.path} (now {self.now})"
        if self.added is None or self.removed is None:
            return f"{name} has changed"
        return f"{name} has changed: {counted(self.added, 'line')} added, {self.removed} removed"

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def anchor(store: "Store", snapshot: "Snapshot", names: Iterable[str]) -> dict[str, str]:
    """The field `files` for paths as a caller gives them."""
    tree = _Tree(_root(store, snapshot))
    files = {}
    for name in names:
        path = tree.path_of(store.folder, name)
        if (content := tree.read(path)) is None:
            raise InvalidInput(f"{name} is not a file of this project")
        files[path] = _hash(content)
    return files


def staleness(store: "Store", entries: Iterable[Entry]) -> dict[str, list[Drift]]:
    """By id, the entries whose files have changed or gone. Only this project's can be judged."""
    anchored = [entry for entry in entries if entry.files]
    tree, anchored = _within_reach(store, store.snapshot(), anchored) if anchored else (None, [])
    if tree is None:
        return {}
    drifted = []
    for entry in anchored:
        for path, hash_ in entry.files.items():
            now = tree.follow(path)
            content = tree.read(now) if now else None
            if content is None or (hash_ and _hash(content) != hash_):
                drifted.append((entry.id, Drift(path, now), hash_, content))
    olds = tree.old_contents({hash_ for _, _, hash_, content in drifted if content is not None})
    stale: dict[str, list[Drift]] = {}
    for id_, drift, hash_, content in drifted:
        if content is not None and (old := olds.get(hash_)) is not None:
            drift = Drift(drift.path, drift.now, *_lines_changed(old, content))
        stale.setdefault(id_, []).append(drift)
    return stale


def moved(store: "Store", snapshot: "Snapshot", entry: Entry) -> dict[str, str]:
    """An entry's anchors, set to its files as they are now."""
    tree, within = _within_reach(store, snapshot, [entry]) if entry.files else (None, [])
    if tree is None or not within:
        return entry.files
    files = {}
    for path, hash_ in entry.files.items():
        now = tree.follow(path)
        if now is None or (content := tree.read(now)) is None:
            store.note(
                f"{path} is gone; drop its anchors with: memkit edit {entry.id} --set files="
            )
            files[path] = hash_
        else:
            files[now] = _hash(content)
    return files


def about_file(
    store: "Store", snapshot: "Snapshot", entries: Sequence[Entry], name: str
) -> list[Entry]:
    """Those of the entries that are anchored to a file, or within a folder, also by an old name."""
    tree = _Tree(_root(store, snapshot))
    wanted = Path(tree.path_of(store.folder, name))
    return [
        entry
        for entry in entries
        if any(
            Path(path).is_relative_to(wanted)
            or Path(tree.follow(path) or path).is_relative_to(wanted)
            for path in entry.files
        )
    ]


class _Tree:
    """A project's checkout."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def path_of(self, folder: Path, name: str) -> str:
        """A path from the current folder, or else from the project's top, as it is stored."""
        file = folder / name if os.path.lexists(folder / name) else self.root / name
        try:
            return Path(os.path.realpath(file)).relative_to(self.root).as_posix()
        except ValueError:
            raise InvalidInput(f"{name} lies outside the project at {self.root}") from None

    def read(self, path: str) -> bytes | None:
        with suppress(OSError, ValueError):
            # Entries come from anywhere, and must not make memkit read outside the project.
            file = Path(os.path.realpath(self.root / path))
            if file.is_relative_to(self.root) and file.is_file():
                with file.open("rb") as opened:
                    return opened.read(_LARGEST_FILE).replace(b"\r\n", b"\n")
        return None

    def follow(self, path: str) -> str | None:
        """Where a file is now."""
        seen = set()
        while not os.path.isfile(self.root / path):
            if path in seen or path not in self._renames:
                return None
            seen.add(path)
            path = self._renames[path]
        return path

    def old_contents(self, hashes: set[str]) -> dict[str, bytes | None]:
        wanted = [hash_ for hash_ in hashes if hash_.isalnum()]
        with suppress(GitError):
            contents = list(
                read_blobs(Git(self.root), ((hash_, _LARGEST_FILE) for hash_ in wanted))
            )
            return dict(zip(wanted, contents, strict=True))
        return {}

    @cached_property
    def _renames(self) -> dict[str, str]:
        return renames(Git(self.root))


def _root(store: "Store", snapshot: "Snapshot") -> Path:
    root = store.place(snapshot).root
    if root is None:
        raise InvalidInput(
            "files belong to a project", hint="run this inside the project's repository"
        )
    return root


def _within_reach(
    store: "Store", snapshot: "Snapshot", entries: list[Entry]
) -> tuple[_Tree | None, list[Entry]]:
    place = store.place(snapshot)
    names = snapshot.projects.names_of(place.project)
    return _Tree(place.root) if place.root else None, [e for e in entries if e.project in names]


def _hash(content: bytes) -> str:
    return blob_id(content, "0" * 40)[:_HASH_LENGTH]


def _lines_changed(old: bytes, new: bytes) -> tuple[int, int]:
    from collections import Counter

    before, after = Counter(old.splitlines()), Counter(new.splitlines())
    return (after - before).total(), (before - after).total()
