"""Opening a proposal, and adding to one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any

from memkit.branches.pending import pending_proposals
from memkit.branches.proposals import CONFLICT_TRAILER, SYNC_AUTHOR, Proposal
from memkit.git.commits import build_commit
from memkit.git.objects import read_files
from memkit.git.refs import RefMove
from memkit.model.change import FileChange
from memkit.model.commit_message import Message, standard_trailers
from memkit.model.entry import Entry
from memkit.model.entry_text import revise
from memkit.model.errors import BadFile, NotFound, Outdated, Refused
from memkit.model.files.project import parse_project, render_project
from memkit.model.ids import derived_id, new_id
from memkit.model.layout import area_of
from memkit.model.limits import TITLE_CHARACTERS
from memkit.model.policy import Revision, by_entry, content_of, pair_entries
from memkit.model.refs import entry_names, named_by, the_one
from memkit.model.times import stamp
from memkit.queries.entries import resolve
from memkit.repo.ref_update import update_refs
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.write.background import after_write
from memkit.write.transaction import Draft, ProposalRequest, Transaction

if TYPE_CHECKING:
    from memkit.merge.result import Merged

_KEPT_WHEN_PROPOSED_AGAIN = ("title", "project", "author", "session", "held")


def open_proposal(tx: Transaction, reasons: list[str]) -> tuple[str, str | None]:
    """Put a transaction on a branch. The result is the proposal's id, and the commit if any."""
    if tx.revising:
        return tx.revising.id, _append(tx, tx.revising, tx.changes, reasons)
    request = tx.request or ProposalRequest()
    waiting = pending_proposals(tx.view)
    said = _said(tx.changes) or {(tx.subject, request.rationale)}
    for other in waiting:
        if said <= (_said(other.changes) or {(other.record.title, other.record.body)}):
            tx.store.note("waiting", f"this change already waits in proposal {other.id}")
            tx.touched = {
                r.entry.id: r.entry for r in other.revisions if r.entry.title in _titles(tx)
            }
            return other.id, None
    id_ = _gathering_id(tx, waiting)
    if gathering := next((proposal for proposal in waiting if proposal.id == id_), None):
        from memkit.merge.trees import merge_changes

        # Where the session has changed its mind, the later write holds.
        merged = merge_changes(tx.changes, on_main(tx.view, gathering).changes)
        for change in merged.changes:
            tx.put(change.path, change.new)
        return id_, _append(tx, gathering, tx.changes, reasons)
    caller = tx.caller
    projects = {entry.project for entry in tx.touched.values()}
    fields = {
        "id": id_,
        "title": tx.subject[:TITLE_CHARACTERS],
        "project": projects.pop() if len(projects) == 1 else caller.project,
        "author": caller.actor.name,
        "session": caller.session,
        "held": reasons,
        **request.fields,
    }
    record = new_record(tx.view, fields, request.rationale or tx.reason or "")
    move = build_proposal(
        tx.store, tx.view.commit, record, tx.changes, proposal_message(tx, record)
    )
    if tx.request:
        tx.touched = {record.id: record} | tx.touched
    return record.id, _move_branch(tx, move)


def new_record(view: View, fields: Mapping[str, Any], rationale: str) -> Entry:
    """The record of a new proposal. `fields` has at least its title, project and author."""
    return Draft(view).create({**fields, "kind": "proposal", "status": "pending"}, rationale)


def propose_again(
    tx: Transaction, old: Entry, fields: Mapping[str, Any], base: str, changes: Sequence[FileChange]
) -> RefMove:
    """The move that opens a proposal with changes of an earlier one, whose record is `old`."""
    kept = {name: old.fields.get(name) for name in _KEPT_WHEN_PROPOSED_AGAIN}
    record = new_record(tx.view, {**kept, **fields}, old.body)
    return build_proposal(tx.store, base, record, changes)


