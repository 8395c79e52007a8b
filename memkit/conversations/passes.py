"""When a command that a check waits for last succeeded, as a fact in the event log.

This follows every such command, in less time than importing `EventLog` would take.
"""

import json
import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing

from memkit.calls.targets import Target, ToolCall
from memkit.model.shell.pattern import Pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memkit.repo.event_log import EventLog

_KIND, _DAYS = "passed", 30


def note_passes(
    local_folder: str, session: str, call: ToolCall, target: Target, awaited: Sequence[Pattern]
) -> None:
    """For a call that succeeded. It raises `OSError` if there is no log yet."""
    commands = call.passed_in(target) if awaited else []
    keys = [_key(session, target.root, p) for p in awaited if any(map(p.is_run_by, commands))]
    if not keys:
        return
    os.stat(log_file := f"{local_folder}/events.sqlite")  # Connecting would make an empty one.
    with closing(sqlite3.connect(log_file, timeout=2)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        db.executemany(
            "REPLACE INTO facts VALUES (?, ?, ?, strftime('%Y-%m-%dT%H:%M:%SZ'), ?)",
            [(_KIND, key, time.time_ns(), _DAYS) for key in keys],
        )


def passed_at(log: "EventLog", session: str, root: str, awaited: Pattern) -> int:
    """In nanoseconds; 0 if it has not."""
    query = "SELECT CAST(value AS INT) FROM facts WHERE kind = ? AND key = ?"
    return max((ns for (ns,) in log.query(query, _KIND, _key(session, root, awaited))), default=0)


def _key(session: str, root: str, awaited: Pattern) -> str:
    return json.dumps([session, root, *awaited.words])
