"""Several writes in one commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self, Unpack

from memkit.model.change import WriteOptions, Written
from memkit.model.errors import InvalidInput
from memkit.model.text import counted
from memkit.view.handle import StoreHandle
from memkit.write.pipeline import DRAFTING, transaction
from memkit.write.transaction import Transaction

_OPS = ("add", "edit", "seen", "archive", "restore", "forget")


class Batch:
    """Several writes that become one.

    After the `with` block, `result` says what became of all its writes.
    """

    result: Written

    def __init__(self, store: StoreHandle, subject: str, options: WriteOptions) -> None:
        self._ops: set[str] = set()
        self._block = self._gathering(store, subject, options)

    def __enter__(self) -> Self:
        self._block.__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        self._block.__exit__(*error)

    @contextmanager
    def _gathering(self, store: StoreHandle, subject: str, options: WriteOptions) -> Iterator[None]:
        with transaction(store, "batch", **options) as tx:
            token = DRAFTING.set({**DRAFTING.get(), store: partial(self._drafting, tx)})
            try:
                yield
            finally:
                DRAFTING.reset(token)
            tx.op = min(self._ops) if len(self._ops) == 1 else "edit"
            verb = {"seen": "Confirm", "edit": "Change"}.get(tx.op, tx.op.capitalize())
            tx.subject = subject or f"{verb} {counted(len(tx.touched), 'entry')}"
        self.result = tx.result

    @contextmanager
    def _drafting(
        self, whole: Transaction, op: str, options: WriteOptions
    ) -> Iterator[Transaction]:
        """One write, drafted apart, so that it leaves nothing in the batch if it fails."""
        if op not in _OPS:
            raise InvalidInput(f"a batch cannot {op}; it takes {', '.join(_OPS)}")
        if given := [name for name, value in options.items() if value]:
            raise InvalidInput(f"give {given[0]} to the batch, not to a write in it")
        part = Transaction(whole.view, op, "", whole.options.copy())
        part.folder_sizes = whole.folder_sizes
        yield part
        if part.revising:
            raise InvalidInput(f"a batch cannot change what waits in proposal {part.revising.id}")
        if twice := part.touched.keys() & whole.touched.keys():
            raise InvalidInput(f"a batch changes an entry once, and has changed {min(twice)}")
        whole.take(part.changes, part.view)
        whole.touched |= part.touched
        whole.project_records |= part.project_records
        self._ops.add(part.op)
        part.result = Written(part.op, tuple(map(part.view.versioned, part.touched.values())))


def batch(store: StoreHandle, subject: str = "", **options: Unpack[WriteOptions]) -> Batch:
    """Make the store's writes in a `with` block one commit, or one proposal if any needs approval.

    If the block raises, nothing is written. Reads in it see the store as it was before, and other
    writers wait for its end.
    """
    return Batch(store, subject, options)
