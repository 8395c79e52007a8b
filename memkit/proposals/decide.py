"""Approving, rejecting and withdrawing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, Unpack

from memkit.branches.proposals import Proposal
from memkit.memory.hand_edits import normalise
from memkit.merge.result import Conflict
from memkit.model.change import FileChange, WriteOptions, Written
from memkit.model.commit_message import CONTINUES
from memkit.model.document import is_conflict_marker
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import InvalidInput, NotFound, Refused, StateError
from memkit.model.guards.injection import instruction_in
from memkit.model.layout import area_of, forgotten_path
from memkit.model.policy import pair_entries
from memkit.model.refs import entry_names, named_by
from memkit.model.text import listed
from memkit.proposals.find import find_proposal, part_named
from memkit.proposals.preview import Preview, is_dispute, preview_of, refuse_outdated, refuse_unseen
from memkit.proposals.viewed import forget_viewed
from memkit.store import Store
from memkit.view import View
from memkit.view.handle import require_person
from memkit.write.secret_guard import ALLOWANCE
from memkit.write.transaction import Decision, Transaction

_KEPT_ON_WITHDRAWAL = ("id", "kind", "project", "status", "author", "session", "created", "part_of")


class ProposalConflict(StateError):
    code = "conflict"

    def __init__(self, proposal: Proposal, conflicts: Sequence[Conflict]) -> None:
        first = conflicts[0]
        place = first.id or first.path
        super().__init__(
            f"proposal {proposal.id} conflicts with main in {place}: {first.reason}",
            hint=f"resolve it in your editor with: memkit approve {proposal.id} --edit",
        )
        self.conflicts = list(conflicts)


def approve(
    store: Store,
    ref: str,
    *,
    only: Sequence[str] = (),
    edits: Mapping[str, str | None] | None = None,
    version: str | None = None,
    **options: Unpack[WriteOptions],
) -> Written:
    """Merge a proposal into `main`.

    `only` takes some of its entries, as does a REF that names one, and leaves the others as a
    proposal of their own. `edits` has the text that files should have instead, by path (None for
    no file), which also resolves their conflicts. `version` is that of the `Preview` that the
    person saw; by default, of their last.
    """
    require_person(store, "approve")
    with store.transaction("approve", **options) as tx:
        shown = preview_of(tx.view, find_proposal(tx.view, ref))
        proposal = shown.proposal
        only = only or part_named(proposal, ref)
        refuse_unseen(store, shown, version, edited=bool(edits))
        refuse_outdated(tx.view, proposal)
        for caution in shown.cautions:
            store.note("caution", caution)
        taken = split_changes(shown.changes, only)[0]
        _draft(tx, shown, taken, edits or {})
        if any(commit.message.value(ALLOWANCE) for commit in proposal.commits):
            tx.options["allow_secret"] = True
        conflicting = {conflict.path for conflict in shown.conflicts}
        as_proposed = [change for change in taken if change.path not in conflicting]
        tx.decision = _decision(tx, proposal, "approved", only)._replace(as_proposed=as_proposed)
    _close(store, proposal)
    return tx.result


def reject(store: Store, ref: str, reason: str, *, only: Sequence[str] = ()) -> Written:
    """Turn a proposal down. Whoever offers the same change again is given the reason."""
    return reject_step(store, ref, reason, only, continues=False)


def reject_step(
    store: Store, ref: str, reason: str, only: Sequence[str], *, continues: bool
) -> Written:
    """A rejection that may be the next step of a decision, which an undo then takes back whole."""
    require_person(store, "reject")
    refuse_blank(reason)
    with store.transaction("reject", reason=reason) as tx:
        tx.trailers.append((CONTINUES, "true" if continues else None))
        proposal = find_proposal(tx.view, ref, rejecting=True)
        tx.decision = _decision(tx, proposal, "rejected", only or part_named(proposal, ref))
    _close(store, proposal)
    return tx.result


def refuse_blank(reason: str) -> None:
    if not reason.strip():
        raise InvalidInput("a rejection needs a reason", hint="agents learn from it")


def withdraw(store: Store, ref: str, reason: str | None = None) -> Written:
    """Take back a proposal of one's own. It can be offered again."""
    with store.transaction("withdraw", reason=reason) as tx:
        proposal = find_proposal(tx.view, ref)
        if store.is_agent and proposal.record.author != store.actor.name:
            raise Refused(
                f"proposal {proposal.id} is by {proposal.record.author}, and this is {store.actor}",
                hint="only its proposer or a person can withdraw it",
            )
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
        tx.decision = Decision(proposal, "withdrawn")
    forget_viewed(store, proposal.id)
    return tx.result


def _close(store: Store, proposal: Proposal) -> None:
    forget_viewed(store, proposal.id)
    if is_dispute(proposal) and not View(store).settings.get("sync.auto"):
        store.note("next_step", "the other machines do not know yet", "tell them with: memkit sync")


def _decision(
    tx: Transaction,
    proposal: Proposal,
    status: Literal["approved", "rejected"],
    only: Sequence[str],
) -> Decision:
    taken, remainder = split_changes(proposal.changes, only)
    return Decision(proposal._replace(changes=taken), status, tx.caller.actor.name, remainder)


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
        # A marker that either side has is that side's own text.
        left = _markers(data) - (_markers(tx.read(path)) | _markers(tx.view.read(path)))
        if left:
            hint = "leave what should stand, without the markers"
            raise InvalidInput(f"{path}: a conflict marker is still in it: {min(left)}", hint=hint)
        before, after = try_entry(path, tx.read(path)), try_entry(path, data)
        if before and after and before.id != after.id:
            raise InvalidInput(f"the id must stay {before.id}")
        tx.put(path, data)
    # An edit that keeps or drops an entry outweighs what the proposal did to its marker.
    for change in tx.changes:
        id_ = change.path.removeprefix("forgotten/")
        entry = tx.view.get(id_) if area_of(change.path) == "forgotten" else None
        if entry and tx.read(entry.path) is not None:
            tx.put(change.path, None)


def _markers(content: bytes | None) -> Counter[str]:
    lines = (content or b"").decode(errors="replace").splitlines()
    return Counter(line for line in lines if is_conflict_marker(line) or line == "=======")


def split_changes(
    changes: list[FileChange], only: Sequence[str]
) -> tuple[list[FileChange], list[FileChange]]:
    """The changes to the named entries or files, and the others."""
    if not only:
        return changes, []
    revisions = pair_entries(changes)[0]
    paths = {change.path for change in changes if area_of(change.path) == "projects"}
    for ref in listed(only):
        found = named_by(ref, revisions, lambda revision: entry_names(revision.entry))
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
