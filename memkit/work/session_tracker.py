"""What hooks do on every turn: add to the log of the caller's session, without a commit."""

from functools import partial
from pathlib import Path

from memkit.conversations.live_sessions import (
    SESSIONS,
    client_session_id,
    live_sessions,
    open_live,
    session_id,
)
from memkit.model.ids import new_id
from memkit.model.text import one_line
from memkit.model.times import stamp
from memkit.repo.event_log import (
    ACTIVE,
    EDIT,
    END,
    FIRST_PROMPT,
    LAST_MESSAGE,
    NOTE,
    OPEN_SESSION,
    PROMPT,
    SAID,
    WORKTREE,
    LiveSession,
)
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.opt_out import marked_folder, opt_out_reason
from memkit.work.current_job import branch_of, current_job
from memkit.work.sessions import Session, get_session, scoped

_TASK_CHARACTERS = 400
_MESSAGE_CHARACTERS = 900


def touch(
    view: View,
    *,
    prompt: str | None = None,
    file: str | None = None,
    conversation: str | None = None,
) -> Session | None:
    """Open or update the live session of the caller's agent client.

    The first prompt stays on this machine, and `file` is a path that was written. Nothing is kept,
    and None returned, under opt-out, for an agent that may not write, or with no client session.
    """
    if not view.store.client_session or not may_record(view):
        return None
    focus = current_job(view, prompt)
    place, client = view.project, view.store.client_session
    news = {"client": client, "branch": branch_of(view)}
    path = _recordable_path(view, file) if file else None
    with view.event_log.transaction() as log:
        id_ = _own_id(view) or _open(view, place.name)
        live, known = live_sessions(view.store)[id_], view.get(id_)
        log.put(OPEN_SESSION, id_, live)  # Or each hook would fold a long session from its start.
        append = partial(log.append, session=id_, conversation=conversation or client)
        fields = {**(known.fields if known else {}), **live.changes}
        if focus and not (live.is_named and fields.get("job")):
            news["job"] = focus.job.name
        is_here = view.projects.canonical(live.project) == place.name  # A client may stray.
        if is_here and (news := {k: v for k, v in news.items() if v and v != fields.get(k)}):
            append(NOTE, value=news)
        if is_here and (prompt is not None or not live.prompts):
            log.put(WORKTREE, id_, str(place.root or ""))
        if prompt is not None:
            append(PROMPT)
        if is_here and path:
            append(EDIT, path)
        is_dated = prompt is not None or (is_here and path) or live.active >= stamp()
        if not (is_dated and live.has_hooks and live.client == client):
            append(ACTIVE, client)
    session = get_session(view, id_)
    if session and prompt and _lacks_task(session, live) and (task := _task_from(prompt)):
        view.event_log.put(FIRST_PROMPT, id_, task)
        return get_session(view, id_)
    return session


def leave_message(view: View, text: str) -> None:
    """Keep the agent's last message, as the hand-off of a session that writes no other."""
    id_ = _own_id(view)
    if not (id_ and text.strip() and may_record(view)):
        return
    message = _fit_to_hand_on(text)
    if len(message) > _MESSAGE_CHARACTERS:
        # What was done tends to come first, and what is left last.
        half = _MESSAGE_CHARACTERS // 2
        message = f"{message[:half].rsplit(' ', 1)[0]} … {message[-half:].split(' ', 1)[-1]}"
    view.event_log.put(LAST_MESSAGE, id_, message)


def keep_apart(view: View) -> bool:
    """Open a session for the caller's client if it would fall into another's, and say if so."""
    id_ = session_id(view, project := view.project.name)
    owner = live_sessions(view.store)[id_].client if id_ and not view.store.named_session else None
    if owner not in (None, view.store.client_session) and may_record(view):
        with view.event_log.transaction():
            if not client_session_id(view, live_sessions(view.store)):
                open_live(view.store, new_id(), new_live(view.store, project))
                return True
    return False


def may_record(view: View) -> bool:
    """Whether what memkit records of its own accord would be let through."""
    if view.store.is_agent and view.settings.mode_of(view.actor.name) == "deny":
        return False
    return not opt_out_reason(view)


def first_time(view: View, mark: str) -> bool:
    """True once for each mark in the caller's live session, and never outside one."""
    id_ = session_id(view, view.project.name)
    return id_ in live_sessions(view.store) and view.event_log.put(SAID, f"{id_} {mark}", True)


def new_live(store: StoreHandle, project: str) -> LiveSession:
    changes = {"created": stamp(), "author": store.actor.name, "client": store.client_session}
    return LiveSession(project, stamp(), changes, store.client_session)


def project_path(view: View, file: str) -> str | None:
    """A file's path from the top of the project; None if it lies outside."""
    try:
        root = view.project.root or view.folder
        return Path(view.folder, file).resolve().relative_to(root).as_posix()
    except (ValueError, OSError):
        return None


def _recordable_path(view: View, file: str) -> str | None:
    """None in a folder that opted out, and for a name that would hold up the checkpoint."""
    path = project_path(view, file)
    if not path or not path.isprintable():
        return None
    return None if marked_folder(Path(view.folder, file).resolve().parent) else path


def _own_id(view: View) -> str | None:
    sessions = live_sessions(view.store)
    named = view.store.named_session and session_id(view, view.project.name)
    return named if named in sessions else client_session_id(view, sessions)


def _open(view: View, project: str) -> str:
    """A new session, or the one that was closed as interrupted while its client was away."""
    for id_, live in live_sessions(view.store).items():
        if live.client == view.store.client_session and live.changes.get("status") == "interrupted":
            view.event_log.append(END, value={}, session=id_)
            return id_
    live = new_live(view.store, project)
    where = scoped(view, SESSIONS, False)._replace(statuses=["interrupted"])
    for entry in view.select(where, limit=20):
        if entry.fields.get("client") == view.store.client_session and not (
            "continued_by" in entry.fields or entry.archived
        ):
            open_live(
                view.store, entry.id, live._replace(changes={}, reopens=entry.fields.get("ended"))
            )
            return entry.id
    open_live(view.store, id_ := new_id(), live)
    return id_


def _lacks_task(session: Session, live: LiveSession) -> bool:
    """A greeting gives way to the prompt after it."""
    is_greeting = session.prompts == 2 and not session.has_task
    return not session.task or (is_greeting and not (live.is_named or session.has_notes))


def _task_from(prompt: str) -> str:
    task = one_line(_fit_to_hand_on(prompt[:10_000]), _TASK_CHARACTERS)
    return "" if task.startswith("/") and " " not in task else task


def _fit_to_hand_on(text: str) -> str:
    """What of a text can reach a later agent without anybody reviewing it."""
    from memkit.model.guards.injection import instruction_in
    from memkit.model.guards.secrets import redact

    line = one_line(redact(text))
    return "" if instruction_in(line) else line
