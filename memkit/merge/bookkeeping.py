"""Ledgers, project records and proposal records, which never raise a conflict."""

from typing import Any

from memkit.merge.values import merge_maps, merge_sets, spelled
from memkit.merge.versions import Candidates, Version, with_lf
from memkit.merge.yaml_text import merged_yaml
from memkit.model.ledger import Row, largest_rows, parse_ledger, render_ledger, row_key
from memkit.model.project import parse_project
from memkit.model.text import decode, encode
from memkit.model.yaml_read import read_yaml
from memkit.model.yaml_tree import Tree

_LISTS = ("aliases", "remotes", "roots")


def merge_ledger(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> Candidates:
    def rows(data: bytes | None) -> dict[str, Row]:
        return {repr(row_key(row)): row for row in largest_rows(parse_ledger(path, data or b""))}

    def larger(_: str, __: Any, mine: Row | None, other: Row | None) -> Row:
        return largest_rows(filter(None, (mine, other)))[0]

    merged = merge_maps(rows(base), rows(ours), rows(theirs), larger)
    return Candidates.clean(encode(render_ledger(merged.values())))


def merge_project(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> Candidates:
    """Unite the lists. Of two new names the first holds, and the other becomes an alias."""
    texts = (with_lf(decode(data or b"")) for data in (base, ours, theirs))
    trees = [read_yaml(text) if text else Tree("", {}, {}) for text in texts]
    old, mine, other = (
        tree.values | _record(path, data) if data else {}
        for tree, data in zip(trees, (base, ours, theirs), strict=True)
    )

    def settle(key: str, before: Any, first: Any, second: Any) -> Any:
        if key in _LISTS:
            return sorted(merge_sets(before or [], first or [], second or [])) or None
        return min(first, second) if key == "name" else max(first, second, key=spelled)

    values = merge_maps(old, mine, other, settle)
    new_names = {mine["name"], other["name"]} - {old.get("name")}
    values["aliases"] = sorted({*values.get("aliases", ()), *new_names} - {values["name"]}) or None

    def edits_for(tree: Tree) -> dict[str, Any]:
        has = mine if tree is trees[1] else other
        wanted = dict.fromkeys(has) | values
        return {k: v for k, v in wanted.items() if spelled(v) != spelled(has.get(k))}

    text = merged_yaml(trees[0], trees[1], trees[2], edits_for, ("name", *_LISTS))
    return Candidates.clean(encode(text))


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
