"""The hand-off as data, and the nudge about a job in another project."""

from typing import Any, NamedTuple

from memkit.model.entry import Entry
from memkit.model.times import days_ago
from memkit.read.live_sessions import SESSIONS
from memkit.read.snapshot import Snapshot
from memkit.store import Store
from memkit.work.jobs import JOBS, Job, matching_jobs, project_jobs, select_jobs
from memkit.work.record_text import HEADINGS, read_sections
from memkit.work.sessions import Session, current_session, scoped, select_sessions

_LOOKED_AT = 30


class Handoff(NamedTuple):
    """Where some work stands: a session, a job, or both. `related` is memory that bears on it.

    `was_parked` is why the job had been parked, where resuming has just ended that.
    """

    session: Session | None
    job: Job | None
    related: tuple[Entry, ...] = ()
    was_parked: str | None = None

    @property
    def subject(self) -> Session | Job:
        subject = self.session or self.job
        assert subject
        return subject

    @property
    def title(self) -> str:
        return self.subject.title if isinstance(self.subject, Session) else self.subject.name

    @property
    def last_active(self) -> str:
        return max(part.last_active or "" for part in (self.session, self.job) if part)

    @property
    def notes(self) -> dict[str, str]:
        """The session's notes. The job's goal and notes stand in for a missing task or context."""
        own = read_sections(self.job.entry.body) if self.job else {}
        notes = {"task": own.get("goal", ""), "context": own.get("notes", "")}
        notes |= self.session.notes if self.session else {}
        return {name: notes[name] for name in HEADINGS if notes.get(name)}

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.subject.id,
            "title": self.title,
            "project": self.subject.project,
            "last_active": self.last_active or None,
            **dict.fromkeys(HEADINGS, "") | self.notes,
            "session": self.session and self.session.to_json(),
            "job": self.job and self.job.to_json(),
            "was_parked": self.was_parked,
            "related": [entry.to_json() for entry in self.related],
        }


class Nudge(NamedTuple):
    """`freshness` is `fresh`, `open` or `stale`."""

    job: Job
    freshness: str

    def to_json(self) -> dict[str, Any]:
        return self.job.to_json() | {"freshness": self.freshness}


def latest_handoff(store: Store, snapshot: Snapshot) -> Handoff | None:
    """What a session that starts here should know.

    That is the caller's own session once it has notes, as after compaction; else the project's
    newest unfinished one; else its latest. Sessions too old for `resume` to list are passed over.
    """
    session = current_session(store, snapshot)
    if not session or not (session.notes or session.touched):
        since = days_ago(snapshot.settings.get("sessions.resume_days"))
        where = scoped(store, snapshot, SESSIONS, False)._replace(since=since)
        recent = [
            other
            for other in select_sessions(store, snapshot, where, _LOOKED_AT)
            if (other.last_active or "") >= since and not other.continued_by
        ]
        recent.sort(key=lambda other: (not _waits(other), not (other.notes or other.touched)))
        session = recent[0] if recent else None
    return Handoff(session, job_of(store, snapshot, session)) if session else None


def nudge(store: Store, snapshot: Snapshot) -> Nudge | None:
    """The job in flight in another project that was worked on last, if that was lately."""
    here = store.current_project(snapshot).name
    where = scoped(store, snapshot, JOBS, True)._replace(statuses=["in_flight"])
    jobs = select_jobs(store, snapshot, where)
    job = next((j for j in jobs if j.project != here and j.status == "in_flight"), None)
    for freshness in ("fresh", "open", "stale"):
        limit = days_ago(snapshot.settings.get(f"context.{freshness}_days"))
        if job and (job.last_active or "") > limit:
            return Nudge(job, freshness)
    return None


def job_of(store: Store, snapshot: Snapshot, session: Session) -> Job | None:
    jobs = project_jobs(store, snapshot, session.project) if session.job else []
    return next(iter(matching_jobs(jobs, session.job or "")), None)


def _waits(session: Session) -> bool:
    """What hooks noted of a killed session is for the next one only, unless it left real notes."""
    return session.is_unfinished and (not session.client or bool(session.notes.keys() - {"task"}))
