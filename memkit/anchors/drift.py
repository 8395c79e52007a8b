"""Whether a change to a file bears on an entry that is about it."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from memkit.index.words import STOP_WORDS
from memkit.model.entry import Entry
from memkit.model.text import counted

_WORD = rb"[\w\x80-\xff]+"
_LIKE_CODE = r"`[^`\n]+`|\b\w*(?:_|\d|[a-z][A-Z])\w*"
# A file has changed much if one line in so many has. So has a name, by the lines that have it.
_MUCH = 4
_SAID_NAMES = 3
_READ = 8000


class Drift(NamedTuple):
    """What became of an anchored file. `now` is its path today, or None if it is gone.

    `added` and `removed` count lines, if the old content is known. `names` are the entry's words
    that stood in the lines which have changed.
    """

    path: str
    now: str | None
    added: int | None = None
    removed: int | None = None
    names: Sequence[str] = ()

    def __str__(self) -> str:
        if self.now is None:
            return f"{self.path} is gone"
        name = self.path if self.now == self.path else f"{self.path} (now {self.now})"
        if self.names:
            return f"{name} has changed where it had {', '.join(f'`{n}`' for n in self.names)}"
        if self.added is None or self.removed is None:
            return f"{name} has changed"
        return f"{name} has changed: {counted(self.added, 'line')} added, {self.removed} removed"

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"names": list(self.names)}


class Change(NamedTuple):
    """How a file differs from what it was. `lost` has the `marks` of the lines that went."""

    content: bytes
    kept: int
    added: int
    lost: list[list[int]]

    @classmethod
    def since(cls, old: bytes | list[list[int]], content: bytes) -> "Change":
        """From the old content, or its `marks`."""
        left = Counter(map(zlib.crc32, _lines(content)))

        def is_lost(checksum: int) -> bool:
            left[checksum] -= 1
            return left[checksum] < 0

        total = left.total()
        if isinstance(old, bytes):
            lost = [_mark(line) for line in _lines(old) if is_lost(zlib.crc32(line))]
        else:
            lost = [mark for mark in old if is_lost(mark[0])]
        added = (+left).total()
        return cls(content.lower(), total - added, added, lost)

    def drift(self, entry: Entry, path: str, now: str) -> Drift | None:
        """None if the change is small, and touches nothing that the entry names."""
        lost = Counter(word for _, *words in self.lost for word in words)
        names = [
            name.decode(errors="replace")
            for lower, name in (_names_in(entry).items() if lost else ())
            if (times := lost[zlib.crc32(lower)]) and _MUCH * times >= self.content.count(lower)
        ]
        removed = len(self.lost)
        is_much = _MUCH * max(self.added, removed) >= max(self.kept + removed, 1)
        return (
            Drift(path, now, self.added, removed, names[:_SAID_NAMES]) if names or is_much else None
        )


def marks(content: bytes) -> list[list[int]]:
    """For each line, its checksum and those of its words. They stand in for a file's text."""
    return list(map(_mark, _lines(content)))


def _mark(line: bytes) -> list[int]:
    return [zlib.crc32(line), *map(zlib.crc32, set(re.findall(_WORD, line.lower())))]


def _lines(content: bytes) -> list[bytes]:
    """Indentation and empty lines do not count."""
    return list(filter(None, map(bytes.strip, content.splitlines())))


def _names_in(entry: Entry) -> dict[bytes, bytes]:
    """By their lower case: what looks like code in its text, then the words of its title."""
    code = re.findall(_LIKE_CODE, f"{entry.title}\n{entry.body[:_READ]}")
    words = re.findall(_WORD, " ".join([*code, entry.title]).encode(errors="replace"))
    return {
        word.lower(): word
        for word in words
        if len(word) > 1 and word.lower().decode(errors="replace") not in STOP_WORDS
    }
