"""How far each transcript has been read, kept in one database with what was taken from it."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memkit.model.notices import Notify
from memkit.transcripts.reading import Position, Transcript, opened, stamp_of

# A path is kept as bytes, since it need not be valid text.
_TABLE = """
CREATE TABLE IF NOT EXISTS files (
    path BLOB, session TEXT, stamp TEXT, offset INT, mark TEXT, state TEXT,
    PRIMARY KEY (path, session));
"""
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_SAMPLED_BYTES = 1 << 16


@contextmanager
def opened_cache(path: Path, tables: str) -> Iterator[sqlite3.Connection]:
    """A database to this process alone. What is done in the block is kept whole or not at all."""
    path.parent.mkdir(exist_ok=True)
    script = f"BEGIN IMMEDIATE; {_TABLE} {tables}"
    with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
        try:
            db.executescript(script)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in _DAMAGE:
                raise
        else:
            yield db
            db.execute("COMMIT")
            return
    path.unlink()
    with opened_cache(path, tables) as db:
        yield db


class Positions:
    def __init__(self, db: sqlite3.Connection, note: Notify) -> None:
        self.db = db
        self.note = note

    def unread(self, paths: Iterable[Path], session: str | None = None) -> list[Path]:
        """The transcripts that have changed, an original before the forks that copy from it."""
        changed = (path for path in paths if stamp_of(path) != self.of(path, session).stamp)
        return sorted(changed, key=lambda path: (_age(path), path))

    def latest(self, count: int) -> list[Path]:
        """The files that were read last, and are still there."""
        sql = "SELECT path FROM files WHERE session = '' ORDER BY rowid DESC LIMIT ?"
        paths = (Path(os.fsdecode(path)) for (path,) in self.db.execute(sql, (count,)))
        return [path for path in paths if path.suffix == ".jsonl" and os.path.isfile(path)]

    def of(self, path: Path, session: str | None = None) -> Position:
        sql = "SELECT stamp, offset, mark, state FROM files WHERE path = ? AND session = ?"
        return Position(*self.db.execute(sql, _key(path, session)).fetchone() or ())

    @contextmanager
    def reading(self, path: Path, session: str | None = None) -> Iterator[Transcript]:
        transcript = Transcript(path, self.of(path, session), self.note, session)
        yield transcript
        row = (*_key(path, session), *transcript.position)
        self.db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", row)


def _key(path: Path, session: str | None) -> tuple[bytes, str]:
    """Only a database holds more than one session."""
    return os.fsencode(path), session if session and path.suffix == ".db" else ""


def _age(path: Path) -> tuple[bool, list[bytes]]:
    """Orders files alike on every machine: Codex's forks by their start, others by their end."""
    time = rb'"timestamp": ?"([^"]+)"'
    try:
        with opened(path) as file:
            head = file.readline(_SAMPLED_BYTES)
            if b'"forked_from_id"' in head and not re.search(rb'"forked_from_id": ?null', head):
                return True, re.findall(time, head)[:1]
            if path.suffix != ".jsonl":
                return False, re.findall(time, head)[:1]
            file.seek(max(path.stat().st_size - _SAMPLED_BYTES, 0))
            return False, re.findall(time, file.read(_SAMPLED_BYTES))[-1:]
    except (OSError, ValueError):
        return False, []  # Reading it will say why.
