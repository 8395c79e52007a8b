"""Merging two versions of an entry: the header by field, the body by line."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from memkit.merge.lines import merge_lines
from memkit.merge.result import Resolutions, with_lf, with_merged_line_ends
from memkit.merge.values import merge_maps, merge_nested, merge_sets, spelled
from memkit.merge.yaml import comment_texts, merged_yaml
from memkit.model.document import Document, split_document
from memkit.model.entry import Entry
from memkit.model.entry_text import revise
from memkit.model.fields import (
    ORDER,
    PROVENANCE,
    SIGHTING,
    TIMES,
    checks_in,
    field_name,
    patterns_in,
)
from memkit.model.ids import text_hash
from memkit.model.text import encode
from memkit.model.yaml.read import read_yaml
from memkit.model.yaml.tree import Bare, Tree, typed

IDENTITY = ("id", "title", "kind", "project")
Fields = Mapping[str, Any]
SETS = ("tags", "related", "supersedes")


class Parts(NamedTuple):
    """An entry taken apart for a merge.

    `fields` has known fields as read, unknown ones as spelled, and what the path implies.
    """

    document: Document
    tree: Tree
    fields: dict[str, Any]

    @property
    def lines(self) -> list[str]:
        body = self.document.body
        return body.split("\n") if body else []

    @property
    def keys(self) -> dict[str, str]:
        """How the header spells each field that it has."""
        return {field_name(key): key for key in self.tree.values}

    def without(self, *names: str) -> dict[str, Any]:
        return {name: value for name, value in self.fields.items() if name not in names}


NO_PARTS = Parts(Document("", "", "", ""), Tree("", {}, {}), {})


def parts_of(entry: Entry) -> Parts:
    document = split_document(with_lf(entry.text))
    tree = read_yaml(document.header) if document.header else NO_PARTS.tree
    known = {name: value for name, value in entry.fields.items() if name in ORDER}
    unknown = {key: value for key, value in tree.values.items() if field_name(key) not in ORDER}
    return Parts(document, tree, known | unknown)


def has_own_id(entry: Entry) -> bool:
    """False if the id comes from the path."""
    return "id" in parts_of(entry).keys


def is_as_imported(entry: Entry) -> bool:
    source = entry.fields.get("source")
    return isinstance(source, dict) and source.get("hash") == text_hash(entry.fields, entry.body)


def changed_text(base: Parts, side: Parts) -> bool:
    """Whether what it says changed, and not just who wrote it, when, and how often it was seen."""
    kept = (*PROVENANCE, *TIMES, *SIGHTING, "id", "files")
    return (base.lines, base.without(*kept)) != (side.lines, side.without(*kept))


def says_the_same(old: Entry, new: Entry) -> bool:
    return not changed_text(parts_of(old), parts_of(new))


def only_sighted(old: Entry, new: Entry) -> bool:
    """Whether a change is no more than a sighting, or a second person's approval.

    A sighting also renews the hashes in `files`.
    """

    def substance(entry: Entry) -> tuple[object, ...]:
        parts = parts_of(entry)
        fields = parts.without(*SIGHTING, "updated", "files", "approved_by")
        return entry.path, parts.lines, fields, set(entry.files), comment_texts(parts.tree)

    return substance(old) == substance(new)


class MergedFields(NamedTuple):
    """The fields with the `clashes` resolved for our side."""

    values: dict[str, Any]
    clashes: list[str]


def merge_fields(
    base: Fields, ours: Fields, theirs: Fields, *, later_wins: bool = False
) -> MergedFields:
    """A change on one side simply holds, even a lower count or an earlier date: undo needs that."""
    clashes = []

    def later(mine: Any, other: Any, *times: str) -> Any:
        sides = [(_latest(ours, times), mine), (_latest(theirs, times), other)]
        return max(sides, key=lambda side: (side[0], spelled(side[1])))[1]

    def clash(name: str, _: Any, mine: Any, other: Any) -> Any:
        if later_wins:
            return later(mine, other, "updated")
        clashes.append(name)
        return mine

    def resolve_hash(_: str, __: Any, mine: Any, other: Any) -> Any:
        return None if None in (mine, other) else later(mine, other, "last_seen", "updated")

    def resolve(name: str, old: Any, mine: Any, other: Any) -> Any:
        if name in SETS:
            return merge_sets(old or [], mine or [], other or []) or None
        if name == "cues" and (sides := _cues(old, mine, other)):
            return merge_sets(*sides) or None
        if name == "checks" and any(checks_in(typed(side)) for side in (mine, other)):
            checks = _merged_checks(old, mine, other)
            return clash(name, old, mine, other) if checks is None else checks or None
        if name == "sightings":
            return merge_maps(old or {}, mine or {}, other or {}, _larger) or None
        if name == "files":
            return merge_maps(old or {}, mine or {}, other or {}, resolve_hash) or None
        if name in ("updated", "last_seen", "frequency"):
            return _larger(name, old, mine, other)
        if name == "created":
            return min(filter(None, (mine, other)))
        if name in (*PROVENANCE, "archived"):
            return later(mine, other, "updated")
        if name in ORDER:
            return clash(name, old, mine, other)
        return merge_nested(name, old, mine, other, clash)

    return MergedFields(merge_maps(base, ours, theirs, resolve), clashes)


def _cues(*values: Any) -> list[list[str]] | None:
    """Each side's cues; None if any has a field of the user's own by that name."""
    sides = [patterns_in(value) for value in values]
    return sides if all(cues or not v for cues, v in zip(sides, values, strict=True)) else None


def _merged_checks(*values: Any) -> list[Any] | None:
    """Checks are added and removed whole. None if both sides have changed the same one.

    Half of one side's check with half of the other's would be one that nobody has tried.
    """
    if any(value and not checks_in(typed(value)) for value in values):
        return None
    sides = [[value] if isinstance(value, dict) else value or [] for value in values]
    base, ours, theirs = ({spelled(check): check for check in side} for side in sides)
    if base.keys() - ours.keys() - theirs.keys() and ours.keys() - base != theirs.keys() - base:
        return None
    return [(ours | theirs)[key] for key in merge_sets([*base], [*ours], [*theirs])]


def _larger(_: str, __: Any, ours: Any, theirs: Any) -> Any:
    return max(value for value in (ours, theirs) if value is not None)


def _latest(fields: Fields, times: tuple[str, ...]) -> str:
    return str(max(fields.get(name, "") for name in times))


def merge_by_field(
    base: Entry | None, ours: Entry, theirs: Entry, *, later_wins: bool
) -> Resolutions:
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
        return Resolutions.clean(for_us)
    return Resolutions(for_us, written(_fields(old, other, mine, False), bodies.theirs), clashes)


def merge_sightings(base: Entry | None, ours: Entry, theirs: Entry) -> Resolutions:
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
    return Resolutions(for_us, for_them, ["the entry"])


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
