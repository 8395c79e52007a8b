"""A project's files, and how they differ from what an anchor remembers.

An anchor's hash is the start of the file's git blob id, so that the project's own history can
give the old content back. For content that was never committed, the clone that set the anchor
keeps a checksum of each line, for its latest thousand anchors.
"""

import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from memkit.git.locate import Checkout
from memkit.git.objects import blob_id, read_blobs
from memkit.git.runner import Git
from memkit.model.errors import GitError, InvalidInput
from memkit.model.text import counted
from memkit.repo.local_state import ANCHORS, LocalState

_HASH_LENGTH = 12
_LARGEST_FILE = 16 << 20
_MOST_LINES = 20_000
_MOST_KEPT = 1000


class Drift(NamedTuple):
    """What became of an anchored file. `now` is its path today, or None if it is gone.

    `added` and `removed` count lines, if the old content is known.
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
        if not self.added and not self.removed:
            return f"{name} has changed: its lines are in another order"
        return f"{name} has changed: {counted(self.added, 'line')} added, {self.removed} removed"

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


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
            self._local.remember(ANCHORS / hash_, {"lines": _checksums(content)})
            self._drop_oldest()
        return hash_

    def drifts(self, anchors: Iterable[tuple[str, str]]) -> dict[tuple[str, str], Drift]:
        """What became of each path and hash, where the content is no longer that."""
        drifts, changed = {}, {}
        for path, hash_ in anchors:
            now = self.follow(path)
            content = self.read(now) if now else None
            if content is None:
                drifts[path, hash_] = Drift(path, None)
            elif hash_ and _hash(content) != hash_:
                drifts[path, hash_] = Drift(path, now)
                changed[path, hash_] = Counter(_checksums(content))
        olds = self._old_lines({hash_ for _, hash_ in changed})
        for (path, hash_), new in changed.items():
            if (old := olds.get(hash_)) is not None:
                counts = (new - old).total(), (old - new).total()
                drifts[path, hash_] = Drift(path, drifts[path, hash_].now, *counts)
        return drifts

    def _drop_oldest(self) -> None:
        """Without its checksums an anchor still goes stale, and may only not say by how much."""
        with suppress(OSError):
            files = list(os.scandir(self._local.folder / ANCHORS.name))
            if len(files) > _MOST_KEPT:
                files.sort(key=lambda file: -file.stat().st_mtime_ns)
                for file in files[_MOST_KEPT:]:
                    os.unlink(file)

    def _old_lines(self, hashes: set[str]) -> dict[str, Counter[int]]:
        hashes = {hash_ for hash_ in hashes if re.fullmatch("[0-9a-f]{7,64}", hash_)}
        kept = {hash_: self._local.read(ANCHORS / hash_).get("lines") for hash_ in hashes}
        olds = {hash_: Counter(lines) for hash_, lines in kept.items() if isinstance(lines, list)}
        wanted = sorted(hashes - olds.keys())
        with suppress(GitError):
            blobs = list(read_blobs(Git(self.root), ((hash_, _LARGEST_FILE) for hash_ in wanted)))
            found = zip(wanted, blobs, strict=True)
            olds |= {hash_: Counter(_checksums(old)) for hash_, old in found if old is not None}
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


def _checksums(content: bytes) -> list[int]:
    return [zlib.crc32(line) for line in content.splitlines()]
