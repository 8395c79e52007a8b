"""Jobs, sessions and what they cost, across projects."""

from datetime import timedelta

from starlette.responses import Response

from memkit.model.errors import NotFound
from memkit.model.times import now
from memkit.read.live_sessions import SESSIONS
from memkit.web.chart import draw
from memkit.web.paging import fetch_page, page_of
from memkit.web.visit import Visit
from memkit.work.costs.budgets import budgets
from memkit.work.costs.report import charges, session_costs
from memkit.work.jobs import STATES, list_jobs
from memkit.work.record_text import HEADINGS
from memkit.work.sessions import scoped, select_sessions

_SPANS = (14, 30, 90)
_GROUPINGS = ("project", "model")


def show(visit: Visit) -> Response:
    store, snapshot = visit.store, visit.store.snapshot()
    where = scoped(store, snapshot, SESSIONS, True)
    sessions = fetch_page(
        visit.number("page", 1),
        lambda offset, limit: select_sessions(store, snapshot, where, offset + limit)[offset:],
    )
    span = visit.number("days") if visit.number("days") in _SPANS else _SPANS[0]
    by = visit.query["by"] if visit.query.get("by") in _GROUPINGS else _GROUPINGS[0]
    days = [now().date() - timedelta(days=back) for back in range(span - 1, -1, -1)]
    spent = [c for c in charges(store, snapshot, str(days[0])) if where.covers("work", c.project)]
    jobs = list_jobs(store, all_projects=True)
    return visit.page(
        "work.html",
        jobs={state: [job for job in jobs if job.status == state] for state in STATES},
        sessions=sessions,
        costs=session_costs(store, sessions.rows),
        headings=HEADINGS,
        chart=draw(spent, days, by, snapshot.settings.get("budgets.day")),
        budgets=budgets(store),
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
