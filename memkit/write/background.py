"""Work that follows a write and must never delay it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memkit.model.files.settings import Settings
from memkit.repo.detached import start_detached
from memkit.repo.files import Busy, file_lock
from memkit.view.handle import StoreHandle

# Each write adds a small pack, and git looks through all of them.
_MOST_PACKS = 32
_SYNC_WAIT_SECONDS = 180
QUEUE_LOCK = "sync-queue.lock"

_syncing: set[StoreHandle] = set()


def after_write(store: StoreHandle, settings: Settings) -> None:
    keep_packed(store)
    start_sync(store, settings)


def start_sync(store: StoreHandle, settings: Settings) -> None:
    """Start a detached one-shot sync, if `sync.auto` is on and none is waiting already."""
    if not settings.get("sync.auto") or store in _syncing:
        return
    with suppress(OSError, Busy):
        with file_lock(store.local.folder / QUEUE_LOCK, 0):
            pass
        command = [sys.executable, "-P", "-m", "memkit.sync.auto", str(store.path)]
        start_detached([*command, store.actor.name], store.git.environment())


@contextmanager
def syncing(store: StoreHandle) -> Iterator[None]:
    """Be the store's one sync, whose own writes start no other. It can be nested."""
    if store in _syncing:
        yield
        return
    store.local.folder.mkdir(exist_ok=True)
    with file_lock(store.local.folder / "sync.lock", _SYNC_WAIT_SECONDS):
        _syncing.add(store)
        try:
            yield
        finally:
            _syncing.remove(store)


def keep_packed(store: StoreHandle) -> None:
    with suppress(OSError, Busy):
        names = os.listdir(store.repository.common_dir / "objects" / "pack")
        if sum(name.endswith(".pack") for name in names) > _MOST_PACKS:
            with file_lock(store.local.folder / "pack.lock", 0) as lock:
                repack = store.git.command("repack", "-d", "-q", "-n", "--geometric=2")
                start_detached(repack, store.git.environment(), inherit=[lock])
