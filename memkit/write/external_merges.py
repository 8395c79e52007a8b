"""Completing the records of proposals that were merged outside memkit."""

from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memkit.store import Store


def settle(store: "Store") -> None:
    """Record such merges, and delete decided branches. The caller holds the write lock."""
    if store.local.read("settled").get("main") == store.repository.main():
        return
    from memkit.repo.checkout import UnsavedEdit

    with suppress(UnsavedEdit):  # It can wait for a later write.
        _record_arrivals(store)
        if _delete_decided_branches(store):
            store.local.write("settled", {"main": store.repository.main()})


def _record_arrivals(store: "Store") -> None:
    from memkit.read.open_proposals import arrivals
    from memkit.write.decisions import decision_message, mark_approved, write_decision
    from memkit.write.to_main import build_on_main, land_on_main
    from memkit.write.transaction import Draft

    # One at a time, since two branches may share a record that only the first can have.
    while arrival := next(arrivals(snapshot := store.snapshot()), None):
        draft = Draft(snapshot)
        merged = f"{arrival.before}..{arrival.after.id}"
        record = write_decision(
            draft, arrival.proposal, "approved", approved_by=arrival.approver, merged=merged
        )
        if not snapshot.is_signed:  # There, only a signature says who approved.
            mark_approved(draft, arrival.proposal.changes, arrival.approver)
        message = decision_message(store, "approve", record)
        message = message._replace(reason=f"merged outside memkit in {arrival.after.id[:8]}")
        commit = build_on_main(store, snapshot, message, draft.changes)
        land_on_main(store, snapshot, commit, draft.changes)
        store.note(f"recorded proposal {record.id} as approved: it was merged with git")


def _delete_decided_branches(store: "Store") -> bool:
    """Whether none is left."""
    from memkit.read.proposal_branches import RECORDS, branch_tips, decided_commits
    from memkit.repo.ref_update import land
    from memkit.write.decisions import branch_removal

    snapshot = store.snapshot()
    tips = branch_tips(snapshot)
    decided = decided_commits(snapshot.select(RECORDS)) if tips else set()
    removals = [
        branch_removal(store, branch, tip) for branch, tip in tips.items() if tip in decided
    ]
    if moves := [move for removal in removals for move in removal]:
        land(store.repository, moves)
    return all(removals)
