"""What `learn` has taken from transcripts, so that each is read once.

It stays on this machine, holds no secret that the guard knows, and can be deleted.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from memkit.learn.retries import retries_in
from memkit.learn.runs import Run, program_at, run_of
from memkit.learn.sentences import sentences_in
from memkit.learn.unread import CACHE
from memkit.model.ids import digest
from memkit.model.notices import Notify
from memkit.model.shell.command import name_of
from memkit.model.transcript import Action, Command, Prompt
from memkit.transcripts.positions import Positions, opened_cache

_TABLES = """
CREATE TABLE IF NOT EXISTS sessions (source TEXT PRIMARY KEY, folder TEXT);
CREATE TABLE IF NOT EXISTS holds (path BLOB, source TEXT, PRIMARY KEY (path, source));
CREATE TABLE IF NOT EXISTS runs (
    id TEXT UNIQUE, source TEXT, thread TEXT, programs TEXT,
    time TEXT, line TEXT, commands TEXT, failed INT, error TEXT);
CREATE INDEX IF NOT EXISTS runs_by_thread ON runs (source, thread);
CREATE TABLE IF NOT EXISTS fixes (
    source TEXT, thread TEXT, time TEXT, pattern TEXT, change TEXT, fix TEXT, error TEXT,
    failed TEXT, worked TEXT);
CREATE INDEX IF NOT EXISTS fixes_by_thread ON fixes (source, thread);
CREATE TABLE IF NOT EXISTS sayings (
    source TEXT, time TEXT, kind TEXT, text TEXT, PRIMARY KEY (time, text));
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT);
"""
# Some providers number their calls from 0 in each conversation.
_SHORTEST_UNIQUE_ID = 16


class Fix(NamedTuple):
    """A `Retry` in a session, with the two lines as they are shown."""

    source: str
    time: str
    pattern: str
    change: str
    fix: str
    error: str
    failed: str
    worked: str


class Saying(NamedTuple):
    """A `Sentence` in a session."""

    source: str
    time: str
    kind: str
    text: str


@contextmanager
def opened_history(folder: Path, note: Notify) -> Iterator["History"]:
    with opened_cache(folder / CACHE, _TABLES) as db:
        yield History(db, note)


class History:
    def __init__(self, db: sqlite3.Connection, note: Notify) -> None:
        self.db = db
        self.positions = Positions(db, note)

    def read(self, path: Path, may_keep: Callable[[Action], bool]) -> None:
        """Take in what is new in a transcript, as far as `may_keep` allows."""
        folders, threads = {}, set()
        with self.positions.reading(path) as transcript:
            for action in transcript.actions():
                if not may_keep(action):
                    transcript.state.pop("calls", None)
                    continue
                folders[action.source] = action.folder
                if isinstance(action, Prompt):
                    self._add_prompt(action)
                else:
                    self._add_command(action)
                    threads.add((action.source, action.thread))
        self.db.executemany("INSERT OR IGNORE INTO sessions VALUES (?, ?)", folders.items())
        holds = ((bytes(path), source) for source in folders)
        self.db.executemany("INSERT OR IGNORE INTO holds VALUES (?, ?)", holds)
        for thread in threads:
            self._find_fixes(*thread)

    def folders(self, files: list[Path], places: list[Path]) -> dict[str, str]:
        """The folder of each session in these files, or in one that has since left these places."""
        named = {bytes(path) for path in files}
        inside = tuple(os.path.join(bytes(place.resolve()), b"") for place in places)
        sql = "SELECT path, source, folder FROM holds JOIN sessions USING (source)"
        rows = self.db.execute(sql)
        return {s: folder for path, s, folder in rows if path in named or path.startswith(inside)}

    def fixes(self, since: str) -> Iterator[Fix]:
        sql = f"SELECT {', '.join(Fix._fields)} FROM fixes WHERE time >= ? ORDER BY time, rowid"
        return map(Fix._make, self.db.execute(sql, (since,)))

    def sayings(self, since: str) -> Iterator[Saying]:
        sql = "SELECT * FROM sayings WHERE time >= ? ORDER BY time, rowid"
        return map(Saying._make, self.db.execute(sql, (since,)))

    def runs_of(self, program: str, since: str) -> Iterator[tuple[str, Run]]:
        """The lines that ran a program, each with its session."""
        sql = """SELECT source, time, line, commands, failed, error FROM runs
            WHERE instr(programs, ?) AND time >= ? ORDER BY time, rowid"""
        return (
            (source, _run(*row)) for source, *row in self.db.execute(sql, (f" {program} ", since))
        )

    def size(self) -> str:
        """Changes whenever something was taken in."""
        sql = "SELECT (SELECT max(rowid) FROM runs), (SELECT max(rowid) FROM sayings)"
        return str(self.db.execute(sql).fetchone())

    def mark(self, name: str) -> str:
        row = self.db.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def set_mark(self, name: str, value: str) -> None:
        self.db.execute("REPLACE INTO marks VALUES (?, ?)", (name, value))

    def _add_prompt(self, prompt: Prompt) -> None:
        # A fork repeats its parent's prompts with their times, and so adds none.
        rows = ((prompt.source, prompt.time, *one) for one in sentences_in(prompt.text))
        self.db.executemany("INSERT OR IGNORE INTO sayings VALUES (?, ?, ?, ?)", rows)

    def _add_command(self, command: Command) -> None:
        time, line, commands, failed, error = run_of(command)
        id_ = (
            command.id if len(command.id) >= _SHORTEST_UNIQUE_ID else digest(command.id, time, line)
        )
        programs = " ".join(name_of(words[program_at(words)]) for words in commands)
        about = id_, command.source, command.thread, f" {programs} "
        self.db.execute(
            "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*about, time, line, json.dumps(commands), failed, error),
        )

    def _find_fixes(self, source: str, thread: str) -> None:
        where = "WHERE source = ? AND thread = ?"
        sql = f"SELECT time, line, commands, failed, error FROM runs {where} ORDER BY rowid"
        runs = [_run(*row) for row in self.db.execute(sql, (source, thread))]
        self.db.execute(f"DELETE FROM fixes {where}", (source, thread))
        for *change, failure, success in retries_in(runs):
            row = source, thread, failure.time, *change, failure.error, failure.line, success.line
            self.db.execute("INSERT INTO fixes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def _run(time: str, line: str, commands: str, failed: int | None, error: str) -> Run:
    return Run(time, line, json.loads(commands), None if failed is None else bool(failed), error)
