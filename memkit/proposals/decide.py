"""Approving, rejecting and withdrawing."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from memkit.git.commits import build_commit
from memkit.git.refs import is_ancestor
from memkit.memory.hand_edits import normalise
from memkit.merge.result import Conflict
from memkit.model.change import FileChange
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import InvalidInput, NotFound, Refused, StateError
from memkit.model.guards.injection import instruction_in
from memkit.model.layout import area_of, forgotten_path
from memkit.model.policy import pair_entries
from memkit.model.text import listed
from memkit.model.written import Written
from memkit.proposals.find import find_proposal, names, part_named
from memkit.proposals.preview import Preview, preview_of, refuse_outdated, refuse_unseen
from memkit.proposals.viewed import forget_viewed
from memkit.read.handle import require_person
from memkit.read.opt_out import refuse_if_opted_out
from memkit.read.proposal_branches import Proposal
from memkit.write.decisions import (
    MOST_LISTED,
    branch_removal,
    decision_message,
    mark_approved,
    rest_id,
    write_decision,
)
from memkit.write.gate import refuse_denied
from memkit.write.provenance import archive_superseded
from memkit.write.secret_guard import ALLOWANCE, refuse_secrets
from memkit.write.signature import needs_signature
from memkit.write.to_main import build_commit_on_main, update_main
from memkit.write.to_proposal import propose_again, title_for
from memkit.write.transaction import Transaction
from memkit.write.validation import validate

if TYPE_CHECKING:
    from memkit.model.written import WriteOptions
    from memkit.read.snapshot import Snapshot
    from memkit.store import Store

_KEPT_ON_WITHDRAWAL = ("id", "kind", "project", "status", "author", "session", "created", "part_of")
_MARKER = b"\n<<<<<<< "


class ProposalConflict(StateError):
    code = "conflict"

    def __init__(self, proposal: Proposal, conflicts: Sequence[Conflict]) -> None:
        first = conflicts[0]
        place = first.id or first.path
        super().__init__(
            f"proposal {proposal.id} conflicts with main in {place}: {first.reason}",
            hint=f"settle it in your editor with: memkit approve {proposal.id} --edit",
        )
        self.conflicts = list(conflicts)


def approve(
    store: "Store",
    ref: str,
    *,
    only: Sequence[str] = (),
    edits: Mapping[str, str | None] | None = None,
    version: str | None = None,
    **options: "Unpack[WriteOptions]",
) -> Written:
    """Merge a proposal into `main`.

    `only` takes some of its entries, as does a REF that names one, and leaves the rest as a
    proposal of their own. `edits` has the text that files should have instead, by path (None for
    no file), which also settles their conflicts. `version` is that of the `Preview` that the
    person saw; by default, of their last.
    """
    require_person(store, "approve")
    with store.writing() as snapshot:
        shown = preview_of(snapshot, find_proposal(snapshot, ref))
        proposal = shown.proposal
        only = only or part_named(proposal, ref)
        refuse_unseen(store, shown, version, edited=bool(edits))
        refuse_outdated(snapshot, proposal)
        for caution in shown.cautions:
            store.note(caution)
        refuse_if_opted_out(store, snapshot)
        taken = split_changes(shown.changes, only)[0]
        tx = Transaction(store, snapshot, "approve", "", options)
        _draft(tx, shown, taken, edits or {})
        if any(commit.message.value(ALLOWANCE) for commit in proposal.commits):
            options["allow_secret"] = True
        refuse_secrets(tx)
        validate(tx)
        approved = tx.changes
        edited = _edited_files(tx, shown, taken)
        archive_superseded(tx)
        mark_approved(tx, approved, store.actor.name)
        return _decide(tx, proposal, "approved", only, edited, approved_by=store.actor.name)


def reject(store: "Store", ref: str, reason: str, *, only: Sequence[str] = ()) -> Written:
    """Turn a proposal down. Whoever offers the same change again is given the reason."""
    require_person(store, "reject")
    if not reason.strip():
        raise InvalidInput("a rejection needs a reason", hint="agents learn from it")
    with store.writing() as snapshot:
        proposal = find_proposal(snapshot, ref, rejecting=True)
        tx = Transaction(store, snapshot, "reject", "", {"reason": reason})
        refuse_secrets(tx)
        return _decide(
            tx,
            proposal,
            "rejected",
            only or part_named(proposal, ref),
            rejected_by=store.actor.name,
        )


def withdraw(store: "Store", ref: str, reason: str | None = None) -> Written:
    """Take back a proposal of one's own. It can be offered again."""
    with store.writing() as snapshot:
        proposal = find_proposal(snapshot, ref)
        refuse_denied(store, snapshot)
        if store.is_agent and proposal.record.author != store.actor.name:
            raise Refused(
                f"proposal {proposal.id} is by {proposal.record.author}, and this is {store.actor}",
                hint="only its proposer or a person can withdraw it",
            )
        tx = Transaction(store, snapshot, "withdraw", "", {"reason": reason})
        refuse_secrets(tx)
        if store.is_agent:
            # The record goes to `main`, and no person has read the agent's words in it.
            title = "(withheld)" if instruction_in(proposal.record.title) else proposal.record.title
            known = {
                name: None for name in proposal.record.fields if name not in _KEPT_ON_WITHDRAWAL
            }
            proposal = proposal._replace(
                record=revise(proposal.record, known | {"title": title}, body="")
            )
            tx.reason = None if instruction_in(reason or "") else reason
        return _decide(tx, proposal, "withdrawn", [])


