"""Committing what the log has of sessions, with the pending usage, in one commit."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Unpack

from memkit.conversations.live_sessions import (
    client_session_id,
    is_ended_here,
    is_over,
    live_sessions,
    open_live,
    quiet_before,
    title_of,
)
from memkit.conversations.told import summary_for
from memkit.model.change import WriteOptions
from memkit.model.entry import Entry
from memkit.repo.event_log import END, OPEN_SESSION, LiveSession
from memkit.store import Store
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.opt_out import hidden_projects
from memkit.work.ledger import drop_pending, pending_rows, put_pending
from memkit.work.record_text import HEADINGS
from memkit.work.sessions import Session, get_session, uncommitted

if TYPE_CHECKING:
    from memkit.write.transaction import Transaction

# Beyond these, talk alone is work that is worth a commit.
_BRIEF_PROMPTS = 5
_BRIEF_MODEL_CALLS = 10


class Checkpoint:
    """A transaction, and the sessions whose live state it takes in."""

    def __init__(self, tx: "Transaction") -> None:
        self.tx = tx
        self.saved: dict[str, LiveSession] = {}
        self.closed: set[str] = set()

    def save(
        self, id_: str, changes: Mapping[str, Any] | None = None, *, live: LiveSession | None = None
    ) -> Entry:
        """Write a session with what is pending and these changes. `live` is for a new one."""
        from memkit.work.records import put_record

        store, view = self.tx.store, self.tx.view
        session = get_session(view, id_)
        old = view.get(id_)
        values: dict[str, Any] = {}
        if live := live or live_sessions(store).get(id_):
            self.saved[id_] = live
            values |= uncommitted(old, live)
            if not is_over(view, id_, live):
                active = max(live.active, (old and old.updated) or "")
                values |= {"status": "active", "ended": None, "updated": active}
            if old is None:
                values |= {"kind": "session", "project": live.project}
        written = session.written if session else {}
        if session and session.first_prompt and view.settings.get("sessions.sync_prompts"):
            values["task"] = session.first_prompt
        values |= changes or {}
        if "title" not in written | values:
            fields = {**(old.fields if old else {}), **written, **values}
            values["title"] = title_of(fields | {"title": None})
        if values.get("status", "active") != "active":
            self.closed.add(id_)
        if told := summary_for(store, id_, old):
            values["told"] = told
        sections = {name: values.pop(name) for name in HEADINGS if name in values}
        return put_record(self.tx, id_, values, sections)

    def close_quiet(self) -> None:
        """Record as interrupted the other sessions that reads already show so."""
        for id_, state in left_behind(self.tx.view).items():
            if state:
                self.save(id_, state)


@contextmanager
def checkpointing(store: Store, op: str, **options: Unpack[WriteOptions]) -> Iterator[Checkpoint]:
    """A transaction on work records. Ended brief sessions and usage join any that it saves."""
    with store.writing():
        with store.transaction(op, **options) as tx:
            point = Checkpoint(tx)
            yield point
            rows = []
            if point.saved or op == "checkpoint":
                for id_ in ended_uncommitted(tx.view):
                    if id_ not in point.saved:
                        point.save(id_)
                rows = put_pending(tx)[0]
        if tx.result.proposal is None:
            drop_pending(store, rows)
        _mark_committed(store, point)


def closing(status: str, time: str | None) -> dict[str, Any]:
    """The fields that end a session."""
    return {"status": status, "ended": time}


def left_behind(view: View) -> dict[str, dict[str, Any]]:
    """The other live sessions that need a commit, each with its change of state.

    Those that are over and have nothing to record are dropped on the way, and brief ones ended.
    """
    own = client_session_id(view, live_sessions(view.store))
    sessions = {id_: live for id_, live in live_sessions(view.store).items() if id_ != own}
    hidden = hidden_projects(view) if sessions else []
    left, spent = {}, []
    for id_, live in sessions.items():
        session = get_session(view, id_)
        over, quiet = is_over(view, id_, live), live.active <= quiet_before(view)
        is_due = uncommitted(view.get(id_), live) or (quiet and not over)
        if live.project in hidden or is_ended_here(live):
            continue
        if not (is_due and session and has_content(view.store, session, live)):
            spent += [id_] if over or quiet else []
        elif not is_brief(view.store, session, live):
            left[id_] = closing("interrupted", live.active) if quiet and not over else {}
        elif quiet:
            end_uncommitted(view.store, id_, "interrupted", live.active)
    view.event_log.drop(OPEN_SESSION, spent)
    return left


def has_content(store: StoreHandle, session: Session, live: LiveSession) -> bool:
    if live.reopens != "":
        return bool(live.changes or live.edited or live.prompts)
    if not session.is_blank or any(row["session"] == session.id for row in pending_rows(store)):
        return True
    return _has_written(store, session)


def is_brief(store: StoreHandle, session: Session, live: LiveSession) -> bool:
    """Whether nothing has happened in it but a little talk, which gets no commit of its own."""
    if session.path or session.has_notes or session.touched or live.is_named:
        return False
    calls = sum(row["turns"] for row in pending_rows(store) if row["session"] == session.id)
    is_short = session.prompts <= _BRIEF_PROMPTS and calls <= _BRIEF_MODEL_CALLS
    return is_short and not _has_written(store, session)


def end_uncommitted(store: StoreHandle, id_: str, status: str, time: str) -> None:
    """End a session in the log alone. The next commit of any session takes it along."""
    store.event_log.append(END, value=closing(status, time) | {"updated": time}, session=id_)


def ended_uncommitted(view: View) -> list[str]:
    ended = {id_: live for id_, live in live_sessions(view.store).items() if is_ended_here(live)}
    hidden = hidden_projects(view) if ended else []
    return [id_ for id_, live in ended.items() if live.project not in hidden]


def _has_written(store: StoreHandle, session: Session) -> bool:
    from memkit.work.session_log import session_writes

    return any(write.basis == "trailer" for write in session_writes(store, session))


def _mark_committed(store: Store, point: Checkpoint) -> None:
    """Store the last row that the commit covers. What hooks have added since comes after it."""
    is_proposed = point.tx.result.proposal
    if not point.saved or (is_proposed and point.tx.op != "checkpoint"):
        return
    with store.event_log.transaction() as log:
        for id_, saved in point.saved.items():
            after = saved._replace(changes={}, edited=(), reopens="")
            if id_ in point.closed or is_proposed:
                log.drop(OPEN_SESSION, [id_])
            elif log.get(OPEN_SESSION, id_):
                log.put(OPEN_SESSION, id_, after)
            else:
                open_live(store, id_, after)
