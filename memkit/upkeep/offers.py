"""What upkeep has offered before, as the proposals' records tell it."""

from collections.abc import Iterator
from typing import NamedTuple

from memkit.branches.pending import pending_proposals
from memkit.branches.proposals import PROPOSAL_RECORDS
from memkit.model.entry import Entry
from memkit.proposals.decide import withdraw
from memkit.proposals.preview import why_outdated
from memkit.store import Store
from memkit.view import View


class Offered(NamedTuple):
    """A proposal's record, and the ids of the entries that it was about."""

    record: Entry
    ids: frozenset[str]

    @property
    def is_declined(self) -> bool:
        """Rejected, or approved and then undone."""
        return self.record.status in ("rejected", "reverted")


def offers(store: Store, field: str, *, dry_run: bool) -> list[Offered]:
    """The proposals with ids in this field of their record, unless they may be made again.

    Those that are outdated are withdrawn, to make way for new ones.
    """
    view, pending = View(store), []
    for proposal in pending_proposals(view):
        is_own = not store.is_agent or proposal.record.author == store.actor.name
        is_of_kind = field in proposal.record.fields
        if is_own and is_of_kind and (why := why_outdated(view, proposal)):
            if not dry_run:
                withdraw(store, proposal.id, why)
            store.note(
                "done", f"{'would withdraw' if dry_run else 'withdrew'} {proposal.id}: {why}"
            )
        else:
            pending.append(proposal.record)
    return list(_standing([*view.renewed().select(PROPOSAL_RECORDS), *pending], field))


def _standing(records: list[Entry], field: str) -> Iterator[Offered]:
    for record in records:
        ids = record.fields.get(field)
        is_rejection_undone = record.status == "reverted" and not record.approved_by
        if isinstance(ids, list) and record.status != "withdrawn" and not is_rejection_undone:
            yield Offered(record, frozenset(map(str, ids)))
