"""Commits by day and actor, what each changed, and taking one back."""

from itertools import groupby
from operator import attrgetter

from starlette.responses import Response

from memkit.git.log import read_commits
from memkit.git.refs import resolve
from memkit.model.errors import MemkitError, NotFound
from memkit.store.history import log
from memkit.store.past import diff_commit
from memkit.store.undoing import undo
from memkit.web.paging import fetch_page, page_of
from memkit.web.rendering import local
from memkit.web.visit import Visit


def listing(visit: Visit) -> Response:
    page = fetch_page(
        visit.number("page", 1),
        lambda offset, limit: log(
            visit.store,
            author=visit.query.get("actor", "").strip(),
            session=visit.query.get("session"),
            bookkeeping=bool(visit.query.get("bookkeeping")),
            limit=limit,
            offset=offset,
        ),
    )
    days = [
        (day, [(actor, list(run)) for actor, run in groupby(commits, attrgetter("actor"))])
        for day, commits in groupby(page.rows, lambda commit: local(commit.time).date())
    ]
    return visit.page("timeline.html", page=page, days=days)


def commit(visit: Visit, error: MemkitError | None = None) -> Response:
    if not (id_ := resolve(visit.store.git, visit.id)):
        raise NotFound(f"no commit matches '{visit.id}'", hint="look for it in the timeline")
    (shown,) = read_commits(visit.store.git, "-1", id_)
    # A decision's record says nothing that its message does not, so it goes last.
    differences = sorted(diff_commit(visit.store, id_), key=lambda d: d.kind == "proposal")
    page = page_of(differences, visit.number("page", 1))
    return visit.page("commit.html", commit=shown, page=page, error=error)


def take_back(visit: Visit) -> Response:
    try:
        written = undo(visit.store, visit.id)
    except MemkitError as error:
        return commit(visit, error)
    return visit.done("Undone", written, "/timeline")
