"""Merging two sets of changes to a store, by entry id."""

from collections.abc import Callable, Sequence

from memkit.git.objects import diff_trees, read_file
from memkit.git.runner import Git
from memkit.merge.entry import is_as_imported
from memkit.merge.files import merge_versions
from memkit.merge.paths import Placed, place
from memkit.merge.result import Conflict, Merged, Side, net_changes
from memkit.merge.steps import Key, Step, find_steps, read_related, read_whole
from memkit.model.change import FileChange
from memkit.model.layout import forgotten_path

Whole = Callable[[FileChange], bool]


def merge_trees(
    git: Git, base: str | None, ours: str, theirs: str, *, whole: Whole | None = None
) -> Merged:
    """Merge two commits or trees. `base` is None where their histories are unrelated.

    A symlink or submodule of theirs is never taken: it comes back as a conflict with no loser.
    """
    their_deltas = diff_trees(git, base, theirs)
    our_deltas = diff_trees(git, base, ours) if their_deltas and base != ours else []
    alike = {delta for delta in set(our_deltas).intersection(their_deltas) if delta.new}
    links = {d.path for d in their_deltas if d.new and not d.new.is_plain and d not in alike}
    offered = read_whole(git, [d for d in their_deltas if d not in alike and d.path not in links])
    their_steps = find_steps(offered)
    related = read_related(git, [d for d in our_deltas if d not in alike], their_steps.values())
    merged = _merge_sides(find_steps(related), their_steps, whole)
    for path in sorted(links):
        kept = read_file(git, ours, path)
        reason = "a store cannot hold a symlink or a submodule"
        merged.conflicts.append(Conflict(None, path, reason, kept, kept, None))
    return merged


def merge_changes(
    ours: Sequence[FileChange], theirs: Sequence[FileChange], *, whole: Whole | None = None
) -> Merged:
    """Merge two sets of changes from one base.

    A file for which `whole` holds on either side is never merged by field or by line.
    """
    alike = {change for change in set(ours).intersection(theirs) if change.new is not None}
    our_steps, their_steps = (
        find_steps(change for change in side if change not in alike) for side in (ours, theirs)
    )
    return _merge_sides(our_steps, their_steps, whole)


def _merge_sides(
    our_steps: dict[Key, Step], their_steps: dict[Key, Step], whole: Whole | None
) -> Merged:
    files = {
        key: _merge_steps(our_steps.get(key), their_steps.get(key), whole)
        for key in our_steps | their_steps
    }
    _resolve_forgetting(files, our_steps, their_steps, "ours")
    _resolve_forgetting(files, their_steps, our_steps, "theirs")
    placed = place(list(files.values()))
    removals = [FileChange(file.ours.path, file.ours.data, None) for file in placed if file.ours]
    writes = [FileChange(f.path, None, f.content) for f in placed if f.content is not None]
    conflicts = [file.conflict for file in placed if file.conflict]
    return Merged(net_changes(removals + writes), sorted(conflicts, key=lambda c: c.path))


def _merge_steps(ours: Step | None, theirs: Step | None, whole: Whole | None) -> Placed:
    if theirs is None:
        assert ours
        version = ours.new or ours.old
        assert version
        return Placed(version.id, version.path, ours.new.data if ours.new else None, None, ours.new)
    base, other = theirs
    mine = ours.new if ours else base
    versions = [version for version in (mine, other, base) if version]
    moves = [version.path for version in versions if not base or version.path != base.path]
    path = min(moves, default=versions[0].path)
    is_whole = bool(ours and whole and any(map(whole, ours.changes + theirs.changes)))
    content, conflict = merge_versions(path, base, mine, other, whole=is_whole)
    return Placed(versions[0].id, path, content, conflict, mine)


def _resolve_forgetting(
    files: dict[Key, Placed], forgetting: dict[Key, Step], other: dict[Key, Step], side: Side
) -> None:
    """A new marker keeps the other side's new entry out, but gives way to its edit."""
    for key, (old, new) in other.items():
        version = old or new
        if not new or not version or not version.id:
            continue
        marker_key = "path", forgotten_path(version.id)
        if marker_key not in forgetting or files[key].content is None:
            continue
        file, marker = files[key], files[marker_key]
        if key not in forgetting and not old:
            # An import's text is still in its source.
            is_safe = new.entry and is_as_imported(new.entry)
            conflict = None if is_safe else _kept_out(file, marker, side)
            files[key] = file._replace(content=None, conflict=conflict)
        elif key in forgetting and not forgetting[key].new:
            files[marker_key] = marker._replace(content=None)
            if file.conflict:
                loser = (*file.conflict.loser, FileChange(marker.path, None, marker.content))
                files[key] = file._replace(conflict=file.conflict._replace(loser=loser))


def _kept_out(file: Placed, marker: Placed, winner: Side) -> Conflict:
    """Whoever forgot the entry may never have seen this text."""
    ours, theirs = (None, file.content) if winner == "ours" else (file.content, None)
    loser = FileChange(file.path, None, file.content), FileChange(marker.path, marker.content, None)
    reason = "one side wrote it and the other has forgotten it"
    return Conflict(file.id, file.path, reason, ours, theirs, None, winner, loser)
