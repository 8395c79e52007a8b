"""The hand-off as data, and the nudge about a job in another project."""

import os
from typing import Any, NamedTuple

from memkit.conversations.live_sessions import SESSIONS
from memkit.model.entry import Entry
from memkit.model.times import days_ago
from memkit.repo.event_log import LAST_MESSAGE, PROMPT, WORKTREE
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.work.current_job import branch_of, current_job
from memkit.work.jobs import JOBS, Job, matching_jobs, project_jobs, select_jobs
from memkit.work.record_text import HEADINGS, read_sections
from memkit.work.sessions import Session, current_session, scoped, select_sessions

_LOOKED_AT = 30


class Handoff(NamedTuple):
    """Where some work stands: a session, a job, or both. `related` is memory that bears on it.

    `was_parked` is why the job had been parked, where resuming has just ended that.
    `last_message` is the agent's, where it left no notes and ran on this machine.
    """

    session: Session | None
    job: Job | None
    related: tuple[Entry, ...] = ()
    was_parked: str | None = None
    last_message: str = ""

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
        return self._with_job(self.session.notes if self.session else {})

    @property
    def written(self) -> dict[str, str]:
        """The title and notes that a session which takes over may commit."""
        if not self.session:
            return {"title": self.title} | self.notes
        return self.session.written | self._with_job(self.session.written)

    def _with_job(self, notes: dict[str, str]) -> dict[str, str]:
        own = read_sections(self.job.entry.body) if self.job else {}
        notes = {"task": own.get("goal", ""), "context": own.get("notes", "")} | notes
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
            "last_message": self.last_message,
            "related": [entry.to_json() for entry in self.related],
        }


class Nudge(NamedTuple):
    """A job that an agent is reminded of. `freshness` is `fresh`, `open` or `stale`."""

    job: Job
    freshness: str

    def to_json(self) -> dict[str, Any]:
        return self.job.to_json() | {"freshness": self.freshness}


def latest_handoff(view: View) -> Handoff | None:
    """What a session that starts here should know.

    That is the caller's own session once it has notes, as after compaction; else the best of the
    recent sessions on this branch, in this worktree or on the current job.
    """
    own = current_session(view)
    # The only open session may be another window's, which has to be near like any other.
    is_own = own and (
        view.store.named_session or (own.client and own.client == view.store.client_session)
    )
    if own and is_own and (own.notes or own.touched):
        return handoff_from(view, own)
    recent = _recent(view)
    distance = _distances(view, recent)
    near = [s for s in recent if s.id in distance and _has_something_to_say(view.store, s)]
    near.sort(key=lambda session: distance[session.id])
    best = best_of(view.store, near)
    return handoff_from(view, best) if best else None


def other_unfinished(view: View, handoff: Handoff | None) -> list[Session]:
    """The project's recent sessions with work left, beside the one that is handed over."""
    given = handoff.session.id if handoff and handoff.session else None
    return [s for s in _recent(view) if s.id != given and _waits(s)]


def best_of(store: StoreHandle, sessions: list[Session]) -> Session | None:
    """The one to carry on from. Of equals it is the first, so give the newest or nearest first.

    Unfinished work comes before finished, and a single question last. What hooks noted of a killed
    session is for the next one only. Work on a job outdates all that was done on it before.
    """
    log = store.event_log
    worked = [s for s in sessions if _has_work(s) or log.events(PROMPT, session=s.id, last=2)[1:]]
    latest = {s.job: s.last_active for s in sorted(worked, key=lambda s: s.last_active or "")}
    outdated = {s.id for s in worked if s.job and s.last_active != latest[s.job]}
    sessions, worked = ([s for s in some if s.id not in outdated] for some in (sessions, worked))
    if worked and worked[0].is_unfinished and worked[0].touched:
        return worked[0]
    return next(iter([*filter(_waits, sessions), *worked, *sessions]), None)


def handoff_from(view: View, session: Session) -> Handoff:
    has_steps = session.in_progress or session.next_steps
    message = "" if has_steps else view.event_log.get(LAST_MESSAGE, session.id) or ""
    return Handoff(session, job_of(view, session), last_message=message)


def job_is_done(session: Session, job: Job | None) -> bool:
    """Whether the session's job has been completed since its steps were noted."""
    noted = session.steps_noted or session.started or ""
    if job and job.completed:
        return job.completed >= noted
    # A job is only restarted after it was completed.
    return bool(job and any(time > noted for time in job.restarts))


def nudge(view: View) -> Nudge | None:
    """The job in flight in another project that was worked on last, if that was lately."""
    here = view.project.name
    where = scoped(view, JOBS, True)._replace(statuses=["in_flight"])
    jobs = select_jobs(view, where)
    job = next((j for j in jobs if j.project != here and j.status == "in_flight"), None)
    for freshness in ("fresh", "open", "stale"):
        limit = days_ago(view.settings.get(f"context.{freshness}_days"))
        if job and (job.last_active or "") > limit:
            return Nudge(job, freshness)
    return None


def job_of(view: View, session: Session) -> Job | None:
    jobs = project_jobs(view, session.project) if session.job else []
    return next(iter(matching_jobs(jobs, session.job or "")), None)


def _recent(view: View) -> list[Session]:
    """The project's sessions, newest first, but for those that are old, taken over or outdated."""
    since = days_ago(view.settings.get("sessions.resume_days"))
    where = scoped(view, SESSIONS, False)._replace(since=since)
    sessions = select_sessions(view, where, _LOOKED_AT)
    has_jobs = any(session.job for session in sessions)
    jobs = {job.name: job for job in project_jobs(view)} if has_jobs else {}
    return [
        session
        for session in sessions
        if (session.last_active or "") >= since
        and not (session.continued_by or job_is_done(session, jobs.get(session.job or "")))
    ]


def _distances(view: View, sessions: list[Session]) -> dict[str, int]:
    """By id, how far each session is from this branch and worktree, 0 being the nearest.

    Those that do not bear on the work here are left out.
    """
    if not sessions:
        return {}
    branch, worktree = branch_of(view), str(view.project.root or "")
    focus = current_job(view)
    # Cue words may have been heard in any worktree.
    job = focus.job.name if focus and focus.basis != "cues" else None
    found = {}
    for session in sessions:
        ran_in = view.event_log.get(WORKTREE, session.id) if worktree else None
        is_away = bool(ran_in and ran_in != worktree and os.path.isdir(ran_in))
        if job and session.job:
            is_near = session.job == job
        elif branch and session.branch:
            is_near = session.branch == branch and not (is_away and session.status == "active")
        else:
            is_near = not is_away
        if is_near:
            found[session.id] = is_away + (session.branch not in (None, branch))
    return found


def _has_something_to_say(store: StoreHandle, session: Session) -> bool:
    message = store.event_log.get(LAST_MESSAGE, session.id)
    return _has_work(session) or session.has_task or bool(message)


def _has_work(session: Session) -> bool:
    return bool(session.has_notes or session.touched or not session.client)


def _waits(session: Session) -> bool:
    return session.is_unfinished and (session.has_notes or not session.client)
