"""The difference that a REF of any sort stands for."""

from contextlib import suppress
from typing import TYPE_CHECKING

from memkit.git.refs import resolve as resolve_commit
from memkit.model.difference import Difference
from memkit.model.errors import NotFound
from memkit.proposals.listing import match_proposal
from memkit.proposals.looks import note_entries_seen
from memkit.proposals.viewing import Preview, preview
from memkit.store import past
from memkit.store.history import log
from memkit.store.reading import resolve

if TYPE_CHECKING:
    from memkit.store.store import Store


def diff(store: "Store", ref: str | None = None, *, since: str | None = None) -> list[Difference]:
    """The change to an entry, in a proposal or in a commit; else since a time, or unsaved."""
    found = diff_or_preview(store, ref, since)
    return found.differences if isinstance(found, Preview) else found


def diff_or_preview(
    store: "Store", ref: str | None, since: str | None
) -> list[Difference] | Preview:
    if ref is None:
        return past.diff_since(store, since) if since else past.diff_unsaved(store)
    snapshot = store.snapshot()
    with suppress(NotFound):
        entry = resolve(store, snapshot, ref)
        if entry.kind != "proposal":
            note_entries_seen(store, [entry], glance=True)
            return past.diff_entry(store, ref, since)
        approvals = [commit for commit in log(store, op="approve") if commit.proposal == entry.id]
        return (
            past.diff_commit(store, approvals[-1].commit)
            if approvals
            else past.diff_entry(store, ref)
        )
    if proposal := match_proposal(snapshot, ref):
        return preview(store, proposal.id)
    if resolve_commit(store.git, ref):
        return past.diff_commit(store, ref)
    return past.diff_entry(store, ref, since)
