"""What a REF names. Entries, proposals, sessions and jobs all follow this one rule."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from memkit.model.entry import Entry
from memkit.model.errors import Ambiguous

_T = TypeVar("_T")


def named_by(
    ref: str, things: Iterable[_T], names: Callable[[_T], Sequence[str | None]]
) -> list[_T]:
    """The things whose id a REF is; else those that have it as a name; else whose id it starts.

    `names` gives a thing's id, and then whatever else it goes by, such as its title and path.
    """
    named = [(thing, names(thing)) for thing in things] if ref else []
    return (
        [thing for thing, own in named if own[0] == ref]
        or [thing for thing, own in named if ref in own]
        or [thing for thing, own in named if str(own[0]).startswith((ref, ref.lower()))]
    )


def the_one(ref: str, found: Sequence[_T], label: Callable[[_T], tuple[str, str]]) -> _T | None:
    """What was found, unless it is several. `label` gives a thing's id and a word about it."""
    if len(found) > 1:
        raise Ambiguous(ref, [label(thing) for thing in found])
    return found[0] if found else None


def entry_names(entry: Entry) -> tuple[str, ...]:
    return entry.id, entry.title, entry.path


def entries_named(ref: str, entries: Iterable[Entry]) -> list[Entry]:
    return named_by(ref, entries, entry_names)
