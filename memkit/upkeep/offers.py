"""What upkeep has offered before, as the proposals' records tell it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from memkit.model.entry import Entry
from memkit.store.outside import pending_proposals
from memkit.store.pending import RECORDS

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot


class Offered(NamedTuple):
    """A proposal's record, and the ids of the entries that it was about."""

    record: Entry
    ids: frozenset[str]

    @property
    def is_declined(self) -> bool:
        """Rejected, or approved and then undone."""
        return self.record.status in ("rejected", "reverted")


def offers(snapshot: "Snapshot", field: str) -> Iterator[Offered]:
    """The proposals with ids in this field of their record, unless they may be made again."""
    pending = [proposal.record for proposal in pending_proposals(snapshot)]
    for record in (*snapshot.select(RECORDS), *pending):
        ids = record.fields.get(field)
        is_rejection_undone = record.status == "reverted" and not record.approved_by
        if isinstance(ids, list) and record.status != "withdrawn" and not is_rejection_undone:
            yield Offered(record, frozenset(map(str, ids)))
