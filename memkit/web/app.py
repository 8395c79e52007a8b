"""The routes, and what every request goes through on its way to one."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from memkit.model import limits
from memkit.model.errors import MemkitError, Refused
from memkit.view.handle import require_person
from memkit.web.guard import HEADERS
from memkit.web.projects import project_holding
from memkit.web.views import decisions, editing, inbox, memory, teams, telling, timeline, work
from memkit.web.visit import Site, Visit, bare_error

Handler = Callable[[Visit], Response]


def _in_project(handler: Handler) -> Handler:
    """For a page about one project or entry: with the store as that project has it."""

    def moved(visit: Visit) -> Response:
        name = project_holding(visit.store, visit.id) if visit.id else visit.project
        if not name:
            return handler(visit)
        with visit.in_project(name) as there:
            return handler(there)

    return moved


def _across_projects(handler: Handler) -> Handler:
    """For a page that may show any project's entries, unless it is narrowed to one."""

    def widened(visit: Visit) -> Response:
        visit.store.reads_every_team = bool(visit.id or not visit.project)
        return handler(visit)

    return widened


PAGES: dict[str, Handler] = {
    "/": inbox.show,
    "/inbox/{id}": inbox.show,
    "/inbox/{id}/edit": inbox.edit,
    "/unreviewed": inbox.digest,
    "/memory": _across_projects(_in_project(memory.listing)),
    "/entry/{id}": _in_project(memory.entry),
    "/entry/{id}/edit": _in_project(editing.form),
    "/team": _in_project(teams.show),
    "/briefing": _in_project(telling.show),
    "/timeline": timeline.listing,
    "/commit/{id}": timeline.commit,
    "/work": work.show,
    "/session/{id}": _across_projects(work.session),
    "/jobs/{id}": work.jobs_in_state,
}
ACTIONS: dict[str, Handler] = {
    "/proposal/{id}/approve": decisions.approve_proposal,
    "/proposal/{id}/edit": decisions.approve_edited_proposal,
    "/proposal/{id}/reject": decisions.reject_proposal,
    "/proposal/{id}/ticks": decisions.keep_proposal_ticks,
    "/unreviewed/approve": decisions.approve_entries,
    "/unreviewed/reject": decisions.reject_entries,
    "/unreviewed/ticks": decisions.keep_entry_ticks,
    "/unreviewed/{id}/edit": decisions.approve_edited_entry,
    "/unreviewed/{id}/reject": decisions.reject_entry,
    "/unreviewed/{id}/settle": decisions.settle_pair,
    "/unsigned/{id}/adopt": decisions.adopt_unsigned,
    "/unsigned/{id}/revert": decisions.revert_unsigned,
    "/entry/{id}/edit": _in_project(editing.save),
    "/entry/{id}/archive": editing.archive,
    "/entry/{id}/restore": editing.restore,
    "/entry/{id}/share": _in_project(teams.share),
    "/entry/{id}/mute": _in_project(teams.set_muted),
    "/entry/{id}/unmute": _in_project(teams.set_muted),
    "/commit/{id}/undo": timeline.take_back,
}
# A form spells a byte in three, and a line end in six.
_LARGEST_FIELD = 6 * limits.ENTRY_BYTES


def make_app(site: Site) -> Starlette:
    async def guarded(request: Request, proceed: RequestResponseEndpoint) -> Response:
        try:
            site.guard.check_host(request)
            if request.method == "GET" and "token" in request.query_params:
                response = site.guard.admit(request)
            else:
                site.guard.check_path(request)
                response = await proceed(request)
        except Refused as error:
            response = bare_error(error, root=site.guard.root_known_to(request))
        if response.status_code == 303:
            response.headers["Location"] = site.guard.root + response.headers["Location"]
        response.headers.update(HEADERS)
        is_static = "etag" in response.headers
        response.headers["Cache-Control"] = "max-age=300" if is_static else "no-store"
        return response

    pages = [Route(path, _endpoint(site, handler)) for path, handler in PAGES.items()]
    actions = [
        Route(p, _endpoint(site, handler), methods=["POST"]) for p, handler in ACTIONS.items()
    ]
    return Starlette(
        routes=[
            Mount(site.guard.root, routes=[*pages, *actions]),
            # These hold nothing of the store, and a refusal needs its styles too.
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guarded)],
        exception_handlers={HTTPException: partial(_no_such_page, site), Exception: _failure},
    )


def _endpoint(site: Site, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        site.guard.check_visitor(request)
        form: ImmutableMultiDict[str, str] = ImmutableMultiDict()
        if request.method == "POST":
            sent = await request.form(max_files=0, max_part_size=_LARGEST_FIELD)
            form = ImmutableMultiDict([(name, str(value)) for name, value in sent.multi_items()])
            site.guard.check_form(form)
        return await run_in_threadpool(_answer, site, handler, request, form)

    return endpoint


def _answer(
    site: Site, handler: Handler, request: Request, form: ImmutableMultiDict[str, str]
) -> Response:
    try:
        with site.open_store() as store:
            visit = Visit(site, store, request, form)
            try:
                if request.method == "POST":
                    require_person(store, "change the store from this page")
                return handler(visit)
            except MemkitError as error:
                return visit.page("error.html", error=error)
    except MemkitError as error:  # The store itself cannot be read.
        return bare_error(error, root=site.guard.root)


def _no_such_page(site: Site, request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = "there is no such page" if error.status_code == 404 else error.detail
    return bare_error(MemkitError(message), error.status_code, site.guard.root_known_to(request))


def _failure(request: Request, error: Exception) -> Response:
    hint = "the terminal that runs memkit ui has the details"
    response = bare_error(MemkitError(f"memkit failed: {type(error).__name__}", hint=hint), 500)
    response.headers.update(HEADERS)
    return response
