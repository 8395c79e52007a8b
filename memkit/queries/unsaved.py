"""Hand edits in the store's checkout that no commit holds yet."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memkit.git.objects import read_files
from memkit.model.entry import Entry
from memkit.model.errors import MemkitError
from memkit.model.layout import MAIN
from memkit.model.text import decode, is_blank
from memkit.view.handle import StoreHandle


class Unsaved(NamedTuple):
    """The paths that differ from `main`. An emptied file is damage, and never an edit."""

    edited: list[str]
    emptied: list[str]


def scan_checkout(store: StoreHandle) -> Unsaved:
    """Nothing differs while something other than `main` is checked out."""
    from memkit.git.worktree import edited_paths
    from memkit.repo.checkout import read_working_file

    paths = edited_paths(store.git) if store.repository.checked_out() == MAIN else []
    blank = [path for path in paths if is_blank(read_working_file(store.path, path))]
    committed = read_files(store.git, MAIN, blank)
    emptied = {path for path, data in committed.items() if data and not is_blank(data)}
    return Unsaved([path for path in paths if path not in emptied], sorted(emptied))


def unsaved_paths(store: StoreHandle) -> list[str]:
    return scan_checkout(store).edited


def unsaved_among(store: StoreHandle, entries: Sequence[Entry]) -> Iterable[str]:
    if not entries or store.repository.checked_out() != MAIN or store.repository.journal.exists():
        return
    for entry in entries:
        file = os.path.join(store.path, entry.path)
        try:
            # The size bounds what is read: UTF-32 takes at most four bytes for one of UTF-8.
            size = os.path.getsize(file)
            with open(file, "rb", buffering=0) as opened:
                data = opened.read(size) if size <= 4 * len(entry.text.encode()) + 4 else None
            if is_blank(data):
                continue
            text = decode(data or b"")
        except (OSError, MemkitError):
            text = ""
        if text.replace("\r\n", "\n") != entry.text.replace("\r\n", "\n"):
            yield entry.path
