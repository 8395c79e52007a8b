"""The inbox: one thing that waits, beside the list of them all."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import RedirectResponse, Response

from memkit.anchors.entries import drifts_anywhere
from memkit.branches.proposals import Proposal
from memkit.model.entry import Entry
from memkit.model.errors import BadFile, InvalidInput, MemkitError, Outdated
from memkit.model.text import one_line
from memkit.proposals.authors import authors_of
from memkit.proposals.choices import Part, parts_of
from memkit.proposals.preview import Preview, preview
from memkit.proposals.unsigned import Unsigned, mark_unsigned_viewed, match_unsigned
from memkit.proposals.viewed import entry_version, mark_entries_viewed
from memkit.queries.log import log
from memkit.search.gist import gist
from memkit.web.paging import SIZE, fetch_page, page_of
from memkit.web.prose import plain
from memkit.web.queue import PROPOSALS, UNREVIEWED, UNSIGNED
from memkit.web.rendering import as_new
from memkit.web.stamps import stamped_page
from memkit.web.ticks import Ticks
from memkit.web.visit import Visit

_GIST = 240


def show(visit: Visit, error: MemkitError | None = None) -> Response:
    """The item that the address names, else the one at the position `at`."""
    item = _waiting(visit)
    if item is None:
        return _elsewhere(visit, error)
    if isinstance(item, Preview):
        template, values = "proposal.html", _proposal_values(visit, item)
    elif isinstance(item, Unsigned):
        mark_unsigned_viewed(visit.store, item)
        changes = page_of(item.differences, visit.number("page", 1))
        template, values = "unsigned.html", {"change": item, "changes": changes}
    else:
        mark_entries_viewed(visit.store, [item])
        template, values = "unreviewed.html", _entry_values(visit, item)
    position = visit.queue.position_of(visit.id)
    values |= {"at": position or 0, "is_listed": position is not None}
    return visit.page(template, listed=visit.queue.around(position or 0), error=error, **values)


def edit(
    visit: Visit, error: MemkitError | None = None, typed: Mapping[str, str] | None = None
) -> Response:
    """The files of what waits, to be changed and approved. `typed` is kept from a failed try."""
    item = _waiting(visit)
    if item is None or isinstance(item, Unsigned):
        return _elsewhere(visit, error)
    if isinstance(error, BadFile):  # The fault is in the form, and in no file to be saved.
        error.hint = "correct it below, then try again"
    values: dict[str, Any] = {"typed": typed or {}, "is_outdated": isinstance(error, Outdated)}
    if isinstance(item, Entry):
        part = Part(as_new(item), None, item.text.encode())
        values |= {"subject": item, "ticked": [part], "sides": {}, "authors": {}, "left": 0}
        return stamped_page(
            visit, "amend.html", entry_version(item), item.version, error=error, **values
        )
    parts, ticks = parts_of(item), ticks_of(visit, item.proposal)
    choices = [part for part in parts if not part.rides_along]
    # One page of them and no further, so that there is no paging that could lose what is typed.
    ticked = [
        part
        for part in page_of(choices, visit.number("page", 1)).rows
        if part.path not in ticks.unticked or len(choices) == 1
    ]
    if not ticked:
        return show(visit, error or InvalidInput("no change is ticked, so there is none to edit"))
    values |= {
        "subject": item.proposal.record,
        "ticked": [*ticked, *(part for part in parts if part.rides_along)],
        "sides": ticks.sides(item.version),
        "authors": authors_of(visit.store, item, ticked),
        "left": len(choices) - len(ticked),
    }
    return stamped_page(visit, "amend.html", item.version, error=error, **values)


def digest(visit: Visit, error: MemkitError | None = None) -> Response:
    """Unreviewed entries in full, to be decided on together."""
    page = fetch_page(visit.number("page", 1), visit.queue.entries, visit.queue.unreviewed)
    items = [(entry, as_new(entry), entry_version(entry)) for entry in page.rows]
    unticked = visit.site.ticks[UNREVIEWED].unticked
    return visit.page("digest.html", page=page, items=items, unticked=unticked, error=error)


def ticks_of(visit: Visit, proposal: Proposal) -> Ticks:
    """What a decision in part leaves over keeps the ticks of the whole."""
    return visit.site.ticks[str(proposal.record.fields.get("part_of", proposal.id))]


def _waiting(visit: Visit) -> Preview | Unsigned | Entry | None:
    group = visit.queue.group_of(visit.id)
    if group == PROPOSALS:
        return preview(visit.store, visit.id)
    if group == UNSIGNED:
        return match_unsigned(visit.view, visit.id)
    entry = visit.view.get(visit.id)
    return entry if entry and entry.unreviewed and not entry.archived else None


def _elsewhere(visit: Visit, error: MemkitError | None) -> Response:
    """Where to go when the address names nothing that waits."""
    if error:
        raise error
    if visit.id:
        return RedirectResponse(f"/entry/{visit.id}", 303)
    if not visit.queue.size:
        return visit.page("inbox_empty.html")
    at = min(visit.number("at"), visit.queue.size - 1)
    listed = visit.queue.around(at)
    # With its id in the address, a reload or the back button cannot bring up another item.
    return RedirectResponse(f"/inbox/{listed.rows[at - listed.offset].id}?at={at}", 303)


def _proposal_values(visit: Visit, shown: Preview) -> dict[str, Any]:
    parts, ticks = parts_of(shown), ticks_of(visit, shown.proposal)
    page = page_of(parts, visit.number("page", 1))
    return {
        "shown": shown,
        "changes": page,
        "parts_count": sum(not part.rides_along for part in parts),
        "can_edit": any(part.to_edit() is not None for part in page.rows),
        "unticked": ticks.unticked,
        "ticked_count": sum(not (p.rides_along or p.path in ticks.unticked) for p in parts),
        "sides": ticks.sides(shown.version),
        "authors": authors_of(visit.store, shown, page.rows),
    }


def _entry_values(visit: Visit, entry: Entry) -> dict[str, Any]:
    commits = log(visit.store, entry.id, limit=SIZE)
    concern = visit.queue.concern(entry.id)
    rival = concern and concern.rival
    return {
        "concern": concern,
        "gist": _gist(entry),
        "is_short": len(entry.body) <= _GIST,
        "rival": rival
        and (rival, one_line(gist(rival), _GIST), as_new(rival), entry_version(rival)),
        "entry": entry,
        "difference": as_new(entry),
        "version": entry_version(entry),
        "reasons": [commit.reason for commit in reversed(commits) if commit.reason],
        "drifts": drifts_anywhere(visit.view, [entry]).get(entry.id, []),
    }


def _gist(entry: Entry) -> str:
    return one_line(plain(gist(entry)), _GIST)
