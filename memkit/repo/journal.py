"""The write lock, and the journal by which the next command finishes a write that crashed."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from memkit.git.refs import RefMove, is_ancestor, read_ref
from memkit.git.runner import CorruptIndex
from memkit.git.update_ref import move_refs
from memkit.model.change import FileChange
from memkit.model.errors import GitError, StateError
from memkit.repo.checkout import (
    CheckoutPlan,
    plan_between,
    update_checkout,
)
from memkit.repo.files import file_lock, flush_folder, replace_file
from memkit.repo.repository import Repository

GIT_LOCK_WAIT_SECONDS = 2.0
JOURNAL_START = b'{"memkit": "intent"'


@contextmanager
def write_lock(repository: Repository, wait_seconds: float = 120) -> Iterator[None]:
    """Hold the write lock, with any crashed write finished first. It can be nested."""
    if repository.is_locked:
        yield
        return
    repository.local.folder.mkdir(exist_ok=True)
    with file_lock(repository.local.folder / "write.lock", wait_seconds) as descriptor:
        repository.git.held_descriptors = (descriptor,)
        try:
            if repository.journal.exists():
                recover(repository)
            yield
        finally:
            repository.git.held_descriptors = ()


def reset_files(repository: Repository, changes: Sequence[FileChange]) -> None:
    """Change files of the checkout from `old` to `new`, as they are on `main`, moving no ref."""
    journal = {"memkit": "intent", "moves": ()}
    replace_file(repository.journal, json.dumps(journal).encode())
    try:
        lock_index(repository)
        update_checkout(repository, CheckoutPlan(list(changes), []), {}, repository.main())
    finally:
        release(repository)


def recover(repository: Repository, *, crashed: bool = True) -> None:
    """Finish or drop the write that an intent tells of. The caller holds the write lock."""
    try:
        journal = json.loads(repository.journal.read_bytes())
    except (FileNotFoundError, ValueError):
        return release(repository)
    git = repository.git
    moves = [RefMove(*move) for move in journal["moves"]]
    if crashed:
        _remove_ref_locks(repository, moves)
    now = {move.ref: read_ref(git, repository.common_dir, move.ref) for move in moves}
    done = [m for m in moves if m.old != m.new and _has_happened(repository, m, now[m.ref])]
    if done:
        if left := [move for move in moves if now[move.ref] == move.old != move.new]:
            move_durably(repository, left)
        shown = RefMove(*journal["shown"]) if journal["shown"] else None
        if shown and shown.ref == repository.checked_out():
            lock_index(repository)
            if tip := read_ref(git, repository.common_dir, shown.ref):
                with suppress(CorruptIndex):
                    plan = plan_between(repository, shown.old, tip)
                    update_checkout(repository, plan, journal["replaces"], tip)
    return release(repository)


def _has_happened(repository: Repository, move: RefMove, now: str | None) -> bool:
    if now in (move.old, move.new) or not now or not move.new:
        return now == move.new
    return is_ancestor(repository.git, move.new, now)


def move_durably(repository: Repository, moves: Sequence[RefMove], note: str = "memkit") -> None:
    try:
        move_refs(repository.git, moves, note)
    except GitError as error:
        if ".lock'" in error.message and "File exists" in error.message:
            raise _lock_error(Path(error.message.split("'")[-2])) from None
        if "cannot lock ref" in error.message and "expected" in error.message:
            raise StateError(
                "a plain git command changed the store meanwhile; nothing was written",
                hint="try again",
            ) from None
        raise
    for folder in {(repository.common_dir / move.ref).parent for move in moves}:
        flush_folder(folder)


def lock_index(repository: Repository) -> None:
    """Keep plain `git commit` out, which would take a file that is not yet there as removed."""
    lock = repository.git_dir / "index.lock"
    deadline = time.monotonic() + GIT_LOCK_WAIT_SECONDS
    while True:
        try:
            try:
                os.link(repository.journal, lock)  # It appears whole, so recovery knows it as ours.
            except FileExistsError:
                raise
            except OSError:
                with lock.open("xb") as file:
                    file.write(JOURNAL_START)
            return
        except FileExistsError:
            if _is_ours(lock):
                return
            if time.monotonic() > deadline:
                raise _lock_error(lock) from None
            time.sleep(0.02)


def foreign_index_lock(repository: Repository) -> Path | None:
    """Git's lock, if a write would give up waiting for it. One of memkit's own stops no write."""
    lock = repository.git_dir / "index.lock"
    deadline = time.monotonic() + GIT_LOCK_WAIT_SECONDS
    while not _is_ours(lock) and lock.exists():
        if time.monotonic() > deadline:
            return lock
        time.sleep(0.02)
    return None


def _is_ours(lock: Path) -> bool:
    with suppress(FileNotFoundError), lock.open("rb") as file:
        return file.read(len(JOURNAL_START)) == JOURNAL_START
    return False


def _lock_error(lock: Path) -> StateError:
    return StateError(
        f"another git command holds {lock}; nothing was written",
        hint="if no git is running in the store, remove that file",
    )


def release(repository: Repository) -> None:
    lock = repository.git_dir / "index.lock"
    if _is_ours(lock):
        lock.unlink()
    repository.journal.unlink(missing_ok=True)


def _remove_ref_locks(repository: Repository, moves: Sequence[RefMove]) -> None:
    """Remove the locks of a killed `update-ref`: made after the intent, and empty or with its id.

    That process has ended, or it would still hold the write lock, which it inherited.
    """
    common = repository.common_dir
    locks = {common / f"{move.ref}.lock": move.new or "" for move in moves}
    locks |= {repository.git_dir / "HEAD.lock": "", common / "packed-refs.lock": ""}
    since = repository.journal.stat().st_mtime_ns
    for lock, new in locks.items():
        with suppress(FileNotFoundError):
            if lock.stat().st_mtime_ns >= since and lock.read_text().strip() in ("", new):
                lock.unlink()
                if lock.name == "packed-refs.lock":
                    (common / "packed-refs.new").unlink()
