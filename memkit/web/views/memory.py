"""Finding entries, and reading one."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from starlette.responses import RedirectResponse, Response

from memkit.anchors.entries import drifts_anywhere, staleness
from memkit.conversations.told import use_of
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.fields import ORDER
from memkit.proposals.find import match_proposal
from memkit.queries.entries import Scope, filter_for, note_caveats
from memkit.recall.explain import why
from memkit.view.teams.joined import joined
from memkit.web.links import Links
from memkit.web.paging import SIZE, Page, fetch_page
from memkit.web.prose import opening, plain
from memkit.web.views import work
from memkit.web.visit import Visit
from memkit.work.sessions import get_session

_SPANS = {"1d": "Past day", "7d": "Past week", "30d": "Past month", "1y": "Past year"}


class Found(NamedTuple):
    """One result of a search. `words` are those of the query that the entry met."""

    entry: Entry
    excerpt: str
    words: Collection[str] = ()


def listing(visit: Visit) -> Response:
    store, error = visit.store, None
    try:
        page = _find(visit, _scope(visit))
    except InvalidInput as invalid:
        page, error = Page([], 1, False, 0), invalid
    everything = filter_for(visit.view, {"all_projects": True, "archived": True})
    return visit.page(
        "memory.html",
        page=page,
        project=visit.project,
        kinds=sorted(kind for (kind,) in visit.view.memory.tally(everything, "kind")),
        spans=_SPANS,
        stale=drifts_anywhere(visit.view, [found.entry for found in page.rows]),
        uses=use_of(store, [found.entry.id for found in page.rows]),
        has_teams=bool(visit.view.memory.sources or joined(visit.view)),
        error=error,
    )


def entry(visit: Visit) -> Response:
    store, memory, view = visit.store, visit.view.memory, visit.view
    try:
        shown = store.get(visit.id)
    except NotFound:
        if proposal := match_proposal(view, visit.id):
            return RedirectResponse(f"/inbox/{proposal.id}", 303)
        if get_session(view, visit.id):  # It has no record until its first checkpoint.
            return work.session(visit)
        return visit.page("forgotten.html", history=visit.history(visit.id))
    if shown.path.startswith("work/") and shown.kind in ("job", "session"):
        visit.id = shown.id
        return work.job(visit, shown) if shown.kind == "job" else work.session(visit)
    is_memory = bool(shown.from_team) or shown.path.startswith("memory/")
    own = view.get(shown.id)
    said = [*shown.trigger, *(["shared_by"] if shown.shared_by else [])]
    linking = Filter(areas=(), archived=None, links_to=shown.id)
    linked = [*shown.supersedes, *shown.related, *filter(None, [shown.session])]
    return visit.page(
        "entry.html",
        entry=shown,
        is_memory=is_memory,
        archived_copy=own if shown.from_team and own and own.archived else None,
        explained=why(store, shown.id) if is_memory else None,
        place=view.project,
        own_fields={
            name: value for name, value in shown.fields.items() if name not in (*ORDER, *said)
        },
        links=Links(visit.view, shown),
        linked={id_: memory.get(id_) for id_ in linked},
        backlinks=memory.select(linking, limit=SIZE),
        backlink_count=memory.count(linking),
        drifts=staleness(store, [shown]).get(shown.id, []),
        history=None if shown.from_team else visit.history(shown.id),
    )


def _scope(visit: Visit) -> Scope:
    query, project = visit.query, visit.project
    return Scope(
        project=project or None,
        all_projects=not project,
        kind=query.get("kind"),
        tags=[tag.strip() for tag in query.get("tag", "").split(",") if tag.strip()],
        since=query.get("since"),
        archived="only" if query.get("archived") == "only" else bool(query.get("archived")),
        unreviewed=bool(query.get("unreviewed")),
    )


def _find(visit: Visit, scope: Scope) -> Page[Found]:
    store, view = visit.store, visit.view
    words = visit.query.get("q", "").strip()
    number = visit.number("page", 1)
    where = filter_for(view, scope)

    def best(offset: int, limit: int) -> Sequence[Found]:
        hits = store.search(words, limit=offset + limit, **scope)
        # A short last word may be half typed. Search completes longer ones unasked.
        if not hits and re.search(r"(?<!\S)[^\W\d_]{1,3}$", words):
            store.take_notes()
            hits = store.search(f"{words}*", limit=offset + limit, **scope)
        return [Found(h.entry, plain(h.snippet), h.why["terms"]) for h in hits[offset:]]

    def latest(offset: int, limit: int) -> Sequence[Found]:
        entries = view.memory.select(where, limit=limit, offset=offset)
        note_caveats(view, entries)
        return [Found(entry, opening(entry.body)) for entry in entries]

    return (
        fetch_page(number, best) if words else fetch_page(number, latest, view.memory.count(where))
    )
