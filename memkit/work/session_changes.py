"""Starting, updating and ending sessions."""

from collections.abc import Mapping
from typing import Any, Unpack, cast

from memkit.conversations.live_sessions import (
    SESSIONS,
    client_session_id,
    is_over,
    live_sessions,
    mark_active,
    open_session_ids,
)
from memkit.model.change import WriteOptions, Written
from memkit.model.entry import Entry
from memkit.model.errors import Ambiguous, InvalidInput, NotFound
from memkit.model.fields import read_field
from memkit.model.guards.injection import instruction_in
from memkit.model.guards.secrets import find_secrets
from memkit.model.ids import new_id
from memkit.model.text import encode
from memkit.model.times import stamp
from memkit.repo.event_log import NOTE, WORKTREE
from memkit.store import Store
from memkit.view import View
from memkit.view.opt_out import refuse_if_opted_out
from memkit.work.checkpoints import Checkpoint, checkpointing, closing
from memkit.work.current_job import branch_of, current_job
from memkit.work.job_changes import complete_finished_jobs, focus_on, park_idle_jobs, put_in_flight
from memkit.work.record_text import HEADINGS, Notes, as_markdown, one_of
from memkit.work.session_tracker import new_live
from memkit.work.sessions import (
    OUTCOMES,
    Session,
    current_session,
    find_session,
    get_session,
    scoped,
    select_sessions,
)
from memkit.write.gate import refuse_denied

# More than this is committed at once, where the limits on an entry are checked.
_LIVE_BYTES = 20_000


class SessionOptions(Notes, WriteOptions, total=False):
    """The notes of a hand-off, and what every write takes."""


def start_session(
    store: Store,
    title: str,
    *,
    job: str | None = None,
    label: str | None = None,
    **given: Unpack[SessionOptions],
) -> Written:
    """Open a session, on the named job (which is started if need be) or on the current one.

    If hooks have opened a session for the caller's client, this names that one.
    """
    if not read_field("title", title):
        raise InvalidInput("a session needs a title")
    complete_finished_jobs(store)
    park_idle_jobs(store, but=job or "")
    view = View(store)
    own = _unnamed_own(view)
    changes = {"title": title, "label": label or None, **_notes(own, given)}
    if not job and (focus := current_job(view)):
        changes["job"] = focus.job.name
    if own and not job and (kept := _keep_live(view, own, changes, given)):
        return kept
    with checkpointing(store, "session", **_options(given)) as point:
        id_ = open_session(point, changes, job)
        point.close_quiet()
        point.tx.subject = f"Start session: {point.tx.touched[id_].title}"
    if job and not point.tx.result.proposal:
        focus_on(store, job, "a session was started on it")
    return point.tx.result


def update_session(
    store: Store, ref: str | None = None, **given: Unpack[SessionOptions]
) -> Written:
    """Write a session's hand-off. `completed` is added to; the other notes are replaced.

    While hooks keep the session, the notes wait for its next checkpoint, and `op` is `live`.
    """
    view = View(store)
    session = _meant(view, ref)
    if not (changes := _notes(session, given)):
        raise InvalidInput("there is nothing to note", hint="see: memkit session update --help")
    if kept := _keep_live(view, session, changes, given):
        return kept
    with checkpointing(store, "session", **_options(given)) as point:
        session = find_session(point.tx.view, session.id)
        point.tx.set_session(session.id)
        if session.is_unfinished:
            mark_active(store, session.id)
        entry = point.tx.touched[session.id] = point.save(session.id, _notes(session, given))
        point.tx.subject = f"Update session: {entry.title}"
    return point.tx.result


def end_session(
    store: Store,
    ref: str | None = None,
    *,
    outcome: str | None = None,
    interrupted: bool = False,
    **given: Unpack[SessionOptions],
) -> Written:
    """Close a session, with any last notes. An interrupted one stays on the list of `resume`."""
    result = {"outcome": one_of(outcome, OUTCOMES, "an outcome")} if outcome else {}
    with store.writing() as view:
        session = _meant(view, ref)
        # The hours for which it lay quiet are not part of it.
        time = stamp() if session.status == "active" else session.last_active
        state = closing("interrupted" if interrupted else "completed", time)
        if session.status != "active" and not session.ended:
            state["updated"] = stamp()
        with checkpointing(store, "session", **_options(given)) as point:
            point.tx.set_session(session.id)
            changes = _notes(session, given) | state | result
            entry = point.tx.touched[session.id] = point.save(session.id, changes)
            point.tx.subject = f"End session: {entry.title}"
    complete_finished_jobs(store)
    return point.tx.result


