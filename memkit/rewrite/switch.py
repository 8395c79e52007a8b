"""Switching a clone from its old history to the rewritten one."""

from collections.abc import Collection, Mapping

from memkit.git.refs import RefMove
from memkit.git.runner import Git
from memkit.git.worktree import edited_paths, unfinished_operation
from memkit.model.errors import StateError
from memkit.model.layout import MAIN
from memkit.repo.local_state import PURGE
from memkit.repo.ref_update import update_refs
from memkit.rewrite import machine
from memkit.rewrite.scrub import Scrubber
from memkit.store import Store


def finish(store: Store, applied: Collection[str]) -> None:
    with store.writing():
        machine.drop_old_copies(store)
        earlier = store.local.read(PURGE).get("applied", "").split()
        store.local.write(PURGE, {"applied": " ".join(sorted({*earlier, *applied}))})


def refuse_unready(store: Store) -> None:
    """Raise if git holds work of the person's that deleting the old commits would destroy."""
    git, repository = store.git, store.repository
    if command := unfinished_operation(repository.git_dir, MAIN, checked_out=True):
        cause, remedy = f"a git {command} is half-finished", f"finish it, or: git {command} --abort"
    elif repository.checked_out() != MAIN:
        cause, remedy = "main is not checked out", "run: git switch main"
    elif any((repository.common_dir / "worktrees").glob("*")):
        cause, remedy = "there are linked worktrees", "remove them with: git worktree remove"
    elif git.text("for-each-ref", "refs/stash"):
        cause, remedy = "git has stashed edits", "bring them back with: git stash pop"
    elif git.text("diff-index", "--cached", "--name-only", "HEAD"):
        cause, remedy = "there are staged edits", "run: memkit save, or git restore --staged ."
    else:
        return
    raise StateError(f"old history cannot be deleted from {store.path} while {cause}", hint=remedy)


def commit_refs(git: Git) -> dict[str, str]:
    """Every ref that is not symbolic, with its commit, which for a tag is the one that it names."""
    fields = "%(refname) %(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)"
    rows = (
        line.split()
        for line in git.text("for-each-ref", f"--format={fields} %(symref)").split("\n")
    )
    return {row[0]: row[1] for row in rows if len(row) == 2}


def switch_refs(store: Store, scrubber: Scrubber, wanted: Mapping[str, str]) -> None:
    """Make these the only refs, and bring the checkout along with its unsaved edits."""
    git = store.git
    unsaved = machine.unsaved_files(store)
    removed = [path for path in edited_paths(git) if not (store.path / path).exists()]
    machine.scrub_unsaved(store, scrubber, unsaved)
    spared = {*unsaved, *removed, *map(scrubber.name, unsaved)}
    lines = git.text("for-each-ref", "--format=%(refname) %(objectname) %(symref)").split("\n")
    now = {row[0]: row[1] for row in map(str.split, lines) if len(row) == 2}
    commits = commit_refs(git)
    moves = [
        RefMove(ref, now.get(ref), wanted.get(ref))
        for ref in sorted({*now, *wanted})
        if commits.get(ref) != wanted.get(ref)
    ]
    if warning := update_refs(store.repository, moves, spared=spared):
        raise StateError(warning, hint="then run the command again")
    for path in removed:
        if scrubber.name(path) not in spared:
            (store.path / scrubber.name(path)).unlink(missing_ok=True)
    for ref in (move.ref for move in moves if not move.new and scrubber.finds(move.ref)):
        git.attempt("config", "--remove-section", "branch." + ref.removeprefix("refs/heads/"))
