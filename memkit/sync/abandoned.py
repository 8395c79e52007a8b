"""Proposals whose branch somebody deleted on the remote, as a host does for a closed request."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from memkit.store.committing import build_on_main, land_on_main
from memkit.store.draft import Draft
from memkit.store.outside import pending_proposals
from memkit.store.records import branch_removal, decision_message, write_decision

if TYPE_CHECKING:
    from memkit.store.store import Store


def withdraw_deleted(store: "Store", deleted: Mapping[str, str]) -> list[str]:
    """Record them as withdrawn, or every clone would push them back. The caller holds the lock."""
    notices = []
    for proposal in pending_proposals(store.snapshot()):
        if deleted.get(proposal.branch) != proposal.tip:
            continue
        snapshot = store.snapshot()
        draft = Draft(snapshot)
        reason = "its branch was deleted on the remote"
        record = write_decision(draft, proposal, "withdrawn", reason=reason)
        message = decision_message(store, "withdraw", record)
        commit = build_on_main(store, snapshot, message, draft.changes)
        moves = branch_removal(store, proposal.branch, proposal.tip)
        land_on_main(store, snapshot, commit, draft.changes, moves=moves)
        notices.append(
            f"proposal {record.id} ({record.title}) is withdrawn, since {reason}; "
            f"to see what it held: git show {proposal.tip[:10]}"
        )
    return notices
