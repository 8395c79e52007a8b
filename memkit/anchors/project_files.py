"""A project's files, and how they differ from what an anchor remembers.

An anchor's hash is the start of the file's git blob id, so that the project's own history can
give the old content back. For content that was never committed, the clone that set the anchor
keeps checksums of its lines and words, for its latest thousand anchors.
"""

import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from memkit.anchors.drift import Change, Drift, marks
from memkit.git.locate import Checkout
from memkit.git.objects import blob_id, read_blobs
from memkit.git.runner import Git
from memkit.model.entry import Entry
from memkit.model.errors import GitError, InvalidInput
from memkit.repo.local_state import ANCHORS, LocalState

_HASH_LENGTH = 12
_LARGEST_FILE = 16 << 20
_MOST_LINES = 20_000
_MOST_KEPT = 1000


class ProjectTree:
    """A project's checkout. Paths are from its top, with forward slashes."""

    def __init__(self, checkout: Checkout, local: LocalState) -> None:
        self.root = checkout.root
        self._git_dir = checkout.git_dir
        self._local = local

    def paths_for(self, folder: Path, name: str) -> list[str]:
        """What a name means from the current folder or from the top; both, if neither is there."""
        files = [folder / name, self.root / name]
        paths = []
        for file in [file for file in files if os.path.lexists(file)][:1] or files:
            with suppress(ValueError):
                paths.append(Path(os.path.realpath(file)).relative_to(self.root).as_posix())
        if not paths:
            raise InvalidInput(f"{name} lies outside the project at {self.root}")
        return paths

    def has(self, path: str) -> bool:
        return os.path.exists(self.root / path)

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

    def hash_of(self, content: bytes) -> str:
        """The hash that anchors to this content."""
        hash_ = _hash(content)
        if content.count(b"\n") <= _MOST_LINES:
            self._local.remember(ANCHORS / hash_, {"marks": marks(content)})
            self._drop_oldest()
        return hash_

    def drifts(self, entries: Iterable[Entry]) -> dict[str, list[Drift]]:
        """By id, what has happened to entries' files that bears on them."""
        anchors = [(entry, *pair) for entry in entries for pair in entry.files.items()]
        places = {path: self.follow(path) for _, path, _ in anchors}
        contents = {path: self.read(now) if now else None for path, now in places.items()}
        changed = {
            (path, hash_): content
            for path, hash_ in {(path, hash_) for _, path, hash_ in anchors}
            if hash_ and (content := contents[path]) is not None and _hash(content) != hash_
        }
        olds = self._olds({hash_ for _, hash_ in changed})
        changes = {
            pair: Change.since(olds[pair[1]], content)
            for pair, content in changed.items()
            if pair[1] in olds
        }
        drifts: dict[str, list[Drift]] = {}
        for entry, path, hash_ in anchors:
            now = None if contents[path] is None else places[path]
            drift = Drift(path, now) if not now or (path, hash_) in changed else None
            if now and (change := changes.get((path, hash_))):
                drift = change.drift(entry, path, now)
            if drift:
                drifts.setdefault(entry.id, []).append(drift)
        return drifts

    def _drop_oldest(self) -> None:
        """Without its checksums, an anchor that was never committed goes stale at any change."""
        with suppress(OSError):
            files = list(os.scandir(self._local.folder / ANCHORS.name))
            if len(files) > _MOST_KEPT:
                files.sort(key=lambda file: -file.stat().st_mtime_ns)
                for file in files[_MOST_KEPT:]:
                    os.unlink(file)

    def _olds(self, hashes: set[str]) -> dict[str, bytes | list[list[int]]]:
        """The contents that these hashes stand for, or their marks, where either is known."""
        hashes = {hash_ for hash_ in hashes if re.fullmatch("[0-9a-f]{7,64}", hash_)}
        kept = {hash_: self._local.read(ANCHORS / hash_).get("marks") for hash_ in hashes}
        olds: dict[str, Any] = {h: one for h, one in kept.items() if isinstance(one, list)}
        wanted = sorted(hashes - olds.keys())
        with suppress(GitError):
            blobs = list(read_blobs(Git(self.root), ((hash_, _LARGEST_FILE) for hash_ in wanted)))
            found = zip(wanted, blobs, strict=True)
            olds |= {hash_: old for hash_, old in found if old is not None}
        return olds

    @cached_property
    def _renames(self) -> dict[str, str]:
        """Reading a long history is slow, so it is done again only when git's index has changed."""
        try:
            status = (self._git_dir / "index").stat()
        except OSError:
            return {}
        stamp = [str(self.root), status.st_ino, status.st_mtime_ns, status.st_size]
        name = ANCHORS / f"renames-{zlib.crc32(os.fsencode(self.root)):08x}"
        known = self._local.read(name)
        if known.get("stamp") != stamp:
            from memkit.git.history import GitHistory

            known = {"stamp": stamp, "renames": GitHistory(Git(self.root)).renames()}
            self._local.remember(name, known)
        return dict(known["renames"])


def _hash(content: bytes) -> str:
    return blob_id(content, "0" * 40)[:_HASH_LENGTH]
