"""What hooks do on every turn: keep the live session up to date, without a commit."""

from pathlib import Path
from typing import Any

from memkit.model.ids import new_id
from memkit.model.text import one_line
from memkit.model.times import stamp
from memkit.read.handle import StoreHandle
from memkit.read.live_sessions import (
    SESSIONS,
    client_session_id,
    editing_live,
    live_sessions,
    session_id,
)
from memkit.read.opt_out import marked_folder, opt_out_reason
from memkit.read.snapshot import Snapshot
from memkit.repo.local_state import LiveSession
from memkit.work.current_job import branch_of, current_job
from memkit.work.record_text import texts_in
from memkit.work.session_traces import leave_trace, worktree_of
from memkit.work.sessions import Session, get_session, scoped

_TASK_CHARACTERS = 400
_TOUCHED_FILES = 40
_ENDING = ("status", "ended", "updated")
_MESSAGE_CHARACTERS = 900


def touch(
    store: StoreHandle, snapshot: Snapshot, *, prompt: str | None = None, file: str | None = None
) -> Session | None:
    """Open or update the live session of the caller's agent client.

    The first prompt stays on this machine, and `file` is a path that was written. Nothing is kept,
    and None returned, under opt-out, for an agent that may not write, or with no client session.
    """
    if not store.client_session or not may_record(store, snapshot):
        return None
    focus = current_job(store, snapshot, prompt)
    project, branch = store.current_project(snapshot).name, branch_of(store, snapshot)
    path = _recordable_path(store, snapshot, file) if file else None
    with editing_live(store) as sessions:
        id_ = _own_id(store, snapshot, sessions) or _open(store, snapshot, sessions)
        live = sessions[id_]
        live |= {"hooked": True, "active": stamp(), "client": store.client_session}
        live["prompts"] = live.get("prompts", 0) + (prompt is not None)
        known = snapshot.get(id_)
        fields = {**(known.fields if known else {}), **live["pending"]}
        news: dict[str, Any] = {"client": store.client_session, "branch": branch}
        if focus and not (live.get("named") and fields.get("job")):
            news["job"] = focus.job.name
        if path and path not in (touched := texts_in(fields.get("touched"))):
            news["touched"] = [*touched, path][-_TOUCHED_FILES:]
        if snapshot.projects.canonical(live["project"]) != project:
            news = {}  # The client has strayed into another project.
        live["pending"] |= {k: v for k, v in news.items() if v and v != fields.get(k)}
    if news and (prompt is not None or not live["prompts"]):
        leave_trace(store, id_, worktree=worktree_of(store, snapshot), prompts=live["prompts"])
    session = get_session(store, snapshot, id_)
    if session and prompt and _lacks_task(session, live) and (task := _task_from(prompt)):
        leave_trace(store, id_, first_prompt=task)
        return get_session(store, snapshot, id_)
    return session


def leave_message(store: StoreHandle, snapshot: Snapshot, text: str) -> None:
    """Keep the agent's last message, as the hand-off of a session that writes no other."""
    id_ = _own_id(store, snapshot, live_sessions(store))
    if not (id_ and text.strip() and may_record(store, snapshot)):
        return
    message = _fit_to_hand_on(text)
    if len(message) > _MESSAGE_CHARACTERS:
        # What was done tends to come first, and what is left last.
        half = _MESSAGE_CHARACTERS // 2
        message = f"{message[:half].rsplit(' ', 1)[0]} … {message[-half:].split(' ', 1)[-1]}"
    leave_trace(store, id_, last_message=message)


def keep_apart(store: StoreHandle, snapshot: Snapshot) -> bool:
    """Open a session for the caller's client if it would fall into another's, and say if so."""
    id_ = session_id(store, snapshot, project := store.current_project(snapshot).name)
    owner = live_sessions(store)[id_].get("client") if id_ and not store.named_session else None
    if owner not in (None, store.client_session) and may_record(store, snapshot):
        with editing_live(store) as sessions:
            if not client_session_id(store, snapshot, sessions):
                sessions[new_id()] = new_live(store, project)
                return True
    return False


