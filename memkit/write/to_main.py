"""Putting a checked change on `main`."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from memkit.git.commits import build_commit
from memkit.git.refs import RefMove
from memkit.index.update import apply_changes
from memkit.model.change import FileChange
from memkit.model.commit_message import Message
from memkit.model.layout import MAIN, SETTINGS_PATH
from memkit.repo.ref_update import update_refs
from memkit.write.background import after_write
from memkit.write.signature import refuse_unsigned_paths, sign_as_approver

if TYPE_CHECKING:
    from memkit.read.snapshot import Snapshot
    from memkit.store import Store


def build_commit_on_main(
    store: "Store",
    snapshot: "Snapshot",
    message: Message,
    changes: Sequence[FileChange],
    merged: Sequence[str] = (),
    *,
    sign: bool = False,
) -> str:
    """The commit that makes these changes to `main`, not yet landed. `merged` are more parents."""
    refuse_unsigned_paths(snapshot, changes)
    files = {change.path: change.new for change in changes}
    commit = build_commit(
        store.git, store.identity, message.render(), files, [snapshot.commit, *merged]
    )

    return sign_as_approver(store, snapshot, commit, message, changes) if sign else commit


def update_main(
    store: "Store",
    snapshot: "Snapshot",
    commit: str,
    changes: Sequence[FileChange],
    *,
    moves: Sequence[RefMove] = (),
    replaces: Mapping[str, bytes | None] | None = None,
    remark: Callable[[], None] = lambda: None,
    is_plain: bool = False,
) -> None:
    """Move `main` to a commit of `build_commit_on_main`, and other refs with it.

    `remark` reads the index as it was. It runs, and the index follows, while git is waited for.
    `is_plain` promises a commit with one parent and no signature, which spares asking git.
    """
    changes_settings = any(change.path == SETTINGS_PATH for change in changes)

    @cache
    def update_index() -> None:
        # The write holds whatever happens to the index, which the next read would bring forward.
        with suppress(sqlite3.Error):
            remark()
            if changes_settings or (snapshot.is_signed and not is_plain):
                store.snapshot()  # What is served may hang on a signature.
            else:
                store.index.change(lambda: _apply_to_index(store, snapshot, commit, changes))

    every = [RefMove(MAIN, snapshot.commit, commit), *moves]
    if warning := update_refs(
        store.repository,
        every,
        known={MAIN: changes},
        replaces=replaces,
        while_git_runs=update_index,
    ):
        store.note(warning)
    if store.repository.checked_out() != MAIN:
        store.note("main has moved; the checkout is on something else and was left alone")
    if store.local.read("settled").get("main") == snapshot.commit:
        store.local.remember("settled", {"main": commit})
    update_index()  # Unless there was a wait, and it has run already.
    after_write(store, (store.snapshot() if changes_settings else snapshot).settings)


def _apply_to_index(
    store: "Store", snapshot: "Snapshot", commit: str, changes: Sequence[FileChange]
) -> None:
    if store.index.metadata("commit") != snapshot.commit:
        return
    if snapshot.is_signed:
        from memkit.read.refresh import update_index_without_git

        update_index_without_git(store.repository, store.index, snapshot.commit, commit, changes)
    else:
        apply_changes(store.index, commit, changes)
