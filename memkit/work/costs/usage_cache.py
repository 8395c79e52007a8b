"""Every request that this clone has read from transcripts, so that each counts once.

It holds figures and ids only, and can be deleted: the ledger keeps what was committed.
"""

import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from memkit.index.catalog import storable
from memkit.index.database import is_damage
from memkit.model.ids import digest
from memkit.model.ledger import Tokens
from memkit.transcripts.usage import Reader, Request
from memkit.work.costs.prices import Overrides, price_request

# `changed` lists the days of each source whose ledger rows are yet to be worked out again.
_TABLES = """
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, offset INT, mark TEXT, state TEXT);
CREATE TABLE IF NOT EXISTS requests (
    message TEXT, request TEXT, source TEXT, time TEXT, model TEXT, folder TEXT,
    input INT, output INT, cache_read INT, cache_write INT, cache_write_1h INT,
    turns INT, sidechain INT, speed TEXT, stated REAL, usd REAL, priced INT,
    PRIMARY KEY (message, request));
CREATE INDEX IF NOT EXISTS requests_by_source ON requests (source, time);
CREATE TABLE IF NOT EXISTS replayed (message TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS changed (source TEXT, day TEXT, PRIMARY KEY (source, day));
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT);
"""
_TOTAL = "input + output + cache_read + cache_write"
_LONGEST_LINE = 16 << 20
_MARKED_BYTES = 256


@contextmanager
def opened_tally(folder: Path) -> Iterator["Tally"]:
    """The tally, to this process alone. What is done in the block is kept whole or not at all."""
    folder.mkdir(exist_ok=True)
    path = folder / "usage.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db:
            db.executescript(_TABLES)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        path.unlink()
    with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
        db.executescript(_TABLES + "BEGIN IMMEDIATE")
        yield Tally(db)
        db.execute("COMMIT")


