"""Which entries are worth an agent's attention, whatever it is doing."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

from memkit.conversations.told import Use, uses_in
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.names import GLOBAL
from memkit.model.times import now, parse_time
from memkit.queries.entries import search, unasked_search
from memkit.view import View
from memkit.view.combined import Combined

_MOST_STANDING = 400
_CANDIDATES = 160
_MATCHES = 40
_SEVERITY = {"critical": 3, "security": 3}
_GLOBAL = 0.8
# Age halves an entry's worth after this long, and never takes all of it.
_HALVING_DAYS = 90
_TOPIC = 6


def standing_entries(memory: Combined, where: Filter) -> list[Entry]:
    """Approved rules, then pinned entries; the weightiest first."""
    wheres = (where._replace(kinds=["rule"], unreviewed=False), where._replace(pinned=True))
    found = [e for one in wheres for e in by_worth(memory.select(one, limit=_MOST_STANDING))]
    return list(dict.fromkeys(filter(may_be_offered, found)))


def critical_entries(memory: Combined, where: Filter) -> list[Entry]:
    """Those that a person has reviewed. Until then, a severity is only the agent's claim."""
    grave = where._replace(severities=list(_SEVERITY), unreviewed=False)
    return by_worth(memory.select(grave, order="frequent", limit=_MATCHES))


def useful_entries(view: View, where: Filter, topic: str, *, whole: bool) -> list[Entry]:
    """The best by severity, frequency, use and age, where bearing on the `topic` counts for most.

    Unless they are wanted `whole`, only the likeliest are looked at.
    """
    uses = uses_in(view)
    found = view.memory.select(where, limit=None if whole else _CANDIDATES)
    if not whole:
        if any(
            entry.frequency > 1 for entry in view.memory.select(where, order="frequent", limit=1)
        ):
            found += view.memory.select(where, order="frequent", limit=_CANDIDATES)
        most_used = sorted(uses, key=lambda id_: -uses[id_].total)[:_CANDIDATES]
        found += view.memory.select(where._replace(ids=most_used)) if most_used else []
    worth = {entry: _worth(entry, uses) for entry in found}
    if topic and len(worth) > 1:
        hits = unasked_search(view, topic, 10)
        worth |= {hit.entry: _worth(hit.entry, uses) * (1 + _TOPIC * hit.matched) for hit in hits}
    return sorted(filter(may_be_offered, worth), key=lambda entry: -worth[entry])


def matching_entries(view: View, query: str) -> list[Entry]:
    """What a search finds, where worth decides the order of matches that are about as good."""
    hits = search(view, query, _MATCHES, {})
    hits.sort(key=lambda hit: -hit.score * _worth(hit.entry, {}) ** 0.2)
    return [hit.entry for hit in hits if may_be_offered(hit.entry)]


def may_be_offered(entry: Entry) -> bool:
    """A rule that nobody approved is not put before an agent unasked, however it is marked."""
    return not (entry.kind == "rule" and entry.unreviewed)


def changes_in(view: View, entries: Sequence[Entry]) -> dict[str, str]:
    """By id, what has changed in the files of those that are stale."""
    if not any(entry.files for entry in entries):
        return {}
    from memkit.anchors.entries import drifts_of

    return {id_: "; ".join(map(str, found)) for id_, found in drifts_of(view, entries).items()}


def loaded_ids(
    view: View, entries: Sequence[Entry], client: str | None, *, whole: bool
) -> Collection[str]:
    """The entries that a client has by itself: in full, or unless `whole`, at least by name."""
    if not any(entry.source or entry.kind in ("rule", "skill") for entry in entries):
        return ()
    from memkit.clients.loaded import loaded_by_client

    return loaded_by_client(view.folder, view.environment, entries, client, whole=whole)


def by_worth(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: -_worth(entry, {}))


def _worth(entry: Entry, uses: Mapping[str, Use]) -> float:
    use = uses.get(entry.id, Use())
    active = max(entry.last_active or "", use.last or "")
    days = max((now() - parse_time(active)).days, 0) if active else _HALVING_DAYS
    weight = 1 if entry.unreviewed else _SEVERITY.get(entry.severity, 1)
    worth = weight * (1 + math.log(max(entry.frequency, 1) + use.total))
    recency = 0.25 + 0.75 / (1 + 2 * days / _HALVING_DAYS)
    return worth * recency * (_GLOBAL if entry.project == GLOBAL else 1)
