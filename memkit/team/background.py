"""Keeping the sources fresh without making anybody wait."""

import sys
import time
from contextlib import suppress

from memkit.repo.detached import start_detached
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.teams.joined import JOINED

_PAUSE_SECONDS = 600


def start_fetch(store: StoreHandle) -> None:
    """With `sync.auto`, fetch the team sources in a detached process, at most every ten minutes."""
    view = View(store)
    if not view.settings.get("sync.auto") or not view.files(JOINED):
        return
    with suppress(OSError):
        marks = [source.cache / "fetch-started" for source in view.memory.sources]
        if all(m.exists() and time.time() - m.stat().st_mtime < _PAUSE_SECONDS for m in marks):
            return
        for mark in marks:
            mark.touch()
        program = [sys.executable, "-P", "-m", "memkit.team.syncing"]
        start_detached([*program, str(store.path), str(store.folder)], store.git.environment())
