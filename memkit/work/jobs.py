"""Reading jobs. One that has lain idle reads as parked before any write records that."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from memkit.conversations.live_sessions import SESSIONS, live_sessions
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.names import did_you_mean
from memkit.model.text import counted
from memkit.model.times import days_ago, parse_time, stamp
from memkit.queries.entries import note_caveats
from memkit.repo.event_log import LAST_CHOSEN
from memkit.store import Store
from memkit.view import View
from memkit.work.record_text import read_sections, status_in, text_in, texts_in, time_in
from memkit.work.sessions import get_session, note_elsewhere, scoped

JOBS = Filter(areas=["work"], kinds=["job"])
STATES = ("in_flight", "parked", "completed")
_PAGE = 25


class Job(NamedTuple):
    """A job in one project. `restarts` are the times it was started again after completing."""

    id: str
    name: str
    project: str
    status: str
    started: str | None
    last_active: str | None
    parked: str | None
    completed: str | None
    reason: str | None
    done_when: str | None
    cues: list[str]
    branch: str | None
    goal: str
    restarts: list[str]
    entry: Entry

    @property
    def is_idle(self) -> bool:
        """Parked by the passing of time, which its record does not say yet."""
        return self.status != status_in(self.entry.status, STATES)

    def to_json(self) -> dict[str, Any]:
        values = {name: value for name, value in self._asdict().items() if name != "entry"}
        return values | {"path": self.entry.path}


class Succession(NamedTuple):
    """How often one job followed another.

    `then` came next in `times` of the `total` cases in which any job followed `first`.
    """

    first: str
    then: str
    times: int
    total: int

    def __str__(self) -> str:
        return f"{self.first} → {self.then}, {self.times} of {self.total}"


def job_name(text: str) -> str:
    """A name as it is stored: `Move Billing` and `move-billing` are one job."""
    if name := _folded(text):
        return name
    raise InvalidInput("a job needs a name")


def list_jobs(store: Store, *, all_projects: bool = False) -> list[Job]:
    """Jobs in flight, then parked, then completed; of each, the newest first."""
    view = View(store)
    jobs = select_jobs(view, scoped(view, JOBS, all_projects))
    if not jobs and not all_projects:
        note_elsewhere(view, JOBS)
    note_caveats(view, [])
    return sorted(jobs, key=lambda job: STATES.index(job.status))


def select_jobs(view: View, where: Filter = JOBS) -> list[Job]:
    """The jobs that a filter covers, most recently worked on first."""
    jobs: dict[tuple[str, str], Job] = {}
    for job in (_job(view, entry) for entry in view.select(where)):
        # Projects that were merged may each have had it.
        jobs.setdefault((job.project, job.name), job)
    if flying := [job for job in jobs.values() if job.status == "in_flight"]:
        worked = _last_worked(view, flying)
        for job in flying:
            key = job.project, job.name
            jobs[key] = _parked_if_idle(view, job._replace(last_active=worked[key] or None))
    return sorted(jobs.values(), key=lambda job: job.last_active or "", reverse=True)


def project_jobs(view: View, project: str | None = None) -> list[Job]:
    """All jobs of one project, by default the caller's, archived ones included."""
    names = view.projects.names_of(view.project_named(project).name)
    return select_jobs(view, JOBS._replace(projects=names, archived=None))


def jobs_named(store: Store, name: str) -> list[Job]:
    """The job of this name or id in every project that has it."""
    view = View(store)
    jobs = select_jobs(view, scoped(view, JOBS, True))
    jobs += [job for job in project_jobs(view) if job not in jobs]
    note_caveats(view, [])
    wanted = find_job(jobs, name).name
    return [job for job in jobs if job.name == wanted]


def matching_jobs(jobs: Iterable[Job], ref: str) -> list[Job]:
    return [job for job in jobs if job.name == _folded(ref) or job.id == ref]


def find_job(jobs: list[Job], ref: str) -> Job:
    """The first of these jobs with this name or id; else an error that suggests the nearest."""
    if found := matching_jobs(jobs, ref):
        return found[0]
    guess = did_you_mean(_folded(ref), {job.name for job in jobs})
    raise NotFound(
        f"there is no job '{ref}'{guess}",
        hint="see: memkit job list --all-projects",
    )


def successions(jobs: Iterable[Job]) -> list[Succession]:
    """Which job was started next after which, within each project. The commonest come first."""
    starts = sorted(
        (job.project, time, job.name)
        for job in jobs
        for time in filter(None, (job.started, *job.restarts))
    )
    pairs = Counter((a[2], b[2]) for a, b in pairwise(starts) if a[0] == b[0] and a[2] != b[2])
    totals = Counter(first for first, _ in pairs.elements())
    found = [Succession(first, then, n, totals[first]) for (first, then), n in pairs.items()]
    return sorted(found, key=lambda s: (-s.times, s.total, s.first, s.then))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", "-".join(text.lower().split()))


def _job(view: View, entry: Entry) -> Job:
    fields = entry.fields
    status = status_in(entry.status, STATES)
    changed = time_in(fields.get(status)) or entry.updated
    return Job(
        id=entry.id,
        name=_folded(entry.title),
        project=view.projects.canonical(entry.project),
        status=status,
        started=entry.created,
        last_active=entry.last_active,
        parked=changed if status == "parked" else None,
        completed=changed if status == "completed" else None,
        reason=None if status == "in_flight" else text_in(fields.get("reason")),
        done_when=text_in(fields.get("done_when")),
        cues=texts_in(fields.get("cues")),
        branch=text_in(fields.get("branch")),
        goal=read_sections(entry.body).get("goal", ""),
        restarts=sorted(filter(None, map(time_in, texts_in(fields.get("restarts"))))),
        entry=entry,
    )


def _last_worked(view: View, jobs: list[Job]) -> dict[tuple[str, str], str]:
    """When each job was last changed, chosen by hand, or worked on in a session."""
    chosen = view.event_log.facts(LAST_CHOSEN)
    worked = {(j.project, j.name): max(j.last_active or "", chosen.get(j.id, "")) for j in jobs}

    def count(project: str, job: object, time: str | None) -> None:
        if (key := (view.projects.canonical(project), str(job))) in worked:
            worked[key] = max(worked[key], time or "")

    for session in (get_session(view, id_) for id_ in live_sessions(view.store)):
        if session and not session.is_blank:
            count(session.project, session.job, session.last_active)
    names = [name for job in jobs for name in view.projects.names_of(job.project)]
    offset = 0
    # This is on the path of every prompt, so it reads no further back than can matter.
    while page := view.select(
        SESSIONS._replace(projects=names, since=min(worked.values())), limit=_PAGE, offset=offset
    ):
        for entry in page:
            ended = time_in(entry.fields.get("ended"))
            count(entry.project, entry.fields.get("job"), ended or entry.last_active)
        offset += _PAGE
    return worked


def _parked_if_idle(view: View, job: Job) -> Job:
    if not job.last_active or not view.settings.get("jobs.auto_park"):
        return job
    days = view.settings.get("jobs.idle_days")
    if job.last_active > days_ago(days):
        return job
    parked = stamp(parse_time(job.last_active) + timedelta(days=days))
    return job._replace(status="parked", parked=parked, reason=f"idle for {counted(days, 'day')}")
