"""Which entries are worth an agent's attention."""

import math
from collections.abc import Collection, Iterable, Sequence

from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.names import GLOBAL
from memkit.model.times import now, parse_time
from memkit.read.queries import unasked_search
from memkit.read.snapshot import Snapshot
from memkit.store import Store

_MOST_STANDING = 2000
_CANDIDATES = 40
_SEVERITY = {"critical": 3, "security": 3}
_GLOBAL = 0.8
# Age halves an entry's worth after this long, and never takes all of it.
_HALVING_DAYS = 90
_TOPIC = 6


def standing_entries(snapshot: Snapshot, where: Filter) -> list[Entry]:
    """Approved rules, then pinned entries; the weightiest first."""
    wheres = (where._replace(kinds=["rule"], unreviewed=False), where._replace(pinned=True))
    found = [e for one in wheres for e in by_worth(snapshot.select(one, limit=_MOST_STANDING))]
    return list(dict.fromkeys(filter(may_be_offered, found)))


def useful_entries(store: Store, snapshot: Snapshot, where: Filter, topic: str) -> list[Entry]:
    """The best by severity, frequency and age, where bearing on the `topic` counts for most."""
    grave = where._replace(severities=list(_SEVERITY))
    worth = {
        entry: _worth(entry)
        for one, order in ((where, "recent"), (where, "frequent"), (grave, "frequent"))
        for entry in snapshot.select(one, order=order, limit=_CANDIDATES)
    }
    if topic and len(worth) > 1:
        hits = unasked_search(store, topic, 10)
        worth |= {hit.entry: _worth(hit.entry) * (1 + _TOPIC * hit.matched) for hit in hits}
    return sorted(filter(may_be_offered, worth), key=lambda entry: -worth[entry])


def matching_entries(store: Store, query: str) -> list[Entry]:
    """What a search finds, where worth settles the order of matches that are about as good."""
    hits = store.search(query, limit=_CANDIDATES)
    hits.sort(key=lambda hit: -hit.score * _worth(hit.entry) ** 0.2)
    return [hit.entry for hit in hits if may_be_offered(hit.entry)]


def may_be_offered(entry: Entry) -> bool:
    """A rule that nobody approved is not put before an agent unasked, however it is marked."""
    return not (entry.kind == "rule" and entry.unreviewed)


def stale_ids(store: Store, entries: Sequence[Entry]) -> Collection[str]:
    if not any(entry.files for entry in entries):
        return ()
    from memkit.read.anchors import staleness

    return staleness(store, entries)


def by_worth(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: -_worth(entry))


def _worth(entry: Entry) -> float:
    active = entry.last_active
    days = max((now() - parse_time(active)).days, 0) if active else _HALVING_DAYS
    worth = _SEVERITY.get(entry.severity, 1) * (1 + math.log(max(entry.frequency, 1)))
    recency = 0.25 + 0.75 / (1 + 2 * days / _HALVING_DAYS)
    return worth * recency * (_GLOBAL if entry.project == GLOBAL else 1)
