"""A team's entries, and offering one to it."""

from functools import partial
from typing import Literal

from starlette.responses import Response

from memkit.index import catalog
from memkit.index.catalog import Filter
from memkit.model.difference import Difference
from memkit.model.errors import MemkitError, Outdated
from memkit.model.ids import digest
from memkit.team.membership import mute
from memkit.team.message import SharedFile, commit_message
from memkit.team.sharing import SharePlan, plan_share, send
from memkit.team.standing import list_teams
from memkit.web.paging import page_of
from memkit.web.visit import Outcome, Visit


def show(visit: Visit) -> Response:
    entries = [
        part.mark(entry)
        for part in visit.view.memory.parts(Filter())
        if part.source
        for entry in part.source.query(partial(catalog.select, where=part.where, order="path"))
    ]
    page = page_of(entries, visit.number("page", 1))
    return visit.page("team.html", teams=list_teams(visit.store), page=page)


def share(visit: Visit) -> Response:
    """Show all that would leave the store, and send it once the form names what was shown."""
    entry, plan, error = visit.store.get(visit.id), None, None
    try:
        to = visit.typed("to") or None
        plan = plan_share(visit.store, [entry.id], to=to, reason=visit.reason)
        if "send" in visit.form and visit.typed("version") != _version(plan):
            raise Outdated(
                "this is not what the page showed; nothing was shared", hint="read it again"
            )
        if "send" in visit.form and plan.changes:
            return _sent(visit, plan, entry.id)
    except MemkitError as failure:
        error = failure
    return visit.page(
        "share.html",
        entry=entry,
        plan=plan,
        version=plan and _version(plan),
        files=[_as_file(change) for change in plan.changes] if plan else [],
        error=error,
    )


def set_muted(visit: Visit) -> Response:
    is_muted = visit.path.endswith("/mute")
    written = mute(visit.store, visit.id, is_muted)
    return visit.done("Muted" if is_muted else "Unmuted", written, f"/entry/{written.id}")


def _version(plan: SharePlan) -> str:
    """All that is sent but the reason, which the person may type on the same form."""
    message = commit_message(plan.changes, None) if plan.changes else ""
    return digest(plan.source.name, message, *(f"{c.path} {c.old} {c.new}" for c in plan.changes))


def _as_file(change: SharedFile) -> Difference:
    """With its header, since that leaves the store too."""
    action: Literal["added", "removed", "changed"] = (
        "removed" if change.new is None else "changed" if change.old else "added"
    )
    old, new = change.old or "", change.new or ""
    return Difference(action, change.path, None, None, change.path, {}, old, new, unreviewed=True)


def _sent(visit: Visit, plan: SharePlan, id_: str) -> Response:
    shared, notes = send(visit.store, plan), visit.take_notes()
    if plan.fetched and plan.fetched.host is None:
        notes.append(f"it holds once it is merged: git merge {shared.branch}")
    text = f"Offered to {shared.source}, on the branch {shared.branch}"
    if shared.was_offered:
        text = f"Nothing changed: the branch {shared.branch} offers this already"
    return visit.go_on(Outcome(text, notes, pull_request=shared.address), f"/entry/{id_}")
