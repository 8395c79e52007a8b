"""What a decision on a proposal writes to `main`, and what becomes of its branch."""

from typing import Any

from memkit.branches.pending import external_merges
from memkit.branches.proposals import PROPOSAL_RECORDS, Proposal, branch_tips, decided_commits
from memkit.git.commits import build_commit
from memkit.git.log import read_commits
from memkit.git.objects import diff_trees
from memkit.git.refs import RefMove, is_ancestor, merge_base, resolve
from memkit.git.runner import Git
from memkit.model.commit_message import Message, standard_trailers
from memkit.model.entry import Entry
from memkit.model.entry_text import revise, try_entry
from memkit.model.ids import derived_id
from memkit.model.layout import area_of
from memkit.model.policy import pair_entries
from memkit.model.times import stamp
from memkit.repo.local_state import RECORDED
from memkit.repo.ref_update import update_refs
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.write.fingerprint import fingerprint_of, text_digests
from memkit.write.to_proposal import proposal_message, propose_again, title_for
from memkit.write.transaction import Decision, Draft, Transaction

# A record on a branch is the proposer's word, so it cannot bring a verdict of its own.
_VERDICT = (
    *("approved_by", "rejected_by", "reason", "parts", "merged", "rest", "other_files"),
    *("pinned", "supersedes"),
)
# More would not fit in a header.
MOST_LISTED = 1000


def record_decision(tx: Transaction, decision: Decision) -> tuple[Message, list[str]]:
    """Add the decided record to a checked transaction, and see to the proposal's branch.

    The result is the commit's message, and its parents after the first.
    """
    proposal, store = decision.proposal, tx.store
    fields: dict[str, Any] = {"merged": decision.merged, **_partial_fields(tx.view, decision)}
    merged = []
    if decision.status == "approved":
        if not decision.remainder and not decision.is_external and _replays_alike(tx, proposal):
            merged = [_with_edits(tx, decision)]
        _mark_approved(tx, decision)
    if decision.merged:
        _drop_stale_records(tx, proposal)
    else:
        fields["reason"] = tx.reason
    if decision.by:
        fields[f"{decision.status}_by"] = decision.by
    record = write_decision(tx, proposal, decision.status, **fields)
    tx.touched = {record.id: record} | tx.touched

    def branch_moves(commit: str) -> list[RefMove]:
        moves = [] if decision.merged else branch_removal(store, proposal.branch, proposal.tip)
        if decision.remainder:
            moves.append(_propose_remainder(tx, decision, fields["rest"], commit))
        return moves

    tx.branch_moves = branch_moves
    ids = record.texts("entries") if decision.status == "approved" else ()
    trailers = [
        *standard_trailers(tx.op, ids, store.actor.name, tx.caller.session),
        ("Memkit-Proposal", record.id),
        ("Proposed-By", record.author),
        ("Approved-By", record.approved_by),
        ("Rejected-By", record.fields.get("rejected_by")),
        *tx.trailers,
    ]
    return Message(f"{tx.op.capitalize()}: {record.title}", tx.reason, trailers), merged


def _drop_stale_records(tx: Transaction, proposal: Proposal) -> None:
    """Two machines' remainders of a proposal share an id. Plain git may bring both records."""
    for path, _, _ in diff_trees(tx.store.git, proposal.base, proposal.tip, ["proposals/"]):
        brought = try_entry(path, tx.read(path))
        served = tx.view.get(brought.id) if brought and brought.status == "pending" else None
        if served and served.path != path:
            tx.put(path, None)


def _partial_fields(view: View, decision: Decision) -> dict[str, Any]:
    if not decision.remainder:
        return {}
    revisions, others = pair_entries(decision.proposal.changes)
    paths = [c.path for c in others if area_of(c.path) not in ("projects", "forgotten")]
    # Another machine's remainder may be here without the decision that left it.
    taken = {branch.rpartition("-")[2] for branch in branch_tips(view)}
    rest = remainder_id(decision.proposal.id)
    while rest in taken:
        rest = remainder_id(rest)
    return {
        "title": title_for(revisions) if revisions else decision.proposal.record.title,
        "rest": rest,
        "other_files": paths[:MOST_LISTED] or None,
    }


def _propose_remainder(tx: Transaction, decision: Decision, id_: str, commit: str) -> RefMove:
    proposal, revisions = decision.proposal, pair_entries(decision.remainder)[0]
    fields = {
        "id": id_,
        "title": title_for(revisions) if revisions else proposal.record.title,
        "part_of": proposal.record.fields.get("part_of", proposal.id),
    }
    tx.store.note("waiting", f"what is left waits in proposal {id_}")
    # From the old base, so that a conflict with `main` is still seen as one.
    return propose_again(tx, proposal.record, fields, proposal.base or commit, decision.remainder)


def _replays_alike(tx: Transaction, proposal: Proposal) -> bool:
    """Whether an approval may be a merge. A rebase drops merges and replays what they merged.

    So the branch must hold no merge, and no commit but those that are being approved.
    """
    is_linear = all(len(commit.parents) == 1 for commit in proposal.commits)
    return is_linear and is_ancestor(tx.store.git, str(proposal.base), tx.view.commit)


