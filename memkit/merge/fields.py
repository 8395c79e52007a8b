"""The rule for each field of an entry that both sides changed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from memkit.merge.values import merge_maps, merge_nested, merge_sets, spelled
from memkit.model.fields import ORDER, PROVENANCE

Fields = Mapping[str, Any]

SETS = ("tags", "related", "supersedes")


class MergedFields(NamedTuple):
    """The fields with the `clashes` settled for our side."""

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

    def settle_hash(_: str, __: Any, mine: Any, other: Any) -> Any:
        return None if None in (mine, other) else later(mine, other, "last_seen", "updated")

    def settle(name: str, old: Any, mine: Any, other: Any) -> Any:
        if name in SETS:
            return merge_sets(old or [], mine or [], other or []) or None
        if name == "sightings":
            return merge_maps(old or {}, mine or {}, other or {}, _larger) or None
        if name == "files":
            return merge_maps(old or {}, mine or {}, other or {}, settle_hash) or None
        if name in ("updated", "last_seen", "frequency"):
            return _larger(name, old, mine, other)
        if name == "created":
            return min(filter(None, (mine, other)))
        if name in (*PROVENANCE, "archived"):
            return later(mine, other, "updated")
        if name in ORDER:
            return clash(name, old, mine, other)
        return merge_nested(name, old, mine, other, clash)

    return MergedFields(merge_maps(base, ours, theirs, settle), clashes)


def _larger(_: str, __: Any, ours: Any, theirs: Any) -> Any:
    return max(value for value in (ours, theirs) if value is not None)


def _latest(fields: Fields, times: tuple[str, ...]) -> str:
    return str(max(fields.get(name, "") for name in times))
