"""Reading what is new in a transcript of any client. The content says whose it is."""

import json
import re
import sqlite3
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from memkit.clients import DEFAULT, all_clients
from memkit.clients.reader import Reader, parsed
from memkit.model.errors import InvalidInput
from memkit.model.guards.secrets import redact
from memkit.model.ids import digest
from memkit.model.notices import Notify
from memkit.model.text import counted
from memkit.model.transcript import Action, Usage

_T = TypeVar("_T")
Record = dict[str, Any]
READERS = {name: client.reader for name, client in all_clients().items() if client.reader}
# What a record of an unexpected shape causes.
_MISSHAPEN = (
    *(AttributeError, LookupError, TypeError, ValueError),
    *(OverflowError, OSError, RecursionError, InvalidInput),
)
_COMPRESSED = (".zst", ".gz")
_CHUNK = 1 << 17
_LONGEST_LINE = 16 << 20
_MARKED_BYTES = 256
_KEPT_CALLS = 20


class Position(NamedTuple):
    """Where reading stopped. `stamp` tells whether the file has changed since, and `mark`, a hash
    of the bytes before `offset`, whether it was rewritten rather than added to."""

    stamp: str = ""
    offset: int = 0
    mark: str = ""
    state: str = "{}"


class Transcript:
    """Read it once, for `usage` or for `actions`, and then keep its `position`.

    What was read before may come again, so count by id. `session` picks one out of a database.
    """

    def __init__(
        self, path: Path, position: Position, note: Notify, session: str | None = None
    ) -> None:
        self.path = path
        self.position = position
        self.state: dict[str, Any] = json.loads(position.state)
        self.unreadable_lines = 0
        self._note = note
        self._session = session
        self._offset = 0

    def usage(self) -> Iterator[Usage]:
        return self._read(lambda reader, record: reader.usage(record, self._offset), of_usage=True)

    def actions(self) -> Iterator[Action]:
        return self._read(lambda reader, record: reader.actions(record), of_usage=False)

    def _read(
        self, read: Callable[[Reader, Record], Iterator[_T]], *, of_usage: bool
    ) -> Iterator[_T]:
        stamp = stamp_of(self.path)
        try:
            for reader, record in self._records(of_usage):
                try:
                    events = list(read(reader, record))
                except _MISSHAPEN:
                    self.unreadable_lines += 1
                else:
                    yield from events
        except (OSError, ValueError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            self._note("skipped", f"{self.path} cannot be read to its end: {cause}")
            return
        if self.unreadable_lines:
            lines = counted(self.unreadable_lines, "unreadable line")
            self._note("skipped", f"skipped {lines} in {self.path}")
        if calls := list(self.state.pop("calls", {}).items())[-_KEPT_CALLS:]:
            self.state["calls"] = {call: redact(line) for call, line in calls}
        self.position = self.position._replace(stamp=stamp, state=json.dumps(self.state))

    def _records(self, of_usage: bool) -> Iterator[tuple[Reader, Record]]:
        if kind := next((one for one in READERS.values() if one.reads_whole(self.path)), None):
            reader = kind(self.path, self.state)
            records = reader.records(self._session, of_usage=of_usage)
            for self._offset, record in enumerate(records):
                yield reader, record
        elif self.path.suffix in _COMPRESSED:
            self.state.clear()
            with opened(self.path) as stream:
                yield from self._lines(stream, of_usage)
        else:
            with self.path.open("rb") as file:
                if _mark(file, self.position.offset) == self.position.mark:
                    self._offset = self.position.offset
                else:
                    self.state.clear()
                file.seek(self._offset)
                yield from self._lines(file, of_usage)
                self.position = Position("", self._offset, _mark(file, self._offset))

    def _lines(self, file: BufferedIOBase, of_usage: bool) -> Iterator[tuple[Reader, Record]]:
        kind = READERS.get(self.state.get("client", ""))
        reader = kind(self.path, self.state) if kind else None
        is_foreign = False
        for line, length in _whole_lines(file):
            if not self._offset and line.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise ValueError("it was saved as UTF-16, and clients write UTF-8")
            signs = reader and (reader.usage_signs if of_usage else reader.action_signs)
            if length > len(line):
                self.unreadable_lines += 1
            elif re.search(signs, line) if signs else line.strip():
                if (record := parsed(line)) is None:
                    self.unreadable_lines += 1
                elif kind := kind or _reader_for(record):
                    reader = reader or kind(self.path, self.state)
                    self.state["client"] = reader.client
                    yield reader, record
                else:
                    is_foreign = True
            self._offset += length
        if is_foreign and not kind:
            self._note("skipped", f"skipped {self.path}, which is in no form that memkit knows")


def stamp_of(path: Path) -> str:
    """Changes whenever a transcript does."""
    files = [path, path.with_suffix(".db-wal")] if path.suffix == ".db" else [path]
    marks = []
    for file in files:
        try:
            status = file.stat()
        except OSError:
            continue
        marks += [status.st_ino, status.st_size, status.st_mtime_ns]
    return " ".join(map(str, marks))


def _reader_for(record: Record) -> type[Reader] | None:
    """The default client's records have the least to know them by, so it is asked last."""
    readers = sorted(READERS.values(), key=lambda one: one.client == DEFAULT)
    return next((one for one in readers if one.recognises(record)), None)


@contextmanager
def opened(path: Path) -> Iterator[BufferedIOBase]:
    """A file's bytes, decompressed. Raises ValueError for those that cannot be."""
    if path.suffix not in _COMPRESSED:
        with path.open("rb") as file:
            yield file
        return
    import gzip

    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with gzip.open(path) if path.suffix == ".gz" else zstd.open(path) as stream:
            yield stream
    except (zlib.error, zstd.ZstdError, EOFError) as error:
        raise ValueError(f"its compression is damaged: {error}") from None


def _whole_lines(file: BufferedIOBase) -> Iterator[tuple[bytes, int]]:
    """Lines with their lengths; empty if too long to hold. A half-written one is left for later.

    They may end in CR too, since JSON itself never holds a bare one.
    """
    parts: list[bytes] = []
    length = 0
    while chunk := file.read(_CHUNK):
        for part in chunk.splitlines(keepends=True):
            length += len(part)
            parts = [*parts, part] if length <= _LONGEST_LINE else []
            if part.endswith((b"\n", b"\r")):
                yield b"".join(parts), length
                parts, length = [], 0
    if parts and parsed(last := b"".join(parts)) is not None:
        yield last, length


def _mark(file: BufferedIOBase, offset: int) -> str:
    file.seek(max(offset - _MARKED_BYTES, 0))
    return digest(file.read(min(offset, _MARKED_BYTES)).hex())
