"""Merging two versions of an entry: the header by field, the body by line."""

from typing import Any

from memkit.merge.entry_parts import IDENTITY, NO_PARTS, Parts, changed_text, parts_of
from memkit.merge.fields import MergedFields, merge_fields
from memkit.merge.lines import merge_lines
from memkit.merge.values import spelled
from memkit.merge.versions import Candidates, with_merged_line_ends
from memkit.merge.yaml_text import merged_yaml
from memkit.model.document import Document
from memkit.model.entry import Entry
from memkit.model.entry_text import revise
from memkit.model.fields import ORDER, SIGHTING, TIMES
from memkit.model.text import encode
from memkit.model.yaml_tree import Bare, Tree


def merge_by_field(
    base: Entry | None, ours: Entry, theirs: Entry, *, later_wins: bool
) -> Candidates:
    """With `later_wins` nothing clashes: the later side's fields hold, and both bodies' lines."""
    old = parts_of(base) if base else NO_PARTS
    mine, other = parts_of(ours), parts_of(theirs)
    bodies = merge_lines(old.lines if base else None, mine.lines, other.lines, keep_both=later_wins)
    texts = base.text if base else "", ours.text, theirs.text

    def written(fields: MergedFields, lines: list[str]) -> bytes:
        document = _document(old, mine, other, fields.values, "\n".join(lines))
        return encode(with_merged_line_ends(document.text, *texts))

    fields = _fields(old, mine, other, later_wins)
    clashes = [f"the {name}" if name in ORDER else f"'{name}'" for name in fields.clashes]
    clashes += ["the same lines"] if bodies.ours != bodies.theirs else []
    for_us = written(fields, bodies.ours)
    if not clashes:
        return Candidates.clean(for_us)
    return Candidates(for_us, written(_fields(old, other, mine, False), bodies.theirs), clashes)


def merge_sightings(base: Entry | None, ours: Entry, theirs: Entry) -> Candidates:
    """Each side's own file, with the sightings of both.

    A mere sighting clashes with nothing, nor does the name of an approver.
    """
    fields = merge_fields(base.fields if base else {}, ours.fields, theirs.fields).values
    sightings = {name: fields.get(name) for name in SIGHTING}
    unsaid = dict.fromkeys((*SIGHTING, "approved_by"))
    old, mine, other = (entry and revise(entry, unsaid).text for entry in (base, ours, theirs))
    for_us, for_them = (encode(revise(entry, sightings).text) for entry in (ours, theirs))
    if mine == other:
        for_us = for_them = min(for_us, for_them)
    elif old in (mine, other):
        for_us = for_them = for_them if mine == old else for_us
    return Candidates(for_us, for_them, ["the entry"])


def _fields(base: Parts, ours: Parts, theirs: Parts, later_wins: bool) -> MergedFields:
    # What neither header says is left to the path and the body, as it was.
    implied = [name for name in IDENTITY if name not in ours.keys and name not in theirs.keys]
    old, mine, other = (parts.without("id", *implied) for parts in (base, ours, theirs))
    merged = merge_fields(old, mine, other, later_wins=later_wins)
    if ids := {side.fields["id"] for side in (ours, theirs) if "id" in side.keys}:
        merged.values["id"] = min(ids - {base.fields.get("id")} or ids)
    if any(side.fields.get("unreviewed") and changed_text(base, side) for side in (ours, theirs)):
        merged.values["unreviewed"] = True
        merged.values.pop("approved_by", None)
    sides = ((ours, theirs), (theirs, ours))
    if not later_wins and any(_was_pruned(base, a) and _was_used(base, b) for a, b in sides):
        merged.values.pop("archived", None)
    return merged


def _was_pruned(base: Parts, side: Parts) -> bool:
    """Only a prune archives an entry and leaves all else, `updated` too."""
    is_later = side.fields.get("archived", "") > base.fields.get("updated", "")
    return is_later and side.without("archived") == base.fields and side.lines == base.lines


def _was_used(base: Parts, side: Parts) -> bool:
    """The side that an undo goes back to is older than the base, and so no use."""
    then, now = (
        max(parts.fields.get(name, "") for name in ("updated", "last_seen"))
        for parts in (base, side)
    )
    is_used = now > then or (now == then and changed_text(base, side))
    return is_used and "archived" not in side.fields


def _document(
    base: Parts, ours: Parts, theirs: Parts, values: dict[str, Any], body: str
) -> Document:
    def edits_for(tree: Tree) -> dict[str, Any]:
        side = ours if tree is ours.tree else theirs
        keys = side.keys
        has = {name: value for name, value in side.fields.items() if name in keys}
        return {
            keys.get(name, name): Bare(value) if value and name in TIMES else value
            for name, value in (dict.fromkeys(has) | values).items()
            if spelled(value) != spelled(has.get(name))
        }

    header = merged_yaml(base.tree, ours.tree, theirs.tree, edits_for, ORDER)
    frames = (side.document for side in (ours, theirs))
    frame = min(frames, key=lambda document: (document.body != body, document))
    if not header and not frame.opening:
        return frame._replace(rest=body + "\n")
    return frame.with_header(header).with_body(body)
