"""Three-way merges of single values, sets and maps. None stands for an absent value."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memkit.model.yaml.tree import is_null, typed

# Given a key and its base, our and their values, all different: the value to keep.
Resolver = Callable[[str, Any, Any, Any], Any]


def spelled(value: Any) -> str:
    """A form to compare and rank values by, in which 1 is not true and absence comes first."""
    return "" if value is None else json.dumps(typed(value), sort_keys=True)


def merge_maps(
    base: Mapping[str, Any], ours: Mapping[str, Any], theirs: Mapping[str, Any], resolve: Resolver
) -> dict[str, Any]:
    """Key by key: a change on one side holds, and `resolve` decides between two."""
    merged = {}
    for key in dict.fromkeys([*base, *min([*ours], [*theirs]), *ours, *theirs]):
        values = base.get(key), ours.get(key), theirs.get(key)
        old, mine, other = map(spelled, values)
        if other in (old, mine):
            merged[key] = values[1]
        else:
            merged[key] = values[2] if mine == old else resolve(key, *values)
    return {key: value for key, value in merged.items() if value is not None}


def merge_nested(key: str, base: Any, ours: Any, theirs: Any, resolve: Resolver) -> Any:
    """Go down into maps, so that `resolve` is left with the dotted keys that really clash."""
    maps: list[Any] = [{} if is_null(value) else value for value in (base, ours, theirs)]
    if not all(isinstance(value, dict) for value in maps):
        return resolve(key, base, ours, theirs)

    def below(name: str, old: Any, mine: Any, other: Any) -> Any:
        return merge_nested(f"{key}.{name}", old, mine, other, resolve)

    return merge_maps(maps[0], maps[1], maps[2], below)


def merge_sets(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """What either side added, without what either removed."""
    removed = set(base) - (set(ours) & set(theirs))
    sides = sorted(([*ours], [*theirs]))
    items = [item for item in dict.fromkeys([*base, *sides[0], *sides[1]]) if item not in removed]
    return next((side for side in sides if set(side) == set(items)), items)