def _draft(
    tx: Transaction, shown: Preview, taken: list[FileChange], edits: Mapping[str, str | None]
) -> None:
    if links := shown.proposal.links:
        raise InvalidInput(f"{links[0]}: symlinks are not allowed", hint="remove it on the branch")
    paths = {change.path for change in taken}
    if stray := edits.keys() - paths - {conflict.path for conflict in shown.conflicts}:
        raise InvalidInput(f"the proposal does not change {min(stray)}")
    if open_ := [c for c in shown.conflicts if c.path in paths and c.path not in edits]:
        raise ProposalConflict(shown.proposal, open_)
    for change in taken:
        tx.put(change.path, change.new)
    for path, text in edits.items():
        data = (
            None if text is None else normalise(path, text.encode(errors="replace"), tx.read(path))
        )
        if data and _MARKER in b"\n" + data and _MARKER not in (tx.read(path) or b""):
            hint = "leave what should stand, without the markers"
            raise InvalidInput(f"{path}: a conflict marker is still in it", hint=hint)
        before, after = try_entry(path, tx.read(path)), try_entry(path, data)
        if before and after and before.id != after.id:
            raise InvalidInput(f"the id must stay {before.id}")
        tx.put(path, data)
    # An edit that keeps or drops an entry outweighs what the proposal did to its marker.
    for change in tx.changes:
        id_ = change.path.removeprefix("forgotten/")
        entry = tx.snapshot.get(id_) if area_of(change.path) == "forgotten" else None
        if entry and tx.read(entry.path) is not None:
            tx.put(change.path, None)


def split_changes(
    changes: list[FileChange], only: Sequence[str]
) -> tuple[list[FileChange], list[FileChange]]:
    """The changes to the named entries or files, and the others."""
    if not only:
        return changes, []
    revisions = pair_entries(changes)[0]
    paths = {change.path for change in changes if area_of(change.path) == "projects"}
    for ref in listed(only):
        found = [revision for revision in revisions if ref and names(ref, revision.entry)]
        if len(found) != 1 and ref not in {change.path for change in changes}:
            raise NotFound(
                f"'{ref}' does not name one entry of the proposal",
                hint="see them with: memkit diff PROPOSAL",
            )
        paths |= {ref, *(entry.path for revision in found for entry in revision if entry)}
        paths |= {forgotten_path(revision.entry.id) for revision in found}
    path_of = {revision.entry.id: revision.entry.path for revision in revisions}
    for entry in (revision.entry for revision in revisions):
        for id_ in path_of.keys() & entry.supersedes:
            if (entry.path in paths) != (path_of[id_] in paths):
                raise InvalidInput(
                    f"{entry.id} supersedes {id_}", hint="decide on the two together"
                )
    taken = [change for change in changes if change.path in paths]
    return taken, [change for change in changes if change.path not in paths]