class Tally:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.requests = 0

    def unread(self, paths: Iterable[Path]) -> list[Path]:
        """The files with new lines, an original before the forks that copy from it."""
        found = []
        for path in paths:
            with path.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                if self._place(path, file)[0] < size:
                    found.append((_age(file, size), path))
        return [path for _, path in sorted(found)]

    def read(self, path: Path) -> int:
        """Take in a file's new lines, and return how many could not be read."""
        bad = 0
        with path.open("rb") as file:
            offset, state = self._place(path, file)
            reader = Reader(storable(path.stem), json.loads(state))
            file.seek(offset)
            for line, length in _whole_lines(file):
                try:
                    for request in reader.requests(line, offset):
                        self._add(request, reader)
                except ValueError:
                    bad += 1
                bad += length > len(line)
                offset += length
            row = storable(str(path)), offset, _mark(file, offset), json.dumps(reader.state)
            self.db.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", row)
        return bad

    def price(self, overrides: Overrides, *, retry: bool) -> None:
        """Price what is new; all, if the overrides have changed; with `retry`, the unpriced."""
        given = json.dumps(overrides, sort_keys=True)
        if self.db.execute("SELECT value FROM marks WHERE name = 'prices'").fetchone() != (given,):
            self.db.execute("UPDATE requests SET priced = 0")
            self.db.execute("REPLACE INTO marks VALUES ('prices', ?)", (given,))
        elif retry:
            self.db.execute("UPDATE requests SET priced = 0 WHERE usd IS NULL")
        due = f"""SELECT rowid, source, time, model, speed, stated, usd, {", ".join(Tokens._fields)}
            FROM requests WHERE NOT priced AND rowid > ? ORDER BY rowid LIMIT 1000"""
        rowid = 0
        while rows := self.db.execute(due, (rowid,)).fetchall():
            for rowid, source, time, model, speed, usd, was, *tokens in rows:
                if usd is None:
                    usd = price_request(overrides, model, Tokens(*tokens), time, speed)
                sql = "UPDATE requests SET usd = ?, priced = 1 WHERE rowid = ?"
                self.db.execute(sql, (usd, rowid))
                if usd != was:
                    self._changed(source, time)

    def changed_days(self) -> list[tuple[str, str]]:
        return self.db.execute("SELECT source, day FROM changed ORDER BY day, source").fetchall()

    def day(self, source: str, day: str) -> Iterator[Request]:
        """A source's requests on a day, in order, with their prices."""
        sql = f"""SELECT time, model, folder, turns, usd, {", ".join(Tokens._fields)} FROM requests
            WHERE source = ?1 AND time > ?2 AND time < ?2 || 'U' ORDER BY time"""
        for time, model, folder, turns, usd, *tokens in self.db.execute(sql, (source, day)):
            yield Request("", "", source, time, model, folder, Tokens(*tokens), turns, usd=usd)

    def folder_of(self, source: str) -> str:
        sql = "SELECT folder FROM requests WHERE source = ? AND folder != '' ORDER BY time LIMIT 1"
        return str((self.db.execute(sql, (source,)).fetchone() or [""])[0])

    def settle(self, source: str, day: str) -> None:
        self.db.execute("DELETE FROM changed WHERE source = ? AND day = ?", (source, day))

    def _place(self, path: Path, file: BinaryIO) -> tuple[int, str]:
        """Where reading stopped; the start if the file has been rewritten since."""
        sql = "SELECT offset, mark, state FROM files WHERE path = ?"
        row = self.db.execute(sql, (storable(str(path)),)).fetchone()
        return (row[0], row[2]) if row and row[1] == _mark(file, row[0]) else (0, "{}")

    def _add(self, new: Request, reader: Reader) -> None:
        if not new.tokens.total and not new.usd:
            return
        if new.parent and self._is_replayed(new, reader.state["forked"]):
            self.db.execute("REPLACE INTO replayed VALUES (?)", (new.message,))
            return
        reader.state.pop("parent", None)
        rivals = self.db.execute(
            f"""SELECT NOT sidechain, {_TOTAL}, speed IS NOT NULL, rowid, source, time FROM requests
            WHERE message = ? AND (request = ? OR sidechain OR ?)""",
            (new.message, new.request, new.sidechain),
        ).fetchall()
        rank = not new.sidechain, new.tokens.total, new.speed is not None
        if any(rival[:3] >= rank for rival in rivals):
            return
        for *_, rowid, source, time in rivals:
            self.db.execute("DELETE FROM requests WHERE rowid = ?", (rowid,))
            # It stays in the row that has counted it, which the ledger would never let shrink.
            new = new._replace(source=source, time=time)
        self.requests += not rivals
        self.db.execute(
            f"INSERT INTO requests VALUES ({'?, ' * 15} NULL, 0)",
            (*new[:6], *new.tokens, new.turns, new.sidechain, new.speed, new.usd),
        )
        self._changed(new.source, new.time)

    def _is_replayed(self, request: Request, forked: str) -> bool:
        """A fork's step is its parent's if that has the same running total.

        Where the parent's file is gone, a step is if it is dated no later than the fork.
        """
        twin = request.message.replace(request.source, request.parent or "", 1)
        sql = """SELECT 1 FROM requests WHERE message = ?1
            UNION SELECT 1 FROM replayed WHERE message = ?1"""
        if self.db.execute(sql, (twin,)).fetchone():
            return True
        has_parent = self.db.execute("SELECT 1 FROM requests WHERE source = ?", (request.parent,))
        return request.time < forked or (request.time == forked and not has_parent.fetchone())

    def _changed(self, source: str, time: str) -> None:
        self.db.execute("INSERT OR IGNORE INTO changed VALUES (?, ?)", (source, time[:10]))


def _whole_lines(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Lines with their lengths; empty if too long to hold. A half-written one ends the file."""
    while line := file.readline(_LONGEST_LINE):
        length = len(line)
        if length == _LONGEST_LINE:
            while line and not line.endswith(b"\n"):
                line = file.readline(1 << 20)
                length += len(line)
            if line:
                yield b"", length
        elif line.endswith(b"\n") or _is_json(line):
            yield line, length
        elif b"}\r{" in line:  # Lines end in CR alone. JSON itself never holds a bare one.
            yield from ((part, len(part)) for part in line.splitlines(keepends=True))
        else:
            return


def _is_json(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _mark(file: BinaryIO, offset: int) -> str:
    """A hash of the bytes before an offset."""
    file.seek(max(offset - _MARKED_BYTES, 0))
    return digest(file.read(min(offset, _MARKED_BYTES)).hex())


def _age(file: BinaryIO, size: int) -> tuple[bool, list[bytes]]:
    """Orders files alike on every machine: Codex's forks by their start, others by their end."""
    time = rb'"timestamp": ?"([^"]+)"'
    file.seek(0)
    head = file.readline(1 << 16)
    if b'"forked_from_id"' in head and not re.search(rb'"forked_from_id": ?null', head):
        return True, re.findall(time, head)[:1]
    file.seek(max(size - (1 << 16), 0))
    return False, re.findall(time, file.read(1 << 16))[-1:]
