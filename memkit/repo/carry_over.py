"""Moving the local state of memkit 1 into a new event log. Each damaged part costs only itself."""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memkit.index.told import BRIEFING
from memkit.model.files.ledger import row_key
from memkit.repo import event_log as kinds
from memkit.repo.databases import database_folder
from memkit.repo.event_log import EventLog, Kind, LiveSession
from memkit.repo.local_state import LocalState, StateFile

_DAMAGE = (AttributeError, LookupError, TypeError, ValueError)


def carry_over(local: LocalState, log: EventLog) -> list[Path]:
    """Gives the files that the log replaces."""
    # Caches that nothing reads any more.
    replaced = [*local.folder.glob("usage.sqlite*"), *local.folder.glob("shown/*.json")]
    for name, carry in _FILES.items():
        file: StateFile[dict[str, Any]] = StateFile(name)
        for key, value in local.read(file).items():
            with suppress(*_DAMAGE):
                carry(log, key, value)
        replaced.append(local.path(file))
    if (told := database_folder(local) / "told-1.sqlite").exists():
        with suppress(sqlite3.Error, *_DAMAGE), closing(sqlite3.connect(told)) as db:
            _told(log, db)
        replaced += told.parent.glob(f"{told.name}*")
    return replaced


def _trace(log: EventLog, id_: str, trace: dict[str, Any]) -> None:
    for kind, name in ((kinds.WORKTREE, "worktree"), (kinds.LAST_MESSAGE, "last_message")):
        if name in trace:
            log.put(kind, id_, trace[name])
    for _ in range(trace.get("prompts", 0)):
        log.append(kinds.PROMPT, session=id_)


def _session(log: EventLog, id_: str, old: dict[str, Any]) -> None:
    changes = {**old["pending"]}
    # A task may be the first prompt, so it stays on this machine.
    if task := changes.pop("task", None):
        log.put(kinds.FIRST_PROMPT, id_, task)
    live = LiveSession(
        old["project"].strip(),
        old["active"].strip(),
        changes,
        old.get("client"),
        old.get("hooked", False),
        old.get("named", False),
        old.get("prompts", 0),
        old.get("reopens", ""),
        last_row=log.last_row,
    )
    log.put(kinds.OPEN_SESSION, id_, live)
    for mark in old.get("marks", ()):
        log.put(kinds.SAID, f"{id_} {mark}", True)


def _focus(log: EventLog, part: str, old: Any) -> None:
    if part == "cued":
        for cue in old:
            log.append(kinds.CUE, cue.pop("job"), time=cue.pop("time"), value=cue)
    elif part == "changes":
        for time, project, *change in old:
            log.append(kinds.FOCUS, project, change, time=time)
    else:
        kind: Kind[Any] = kinds.CHOSEN_JOB if part == "hand" else kinds.LAST_CHOSEN
        for key, value in old.items():
            log.put(kind, key, value)


def _usage(log: EventLog, part: str, items: list[Any]) -> None:
    for item in items:
        if part == "rows":
            log.put(kinds.PENDING_USAGE, json.dumps(row_key(item)), item)
        else:
            log.put(kinds.PENDING_PROJECT, item[1], item)


def _budgets(log: EventLog, _: str, marks: list[str]) -> None:
    for mark in marks:
        log.put(kinds.SAID, f"budget {mark}", True)


def _told(log: EventLog, db: sqlite3.Connection) -> None:
    states = dict(db.execute("SELECT conversation, state FROM contexts"))
    starts = dict.fromkeys(states, 0)
    rows = enumerate(db.execute("SELECT * FROM told ORDER BY rowid"), log.last_row + 1)
    for row, (time, moment, entry, version, how, session, conversation, in_context) in rows:
        kind = kinds.told_kind(how, in_briefing=moment == BRIEFING, is_counted=bool(session))
        names = {"conversation": conversation, "session": session}
        log.append(kind, entry, [moment, version], time=time, **names)
        if not in_context:
            starts[conversation] = row
    for name, row in starts.items():
        log.put(kinds.CONTEXT, name, {"after": row, "state": json.loads(states.get(name, "null"))})


# Traces come first: their prompts are in a session's count already.
_FILES: dict[str, Any] = {
    "session-traces": _trace,
    "sessions": _session,
    "focus": _focus,
    "done-when": lambda log, job, look: log.put(kinds.DONE_WHEN, job, look),
    "pending-usage": _usage,
    "budgets": _budgets,
    "mcp-calls": lambda log, digest, calls: log.put(kinds.MCP_CALLS, digest, calls),
    "hook-claims": lambda *_: None,  # They last for seconds.
}
