"""What `learn` has taken from transcripts, so that each is read once.

It stays on this machine, holds no secret that the guard knows, and can be deleted.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from memkit.learn.passages import Origin, Passage, can_be_quoted, shortened, typed_in
from memkit.learn.retries import retries_in
from memkit.learn.runs import Run, program_at, run_of
from memkit.learn.unread import CACHE
from memkit.model.guards.secrets import redact
from memkit.model.ids import digest
from memkit.model.notices import Notify
from memkit.model.shell.command import name_of
from memkit.model.text import one_line
from memkit.model.transcript import Action, Command, Prompt, Response
from memkit.sync.purges import was_purged
from memkit.transcripts.positions import Positions, opened_cache
from memkit.upkeep.asking import is_request
from memkit.view import View
from memkit.view.handle import StoreHandle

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
CREATE TABLE IF NOT EXISTS passages (
    key TEXT PRIMARY KEY, origin TEXT, source TEXT, time TEXT, text TEXT, before TEXT, about TEXT,
    author TEXT, link TEXT, project TEXT, is_read INT DEFAULT 0);
CREATE INDEX IF NOT EXISTS passages_by_source ON passages (source);
CREATE TABLE IF NOT EXISTS responses (source TEXT PRIMARY KEY, text TEXT);
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT);
"""
# Some providers number their calls from 0 in each conversation.
_SHORTEST_UNIQUE_ID = 16
LONGEST_TURN = 1500
_RESPONSE_CHARACTERS = 300
_CALL_CHARACTERS = 160
_COLUMNS = ", ".join(Passage._fields)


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


@contextmanager
def opened_history(store: StoreHandle) -> Iterator["History"]:
    with opened_cache(store.local.folder / CACHE, _TABLES) as db:
        if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'sayings'").fetchone():
            # memkit 1 kept only some sentences. Reading again would bring back what was purged.
            db.execute("DROP TABLE sayings")
            if not was_purged(View(store)):
                db.execute("DELETE FROM files")
        yield History(db, store.note)


class History:
    def __init__(self, db: sqlite3.Connection, note: Notify) -> None:
        self.db = db
        self.positions = Positions(db, note)

    def read(self, path: Path, may_keep: Callable[[Action], bool]) -> None:
        """Take in what is new in a transcript, as far as `may_keep` allows."""
        folders, threads = {}, set()
        # By session and call. The end of the agent's own text has no call.
        said: dict[tuple[str, str], str] = {}
        with self.positions.reading(path) as transcript:
            for action in transcript.actions():
                if not may_keep(action):
                    transcript.state.pop("calls", None)
                    continue
                folders[action.source] = action.folder
                if isinstance(action, Response):
                    said[action.source, action.call] = action.text
                elif isinstance(action, Prompt):
                    self._add_prompt(action, said)
                else:
                    self._add_command(action)
                    threads.add((action.source, action.thread))
        last = ((source, _end_of(text)) for (source, call), text in said.items() if not call)
        self.db.executemany("REPLACE INTO responses VALUES (?, ?)", last)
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

    def folder(self, source: str) -> str:
        row = self.db.execute("SELECT folder FROM sessions WHERE source = ?", (source,)).fetchone()
        return str(row[0]) if row else ""

    def fixes(self, since: str) -> Iterator[Fix]:
        sql = f"SELECT {', '.join(Fix._fields)} FROM fixes WHERE time >= ? ORDER BY time, rowid"
        return map(Fix._make, self.db.execute(sql, (since,)))

    def add(self, passages: Iterable[Passage]) -> None:
        sql = f"INSERT OR IGNORE INTO passages ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self.db.executemany(sql, ([_storable(text) for text in one] for one in passages))

    def unread(self, origin: Origin, since: str = "") -> Iterator[Passage]:
        """Those that no model has read, newest first."""
        sql = f"""SELECT {_COLUMNS} FROM passages WHERE origin = ? AND time >= ? AND NOT is_read
            ORDER BY time DESC, rowid DESC"""
        return map(Passage._make, self.db.execute(sql, (origin, since)))

    def passages(self, keys: Iterable[str]) -> Iterator[Passage]:
        sql = f"SELECT {_COLUMNS} FROM passages WHERE key IN (SELECT value FROM json_each(?))"
        return map(Passage._make, self.db.execute(sql, (json.dumps(list(keys)),)))

    def set_read(self, keys: Iterable[str]) -> None:
        self.db.executemany("UPDATE passages SET is_read = 1 WHERE key = ?", ([k] for k in keys))

    def runs_of(self, program: str, since: str) -> Iterator[tuple[str, Run]]:
        """The lines that ran a program, each with its session."""
        sql = """SELECT source, time, line, commands, failed, error FROM runs
            WHERE instr(programs, ?) AND time >= ? ORDER BY time, rowid"""
        return (
            (source, _run(*row)) for source, *row in self.db.execute(sql, (f" {program} ", since))
        )

    def size(self) -> str:
        """Changes whenever something was taken in."""
        sql = "SELECT (SELECT max(rowid) FROM runs), (SELECT max(rowid) FROM passages)"
        return str(self.db.execute(sql).fetchone())

    def mark(self, name: str) -> str:
        row = self.db.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def set_mark(self, name: str, value: str) -> None:
        self.db.execute("REPLACE INTO marks VALUES (?, ?)", (name, value))

    def _add_prompt(self, prompt: Prompt, said: Mapping[tuple[str, str], str]) -> None:
        source, typed = prompt.source, typed_in(prompt.text)
        if not can_be_quoted(typed[:LONGEST_TURN]) or is_request(prompt.text):
            return
        text = _storable(shortened(redact(typed), LONGEST_TURN))
        # A client may log a message when it is queued, and again when it is sent.
        sql = "SELECT 1 FROM passages WHERE source = ? AND text = ?"
        if self.db.execute(sql, (source, text)).fetchone():
            return
        stored = self.db.execute("SELECT text FROM responses WHERE source = ?", (source,))
        before = _end_of(said.get((source, "")) or (stored.fetchone() or [""])[0])
        call = said.get((source, prompt.refused), "") if prompt.refused else ""
        # A fork repeats its parent's prompts with their times, and so adds none.
        key, about = digest(prompt.time, text), one_line(redact(call), _CALL_CHARACTERS)
        self.add([Passage(key, "turn", source, prompt.time, text, before, about)])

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


def _end_of(response: str) -> str:
    # Cutting first could leave a part of a secret that is no longer recognised.
    text = " ".join(redact(response).split())
    return _storable(
        text if len(text) <= _RESPONSE_CHARACTERS else "…" + text[1 - _RESPONSE_CHARACTERS :]
    )


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "")


def _run(time: str, line: str, commands: str, failed: int | None, error: str) -> Run:
    return Run(time, line, json.loads(commands), None if failed is None else bool(failed), error)