def build_proposal(
    store: StoreHandle,
    base: str,
    record: Entry,
    changes: Sequence[FileChange],
    message: Message | None = None,
) -> RefMove:
    """A proposal's first commit, and the move that would create its branch."""
    if message is None:
        ids = [revision.entry.id for revision in pair_entries(changes)[0]]
        is_conflict = record.author == SYNC_AUTHOR
        trailers = [
            *standard_trailers("propose", ids, store.actor.name, None),
            ("Memkit-Proposal", record.id),
            ("Proposed-By", record.author),
            (CONFLICT_TRAILER, next(iter(by_entry(changes)), record.id) if is_conflict else None),
        ]
        reason = "; ".join(record.texts("held")) if is_conflict else None
        message = Message(f"Propose: {record.title}", reason, trailers)
    files = {change.path: change.new for change in changes} | {record.path: record.text.encode()}
    commit = build_commit(store.git, store.identity, message.render(), files, [base])
    return RefMove(f"refs/heads/proposal/{record.path.rpartition('/')[2][:-3]}", None, commit)


def on_main(view: View, proposal: Proposal) -> "Merged":
    """What a proposal would change in `main` as that is now."""
    from memkit.merge.trees import merge_trees

    merged = merge_trees(view.repository.git, proposal.base, view.commit, proposal.tip)
    # Only a decision writes records, whatever the branch has done to them.
    changes = [c for c in merged.changes if not c.path.startswith("proposals/")]
    return merged._replace(
        changes=_with_known_projects(view, proposal, changes),
        conflicts=[c for c in merged.conflicts if not c.path.startswith("proposals/")],
    )


def _with_known_projects(
    view: View, proposal: Proposal, changes: list[FileChange]
) -> list[FileChange]:
    """A new project's record rides along. If `main` has one by now, that keeps its name."""
    for path, old, new in proposal.changes:
        if area_of(path) != "projects" or old or not new:
            continue
        with suppress(BadFile):
            record = parse_project(path, new)
            same = (r for r in view.projects.records if r.key == record.key or r.matches(record))
            if known := next(same, None):
                changes = [change for change in changes if change.path not in (path, known.path)]
                if (grown := known.absorbing(record)) != known:
                    text = view.read(known.path)
                    changes.append(
                        FileChange(known.path, text, render_project(grown, text).encode())
                    )
    return changes


def revise_proposal(tx: Transaction, proposal: Proposal) -> None:
    """Make a transaction start from a proposal's changes, and end on its branch."""
    actor = tx.caller.actor
    if actor.is_agent and proposal.record.author != actor.name:
        raise Refused(
            f"proposal {proposal.id} is by {proposal.record.author}, and this is {actor}",
            hint="make a proposal of your own",
        )
    merged = on_main(tx.view, proposal)
    if merged.conflicts:
        raise Outdated(
            f"proposal {proposal.id} conflicts with main: {merged.conflicts[0].reason}",
            hint=f"propose it anew, after: memkit propose --withdraw {proposal.id}",
        )
    for change in merged.changes:
        tx.put(change.path, change.new)
    tx.revising = proposal


def entry_to_change(tx: Transaction, ref: str) -> Entry:
    """The entry that a REF names. If it waits in the caller's proposal, this write revises that."""
    try:
        entry = resolve(tx.view, ref)
    except NotFound:
        if waiting := _pending_version(tx, ref, None):
            return tx.view.versioned(waiting)
        raise
    waiting = _pending_version(tx, ref, entry)
    return tx.view.versioned(waiting) if waiting else entry


def _pending_version(tx: Transaction, ref: str, committed: Entry | None) -> Entry | None:
    """The entry as a proposal has it, if the caller's write should revise that proposal.

    That is so for an entry that exists nowhere else, and for one that this session has changed.
    """
    if committed and not _session_key(tx):
        return None
    waiting = pending_proposals(tx.view)
    if committed:
        gathering = _gathering_id(tx, waiting)
        waiting, ref = [proposal for proposal in waiting if proposal.id == gathering], committed.id
    offered = [(p, new) for p in waiting for _, new in p.revisions if new]
    found = named_by(ref, offered, lambda pair: entry_names(pair[1]))
    if len({new.id for _, new in found}) == 1:  # Sync may have proposed other versions of it.
        found = [pair for pair in found if pair[0].record.author == tx.caller.actor.name] or found
        # An edit of an entry that `main` lacks cannot be revised, but its addition can.
        found = [(p, new) for p, new in found if (None, new) in p.revisions] or found
    the_one(ref, found, lambda pair: (pair[1].id, f"{pair[1].title}, in proposal {pair[0].id}"))
    for proposal, new in found:
        revise_proposal(tx, proposal)
        return next((e for _, e in pair_entries(tx.changes)[0] if e and e.id == new.id), None)
    return None


