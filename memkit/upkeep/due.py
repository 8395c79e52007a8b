"""Whether upkeep is due, from counts alone, so that `status` stays quick."""

from collections import Counter

from memkit.model.text import counted
from memkit.store import Store
from memkit.upkeep.prune import prunable
from memkit.upkeep.scope import covered
from memkit.view import View

_NAMED = 3


def upkeep_due(store: Store) -> list[str]:
    """A line for each command that is worth running, with the reason."""
    view = View(store)
    due = []
    filters = prunable(view, view.settings.get("prune.days"))
    old = [
        counted(count, "old session" if "work" in where.areas else "old entry")
        for where in filters
        if (count := view.count(where))
    ]
    if old:
        due.append(f"{' and '.join(old)} can be archived; see: memkit prune --dry-run")
    sizes: Counter[tuple[str, str]] = Counter()
    for (kind, name), size in view.tally(covered(view), "kind", "project").items():
        sizes[kind, view.projects.canonical(name)] += size
    crowded = [
        f"{counted(size, kind)} in {project}"
        for (kind, project), size in sizes.most_common()
        if size > view.settings.get("consolidate.crowded")
    ]
    if crowded:
        more = f" and {len(crowded) - _NAMED} more" if len(crowded) > _NAMED else ""
        due.append(f"{', '.join(crowded[:_NAMED])}{more}; see: memkit consolidate --dry-run")
    return due
