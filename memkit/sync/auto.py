"""The background sync that `sync.auto` starts: `python -m memkit.sync.auto STORE ACTOR`.

At most one runs and one waits. The one that waits will carry every write made before it starts.
"""

import sys
from contextlib import ExitStack, suppress

from memkit.model.errors import MemkitError
from memkit.repo.files import Busy, file_lock
from memkit.repo.local_state import SYNC
from memkit.store import Store
from memkit.sync.purges import PurgeWaiting
from memkit.write.background import QUEUE_LOCK, syncing


def sync_in_turn(store: Store) -> None:
    """Sync, unless another is already waiting to. A failure is left for `status` to show."""
    with suppress(Busy), ExitStack() as turn:
        with file_lock(store.local.folder / QUEUE_LOCK, 0):
            turn.enter_context(syncing(store))
        from memkit.sync.run import sync_store

        try:
            sync_store(store, unattended=True)
        except Exception as error:
            with store.local.editing(SYNC) as state:
                state["failure"] = _worded(error)


def _worded(error: Exception) -> str:
    if isinstance(error, PurgeWaiting):
        return f"{error.message}; {error.hint}"
    return error.message if isinstance(error, MemkitError) else repr(error)


if __name__ == "__main__":
    with Store.open(sys.argv[1], actor=sys.argv[2]) as opened:
        sync_in_turn(opened)
