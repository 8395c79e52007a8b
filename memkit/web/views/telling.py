"""What an agent is told in a project: its briefing, and what a moment would bring up."""

from starlette.responses import Response

from memkit.model.errors import InvalidInput
from memkit.queries.entries import filter_for
from memkit.recall.briefing import briefing
from memkit.recall.explain import why
from memkit.recall.select import loaded_ids
from memkit.web.paging import fetch_page
from memkit.web.visit import Visit

_MOMENTS = {
    "prompt": "You type",
    "command": "It runs",
    "path": "It writes to",
    "error": "A tool fails with",
}


def show(visit: Visit) -> Response:
    store, view = visit.store, visit.view
    text, ref = visit.query.get("text", "").strip(), visit.query.get("entry") or None
    moment = visit.query.get("moment", "prompt")
    if moment not in _MOMENTS:
        raise InvalidInput(f"a moment is one of {', '.join(_MOMENTS)}")
    result = briefing(store)
    others = filter_for(view, {})._replace(excluded_ids=result.entries)
    left_out = fetch_page(
        visit.number("page", 1),
        lambda offset, limit: view.memory.select(others, limit=limit, offset=offset),
        view.memory.count(others),
    )
    return visit.page(
        "briefing.html",
        briefing=result,
        folder=view.project.root,
        left_out=left_out,
        loaded=loaded_ids(view, left_out.rows, None, whole=False),
        moments=_MOMENTS,
        moment=moment,
        about=ref and store.get(ref),
        tried=why(store, ref, **{moment: text}) if text else None,
    )
