"""The inbox: one thing that waits, beside the list of them all."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import RedirectResponse, Response

from memkit.model.entry import Entry
from memkit.model.errors import BadFile, MemkitError, Outdated
from memkit.proposals.preview import Preview, preview
from memkit.proposals.unsigned import Unsigned, mark_unsigned_viewed, match_unsigned
from memkit.proposals.viewed import entry_version, mark_entries_viewed
from memkit.read.anchors import staleness
from memkit.read.log import log
from memkit.read.proposal_branches import HELD_BY_SYNC
from memkit.web.changes import as_new, changes_in, text_of
from memkit.web.paging import SIZE, fetch_page, page_of
from memkit.web.queue import PROPOSALS, UNREVIEWED, UNSIGNED
from memkit.web.stamps import stamped_page
from memkit.web.visit import Visit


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
    at = visit.queue.position_of(visit.id, visit.number("at"))
    return visit.page(template, at=at, listed=visit.queue.around(at), error=error, **values)


def edit(
    visit: Visit, error: MemkitError | None = None, typed: Mapping[str, str] | None = None
) -> Response:
    """The files of what waits, to be changed and approved. `typed` is kept from a failed try."""
    item = _waiting(visit)
    if item is None or isinstance(item, Unsigned):
        return _elsewhere(visit, error)
    if isinstance(item, Entry):
        texts, differences = {item.path: item.text}, [as_new(item)]
        subject, version, base, conflicts = item, entry_version(item), item.version, {}
    else:
        texts, differences = editable_texts(item), item.differences
        subject, version, base = item.proposal.record, item.version, ""
        conflicts = {conflict.path: conflict.reason for conflict in item.conflicts}
    if isinstance(error, BadFile):  # The fault is in the form, and in no file to be saved.
        error.hint = "correct it below, then try again"
    files = page_of(list(texts.items()), visit.number("page", 1))
    on_page = dict(files.rows)
    return stamped_page(
        visit,
        "amend.html",
        version,
        base,
        subject=subject,
        conflicts=conflicts,
        files=files,
        typed=typed or {},
        current=[d for d in differences if d.path in on_page and isinstance(error, Outdated)],
        fixed=[d for d in differences if d.path not in texts and len(on_page) == len(texts)],
        error=error,
    )


def digest(visit: Visit, error: MemkitError | None = None) -> Response:
    """Unreviewed entries in full, to be approved together."""
    page = fetch_page(visit.number("page", 1), visit.queue.entries, visit.queue.totals[UNREVIEWED])
    items = [(entry, as_new(entry), entry_version(entry)) for entry in page.rows]
    return visit.page("digest.html", page=page, items=items, error=error)


def editable_texts(shown: Preview) -> dict[str, str]:
    """By path, the text that approval would write, with conflicts marked and listed first."""
    contents = {c.path: c.marked or c.theirs or c.ours for c in shown.conflicts}
    for change in shown.changes:
        if change.new and not change.path.startswith("projects/"):
            contents.setdefault(change.path, change.new)
    return {path: text for path, data in contents.items() if (text := text_of(data)) is not None}


def _waiting(visit: Visit) -> Preview | Unsigned | Entry | None:
    group = visit.queue.group_of(visit.id)
    if group == PROPOSALS:
        return preview(visit.store, visit.id)
    if group == UNSIGNED:
        return match_unsigned(visit.store.snapshot(), visit.id)
    entry = visit.store.snapshot().get(visit.id)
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
    proposal = shown.proposal
    changes = changes_in(shown)
    return {
        "proposal": proposal,
        "record": proposal.record,
        "others": sorted({commit.actor for commit in proposal.commits} - {proposal.record.author}),
        "changes": page_of(changes, visit.number("page", 1)),
        "held": proposal.record.texts("held"),
        # Sync makes a proposal of the losing side of a conflict.
        "is_dispute": bool(proposal.commits[-1].message.value(HELD_BY_SYNC)),
        "can_edit": bool(editable_texts(shown)),
        "parts_count": sum(bool(change.ref) for change in changes),
        "conflicts": shown.conflicts,
        "cautions": shown.cautions,
        "version": shown.version,
    }


def _entry_values(visit: Visit, entry: Entry) -> dict[str, Any]:
    commits = log(visit.store, entry.id, limit=SIZE)
    return {
        "entry": entry,
        "difference": as_new(entry),
        "version": entry_version(entry),
        "reasons": [commit.reason for commit in reversed(commits) if commit.reason],
        "drifts": staleness(visit.store, [entry]).get(entry.id, []),
    }