def _said(changes: Sequence[FileChange]) -> set[object]:
    """All that changes say, without the ids and dates that differ each time they are made."""
    revisions, others = pair_entries(changes)
    return {
        *(
            (
                old and old.id,
                new and (repr(content_of(new) | {"archived": bool(new.archived)}), new.body),
            )
            for old, new in revisions
        ),
        *((path, new) for path, _, new in others if not path.startswith("projects/")),
    }


def _titles(tx: Transaction) -> set[str]:
    return {entry.title for entry in tx.touched.values()}


def _session_key(tx: Transaction) -> str | None:
    gathers = tx.caller.actor.is_agent and not tx.request
    return tx.caller.client_session or tx.caller.session if gathers else None


def _gathering_id(tx: Transaction, waiting: list[Proposal]) -> str:
    """The id of the proposal on which this agent's session gathers its writes, open or not."""
    key = _session_key(tx)
    if key is None:
        return new_id()
    by_id = {proposal.id: proposal for proposal in waiting}
    ids = (
        derived_id("gather", tx.store.local.clone, tx.caller.actor.name, key, str(n))
        for n in count()
    )
    return next(
        id_
        for id_ in ids
        if not tx.view.get(id_) and not (id_ in by_id and on_main(tx.view, by_id[id_]).conflicts)
    )


def _append(
    tx: Transaction, proposal: Proposal, changes: list[FileChange], reasons: list[str]
) -> str | None:
    """Add the commit after which the proposal makes exactly these changes to `main`."""
    earlier = {change.path: change for change in proposal.changes}
    record = _revised_record(tx, proposal, changes, reasons)
    if {change.path: change for change in changes} == earlier and record == proposal.record:
        return None
    record = revise(record, {"updated": stamp()})
    view = tx.view
    files = {path: view.read(path) for path in earlier} | {c.path: c.new for c in changes}
    # The branch takes `main` in only where the two have parted on a file that it touches.
    at_base = read_files(tx.store.git, proposal.base, list(files)) if proposal.base else None
    parted = at_base != {path: view.read(path) for path in files}
    commit = build_commit(
        tx.store.git,
        tx.store.identity,
        proposal_message(tx, record).render(),
        files | {record.path: record.text.encode()},
        [proposal.tip, view.commit] if parted else [proposal.tip],
        start_from=view.commit if parted else None,
    )
    return _move_branch(tx, RefMove(proposal.ref, proposal.tip, commit))


def _revised_record(
    tx: Transaction, proposal: Proposal, changes: list[FileChange], reasons: list[str]
) -> Entry:
    record = proposal.record
    fields: dict[str, Any] = {"held": list(dict.fromkeys([*record.texts("held"), *reasons]))}
    if tx.request:
        return revise(record, {**fields, **tx.request.fields}, body=tx.request.rationale)
    revisions = pair_entries(changes)[0]
    if _session_key(tx) and len(revisions) != len(proposal.revisions):
        fields["title"] = title_for(revisions)
    why = f"{record.body}\n\n{tx.subject}: {tx.reason}".strip() if tx.reason else None
    return revise(record, fields, body=why)


def title_for(revisions: list[Revision]) -> str:
    if not revisions:
        return "No changes left"
    old, new = first = min(revisions, key=lambda revision: revision.entry.last_active or "")
    verb = "Add" if old is None else "Edit" if new else "Forget"
    more = f" (and {len(revisions) - 1} more)" if len(revisions) > 1 else ""
    return f"{verb} {first.entry.kind}: {first.entry.title[:200]}{more}"


def proposal_message(tx: Transaction, record: Entry, subject: str = "") -> Message:
    """The message of a commit on a proposal's branch."""
    message = tx.message(subject or f"Propose: {tx.subject}", "propose")
    about = [("Memkit-Proposal", record.id), ("Proposed-By", record.author)]
    return message._replace(trailers=[*message.trailers, *about])


def _move_branch(tx: Transaction, move: RefMove) -> str | None:
    if warning := update_refs(tx.store.repository, [move]):
        tx.store.note("caution", warning)
    after_write(tx.store, tx.view.settings)
    return move.new
