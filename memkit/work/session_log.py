"""What was written or proposed during a session."""

from datetime import timedelta
from typing import NamedTuple

from memkit.branches.pending import pending_proposals
from memkit.branches.proposals import PROPOSAL_RECORDS
from memkit.model.times import parse_time, stamp
from memkit.queries.log import log
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.work.sessions import Session


class SessionWrite(NamedTuple):
    """A commit on `main`, or a proposal. `basis` is `trailer`, or `time` where it names none."""

    time: str
    actor: str
    subject: str
    commit: str | None
    proposal: str | None
    entries: list[str]
    basis: str


def session_writes(store: StoreHandle, session: Session) -> list[SessionWrite]:
    """The session's writes in order of time, without the keeping of work records and costs."""
    view = View(store)
    start, end = _window(view, session)

    def basis(named: str | None, time: str) -> str:
        if named:
            return "trailer" if named == session.id else ""
        return "time" if start <= time <= end else ""

    commits = log(store, session=session.id, bookkeeping=True)
    if session.started:
        commits += [
            c for c in log(store, since=start, until=end, bookkeeping=True) if not c.session
        ]
    writes = [
        SessionWrite(
            c.time, c.actor, c.subject, c.commit, c.proposal, c.entries, basis(c.session, c.time)
        )
        for c in reversed(commits)
        if (not c.bookkeeping or c.op in ("seen", "propose")) and c.op != "init"
    ]
    merged = {c.proposal for c in commits if c.op not in ("approve", "reject", "withdraw")}
    offers = [(record, record.session, record.created) for record in view.select(PROPOSAL_RECORDS)]
    for proposal in pending_proposals(view):
        offers += [
            (proposal.record, commit.message.value("Memkit-Session"), commit.time)
            for commit in reversed(proposal.commits)
        ]
    for record, named, time in offers:
        if record.id not in merged and time and (how := basis(named, time)):
            merged.add(record.id)
            subject = f"Proposed ({record.status}): {record.title}"
            writes.append(
                SessionWrite(time, record.author or "", subject, None, record.id, [], how)
            )
    return sorted(writes, key=lambda write: write.time)


def _window(view: View, session: Session) -> tuple[str, str]:
    if not session.started:
        return "~", ""
    grace = timedelta(seconds=view.settings.get("sessions.grace_seconds"))
    end = stamp() if session.status == "active" else session.last_active or session.started
    try:
        return stamp(parse_time(session.started) - grace), stamp(parse_time(end) + grace)
    except OverflowError:  # A hand-written date at the very end of the calendar.
        return session.started, end
