"""Finding entries, and reading one."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from starlette.responses import RedirectResponse, Response

from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.fields import ORDER
from memkit.proposals.find import match_proposal
from memkit.read.anchors import staleness
from memkit.read.log import LogEntry, log
from memkit.read.queries import Scope, filter_for, note_caveats
from memkit.web.excerpts import opening, plain
from memkit.web.paging import SIZE, Page, fetch_page
from memkit.web.visit import Visit
from memkit.work.sessions import get_session

_SPANS = {"1d": "Past day", "7d": "Past week", "30d": "Past month", "1y": "Past year"}


class Found(NamedTuple):
    """`words` are those of the query that the entry met."""

    entry: Entry
    excerpt: str
    words: Collection[str] = ()


def listing(visit: Visit) -> Response:
    store, snapshot = visit.store, visit.store.snapshot()
    project = visit.query.get("project", store.named_project or "")
    error = None
    try:
        page = _find(visit, _scope(visit, project))
    except InvalidInput as invalid:
        page, error = Page([], 1, False, 0), invalid
    everything = filter_for(store, snapshot, {"all_projects": True, "archived": True})
    groups = snapshot.tally(everything, "project", "kind")
    return visit.page(
        "memory.html",
        page=page,
        project=project,
        projects=sorted({snapshot.projects.canonical(name) for name, _ in groups}),
        kinds=sorted({kind for _, kind in groups}),
        spans=_SPANS,
        stale=staleness(store, [found.entry for found in page.rows]),
        error=error,
    )


def entry(visit: Visit) -> Response:
    store, snapshot = visit.store, visit.store.snapshot()
    try:
        shown = store.get(visit.id)
    except NotFound:
        if proposal := match_proposal(snapshot, visit.id):
            return RedirectResponse(f"/inbox/{proposal.id}", 303)
        if get_session(store, snapshot, visit.id):  # It has no record until its first checkpoint.
            return RedirectResponse("/work#sessions", 303)
        return visit.page("forgotten.html", history=_history(visit, visit.id))
    linking = Filter(areas=(), archived=None, links_to=shown.id)
    linked = [*shown.supersedes, *shown.related, *filter(None, [shown.session])]
    return visit.page(
        "entry.html",
        entry=shown,
        is_memory=shown.path.startswith("memory/"),
        own_fields={name: value for name, value in shown.fields.items() if name not in ORDER},
        linked={id_: snapshot.get(id_) for id_ in linked},
        backlinks=snapshot.select(linking, limit=SIZE),
        backlink_count=snapshot.count(linking),
        drifts=staleness(store, [shown]).get(shown.id, []),
        is_here=shown.project in snapshot.projects.names_of(store.current_project(snapshot).name),
        history=_history(visit, shown.id),
    )


def _scope(visit: Visit, project: str) -> Scope:
    query = visit.query
    return Scope(
        project=project or None,
        all_projects=not project,
        kind=query.get("kind"),
        tags=[tag.strip() for tag in query.get("tag", "").split(",") if tag.strip()],
        since=query.get("since"),
        archived=bool(query.get("archived")),
        unreviewed=bool(query.get("unreviewed")),
    )


def _find(visit: Visit, scope: Scope) -> Page[Found]:
    store, snapshot = visit.store, visit.store.snapshot()
    # The last word may be half typed. Search completes longer ones unasked.
    words = re.sub(r"(?<!\S)[^\W\d_]{1,3}$", r"\g<0>*", visit.query.get("q", "")).strip()
    number = visit.number("page", 1)
    where = filter_for(store, snapshot, scope)

    def best(offset: int, limit: int) -> Sequence[Found]:
        hits = store.search(words, limit=offset + limit, **scope)
        return [Found(h.entry, plain(h.snippet), h.why["terms"]) for h in hits[offset:]]

    def latest(offset: int, limit: int) -> Sequence[Found]:
        entries = snapshot.select(where, limit=limit, offset=offset)
        note_caveats(store, snapshot, entries)
        return [Found(entry, opening(entry.body)) for entry in entries]

    return fetch_page(number, best) if words else fetch_page(number, latest, snapshot.count(where))


def _history(visit: Visit, id_: str) -> Page[LogEntry]:
    return fetch_page(
        visit.number("page", 1),
        lambda offset, limit: log(visit.store, id_, limit=limit, offset=offset),
    )
