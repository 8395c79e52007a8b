"""Merging one file, by the rules of the area that it lies in."""

from memkit.merge.bookkeeping import decided_record, merge_ledger, merge_project, reopens
from memkit.merge.by_field import merge_by_field, merge_sightings
from memkit.merge.entry_parts import only_sighted
from memkit.merge.lines import merge_lines
from memkit.merge.outcome import Conflict, FileMerge, Side
from memkit.merge.settings import merge_settings
from memkit.merge.versions import (
    Candidates,
    Version,
    conflicted,
    is_text,
    merge_flag,
    read_version,
    with_lf,
    with_merged_line_ends,
)
from memkit.model.change import FileChange
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.layout import area_of
from memkit.model.text import one_line
from memkit.model.validate import validate_file

_BOOKKEEPING = ("work", "proposals", "costs", "projects", "forgotten")


def merge_file(
    path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None
) -> FileMerge:
    """Merge the contents that one path has. None is no file."""
    old, mine, other = (
        None if data is None else read_version(path, data) for data in (base, ours, theirs)
    )
    return merge_versions(path, old, mine, other)


def merge_versions(
    path: str,
    base: Version | None,
    ours: Version | None,
    theirs: Version | None,
    *,
    whole: bool = False,
) -> FileMerge:
    """Merge versions that may lie at different paths into the file for `path`."""
    if ours is None or theirs is None:
        return _with_one_absent(base, ours, theirs)
    old = base.data if base else None
    if theirs.data in (old, ours.data):
        return FileMerge(ours.data)
    area = area_of(path)
    if ours.data == old and not (area == "proposals" and reopens(ours, theirs)):
        return FileMerge(theirs.data)
    if area == "proposals" and (record := decided_record(ours, theirs)):
        return FileMerge(record.data)
    if area == "forgotten" or (area == "settings" and base is None):
        return FileMerge(ours.data)
    id_ = ours.id or theirs.id
    try:
        if whole and area != "proposals":
            merged = _merge_whole(base, ours, theirs)
        else:
            merged = _merge_parts(path, base, ours, theirs)
        for data in {merged.ours, merged.theirs} - {ours.data, theirs.data}:
            validate_file(path, data, ours.data, theirs.data)
    except InvalidInput as error:
        cause = error.cause if isinstance(error, BadFile) else error.message
        reason = f"the two changes do not make a valid file: {one_line(cause)}"
        return conflicted(id_, path, reason, ours.data, theirs.data)
    if merged.ours == merged.theirs:
        return FileMerge(merged.ours)
    reason = f"both {'changed' if base else 'wrote'} {' and '.join(merged.clashes)}"
    return conflicted(id_, path, one_line(reason, 200), merged.ours, merged.theirs)


def _with_one_absent(
    base: Version | None, ours: Version | None, theirs: Version | None
) -> FileMerge:
    left = ours or theirs
    if left is None:
        return FileMerge(None)
    area = area_of(left.path)
    if base is None or area == "proposals":
        return FileMerge(left.data)
    if left == base or (base.entry and left.entry and only_sighted(base.entry, left.entry)):
        return FileMerge(None)
    if area in _BOOKKEEPING:
        return FileMerge(left.data)
    winner: Side = "ours" if ours else "theirs"
    mine, other = (left.data, None) if ours else (None, left.data)
    reason = "one side changed it and the other removed it"
    loser = (FileChange(left.path, left.data, None),)
    conflict = Conflict(left.id or base.id, left.path, reason, mine, other, None, winner, loser)
    return FileMerge(left.data, conflict)


def _merge_whole(base: Version | None, ours: Version, theirs: Version) -> Candidates:
    if ours.entry and theirs.entry:
        return merge_sightings(base.entry if base else None, ours.entry, theirs.entry)
    return Candidates(ours.data, theirs.data, ["the file"])


def _merge_parts(path: str, base: Version | None, ours: Version, theirs: Version) -> Candidates:
    area = area_of(path)
    old = base.data if base else None
    if ours.entry and theirs.entry and (base is None or base.entry or area != "memory"):
        entry = base.entry if base else None
        return merge_by_field(entry, ours.entry, theirs.entry, later_wins=area != "memory")
    try:
        if area == "costs":
            return merge_ledger(path, old, ours.data, theirs.data)
        if area == "projects":
            return merge_project(path, old, ours.data, theirs.data)
        if area == "settings" and old is not None:
            return merge_settings(old, ours.data, theirs.data)
    except BadFile:
        pass  # What cannot be read by its own rules may still merge by line.
    if old is None or not all(is_text(path, data) for data in (old, ours.data, theirs.data)):
        return Candidates(ours.data, theirs.data, ["the file"])
    return _merge_text(old, ours.data, theirs.data)


def _merge_text(base: bytes, ours: bytes, theirs: bytes) -> Candidates:
    # Latin-1 gives every byte back, whatever the real encoding is.
    texts = [data.decode("latin-1") for data in (base, ours, theirs)]
    ending = "\n" * merge_flag(*(text.endswith("\n") for text in texts))
    lines = [with_lf(text).removesuffix("\n").split("\n") if text else [] for text in texts]
    mine, other = (
        with_merged_line_ends("\n".join(side) + ending if side else "", *texts).encode("latin-1")
        for side in merge_lines(*lines)
    )
    return Candidates(mine, other, ["the same lines"])
