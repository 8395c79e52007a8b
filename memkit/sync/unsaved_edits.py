"""Carrying unsaved hand edits over what a sync brings. They stay unsaved, and are never sent."""

from collections.abc import Sequence

from memkit.git.objects import blob_id, read_files
from memkit.git.worktree import edited_paths, staged_versions
from memkit.merge.trees import merge_changes
from memkit.model.change import FileChange
from memkit.model.errors import StateError
from memkit.model.layout import area_of, size_limit
from memkit.model.policy import by_entry
from memkit.model.text import is_blank
from memkit.repo.checkout import read_working_file
from memkit.repo.files import replace_file
from memkit.repo.local_state import CLASHES
from memkit.sync.merge_context import MergeContext
from memkit.view.handle import StoreHandle


def carry_edits(
    context: MergeContext, incoming: Sequence[FileChange], in_the_way: Sequence[str]
) -> tuple[set[str], list[str]]:
    """Merge what comes into the edited files, so that saving them later does not undo it.

    The result is the paths that the checkout must leave alone, and what to tell the person.
    Where both changed a line, the file keeps the hand edit and `main` has the other, which `save`
    then turns into a proposal.
    """
    store, main = context.store, context.local
    edits = _hand_edits(store, main, in_the_way)
    _refuse_staged_only(store, main, incoming, in_the_way)
    merged = context.policies.merge(lambda whole: merge_changes(edits, incoming, whole=whole))
    began_from = {key: group[0].old for key, group in by_entry(edits).items()}
    with store.local.editing(CLASHES) as clashes:
        for conflict in merged.conflicts:
            old = began_from.get(conflict.id or f"/{conflict.path}")
            clashes.setdefault(conflict.path, blob_id(old, main) if old else "0" * len(main))
    coming = {(change.path, change.new) for change in incoming}
    edited = {edit.path for edit in edits}
    spared = set(in_the_way)
    # New files first: a crash between the two halves of a move must not lose the edit.
    for path, old, new in sorted(merged.preferring("ours"), key=lambda c: c.new is None):
        is_own = path in edited or (path, new) not in coming
        if is_own and area_of(path) != "forgotten" and read_working_file(store.path, path) == old:
            _write(store, path, new)
            spared.add(path)
    return spared, [
        f"your unsaved edit of {conflict.path} clashes with what came ({conflict.reason}); "
        "the file has yours and main the other: compare them with memkit diff"
        for conflict in merged.conflicts
    ]


def _hand_edits(store: StoreHandle, main: str, in_the_way: Sequence[str]) -> list[FileChange]:
    """The edits that can be merged: not to links, folders, or files too large or emptied."""
    edits = []
    paths = sorted({*edited_paths(store.git), *in_the_way})
    for path, old in read_files(store.git, main, paths).items():
        found = read_working_file(store.path, path)
        if old and is_blank(found):
            continue
        if found is None or (len(found) <= size_limit(path) and not found.startswith(b"\0")):
            edits.append(FileChange(path, old, found))
    return edits


def _refuse_staged_only(
    store: StoreHandle, main: str, incoming: Sequence[FileChange], paths: Sequence[str]
) -> None:
    """git's index must follow `main`, which would drop a version that is nowhere else."""
    staged = staged_versions(store.git, paths)
    for path, old, new in incoming:
        if path in paths and path in staged:
            versions = (old, new, read_working_file(store.path, path))
            if staged[path] not in (blob_id(data, main) for data in versions if data is not None):
                raise StateError(
                    f"{path} has a staged edit that the file lacks, and the remote changed it",
                    hint="commit it, or unstage it with git restore --staged; then sync again",
                )


def _write(store: StoreHandle, path: str, content: bytes | None) -> None:
    file = store.path / path
    if content is None:
        file.unlink(missing_ok=True)
    else:
        file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, content, scratch=store.local.folder / "file.tmp", flush=True)
