"""Jobs, sessions and what they cost, across projects."""

from functools import partial
from itertools import groupby
from operator import attrgetter

from starlette.responses import Response

from memkit.conversations.live_sessions import SESSIONS
from memkit.conversations.told import told_in
from memkit.model.entry import Entry
from memkit.model.errors import NotFound
from memkit.queries.log import log
from memkit.repo.event_log import LAST_MESSAGE
from memkit.web.chart import draw
from memkit.web.paging import fetch_page, page_of
from memkit.web.visit import Visit
from memkit.work.costs.budgets import budgets
from memkit.work.costs.days import days_since
from memkit.work.costs.report import session_costs, spent_since, total
from memkit.work.handoff import job_of
from memkit.work.jobs import STATES, find_job, list_jobs, project_jobs
from memkit.work.resume import handoff_of, sessions_of
from memkit.work.session_log import session_writes
from memkit.work.sessions import Session, get_session, scoped, select_sessions

_SPANS = (14, 30, 90)
_GROUPINGS = ("project", "model")


def show(visit: Visit) -> Response:
    store, view = visit.store, visit.view
    where = scoped(view, SESSIONS, True)
    sessions = fetch_page(
        visit.number("page", 1),
        lambda offset, limit: select_sessions(view, where, offset + limit)[offset:],
    )
    span = visit.number("days") if visit.number("days") in _SPANS else _SPANS[0]
    by = visit.query["by"] if visit.query.get("by") in _GROUPINGS else _GROUPINGS[0]
    days, spent = days_since(f"{span}d"), spent_since(store, f"{span}d")
    jobs, limits = list_jobs(store, all_projects=True), budgets(store)
    return visit.page(
        "work.html",
        jobs={state: [job for job in jobs if job.status == state] for state in STATES},
        sessions=sessions,
        costs=session_costs(store, sessions.rows),
        notes_of=partial(_notes_of, visit),
        chart=draw(spent, days, by, view.settings.get("budgets.day")),
        budgets=limits,
        budgeted=next((get_session(view, b.key) for b in limits if b.scope == "session"), None),
        by=by,
        groupings=_GROUPINGS,
        span=span,
        spans=_SPANS,
    )


def jobs_in_state(visit: Visit) -> Response:
    if visit.id not in STATES:
        raise NotFound("there is no such page", hint=f"a job's state is one of {', '.join(STATES)}")
    jobs = [job for job in list_jobs(visit.store, all_projects=True) if job.status == visit.id]
    return visit.page("jobs.html", page=page_of(jobs, visit.number("page", 1)))


def job(visit: Visit, record: Entry) -> Response:
    store, view = visit.store, visit.view
    shown = find_job(project_jobs(view, record.project), record.title)
    sessions = sessions_of(view, shown)
    costs = session_costs(store, sessions)
    return visit.page(
        "job.html",
        job=shown,
        handoff=handoff_of(store, shown.id),
        sessions=page_of(sessions, visit.number("page", 1)),
        costs=costs,
        notes_of=partial(_notes_of, visit),
        cost=total(costs.values()),
    )


def session(visit: Visit) -> Response:
    """One that left no record is known only by the commits that name it."""
    store, view = visit.store, visit.view
    shown = get_session(view, visit.id)
    writes = session_writes(store, shown) if shown else log(store, session=visit.id)[::-1]
    told = told_in(store, visit.id)
    return visit.page(
        "session.html",
        told=[list(rows) for _, rows in groupby(told, attrgetter("time", "moment"))],
        entries={row.entry: view.memory.get(row.entry) for row in told},
        session=shown,
        notes=shown and _notes_of(visit, shown),
        record=shown and view.get(shown.id),
        job=shown and job_of(view, shown),
        cost=shown and session_costs(store, [shown])[shown.id],
        writes=page_of(list(writes), visit.number("page", 1)),
    )


def _notes_of(visit: Visit, session: Session) -> dict[str, str]:
    message = visit.view.event_log.get(LAST_MESSAGE, session.id)
    return session.notes | ({"last_message": message} if message else {})
