"""Putting a checked change on `main`."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from memkit.git.commits import build_commit
from memkit.git.refs import RefMove
from memkit.git.runner import Git
from memkit.index.update import apply_changes
from memkit.model.change import FileChange
from memkit.model.commit_message import Message
from memkit.model.layout import MAIN, SETTINGS_PATH
from memkit.repo.local_state import RECORDED
from memkit.repo.ref_update import update_refs
from memkit.view import View
from memkit.write.background import after_write
from memkit.write.signature import needs_signature, refuse_unanchored, sign_as_approver
from memkit.write.transaction import Transaction

_MADE_HERE = "memkit: write"


def commit_to_main(tx: Transaction, message: Message, merged: Sequence[str] = ()) -> str:
    """Build the commit, sign it if need be, and move `main` to it. `merged` are more parents."""
    store, view, changes = tx.store, tx.view, tx.changes
    files = {change.path: change.new for change in changes}
    parents = [view.commit, *merged]
    commit = build_commit(store.git, store.identity, message.render(), files, parents)
    if is_signed := needs_signature(tx):
        refuse_unanchored(view)
        commit = sign_as_approver(view, commit, tx.vouches_for or changes)
    changes_settings = SETTINGS_PATH in files

    @cache
    def update_index() -> None:
        # The write holds whatever happens to the index, which the next read would bring forward.
        with suppress(sqlite3.Error):
            tx.add_hints()
            if changes_settings or (view.is_signed and (is_signed or merged)):
                View(store)  # What is served may hang on a signature.
            else:
                store.index.change(lambda: _apply_to_index(tx, commit, changes))

    every = [RefMove(MAIN, view.commit, commit), *tx.branch_moves(commit)]
    if warning := update_refs(
        store.repository,
        every,
        known={MAIN: changes},
        replaces=tx.replaces,
        while_git_runs=update_index,
        note=_MADE_HERE,
    ):
        store.note("caution", warning)
    if store.repository.checked_out() != MAIN:
        store.note(
            "caution", "main has moved; the checkout is on something else and was left alone"
        )
    if store.local.read(RECORDED).get("main") == view.commit:
        store.local.remember(RECORDED, {"main": commit})
    update_index()  # Unless there was a wait, and it has run already.
    after_write(store, (View(store) if changes_settings else view).settings)
    return commit


def commits_made_here(git: Git) -> set[str]:
    """Those that were committed to `main` on this clone, as far back as its reflog goes."""
    log = git.text("reflog", "show", "--format=%H %gs", MAIN, "--", ok=(0, 128))
    steps = (line.partition(" ") for line in log.split("\n"))
    return {id_ for id_, _, note in steps if note.startswith((_MADE_HERE, "commit"))}


def _apply_to_index(tx: Transaction, commit: str, changes: Sequence[FileChange]) -> None:
    view = tx.view
    if view.index.metadata("commit") != view.commit:
        return
    if view.is_signed:
        from memkit.repo.refresh import update_index_without_git

        update_index_without_git(view.repository, view.index, view.commit, commit, changes)
    else:
        apply_changes(view.index, commit, changes, tx.touched.values())
