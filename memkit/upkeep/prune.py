"""Archiving what has gone unseen for long."""

from collections import Counter
from typing import Any, NamedTuple, Unpack

from memkit.conversations.told import uses_in
from memkit.index.catalog import Filter
from memkit.model.change import WriteOptions, Written
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.files.settings import SETTING_SPECS
from memkit.model.text import counted
from memkit.model.times import days_ago, stamp
from memkit.store import Store
from memkit.upkeep.scope import covered
from memkit.view import View

# A decision that stands does not age. Statuses are kept as their authors wrote them.
_STANDING = [
    spell(word)
    for word in ("accepted", "approved", "adopted", "active", "implemented")
    for spell in (str.lower, str.capitalize, str.upper)
]


class Pruning(NamedTuple):
    """The entries that were archived, or would be. `written` is None for a dry run."""

    entries: list[Entry]
    days: int
    written: Written | None = None

    @property
    def counts(self) -> list[tuple[str, str, int]]:
        """Project, kind and number of entries."""
        tally = Counter((entry.project, entry.kind) for entry in self.entries)
        return [(*key, count) for key, count in sorted(tally.items())]

    def to_json(self) -> dict[str, Any]:
        return (self.written or Written("prune")).to_json() | {
            "dry_run": self.written is None,
            "days": self.days,
            "counts": [{"project": p, "kind": k, "entries": n} for p, k, n in self.counts],
            "entries": [entry.to_json() for entry in self.entries],
        }


def prune(
    store: Store,
    days: int | None = None,
    *,
    dry_run: bool = False,
    **options: Unpack[WriteOptions],
) -> Pruning:
    """Archive entries unseen for more than `days`, and old completed sessions, in one commit."""
    if dry_run:
        return _plan(View(store), days)
    with store.transaction("prune", **options) as tx:
        plan = _plan(tx.view, days)
        for entry in plan.entries:
            # Undated: the entry still shows when it was last of use, and a merge can tell a prune.
            tx.update(entry, {"archived": stamp()}, dated=False)
        tx.subject = f"Prune: archive {counted(len(plan.entries), 'old entry')}"
    return plan._replace(written=tx.result)


def prunable(view: View, days: int) -> list[Filter]:
    """What a prune takes. Use counts as a sign of life, and an undated entry stays."""
    ordinary = covered(view)._replace(severities=["standard"], pinned=False)
    sessions = ordinary._replace(
        areas=["work"],
        kinds=["session"],
        statuses=["completed"],
        before=days_ago(view.settings.get("prune.session_days")),
    )
    kinds = view.settings.get("prune.kinds")
    if not kinds:
        return [sessions]
    old = ordinary._replace(kinds=kinds, before=days_ago(days))
    used = [id_ for id_, use in uses_in(view).items() if (use.last or "") >= days_ago(days)]
    standing = view.select(old._replace(kinds=["decision"], statuses=_STANDING))
    return [old._replace(excluded_ids=[*used, *(entry.id for entry in standing)]), sessions]


def _plan(view: View, days: int | None) -> Pruning:
    try:
        age = SETTING_SPECS["prune.days"].read(
            view.settings.get("prune.days") if days is None else days
        )
    except InvalidInput as error:
        raise InvalidInput(f"days: {error.message}") from None
    filters = prunable(view, age)
    return Pruning([e for where in filters for e in view.select(where, order="path")], age)
