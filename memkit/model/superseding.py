"""Entries that supersede each other, so that all of them are archived."""

from collections.abc import Callable

from memkit.model.entry import Entry
from memkit.model.entry_text import revise

# In a merged entry, this heading starts the wording of one that it superseded.
MERGED_HEADING = "## Also recorded as: "


def archived_circle(entry: Entry, get: Callable[[str], Entry | None]) -> list[Entry]:
    """The archived entries by which `supersedes` leads from this one back to it; often none."""
    routes = [[entry]] if entry.archived else []
    seen = {entry.id}
    for route in routes:
        for id_ in route[-1].supersedes:
            if id_ == entry.id and len(route) > 1:
                return route
            if id_ not in seen and (other := get(id_)) and other.archived:
                seen.add(id_)
                routes.append([*route, other])
    return []


def opened(circle: list[Entry]) -> list[Entry]:
    """The two entries that change when a circle's first entry becomes the one that is live."""
    first, last = circle[0], circle[-1]
    links = [id_ for id_ in last.supersedes if id_ != first.id]
    return [revise(first, {"archived": None}), revise(last, {"supersedes": links})]
