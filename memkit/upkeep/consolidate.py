"""Proposing to merge duplicates, and showing what only a person can settle."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, SecretFound
from memkit.model.names import KNOWLEDGE
from memkit.model.text import counted, one_line
from memkit.model.times import days_ago, stamp
from memkit.proposals.preview import MERGES
from memkit.read.queries import checked_limit
from memkit.read.snapshot import Snapshot
from memkit.search.duplicates.groups import Pair, alike_pairs, duplicate_groups
from memkit.store import Store
from memkit.upkeep.merging import merged_body, merged_fields
from memkit.upkeep.offers import Offered, offers
from memkit.upkeep.scope import covered
from memkit.write.gate import AlreadyRejected
from memkit.write.transaction import ProposalRequest


class Merge(NamedTuple):
    """`kept` takes in the `others`, once `proposal` is approved."""

    kept: Entry
    others: list[Entry]
    proposal: str | None = None

    def to_json(self) -> dict[str, Any]:
        others = [_brief(entry) for entry in self.others]
        return {"kept": _brief(self.kept), "others": others, "proposal": self.proposal}


class Consolidation(NamedTuple):
    merges: list[Merge]
    contradictions: list[Pair]
    unseen: list[Entry]
    dry_run: bool

    def to_json(self) -> dict[str, Any]:
        return {
            "dry_run": self.dry_run,
            "merges": [merge.to_json() for merge in self.merges],
            "contradictions": [
                {"entries": [_brief(one), _brief(other)], "conflict": conflict}
                for one, other, conflict in self.contradictions
            ],
            "unseen": [_brief(entry) for entry in self.unseen],
        }


def consolidate(store: Store, *, dry_run: bool = False, limit: int = 20) -> Consolidation:
    """Open a proposal for each of the first `limit` merges. A dry run lists them all."""
    limit = checked_limit(limit)
    earlier = offers(store, MERGES, dry_run=dry_run)
    snapshot = store.snapshot()
    merges, contradictions = _survey(store, snapshot, earlier)
    cutoff = days_ago(snapshot.settings.get("consolidate.unseen_days"))
    unseen = snapshot.select(covered(store, snapshot)._replace(before=cutoff))[::-1]
    if not dry_run:
        merges = _propose_first(store, merges, limit)
    return Consolidation(merges, contradictions, unseen, dry_run)


def _survey(
    store: Store, snapshot: Snapshot, earlier: list[Offered]
) -> tuple[list[Merge], list[Pair]]:
    pending = [offer for offer in earlier if offer.record.status == "pending"]
    waiting = {id_ for offer in pending for id_ in offer.ids}
    if pending:
        store.note(
            "waiting", f"{counted(len(pending), 'merge')} proposed earlier", "see: memkit review"
        )
    declined = {frozenset(two) for o in earlier if o.is_declined for two in combinations(o.ids, 2)}

    def may_join(one: Entry, other: Entry) -> bool:
        ids = frozenset((one.id, other.id))
        return _kinds_agree(one, other) and ids not in declined and not ids & waiting

    merges, contradictions = [], []
    for entries in _by_project(store, snapshot):
        pairs = alike_pairs(entries)
        groups = duplicate_groups(sorted(entries, key=_claim_to_stay), pairs, may_join)
        merges += [Merge(kept, others) for kept, *others in groups]
        contradictions += [pair for pair in pairs if pair.conflict and not _are_linked(pair)]
    return merges, contradictions


def _by_project(store: Store, snapshot: Snapshot) -> Iterator[list[Entry]]:
    """One project at a time, so that a large store is never held whole."""
    where = covered(store, snapshot)
    names = {snapshot.projects.canonical(name) for (name,) in snapshot.tally(where, "project")}
    for name in sorted(names):
        own = where._replace(projects=snapshot.projects.names_of(name))
        yield snapshot.select(own, order="path")


def _are_linked(pair: Pair) -> bool:
    """Whoever related two entries has seen both, and meant to keep them."""
    return pair.one.id in pair.other.related or pair.other.id in pair.one.related


def _kinds_agree(one: Entry, other: Entry) -> bool:
    """A note is what an entry becomes when nobody names a kind, so it joins any knowledge."""
    kinds = {one.kind, other.kind}
    return len(kinds) == 1 or ("note" in kinds and kinds <= set(KNOWLEDGE))


def _claim_to_stay(entry: Entry) -> tuple[object, ...]:
    standing = (entry.kind == "note", entry.unreviewed, not entry.pinned)
    return *standing, -entry.frequency, entry.created or "", entry.id


def _propose_first(store: Store, merges: Sequence[Merge], limit: int) -> list[Merge]:
    proposed: list[Merge] = []
    for number, merge in enumerate(merges):
        if len(proposed) == limit:
            left = counted(len(merges) - number, "more merge")
            store.note("more", f"{left} not proposed", "run it again, or raise --limit")
            break
        try:
            proposed.append(merge._replace(proposal=_propose(store, merge)))
        except (AlreadyRejected, InvalidInput, SecretFound) as error:
            store.note("skipped", f"skipped the merge into {merge.kept.id}: {error.message}")
    return proposed


def _propose(store: Store, merge: Merge) -> str | None:
    kept, others, _ = merge
    subject = f"Merge {counted(len(others), 'duplicate')} into {kept.kind}: {kept.title}"
    with store.transaction("consolidate", subject) as tx:
        if any(tx.snapshot.get(entry.id) != entry for entry in (kept, *others)):
            raise InvalidInput("one of its entries has just changed")
        tx.update(kept, merged_fields(kept, others), body=merged_body(kept, others))
        for other in others:
            tx.update(other, {"archived": stamp()})
        listed = "\n".join(f"- {e.id}: {one_line(e.title)}" for e in (kept, *others))
        rationale = (
            f"These seem to say the same:\n\n{listed}\n\n"
            "The first takes in the wording, tags and sightings of the rest, which are archived."
        )
        tx.request = ProposalRequest({MERGES: [entry.id for entry in (kept, *others)]}, rationale)
    return tx.result.proposal


def _brief(entry: Entry) -> dict[str, Any]:
    names = ("id", "title", "kind", "project", "frequency", "last_active")
    return {name: getattr(entry, name) for name in names}
