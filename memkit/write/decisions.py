"""What a decision on a proposal writes to `main`, and what becomes of its branch."""

from typing import TYPE_CHECKING, Any

from memkit.git.log import read_commits
from memkit.git.refs import RefMove, merge_base, resolve
from memkit.git.runner import Git
from memkit.model.change import FileChange
from memkit.model.commit_message import Message, standard_trailers
from memkit.model.entry import Entry
from memkit.model.entry_text import revise
from memkit.model.ids import derived_id
from memkit.model.policy import pair_entries
from memkit.model.times import stamp
from memkit.read.proposal_branches import Proposal
from memkit.write.fingerprint import fingerprint_of, text_digests

if TYPE_CHECKING:
    from memkit.store import Store
    from memkit.write.transaction import Draft

# A record on a branch is the proposer's word, so it cannot bring a verdict of its own.
_VERDICT = (
    *("approved_by", "rejected_by", "reason", "parts", "merged", "rest", "other_files"),
    *("pinned", "supersedes"),
)
# More would not fit in a header.
MOST_LISTED = 1000


def write_decision(draft: "Draft", proposal: Proposal, status: str, **fields: Any) -> Entry:
    """Put the proposal's record into the draft, decided."""
    offer = fingerprint_of(proposal.changes, proposal.record.title, proposal.record.body)
    texts = (text_digests(r.new_text) for r in proposal.revisions if r.new_text)
    parts = [*sorted(offer.parts), *sorted(set().union(*texts))]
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
    record = revise(draft.snapshot.get(proposal.id) or proposal.record, verdict | fields)
    draft.put(record.path, record.text)
    return record


def rest_id(proposal_id: str) -> str:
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


def mark_approved(draft: "Draft", changes: list[FileChange], approver: str) -> None:
    """Say in each entry that these changes wrote, and that the draft has, who approved it."""
    for revision in pair_entries(changes)[0]:
        new = revision.new
        is_current = new and draft.read(new.path) == new.text.encode()
        if new and is_current and new.path.startswith("memory/") and not revision.is_sighting:
            draft.update(new, {"approved_by": approver, "unreviewed": None}, dated=False)


def decision_message(store: "Store", op: str, record: Entry, session: str | None = None) -> Message:
    ids = record.texts("entries") if op == "approve" else ()
    return Message(
        f"{op.capitalize()}: {record.title}",
        record.fields.get("reason"),
        [
            *standard_trailers(op, ids, store.actor.name, session),
            ("Memkit-Proposal", record.id),
            ("Proposed-By", record.author),
            ("Approved-By", record.approved_by),
            ("Rejected-By", record.fields.get("rejected_by")),
        ],
    )


def branch_removal(store: "Store", branch: str, tip: str) -> list[RefMove]:
    """The move that deletes a decided branch; none while somebody has it checked out."""
    ref = f"refs/heads/{branch}"
    heads = (store.repository.common_dir / "worktrees").glob("*/HEAD")
    if store.repository.checked_out() == ref or any(
        h.read_text().strip() == f"ref: {ref}" for h in heads
    ):
        store.note(
            f"{branch} is decided, and goes once it is no longer checked out: git switch main"
        )
        store.local.write("settled", {})
        return []
    return [RefMove(ref, tip, None)]
