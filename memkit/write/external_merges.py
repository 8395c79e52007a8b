"""Completing the records of proposals that were merged outside memkit."""

from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memkit.store import Store


def record_external_merges(store: "Store") -> None:
    """Record such merges, and delete decided branches. The caller holds the write lock."""
    if store.local.read("settled").get("main") == store.repository.main():
        return
    from memkit.repo.checkout import UnsavedEdit

    with suppress(UnsavedEdit):  # It can wait for a later write.
        _record_arrivals(store)
        if _delete_decided_branches(store):
            store.local.write("settled", {"main": store.repository.main()})


def _record_arrivals(store: "Store") -> None:
    from memkit.read.open_proposals import external_merges
    from memkit.write.decisions import decision_message, mark_approved, write_decision
    from memkit.write.to_main import build_commit_on_main, update_main
    from memkit.write.transaction import Draft

    # One at a time, since two branches may share a record that only the first can have.
    while merge := next(external_merges(snapshot := store.snapshot()), None):
        draft = Draft(snapshot)
        merged = f"{merge.before}..{merge.after.id}"
        record = write_decision(
            draft, merge.proposal, "approved", approved_by=merge.approver, merged=merged
        )
        if not snapshot.is_signed:  # There, only a signature says who approved.
            mark_approved(draft, merge.proposal.changes, merge.approver)
        message = decision_message(store, "approve", record)
        message = message._replace(reason=f"merged outside memkit in {merge.after.id[:8]}")
        commit = build_commit_on_main(store, snapshot, message, draft.changes)
        update_main(store, snapshot, commit, draft.changes)
        store.note(f"recorded proposal {record.id} as approved: it was merged with git")


def _delete_decided_branches(store: "Store") -> bool:
    """Whether none is left."""
    from memkit.read.proposal_branches import PROPOSAL_RECORDS, branch_tips, decided_commits
    from memkit.repo.ref_update import update_refs
    from memkit.write.decisions import branch_removal

    snapshot = store.snapshot()
    tips = branch_tips(snapshot)
    decided = decided_commits(snapshot.select(PROPOSAL_RECORDS)) if tips else set()
    removals = [
        branch_removal(store, branch, tip) for branch, tip in tips.items() if tip in decided
    ]
    if moves := [move for removal in removals for move in removal]:
        update_refs(store.repository, moves)
    return all(removals)
