"""The step that makes a write true, and its recovery.

1. Note the intent, durably.
2. If the checked-out branch will move, take git's `index.lock`, and refuse to overwrite edits.
3. Move the refs, each only from its old value. This is the commit point.
4. Bring the checkout forward.
5. Release `index.lock` and clear the intent.

Whoever next finds an intent finishes steps 3 to 5 if a ref has moved, and only step 5 if none has.
"""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from memkit.git.refs import RefMove
from memkit.git.runner import CorruptIndex
from memkit.git.worktree import unfinished_operation
from memkit.model.change import FileChange
from memkit.model.errors import GitError, StateError
from memkit.repo.checkout import (
    CheckoutPlan,
    UnsavedEdit,
    edited_among,
    fingerprint,
    plan_between,
    update_checkout,
)
from memkit.repo.files import flush_folder, replace_file
from memkit.repo.journal import (
    lock_index,
    move_durably,
    recover,
    release,
)
from memkit.repo.repository import Repository


def update_refs(
    repository: Repository,
    moves: Sequence[RefMove],
    *,
    known: Mapping[str, Sequence[FileChange]] | None = None,
    replaces: Mapping[str, bytes | None] | None = None,
    spared: Collection[str] = (),
    while_git_runs: Callable[[], None] | None = None,
    note: str = "memkit",
) -> str | None:
    """Move refs, all or none, and the checkout with them. The caller holds the write lock.

    `known` has the changes that a ref's move makes, where the caller has them at hand. `replaces`
    has hand edits that the caller has taken care of, which may be overwritten, and `spared` those
    that stay on disk. `while_git_runs` is work to do if there is a wait for git after the refs have
    moved, and `note` is for the reflog.

    The result is a warning, if the write holds but the checkout lags.
    """
    assert repository.is_locked
    branch = repository.checked_out()
    for move in moves:
        _refuse_unfinished(repository, move.ref, checked_out=move.ref == branch)
    shown = next((move for move in moves if move.ref == branch and move.new), None)
    prints = {path: fingerprint(content) for path, content in (replaces or {}).items()}
    journal = {"memkit": "intent", "moves": moves, "shown": shown, "replaces": prints}
    plan = CheckoutPlan([], [])
    try:
        scratch = repository.local.folder / "intent.tmp"
        replace_file(repository.journal, json.dumps(journal).encode(), scratch=scratch, flush=True)
        for folder in (repository.local.folder, repository.common_dir / "objects" / "pack"):
            flush_folder(folder)
        if shown and shown.new:
            lock_index(repository)
            changes = (known or {}).get(shown.ref)
            plan = (
                CheckoutPlan(list(changes), [])
                if changes
                else plan_between(repository, shown.old, shown.new)
            )
            edited = edited_among(repository, plan.changes, prints, shown.new)
            if in_the_way := [path for path in edited if path not in spared]:
                raise UnsavedEdit(in_the_way)
        move_durably(repository, moves, note)
    except BaseException:
        with suppress(OSError, StateError):  # The intent then stays for the next command.
            recover(repository, crashed=False)
        raise
    try:
        if shown and shown.new:
            update_checkout(repository, plan, prints, shown.new, while_git_runs)
        release(repository)
    except CorruptIndex as error:
        release(repository)  # No plain commit can be made now, and the repair needs the lock.
        return f"this is committed, but {error.message}; {error.hint}"
    except (OSError, GitError) as error:
        return f"this is committed, but the files lag behind until the next command: {error}"
    except BaseException:
        recover(repository, crashed=False)
        raise
    return None


def _refuse_unfinished(repository: Repository, ref: str, *, checked_out: bool) -> None:
    if command := unfinished_operation(repository.git_dir, ref, checked_out=checked_out):
        raise StateError(
            f"a git {command} is half-finished in {repository.root}",
            hint=f"finish it there, or run: git {command} --abort",
        )
