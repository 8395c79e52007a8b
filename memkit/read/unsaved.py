"""Hand edits in the store's checkout that no commit holds yet."""

import os
from collections.abc import Iterable, Sequence

from memkit.model.entry import Entry
from memkit.model.errors import MemkitError
from memkit.model.layout import MAIN
from memkit.model.text import decode
from memkit.read.handle import StoreHandle


def unsaved_paths(store: StoreHandle) -> list[str]:
    """The files that differ from `main`. There are none while something else is checked out."""
    from memkit.git.worktree import edited_paths

    return edited_paths(store.git) if store.repository.checked_out() == MAIN else []


def unsaved_among(store: StoreHandle, entries: Sequence[Entry]) -> Iterable[str]:
    if not entries or store.repository.checked_out() != MAIN or store.repository.journal.exists():
        return
    for entry in entries:
        file = os.path.join(store.path, entry.path)
        try:
            # The size bounds what is read: UTF-32 takes at most four bytes for one of UTF-8.
            size = os.path.getsize(file)
            with open(file, "rb", buffering=0) as opened:
                text = decode(opened.read(size)) if size <= 4 * len(entry.text.encode()) + 4 else ""
        except (OSError, MemkitError):
            text = ""
        if text.replace("\r\n", "\n") != entry.text.replace("\r\n", "\n"):
            yield entry.path