def _with_edits(tx: Transaction, decision: Decision) -> str:
    """The branch's tip, after a commit of the approver's edits if any: a rebase keeps that."""
    proposal, proposed = decision.proposal, set(decision.as_proposed)
    paths = [change.path for change in proposed.symmetric_difference(tx.changes)]
    kept = {change.path for change in proposed}
    paths += [c.path for c in proposal.changes if c.path not in kept and c.new != tx.read(c.path)]
    if not (files := {path: tx.read(path) for path in paths if area_of(path) != "projects"}):
        return proposal.tip
    subject = f"Edit before approval: {proposal.record.title}"
    message = proposal_message(tx, proposal.record, subject).render()
    return build_commit(tx.store.git, tx.store.identity, message, files, [proposal.tip])


def _mark_approved(tx: Transaction, decision: Decision) -> None:
    """Say in each entry that was approved, and is still as it was then, who approved it."""
    if decision.is_external and tx.view.is_signed:
        return  # There, only a signature says who approved.
    proposed = {revision.entry.id for revision in decision.proposal.revisions}
    for revision in pair_entries(decision.proposal.changes if decision.is_external else tx.changes)[
        0
    ]:
        new = revision.new
        if not new or area_of(new.path) != "memory" or revision.is_sighting:
            continue
        if new.unreviewed and revision.changes_only_cues:
            continue
        is_superseded = new.archived and new.id not in proposed
        if tx.read(new.path) == new.text.encode() and not is_superseded:
            tx.update(new, {"approved_by": decision.by, "unreviewed": None}, dated=False)


def next_external_approval(store: StoreHandle) -> Transaction | None:
    """A transaction that records a proposal which plain git merged, if one is unrecorded."""
    view = View(store)
    if (merge := next(external_merges(view), None)) is None:
        return None
    reason = f"merged outside memkit in {merge.after.id[:8]}"
    tx = Transaction(view, "approve", "", {"reason": reason})
    tx.set_session(None)
    span = f"{merge.before}..{merge.after.id}"
    tx.decision = Decision(
        merge.proposal, "approved", merge.approver, is_external=True, merged=span
    )
    return tx


def delete_decided_branches(store: StoreHandle) -> bool:
    """Whether none is left."""
    view = View(store)
    tips = branch_tips(view)
    decided = decided_commits(view.select(PROPOSAL_RECORDS)) if tips else set()
    removals = [branch_removal(store, name, tip) for name, tip in tips.items() if tip in decided]
    if moves := [move for removal in removals for move in removal]:
        update_refs(store.repository, moves)
    return all(removals)


def write_decision(draft: Draft, proposal: Proposal, status: str, **fields: Any) -> Entry:
    """Put the proposal's record into the draft, decided."""
    offer = fingerprint_of(proposal.changes, proposal.record.title, proposal.record.body)
    texts = (text_digests(r.new_text) for r in proposal.revisions if r.new_text)
    parts = [*sorted(offer.parts), *sorted(offer.additions.union(*texts) - offer.parts)]
    verdict = dict.fromkeys(_VERDICT) | {
        "status": status,
        "updated": stamp(),
        "branch": proposal.branch,
        "tip": proposal.tip,
        # Another clone may hold the branch at one of these, and never get to see the tip.
        "commits": [commit.id for commit in proposal.commits[1:]] or None,
        "change": offer.digest,
        "parts": parts[: 2 * MOST_LISTED] if status == "rejected" else None,
        "entries": [revision.entry.id for revision in proposal.revisions][:MOST_LISTED] or None,
    }
    record = revise(draft.view.get(proposal.id) or proposal.record, verdict | fields)
    draft.put(record.path, record.text)
    return record


def remainder_id(proposal_id: str) -> str:
    """The id of the proposal that holds what a decision in part left open."""
    return derived_id("rest", proposal_id)


def covers(record: Entry, key: str) -> bool:
    """Whether a decision was about an entry or a file, which `key` names as `by_entry` does."""
    if key.startswith("/"):
        return "rest" not in record.fields or key[1:] in record.texts("other_files")
    ids = record.texts("entries")
    return key in ids or len(ids) >= MOST_LISTED


def fork_point(git: Git, record: Entry, state: str, main: str) -> str | None:
    """The commit from which a decided branch's changes count, up to its commit `state`.

    None if this clone lacks the branch.
    """
    if not resolve(git, state):
        return None
    own = {*record.texts("tip"), *record.texts("commits")}
    for commit in read_commits(git, "--first-parent", f"-{len(own) + 1}", state):
        if commit.id not in own:
            return commit.id
        if len(commit.parents) > 1:  # The branch took `main` in.
            return merge_base(git, main, state)
    return None


def branch_removal(store: StoreHandle, branch: str, tip: str) -> list[RefMove]:
    """The move that deletes a decided branch; none while somebody has it checked out."""
    ref = f"refs/heads/{branch}"
    heads = (store.repository.common_dir / "worktrees").glob("*/HEAD")
    if store.repository.checked_out() == ref or any(
        h.read_text("utf-8", "replace").strip() == f"ref: {ref}" for h in heads
    ):
        store.note(
            "caution",
            f"{branch} is decided, and goes once it is no longer checked out: git switch main",
        )
        store.local.write(RECORDED, {})
        return []
    return [RefMove(ref, tip, None)]