def open_session(
    point: Checkpoint, changes: Mapping[str, Any], job: str | None, project: str | None = None
) -> str:
    """Write a new session, or name the one that hooks have opened, and return its id."""
    tx = point.tx
    store, view = tx.store, tx.view
    project = tx.use_project(project)
    own = _unnamed_own(view)
    own = own if own and own.project == project else None
    id_ = own.id if own else new_id()
    live = live_sessions(store)[id_] if own else new_live(store, project)
    if sibling := client_session_id(view, live_sessions(store)):
        live = live._replace(has_hooks=live_sessions(store)[sibling].has_hooks)
    place = view.project
    here = project == place.name
    values = {"branch": branch_of(view) if here else None, **changes}
    if own and own.touched:
        values["touched"] = list(dict.fromkeys([*values.get("touched", ()), *own.touched]))
    point.tx.set_session(id_)
    point.save(id_, values, live=live._replace(is_named=True, active=stamp()))
    if here:
        store.event_log.put(WORKTREE, id_, str(place.root or ""))
    if job:
        tx.update(tx.touched[id_], {"job": put_in_flight(tx, job, project=project).title})
    return id_


def _unnamed_own(view: View) -> Session | None:
    sessions = live_sessions(view.store)
    id_ = client_session_id(view, sessions)
    return get_session(view, id_) if id_ and not sessions[id_].is_named else None


def _meant(view: View, ref: str | None) -> Session:
    """The session that is named, or the caller's, or the only one here that was never ended."""
    if ref := ref or view.store.named_session:
        return find_session(view, ref)
    if session := current_session(view):
        return session
    ids = open_session_ids(view, live_sessions(view.store), view.project.name)
    found = [session for id_ in ids if (session := get_session(view, id_))]
    if not found:
        where = scoped(view, SESSIONS, False)._replace(statuses=["active"])
        found = [s for s in select_sessions(view, where) if s.is_unfinished]
    if len(found) > 1:
        raise Ambiguous("the open session", [(session.id, session.title) for session in found])
    if not found:
        raise NotFound("no session is open", hint="start one with: memkit session start TITLE")
    return found[0]


def _notes(session: Session | None, given: Mapping[str, Any]) -> dict[str, Any]:
    notes = {name: as_markdown(given[name]) for name in HEADINGS if given.get(name) is not None}
    if session and session.completed and (more := notes.get("completed")):
        is_known = f"\n{more}\n" in f"\n{session.completed}\n"
        notes["completed"] = session.completed + ("" if is_known else f"\n{more}")
    steps = notes.keys() & {"in_progress", "next_steps"}
    if session and session.job and any(notes[name] != getattr(session, name) for name in steps):
        notes["steps_noted"] = stamp()  # What is noted after its job is done still holds.
    return notes


def _options(given: Mapping[str, Any]) -> WriteOptions:
    return cast("WriteOptions", {k: v for k, v in given.items() if k not in HEADINGS})


def _keep_live(
    view: View,
    session: Session,
    changes: Mapping[str, Any],
    given: Mapping[str, Any],
) -> Written | None:
    """Leave changes for the hooks to commit, unless the gate could have something to say."""
    live = live_sessions(view.store).get(session.id)
    if not live or not live.has_hooks or is_over(view, session.id, live):
        return None
    text = "\n".join(filter(None, changes.values()))
    is_special = any(value for name, value in _options(given).items() if name != "redact")
    if is_special or len(encode(text)) > _LIVE_BYTES or find_secrets(text) or instruction_in(text):
        return None
    refuse_if_opted_out(view, [session.project])
    refuse_denied(view)
    with view.event_log.transaction() as log:
        if session.id not in live_sessions(view.store):  # It has just been closed.
            return None
        log.append(NOTE, value=dict(changes), session=session.id)
    view.note("done", "kept in the live session; its next checkpoint commits it")
    return Written("live", (_preview(view, session.id),))


def _preview(view: View, id_: str) -> Entry:
    session = find_session(view, id_)
    fields = {"id": id_, "title": session.title, "kind": "session", "project": session.project}
    return Entry(session.path or "", fields, "", "")
