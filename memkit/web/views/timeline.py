"""Commits by day and actor, what each changed, and taking one back."""

from datetime import date, datetime, time
from itertools import groupby
from operator import attrgetter
from posixpath import basename

from starlette.responses import Response

from memkit.memory.diffs import diff_deltas, find_commit
from memkit.memory.undo import undone_commits
from memkit.model.errors import MemkitError
from memkit.model.layout import area_of
from memkit.model.times import stamp
from memkit.proposals import choices
from memkit.queries.log import log
from memkit.web.paging import Page, fetch_page, page_of
from memkit.web.rendering import local
from memkit.web.visit import Visit

# A larger commit is read a page of files at a time, which may part the two ends of a move.
_READ_WHOLE = 200


def listing(visit: Visit) -> Response:
    query = visit.query
    page = fetch_page(
        visit.number("page", 1),
        lambda offset, limit: log(
            visit.store,
            author=query.get("actor", "").strip(),
            session=query.get("session"),
            project=visit.project,
            since=_on_day(query.get("since"), time.min),
            until=_on_day(query.get("until"), time.max),
            bookkeeping=bool(query.get("bookkeeping")),
            limit=limit,
            offset=offset,
        ),
    )
    days = [
        (day, [(actor, list(run)) for actor, run in groupby(commits, attrgetter("actor"))])
        for day, commits in groupby(page.rows, lambda commit: local(commit.time).date())
    ]
    return visit.page("timeline.html", page=page, days=days, undone=undone_commits(visit.store))


def commit(visit: Visit, error: MemkitError | None = None) -> Response:
    shown, number = find_commit(visit.store, visit.id), visit.number("page", 1)
    # In order of name, the two ends of a move stand together. A decision's record goes last.
    deltas = sorted(shown.deltas, key=lambda d: (area_of(d.path) == "proposals", basename(d.path)))
    if len(deltas) <= _READ_WHOLE:
        page = page_of(diff_deltas(visit.store, deltas), number)
    else:
        files = page_of(deltas, number)
        page = Page(diff_deltas(visit.store, files.rows), files.number, files.has_more, files.total)
    undone_in = undone_commits(visit.store).get(shown.id)
    return visit.page("commit.html", commit=shown, page=page, undone_in=undone_in, error=error)


def take_back(visit: Visit) -> Response:
    """Go to what waits again, or else back to where the person came from."""
    try:
        written, reopened = choices.take_back(visit.store, visit.id)
    except MemkitError as error:
        return commit(visit, error)
    back = visit.typed("back")
    if reopened and back.startswith(("/inbox", "/?")):
        back = f"/inbox/{reopened[0]}"
    elif back.startswith(("/inbox", "/?")) and written.entries:
        back = f"/inbox/{written.entries[0].id}"
    subject = find_commit(visit.store, written.commit).message.subject if written.commit else ""
    then = back if back.startswith("/") else visit.link("/timeline", page=None)
    return visit.done("Redone" if subject.startswith("Redo: ") else "Undone", written, then)


def _on_day(text: str | None, at: time) -> str | None:
    """A date as a time on the reader's clock. Anything else, such as `7d`, is for `log` to read."""
    try:
        return stamp(datetime.combine(date.fromisoformat(text or ""), at))
    except (ValueError, OverflowError, OSError):
        return text