def may_record(store: StoreHandle, snapshot: Snapshot) -> bool:
    """Whether what memkit records of its own accord would be let through."""
    if store.is_agent and snapshot.settings.mode_of(store.actor.name) == "deny":
        return False
    return not opt_out_reason(store, snapshot)


def first_time(store: StoreHandle, snapshot: Snapshot, mark: str) -> bool:
    """True once for each mark in the caller's live session, and never outside one."""
    id_ = session_id(store, snapshot, store.current_project(snapshot).name)
    if id_ not in live_sessions(store):
        return False
    with editing_live(store) as sessions:
        marks = sessions.get(id_, {"marks": [mark]}).setdefault("marks", [])
        if is_new := mark not in marks:
            marks.append(mark)
    return is_new


def new_live(store: StoreHandle, project: str) -> LiveSession:
    pending = {"created": stamp(), "author": store.actor.name, "client": store.client_session}
    live = LiveSession(project=project, active=stamp(), pending=pending)
    if store.client_session:
        live["client"] = store.client_session
    return live


def project_path(store: StoreHandle, snapshot: Snapshot, file: str) -> str | None:
    """A file's path from the top of the project; None if it lies outside."""
    try:
        root = store.current_project(snapshot).root or store.folder
        return Path(store.folder, file).resolve().relative_to(root).as_posix()
    except (ValueError, OSError):
        return None


def _recordable_path(store: StoreHandle, snapshot: Snapshot, file: str) -> str | None:
    """None in a folder that opted out, and for a name that would hold up the checkpoint."""
    path = project_path(store, snapshot, file)
    if not path or not path.isprintable():
        return None
    return None if marked_folder(Path(store.folder, file).resolve().parent) else path


def _own_id(store: StoreHandle, snapshot: Snapshot, sessions: dict[str, LiveSession]) -> str | None:
    named = store.named_session and session_id(
        store, snapshot, store.current_project(snapshot).name
    )
    return named if named in sessions else client_session_id(store, snapshot, sessions)


def _open(store: StoreHandle, snapshot: Snapshot, sessions: dict[str, LiveSession]) -> str:
    """A new session, or the one that was closed as interrupted while its client was away."""
    for id_, chat in sessions.items():
        pending = chat["pending"]
        if chat.get("client") == store.client_session and pending.get("status") == "interrupted":
            chat["pending"] = {k: v for k, v in pending.items() if k not in _ENDING}
            return id_
    live = new_live(store, store.current_project(snapshot).name)
    where = scoped(store, snapshot, SESSIONS, False)._replace(statuses=["interrupted"])
    for entry in snapshot.select(where, limit=20):
        if entry.fields.get("client") == store.client_session and not (
            "continued_by" in entry.fields or entry.archived
        ):
            sessions[entry.id] = live | {"pending": {}, "reopens": entry.fields.get("ended")}
            return entry.id
    id_ = new_id()
    sessions[id_] = live
    return id_


def _lacks_task(session: Session, live: LiveSession) -> bool:
    """A greeting gives way to the prompt after it."""
    is_greeting = session.prompts == 2 and not session.has_task
    return not session.task or (is_greeting and not (live.get("named") or session.has_notes))


def _task_from(prompt: str) -> str:
    task = one_line(_fit_to_hand_on(prompt[:10_000]), _TASK_CHARACTERS)
    return "" if task.startswith("/") and " " not in task else task


def _fit_to_hand_on(text: str) -> str:
    """What of a text can reach a later agent without anybody reviewing it."""
    from memkit.model.guards.injection import instruction_in
    from memkit.model.guards.secrets import redact

    line = one_line(redact(text))
    return "" if instruction_in(line) else line