def _edited_files(
    tx: Transaction, shown: Preview, taken: list[FileChange]
) -> dict[str, bytes | None]:
    """The files that the person changed, or settled a conflict in, on the way to approval."""
    proposed = {change.path: change.new for change in taken}
    settled = {conflict.path for conflict in shown.conflicts}
    drafted = {path: tx.read(path) for path in [*proposed, *(c.path for c in tx.changes)]}
    return {
        path: new
        for path, new in drafted.items()
        if path in settled or new != proposed.get(path, b"")
    }


def _decide(
    tx: Transaction,
    proposal: Proposal,
    status: str,
    only: Sequence[str],
    edited: Mapping[str, bytes | None] | None = None,
    **fields: Any,
) -> Written:
    store, snapshot = tx.store, tx.snapshot
    entries = tuple(tx.touched.values())
    taken, rest = split_changes(proposal.changes, only)
    proposal = proposal._replace(changes=taken)
    if rest:
        revisions, others = pair_entries(taken)
        fields["title"] = title_for(revisions) if revisions else proposal.record.title
        fields["rest"] = rest_id(proposal.id)
        paths = [c.path for c in others if area_of(c.path) not in ("projects", "forgotten")]
        fields["other_files"] = paths[:MOST_LISTED] or None
    record = write_decision(tx, proposal, status, reason=tx.reason, **fields)
    message = decision_message(store, tx.op, record, tx.caller.session)
    message = message._replace(trailers=[*message.trailers, *tx.trailers])
    merged = []
    if status == "approved" and not rest and _replays_alike(snapshot, proposal):
        merged = [_edit_commit(tx, proposal, edited) if edited else proposal.tip]
    sign = needs_signature(snapshot, tx.changes, tx.op)
    commit = build_commit_on_main(store, snapshot, message, tx.changes, merged, sign=sign)
    moves = branch_removal(store, proposal.branch, proposal.tip)
    if rest:
        revisions = pair_entries(rest)[0]
        about = {
            "id": rest_id(proposal.id),
            "title": title_for(revisions) if revisions else proposal.record.title,
            "part_of": proposal.record.fields.get("part_of", proposal.id),
        }
        # From the old base, so that a conflict with `main` is still seen as one.
        base = proposal.base or commit
        moves.append(propose_again(store, snapshot, proposal.record, about, base, rest))
        store.note(f"the rest waits in proposal {rest_id(proposal.id)}")
    update_main(store, snapshot, commit, tx.changes, moves=moves)
    forget_viewed(store, proposal.id)
    return Written(tx.op, (record, *entries), commit)


def _replays_alike(snapshot: "Snapshot", proposal: Proposal) -> bool:
    """Whether an approval may be a merge. A rebase drops merges and replays what they merged.

    So the branch must hold no merge, and no commit but those that are being approved.
    """
    is_linear = all(len(commit.parents) == 1 for commit in proposal.commits)
    return is_linear and is_ancestor(snapshot.repository.git, str(proposal.base), snapshot.commit)


def _edit_commit(tx: Transaction, proposal: Proposal, files: Mapping[str, bytes | None]) -> str:
    """The person's edits as the branch's last commit, where a rebase keeps them."""
    message = tx.message(f"Edit before approval: {proposal.record.title}", "propose")
    about = [("Memkit-Proposal", proposal.id), ("Proposed-By", proposal.record.author)]
    text = message._replace(trailers=[*message.trailers, *about]).render()
    return build_commit(tx.store.git, tx.store.identity, text, files, [proposal.tip])
