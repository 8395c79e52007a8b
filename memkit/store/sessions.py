"""Which session a write belongs to."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot
    from memkit.store.store import Store


def session_of(store: "Store", snapshot: "Snapshot", project: str) -> str | None:
    return store.named_session
