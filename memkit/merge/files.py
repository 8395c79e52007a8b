"""Merging one file, by the rules of the area that it lies in."""

from typing import Any

from memkit.merge.entry import merge_by_field, merge_sightings, only_sighted
from memkit.merge.lines import merge_lines
from memkit.merge.result import (
    Conflict,
    FileMerge,
    Resolutions,
    Side,
    Version,
    conflicted,
    is_text,
    merge_flag,
    read_version,
    with_lf,
    with_merged_line_ends,
)
from memkit.merge.values import merge_maps, merge_nested, merge_sets, spelled
from memkit.merge.yaml import merged_yaml
from memkit.model.change import FileChange
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.files.ledger import Row, largest_rows, parse_ledger, render_ledger, row_key
from memkit.model.files.project import parse_project
from memkit.model.files.validate import validate_file
from memkit.model.layout import area_of
from memkit.model.text import decode, encode, one_line
from memkit.model.yaml.read import read_yaml
from memkit.model.yaml.tree import Tree

_BOOKKEEPING = ("work", "proposals", "costs", "projects", "forgotten")
_LISTS = ("aliases", "remotes", "roots")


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


def _merge_whole(base: Version | None, ours: Version, theirs: Version) -> Resolutions:
    if ours.entry and theirs.entry:
        return merge_sightings(base.entry if base else None, ours.entry, theirs.entry)
    return Resolutions(ours.data, theirs.data, ["the file"])


def _merge_parts(path: str, base: Version | None, ours: Version, theirs: Version) -> Resolutions:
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
        return Resolutions(ours.data, theirs.data, ["the file"])
    return _merge_text(old, ours.data, theirs.data)


def _merge_text(base: bytes, ours: bytes, theirs: bytes) -> Resolutions:
    # Latin-1 gives every byte back, whatever the real encoding is.
    texts = [data.decode("latin-1") for data in (base, ours, theirs)]
    ending = "\n" if merge_flag(*(text.endswith("\n") for text in texts)) else ""
    lines = [with_lf(text).removesuffix("\n").split("\n") if text else [] for text in texts]
    mine, other = (
        with_merged_line_ends("\n".join(side) + ending if side else "", *texts).encode("latin-1")
        for side in merge_lines(*lines)
    )
    return Resolutions(mine, other, ["the same lines"])


def merge_ledger(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> Resolutions:
    def rows(data: bytes | None) -> dict[str, Row]:
        return {repr(row_key(row)): row for row in largest_rows(parse_ledger(path, data or b""))}

    def larger(_: str, __: Any, mine: Row | None, other: Row | None) -> Row:
        return largest_rows(filter(None, (mine, other)))[0]

    merged = merge_maps(rows(base), rows(ours), rows(theirs), larger)
    return Resolutions.clean(encode(render_ledger(merged.values())))


def merge_project(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> Resolutions:
    """Unite the lists. Of two new names the first holds, and the other becomes an alias."""
    texts = (with_lf(decode(data or b"")) for data in (base, ours, theirs))
    trees = [read_yaml(text) if text else Tree("", {}, {}) for text in texts]
    old, mine, other = (
        tree.values | _record(path, data) if data else {}
        for tree, data in zip(trees, (base, ours, theirs), strict=True)
    )

    def resolve(key: str, before: Any, first: Any, second: Any) -> Any:
        if key in _LISTS:
            return sorted(merge_sets(before or [], first or [], second or [])) or None
        return min(first, second) if key == "name" else max(first, second, key=spelled)

    values = merge_maps(old, mine, other, resolve)
    new_names = {mine["name"], other["name"]} - {old.get("name")}
    values["aliases"] = sorted({*values.get("aliases", ()), *new_names} - {values["name"]}) or None

    def edits_for(tree: Tree) -> dict[str, Any]:
        has = mine if tree is trees[1] else other
        wanted = dict.fromkeys(has) | values
        return {k: v for k, v in wanted.items() if spelled(v) != spelled(has.get(k))}

    text = merged_yaml(trees[0], trees[1], trees[2], edits_for, ("name", *_LISTS))
    return Resolutions.clean(encode(text))


def decided_record(ours: Version, theirs: Version) -> Version | None:
    """The proposal record that holds whole; None if both are still pending."""
    if not ours.entry or not theirs.entry:
        return theirs if theirs.entry else ours
    mine, other = _status(ours), _status(theirs)
    if mine == other == "pending":
        return None
    return theirs if mine == "pending" or (mine, other) == ("approved", "reverted") else ours


def reopens(old: Version, new: Version) -> bool:
    """Whether a change would make a decided proposal pending again."""
    return _status(new) == "pending" != _status(old)


def _status(record: Version) -> str:
    return (record.entry and record.entry.status) or "pending"


def _record(path: str, data: bytes) -> dict[str, Any]:
    record = parse_project(path, data)
    return {"name": record.name} | {key: list(getattr(record, key)) or None for key in _LISTS}


def merge_settings(base: bytes, ours: bytes, theirs: bytes) -> Resolutions:
    texts = [decode(data) for data in (base, ours, theirs)]
    old, mine, other = (read_yaml(with_lf(text)) for text in texts)
    for_us, clashes = _resolved_for(old, mine, other)
    for_them, _ = _resolved_for(old, other, mine)
    first, second = (encode(with_merged_line_ends(text, *texts)) for text in (for_us, for_them))
    return Resolutions(first, second, clashes) if clashes else Resolutions.clean(min(first, second))


def _resolved_for(base: Tree, side: Tree, other: Tree) -> tuple[str, list[str]]:
    clashes = []

    def clash(key: str, _: Any, mine: Any, __: Any) -> Any:
        clashes.append(key)
        return mine

    def resolve(key: str, old: Any, mine: Any, theirs: Any) -> Any:
        return merge_nested(key, old, mine, theirs, clash)

    values = merge_maps(base.values, side.values, other.values, resolve)

    def edits_for(tree: Tree) -> dict[str, Any]:
        wanted = dict.fromkeys(tree.values) | values
        return {k: v for k, v in wanted.items() if spelled(v) != spelled(tree.values.get(k))}

    return merged_yaml(base, side, other, edits_for), clashes
