"""What can be resumed, in any project, and taking it up."""

from typing import Any, NamedTuple

from memkit.conversations.live_sessions import SESSIONS
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.json_form import json_fields
from memkit.model.names import did_you_mean
from memkit.model.refs import named_by, the_one
from memkit.model.times import days_ago, stamp
from memkit.queries.entries import note_caveats, unasked_search
from memkit.repo.event_log import FIRST_PROMPT
from memkit.store import Store
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.work.checkpoints import checkpointing, closing
from memkit.work.handoff import Handoff, best_of, handoff_from, job_is_done
from memkit.work.job_changes import focus_on, park_idle_jobs
from memkit.work.jobs import JOBS, Job, matching_jobs, project_jobs, select_jobs
from memkit.work.sessions import Session, find_session, get_session, scoped, select_sessions

_RELATED = 5
_MOST_DAYS = 36500


class Resumable(NamedTuple):
    """The work that could be taken up again.

    `older` counts what lies further back than `days`, and `parked` the jobs set aside.
    """

    items: list[Handoff]
    older: int
    parked: int
    days: int

    def to_json(self) -> dict[str, Any]:
        return json_fields(self)


def resumable(store: Store, *, days: int | None = None) -> Resumable:
    """Unfinished sessions, and jobs in flight that have none, of all projects, newest first."""
    view = View(store)
    days = view.settings.get("sessions.resume_days") if days is None else days
    if days < 0:
        raise InvalidInput("the days cannot be negative")
    jobs = select_jobs(view, scoped(view, JOBS, True))
    by_name = {(job.project, job.name): job for job in jobs}
    where = scoped(view, SESSIONS, True)._replace(statuses=["active", "interrupted"])
    items = [
        Handoff(session, by_name.get((session.project, session.job or "")))
        for session in select_sessions(view, where)
        if session.is_unfinished
    ]
    items = [item for item in items if not _job_is_done(item)]
    covered = {item.job.id for item in items if item.job}
    items += [Handoff(None, j) for j in jobs if j.status == "in_flight" and j.id not in covered]
    items.sort(key=lambda item: item.last_active, reverse=True)
    since = days_ago(min(days, _MOST_DAYS))
    recent = [item for item in items if item.last_active >= since]
    parked = sum(job.status == "parked" and job.id not in covered for job in jobs)
    note_caveats(view, [])
    return Resumable(recent, len(items) - len(recent), parked, days)


def handoff_of(store: StoreHandle, ref: str) -> Handoff:
    """The hand-off of a session, or of a job's last one, with related memory. Nothing changes."""
    view = View(store)
    subject = find_work(view, ref)
    if isinstance(subject, Job):
        sessions = sessions_of(view, subject)
        best = best_of(store, [s for s in sessions if not s.continued_by] or sessions)
        handoff = handoff_from(view, best) if best else Handoff(None, None)
        handoff = handoff._replace(job=subject)
    else:
        handoff = handoff_from(view, _last_in_line(view, subject))
    return handoff._replace(related=_related(store, handoff))


def resume(store: Store, ref: str) -> Handoff:
    """Take up a session or a job in a new session, which inherits the hand-off.

    The job is put in flight and made current, and the old session leaves the list.
    """
    from memkit.work.session_changes import open_session

    old = handoff_of(store, ref)
    previous, project = old.session, old.subject.project
    job = old.job.name if old.job else None
    park_idle_jobs(store, but=job or "")
    with checkpointing(store, "resume") as point:
        fields: dict[str, Any] = {**old.written}
        if previous:
            carried = {"label": previous.label, "touched": previous.touched, "job": previous.job}
            fields |= {name: value for name, value in carried.items() if value}
            fields |= {"branch": previous.branch} if previous.branch else {}
        id_ = open_session(point, fields, job, project)
        if previous and previous.id != id_:
            status = "completed" if previous.status == "completed" else "interrupted"
            state = closing(status, previous.last_active) | {"updated": stamp()}
            point.save(previous.id, state | {"continued_by": id_})
            point.tx.update(point.tx.touched[id_], {"continues": previous.id})
        point.tx.subject = f"Resume session: {point.tx.touched[id_].title}"
    if previous and previous.first_prompt:
        store.event_log.put(FIRST_PROMPT, id_, previous.first_prompt)
    if proposal := point.tx.result.proposal:
        why = point.tx.result.why_waiting
        store.note("waiting", f"taking it up waits in proposal {proposal}: {why}")
        return old
    view = View(store)
    if project != view.project.name:
        store.note(
            "next_step", f"this is work in {project}: go to its folder, or pass --session {id_}"
        )
    return Handoff(
        get_session(view, id_),
        focus_on(store, job, "it was resumed", project) if job else None,
        old.related,
        old.job.reason if old.job and old.job.status == "parked" else None,
        old.last_message,
    )


def find_work(view: View, ref: str) -> Session | Job:
    """The job or session that a REF names. A job of the caller's project comes first."""
    if own := matching_jobs(project_jobs(view), ref):
        return own[0]
    jobs = select_jobs(view, scoped(view, JOBS, True))
    found = matching_jobs(jobs, ref)
    if not found:
        try:
            return find_session(view, ref)
        except NotFound:
            found = named_by(ref, jobs, lambda job: [job.id])
    found = [job for job in found if job.status != "completed"] or found
    if job := the_one(ref, found, lambda job: (job.id, f"{job.project}: {job.name}")):
        return job
    guess = did_you_mean(ref.lower(), {job.name for job in jobs})
    raise NotFound(
        f"no job or session matches '{ref}'{guess}",
        hint="see: memkit session list, or memkit job list",
    )


def sessions_of(view: View, job: Job) -> list[Session]:
    """A job's sessions, newest first."""
    where = SESSIONS._replace(projects=view.projects.names_of(job.project))
    return [s for s in select_sessions(view, where) if s.job == job.name]


def _job_is_done(item: Handoff) -> bool:
    session = item.session
    return bool(session and session.status != "active" and job_is_done(session, item.job))


def _last_in_line(view: View, session: Session) -> Session:
    seen = {session.id}
    while session.continued_by and session.continued_by not in seen:
        seen.add(session.continued_by)
        session = get_session(view, session.continued_by) or session
    if seen - {session.id}:
        view.note("caution", f"session {session.id} has since taken over from that one")
    return session


def _related(store: StoreHandle, handoff: Handoff) -> tuple[Entry, ...]:
    query = " ".join([handoff.title, handoff.job.name if handoff.job else ""])
    query += " " + " ".join(text[:200] for text in handoff.notes.values())
    hits = unasked_search(View(store), query, _RELATED, handoff.subject.project)
    return tuple(hit.entry for hit in hits)
