"""What a view is given: the store, the request, and the ways to answer it."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from memkit.model.change import Written
from memkit.model.errors import InvalidInput, MemkitError, NotFound, Refused, SecretFound
from memkit.model.text import unix_lines
from memkit.queries.entries import filter_for
from memkit.queries.log import LogEntry, log
from memkit.store import Store
from memkit.view import View
from memkit.web.guard import Guard, UsedAddress
from memkit.web.paging import Page, fetch_page
from memkit.web.projects import open_in
from memkit.web.queue import Kept, Queue
from memkit.web.rendering import render
from memkit.web.ticks import Ticks

_STATUSES = ((NotFound, 404), (InvalidInput, 400), (Refused, 403), (MemkitError, 409))


class Outcome(NamedTuple):
    """What an action did, for the page that follows it."""

    text: str
    notes: list[str]
    commit: str | None = None
    can_undo: bool = False
    pull_request: str | None = None


class Site:
    """What outlasts a request."""

    def __init__(self, open_store: Callable[[], Store], guard: Guard) -> None:
        self.open_store = open_store
        self.guard = guard
        self.outcomes: deque[Outcome] = deque(maxlen=1)
        # Every page counts what waits, and reading a large proposal takes seconds.
        self.changes = Kept()
        self.ticks: defaultdict[str, Ticks] = defaultdict(Ticks)


class Visit:
    def __init__(
        self, site: Site, store: Store, request: Request, form: ImmutableMultiDict[str, str]
    ) -> None:
        self.site = site
        self.store = store
        self.form = form
        self._request = request
        self.path = quote(request.scope["path"].removeprefix(site.guard.root))
        self.query = request.query_params
        self.id: str = request.path_params.get("id", "")

    @cached_property
    def queue(self) -> Queue:
        return Queue(self.store, self.site.changes)

    @cached_property
    def view(self) -> View:
        return View(self.store)

    @cached_property
    def projects(self) -> list[str]:
        """Those that have memory or work."""
        view = self.view
        where = filter_for(view, {"all_projects": True, "archived": True})
        found = view.memory.tally(where._replace(areas=("memory", "work")), "project")
        return sorted({view.projects.canonical(name) for (name,) in found})

    @property
    def project(self) -> str:
        """The one that a list is narrowed to, by its address or by `--project`; empty for all."""
        return self.query.get("project", self.store.named_project or "")

    @property
    def reason(self) -> str | None:
        return self.typed("reason").strip() or None

    def typed(self, name: str) -> str:
        """A field of the form, without the line ends that the browser gave it."""
        return unix_lines(self.form.get(name, ""))

    def number(self, name: str, default: int = 0) -> int:
        text = self.query.get(name, "")
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else default

    def link(self, path: str = "", **changes: object) -> str:
        """An address with this request's query, changed. What is empty is left out.

        An empty project stays: it stands for all, against the one that the page was started with.
        """
        query = {
            name: value
            for name, value in {**self.query, **changes}.items()
            if value or (name, value) == ("project", "")
        }
        return f"{path}?{urlencode(query)}" if query or not path else path

    @contextmanager
    def in_project(self, name: str) -> Iterator["Visit"]:
        """The same request, with the store as that project has it."""
        with open_in(self.store, name) as store:
            yield Visit(self.site, store, self._request, self.form)

    def history(self, id_: str) -> Page[LogEntry]:
        """The commits of an entry, on the page that the address names."""
        return fetch_page(
            self.number("page", 1),
            lambda offset, limit: log(self.store, id_, limit=limit, offset=offset),
        )

    def page(self, template: str, *, error: MemkitError | None = None, **values: Any) -> Response:
        try:
            outcome = self.site.outcomes.pop()
        except IndexError:
            outcome = None
        if isinstance(error, SecretFound):  # Its own hint takes options for granted.
            error.hint = "take it out, or keep it from the command line with --allow-secret"
        html = render(
            template,
            self.site.guard.root,
            visit=self,
            csrf=self.site.guard.csrf,
            can_write=not self.store.is_agent,
            waiting=self.queue.size,
            outcome=outcome,
            error=error,
            **values,
        )
        return HTMLResponse(html, _status(error) if error else 200)

    def done(self, text: str, written: Written, then: str) -> Response:
        """Go on to another page, which says what was done and offers to undo it."""
        if written.proposal:
            outcome = Outcome(f"It waits in the inbox: {written.why_waiting}", self.take_notes())
        else:
            text = text if written.commit else "Nothing changed"
            # Undoing does not take a signature back, and would sign for what was just reverted.
            # After an undo, the same key would redo.
            can_undo = written.op not in ("adopt", "revert", "undo")
            outcome = Outcome(text, self.take_notes(), written.commit, can_undo)
        return self.go_on(outcome, then)

    def go_on(self, outcome: Outcome, then: str) -> Response:
        self.site.outcomes.append(outcome)
        return RedirectResponse(then, 303)

    def take_notes(self) -> list[str]:
        # That there is more than a limit let through is said by the links to further pages.
        self.store.drop_notes("more")
        return self.store.take_notes()


def bare_error(error: MemkitError, status: int | None = None, root: str = "") -> Response:
    """A page that shows nothing of the store."""
    html = render("closed.html", root, error=error, may_return=isinstance(error, UsedAddress))
    return HTMLResponse(html, status or _status(error))


def _status(error: MemkitError) -> int:
    return next(status for kind, status in _STATUSES if isinstance(error, kind))
