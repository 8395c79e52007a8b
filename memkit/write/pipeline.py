"""How a drafted change is checked, and becomes a commit on `main` or a proposal."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any, Unpack

from memkit.model.change import WriteOptions, Written
from memkit.model.entry import Entry
from memkit.model.layout import area_of
from memkit.model.policy import Revision, pair_entries
from memkit.model.times import stamp
from memkit.repo.checkout import UnsavedEdit
from memkit.repo.files import disk_error
from memkit.repo.journal import write_lock
from memkit.repo.local_state import RECORDED
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.write.gate import reasons_for_review
from memkit.write.secret_guard import refuse_purged, refuse_secrets
from memkit.write.signature import CannotSign, refuse_unsigned_paths
from memkit.write.to_main import commit_to_main
from memkit.write.transaction import Transaction
from memkit.write.validation import validate

# For each store that is in a batch, what drafts a write into that batch.
DRAFTING: ContextVar[
    Mapping[StoreHandle, Callable[[str, WriteOptions], AbstractContextManager[Transaction]]]
] = ContextVar("drafting", default=MappingProxyType({}))
# What these operations bring along is memkit's own word, not the caller's.
_CARRIED = {"import": ("source",), "undo": ("author", "session", "source")}


@contextmanager
def writing(store: StoreHandle) -> Iterator[View]:
    """Hold the write lock, and give a snapshot that no other memkit can outdate."""
    is_outermost = not store.repository.is_locked
    try:
        with write_lock(store.repository):  # This finishes a crashed write first.
            if is_outermost:
                store.check_cancelled()
                record_external_merges(store)
            yield View(store)
    except OSError as error:
        raise disk_error(error, store.path) from error


@contextmanager
def transaction(
    store: StoreHandle, op: str, subject: str = "", **options: Unpack[WriteOptions]
) -> Iterator[Transaction]:
    """What is drafted in the block becomes one commit on `main`, or a proposal."""
    if unknown := options.keys() - WriteOptions.__annotations__.keys():
        raise TypeError(f"unexpected argument '{min(unknown)}'")
    if drafting := DRAFTING.get().get(store):
        with drafting(op, options) as tx:
            yield tx
        return
    with writing(store) as view:
        tx = Transaction(view, op, subject, options)
        yield tx
        tx.result = finish(tx)


def finish(tx: Transaction) -> Written:
    if tx.is_empty:
        return _written(tx)
    refuse_purged(tx)
    refuse_secrets(tx)
    validate(tx)
    archive_superseded(tx)
    reasons = reasons_for_review(tx)  # The gate, which may also refuse.
    stamp_provenance(tx, is_proposed=bool(reasons))
    if not tx.vouches_for:
        refuse_unsigned_paths(tx.view, tx.changes)
    if reasons:
        return _propose(tx, reasons)
    try:
        return _commit(tx)
    except CannotSign as error:
        # Without a key, a person's change waits for an approver like an agent's.
        areas = {area_of(change.path) for change in tx.changes}
        if tx.op == "approve" or tx.vouches_for or areas & {"settings", "proposals"}:
            raise
        return _propose(tx, [error.message])


def _commit(tx: Transaction) -> Written:
    if tx.decision:
        from memkit.write.decisions import record_decision

        message, merged = record_decision(tx, tx.decision)
        return _written(tx, commit_to_main(tx, message, merged))
    return _written(tx, commit_to_main(tx, tx.message()) if tx.changes or tx.vouches_for else None)


def _propose(tx: Transaction, reasons: list[str]) -> Written:
    from memkit.write.to_proposal import open_proposal

    tx.add_hints()
    proposal, commit = open_proposal(tx, reasons)
    return _written(tx, commit)._replace(proposal=proposal, why_waiting="; ".join(reasons))


def _written(tx: Transaction, commit: str | None = None) -> Written:
    return Written(tx.op, tuple(map(tx.view.versioned, tx.touched.values())), commit)


def record_external_merges(store: StoreHandle) -> None:
    """Catch up with plain git: record what it merged as approved, and keep moved files' ids."""
    if (since := store.local.read(RECORDED).get("main")) == store.repository.main():
        return
    from memkit.write.decisions import delete_decided_branches, next_external_approval
    from memkit.write.moved_files import keep_ids_after_plain_git

    with suppress(UnsavedEdit):  # It can wait for a later write.
        # One at a time, since two branches may share a record that only the first can have.
        while tx := next_external_approval(store):
            record = finish(tx).entries[0]
            store.note("done", f"recorded proposal {record.id} as approved: it was merged with git")
        if since:
            keep_ids_after_plain_git(store, since)
        if delete_decided_branches(store):
            store.local.write(RECORDED, {"main": store.repository.main()})


def archive_superseded(tx: Transaction) -> None:
    for entry in [entry for entry in tx.touched.values() if entry.supersedes]:
        old = tx.view.get(entry.id)
        for id_ in sorted({*entry.supersedes} - {*(old.supersedes if old else ()), entry.id}):
            other = tx.touched.get(id_) or tx.view.get(id_)
            is_live = other and not other.archived and tx.read(other.path) is not None
            if other and is_live and area_of(other.path) == "memory":
                links = [link for link in other.supersedes if link != entry.id]
                tx.update(other, {"archived": stamp(), "supersedes": links})
                tx.store.note(
                    "done", f"this archives {id_}, which {entry.id} supersedes: {other.title}"
                )


def stamp_provenance(tx: Transaction, *, is_proposed: bool) -> None:
    """Overwrite whatever an agent's change says about its own origin."""
    if not tx.caller.actor.is_agent or tx.decision:
        return
    earlier = {change.path: change.new for change in tx.revising.changes} if tx.revising else {}
    for revision in pair_entries(tx.changes)[0]:
        new = revision.new
        if new and earlier.get(new.path) != new.text.encode() and not revision.is_sighting:
            tx.update(new, _provenance(tx, revision, new, is_proposed=is_proposed), dated=False)


def _provenance(
    tx: Transaction, revision: Revision, new: Entry, *, is_proposed: bool
) -> dict[str, Any]:
    old = revision.old
    fields: dict[str, Any] = {"author": tx.caller.actor.name, "session": tx.caller.session}
    fields |= dict.fromkeys(("source", "approved_by", "unreviewed"))
    if old:
        fields = {name: old.fields.get(name) for name in fields}
    if area_of(new.path) == "work":
        # Records are kept by whoever is at work, and link to their own sessions.
        fields = {name: fields[name] for name in ("author", "approved_by", "unreviewed")}
    elif not is_proposed:
        # A proposal needs no flag: it reaches `main` only by a person's hand.
        fields |= {"unreviewed": True, "approved_by": None}
    return {name: value for name, value in fields.items() if name not in _CARRIED.get(tx.op, ())}
