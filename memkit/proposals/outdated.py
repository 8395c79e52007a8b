"""Proposals that merge duplicates, which hold only while those stay as they were."""

from typing import TYPE_CHECKING

from memkit.merge.entry_parts import changed_text, parts_of
from memkit.model.entry import Entry
from memkit.model.errors import Outdated
from memkit.store.pending import Proposal

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot

# The record's field with the id of the entry that stays, and then those of its duplicates.
MERGES = "merges"


def changed_duplicate(snapshot: "Snapshot", proposal: Proposal) -> Entry | None:
    """A duplicate that says something else now than when its wording was taken over."""
    ids = proposal.record.texts(MERGES)[1:]
    for old, _ in proposal.revisions if ids else ():
        now = snapshot.get(old.id) if old and old.id in ids else None
        if old and now and changed_text(parts_of(old), parts_of(now)):
            return now
    return None


def refuse_outdated_merge(snapshot: "Snapshot", proposal: Proposal) -> None:
    if entry := changed_duplicate(snapshot, proposal):
        raise Outdated(
            f"{entry.id} has changed since this merge was proposed, which would archive the change",
            hint="propose the merge anew with: memkit consolidate",
        )
