"""Checkpoints that hooks ask for: when a session starts, compacts or ends."""

from memkit.conversations.live_sessions import live_sessions
from memkit.model.change import Written
from memkit.model.text import counted
from memkit.model.times import stamp
from memkit.repo.event_log import OPEN_SESSION
from memkit.store import Store
from memkit.view import View
from memkit.work.checkpoints import (
    checkpointing,
    closing,
    end_uncommitted,
    ended_uncommitted,
    has_content,
    is_brief,
    left_behind,
)
from memkit.work.job_changes import complete_finished_jobs, park_idle_jobs
from memkit.work.ledger import pending_rows
from memkit.work.session_tracker import may_record
from memkit.work.sessions import current_session, uncommitted

# So many brief sessions are committed together, if no other commit has taken them along.
_MOST_WAITING = 20


def checkpoint(store: Store, *, end: bool = False) -> Written | None:
    """Commit the caller's live session and the pending usage; None if nothing has happened.

    With `end` the session is closed: as interrupted if its notes leave work open, else completed.
    One that was only a little talk waits on this machine for the next commit of a session.
    """
    view = View(store)
    sessions = live_sessions(store)
    session = current_session(view)
    live = sessions.get(session.id) if session else None
    if live and store.client_session and live.client != store.client_session:
        session = live = None
    if live and live.is_named and store.named_session:
        end = False  # Whoever named it for this client will end it.
    is_due = False
    if session and live and has_content(store, session, live):
        is_due = end or live.reopens != "" or bool(uncommitted(view.get(session.id), live))
    if not may_record(view):
        return None
    if end:
        complete_finished_jobs(store)
    if end and is_due and session and live and is_brief(store, session, live):
        end_uncommitted(store, session.id, "completed", stamp())
        return None
    if not is_due and not pending_rows(store):
        if end and session:
            store.event_log.drop(OPEN_SESSION, [session.id])
        return None
    with checkpointing(store, "checkpoint", redact=True) as point:
        point.tx.subject = "Record usage"
        if is_due and session and session.id in live_sessions(store):
            is_open = session.in_progress or session.next_steps
            state = closing("interrupted" if is_open else "completed", stamp()) if end else {}
            entry = point.save(session.id, state)
            point.tx.subject = f"{'End' if end else 'Checkpoint'} session: {entry.title}"
    if end and session:
        store.event_log.drop(OPEN_SESSION, [session.id])
    return point.tx.result if point.tx.result.commit else None


def pick_up(store: Store) -> Written | None:
    """Commit what other sessions have left, close the quiet ones, and park idle jobs.

    A session that was killed cannot be told from one that runs in another window, so it stays
    open until it has been quiet for long enough.
    """
    view = View(store)
    if not may_record(view):
        return None
    parked = park_idle_jobs(store)
    view = view.renewed()
    if not left_behind(view) and len(ended_uncommitted(view)) < _MOST_WAITING:
        return parked
    with checkpointing(store, "checkpoint", redact=True) as point:
        left = left_behind(point.tx.view)
        left |= {} if left else {id_: {} for id_ in ended_uncommitted(point.tx.view)}
        titles = [point.save(id_, state).title for id_, state in left.items()]
        point.tx.set_session(next(iter(left)) if len(left) == 1 else None)
        point.tx.subject = (
            f"Checkpoint session: {titles[0]}"
            if len(left) == 1
            else f"Checkpoint {counted(len(left), 'session')}"
        )
    return point.tx.result if point.tx.result.commit else parked
