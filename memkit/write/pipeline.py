"""How a drafted change is checked, and becomes a commit on `main` or a proposal."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from types import MappingProxyType
from typing import Unpack

from memkit.model.change import WriteOptions, Written
from memkit.model.layout import area_of
from memkit.repo.checkout import UnsavedEdit
from memkit.repo.files import disk_error
from memkit.repo.journal import write_lock
from memkit.repo.local_state import RECORDED
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.write.gate import reasons_for_review
from memkit.write.provenance import archive_superseded, stamp_provenance
from memkit.write.secret_guard import refuse_purged, refuse_secrets
from memkit.write.signature import CannotSign, refuse_unsigned_paths
from memkit.write.to_main import commit_to_main
from memkit.write.transaction import Transaction
from memkit.write.validation import validate

# For each store that is in a batch, what drafts a write into that batch.
DRAFTING: ContextVar[
    Mapping[StoreHandle, Callable[[str, WriteOptions], AbstractContextManager[Transaction]]]
] = ContextVar("drafting", default=MappingProxyType({}))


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
    return _written(tx, commit)._replace(proposal=proposal, held="; ".join(reasons))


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
