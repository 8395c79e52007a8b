"""Accepting what agents wrote directly."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Unpack

from memkit.memory.entries import subject_for
from memkit.model.change import FileChange, WriteOptions, Written
from memkit.model.entry import Entry
from memkit.model.errors import NotFound
from memkit.model.text import counted, listed
from memkit.proposals.find import find_proposal, is_named, match_proposal
from memkit.proposals.preview import Moved
from memkit.proposals.unsigned import Unsigned, match_unsigned
from memkit.proposals.viewed import (
    entry_version,
    forget_viewed,
    mark_entries_viewed,
    viewed_version,
)
from memkit.read.difference import describe
from memkit.read.handle import require_person
from memkit.read.proposal_branches import Proposal
from memkit.read.queries import resolve
from memkit.store import Store


def mark_reviewed(
    store: Store,
    refs: Sequence[str],
    *,
    versions: Mapping[str, str] | None = None,
    **options: Unpack[WriteOptions],
) -> Written:
    """Approve unreviewed entries, in one commit.

    `versions` has, by id, the `version` that the person saw; by default, that of their last look.
    An `entry_version` serves too, and outlasts a sighting.
    """
    require_person(store, "approve")
    with store.transaction("approve", **options) as tx:
        for entry in [resolve(store, tx.snapshot, ref) for ref in listed(refs)]:
            if not entry.unreviewed:
                store.note("caution", f"{entry.id} needs no review")
                continue
            seen = (versions or {}).get(entry.id, viewed_version(store, entry.id))
            if seen not in (None, entry.version, entry_version(entry)):
                mark_entries_viewed(store, [entry])
                raise Moved(entry.id, describe([FileChange(entry.path, None, entry.text.encode())]))
            tx.update(entry, {"unreviewed": None, "approved_by": store.actor.name}, dated=False)
        entries = list(tx.touched.values())
        tx.subject = (
            subject_for("Approve", entries[0])
            if len(entries) == 1
            else f"Approve {counted(len(entries), 'entry')}"
        )
        tx.trailers.append(("Approved-By", store.actor.name))
    for entry in entries:
        forget_viewed(store, entry.id)
    return tx.result


def awaiting_approval(store: Store, ref: str) -> Proposal | Entry | Unsigned:
    """What `approve` takes a REF for: an unsigned change, an unreviewed entry or a proposal."""
    snapshot = store.snapshot()
    if unsigned := match_unsigned(snapshot, ref):
        return unsigned
    proposal = match_proposal(snapshot, ref)
    if not (proposal and is_named(ref, proposal)):
        with suppress(NotFound):
            entry = resolve(store, snapshot, ref)
            if entry.unreviewed or (not proposal and entry.kind != "proposal"):
                return entry
    return proposal or find_proposal(snapshot, ref)
