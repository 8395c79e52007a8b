"""Proposing to merge duplicates and to add cues, and showing what only a person can settle."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from memkit.branches.pending import pending_proposals
from memkit.model.entry import Entry
from memkit.model.names import KNOWLEDGE
from memkit.model.text import counted
from memkit.model.times import days_ago
from memkit.proposals.preview import MERGES
from memkit.queries.entries import checked_limit
from memkit.search.duplicates.compare import sameness_key, scope_of
from memkit.search.duplicates.groups import Pair, pairs_on_one_subject
from memkit.search.subjects import written
from memkit.store import Store
from memkit.upkeep.asking import Asking, ask
from memkit.upkeep.cueing import CUES_FOR, Cued, cues_in, entries_to_cue, lacking_cues, propose_cues
from memkit.upkeep.judging import Verdict, pairs_to_judge, verdicts_in
from memkit.upkeep.merge_proposals import (
    RELATES,
    Merge,
    brief,
    pair_key,
    propose_first,
    propose_to_relate,
)
from memkit.upkeep.offers import Offered, offers
from memkit.upkeep.scope import covered
from memkit.view import View

_LARGEST_MERGE = 20
_CUED_FOR_EACH_PAIR = 5


class Consolidation(NamedTuple):
    """Pairs have the later entry first, and the latest pair comes first.

    `contradictions` show a sign of disagreeing, and `similar` ones none. `both_hold` are those
    that a model judged so. `request` is the text for a model, if that was asked for.
    """

    merges: list[Merge]
    contradictions: list[Pair]
    unseen: list[Entry]
    dry_run: bool
    similar: Sequence[Pair] = ()
    both_hold: Sequence[Pair] = ()
    request: str | None = None
    cued: Cued = Cued()

    def to_json(self) -> dict[str, Any]:
        pairs = {
            name: [
                {"entries": [brief(one), brief(other)], "conflict": conflict}
                for one, other, conflict in getattr(self, name)
            ]
            for name in ("contradictions", "similar", "both_hold")
        }
        return {
            "dry_run": self.dry_run,
            "merges": [merge.to_json() for merge in self.merges],
            **pairs,
            "unseen": [brief(entry) for entry in self.unseen],
            "cued": self.cued.to_json(),
        }


def consolidate(
    store: Store,
    *,
    dry_run: bool = False,
    limit: int = 20,
    with_client: str | None = None,
    request: bool = False,
    answer: str | None = None,
    confirm: Callable[[str], None] | None = None,
) -> Consolidation:
    """Open a proposal for each of the first `limit` merges. A dry run lists them all.

    Only entries that plainly say the same are merged, unless a model judges the first `limit`
    pairs: the person's own agent, `with_client`, or any that is given the `request` and whose
    `answer` is passed in. The model also writes cues for five times as many entries that lack
    them. `confirm` is told what would be sent, and raises to stop.
    """
    limit, dry_run = checked_limit(limit), dry_run or request
    asking = Asking(with_client, request, answer, confirm)
    asking.check(store)
    earlier = offers(store, MERGES, dry_run=dry_run)
    view = View(store)
    merges, pairs, uncued = _survey(view, earlier)
    asked = {id_ for offer in offers(store, CUES_FOR, dry_run=dry_run) for id_ in offer.ids}
    uncued = lacking_cues(uncued, asked)
    cutoff = days_ago(view.settings.get("consolidate.unseen_days"))
    unseen = view.select(covered(view)._replace(before=cutoff))[::-1]
    parts = []
    if asking.is_wanted:
        parts = [
            pairs_to_judge(pairs[:limit]),
            entries_to_cue(uncued[: limit * _CUED_FOR_EACH_PAIR]),
        ]
    reply = ask(store, asking, "consolidate", parts)
    verdicts = verdicts_in(reply, pairs, asking.who)
    judged, both_hold = _acted_on(verdicts, {merge.kept.id for merge in merges})
    merges = judged + merges
    cues = list(cues_in(reply, uncued))
    cued = Cued(cues, None, len(uncued) - len(cues))
    if not dry_run:
        merges = propose_first(store, merges, limit)
        propose_to_relate(store, both_hold)
        cued = cued._replace(proposal=propose_cues(store, cues, asking.who) if cues else None)
    settled = {pair_key(merge.kept, merge.others[0]) for merge in merges}
    settled |= {pair_key(*verdict.pair[:2]) for verdict in both_hold}
    left = [pair for pair in pairs if pair_key(*pair[:2]) not in settled]
    return Consolidation(
        merges,
        [pair for pair in left if pair.conflict],
        unseen,
        dry_run,
        [pair for pair in left if not pair.conflict],
        [verdict.pair for verdict in both_hold],
        reply.request,
        cued,
    )


def _survey(view: View, earlier: list[Offered]) -> tuple[list[Merge], list[Pair], list[Entry]]:
    """Plain merges, pairs on one subject, and the entries without cues, latest first."""
    pending = [offer for offer in earlier if offer.record.status == "pending"]
    waiting = {id_ for offer in pending for id_ in offer.ids}
    if pending:
        view.note(
            "waiting", f"{counted(len(pending), 'merge')} proposed earlier", "see: memkit review"
        )
    decided = {
        " ".join(two) for o in earlier if o.is_declined for two in combinations(sorted(o.ids), 2)
    }
    decided.update(*(p.record.texts(RELATES) for p in pending_proposals(view)))

    def is_open(one: Entry, other: Entry) -> bool:
        return pair_key(one, other) not in decided and waiting.isdisjoint((one.id, other.id))

    merges: list[Merge] = []
    pairs: list[Pair] = []
    uncued: list[Entry] = []
    for entries in _by_project(view):
        found = list(_plain_merges(entries, is_open))
        going = {entry.id for merge in found for entry in merge.others}
        staying = sorted((entry for entry in entries if entry.id not in going), key=written)
        merges += found
        uncued += (entry for entry in staying if not entry.cues)
        pairs += pairs_on_one_subject(staying, lambda a, b: is_open(a, b) and not _are_linked(a, b))
    pairs.sort(key=lambda pair: (bool(pair.conflict), written(pair.one)), reverse=True)
    return merges, pairs, sorted(uncued, key=written, reverse=True)


def _plain_merges(
    entries: Sequence[Entry], is_open: Callable[[Entry, Entry], bool]
) -> Iterator[Merge]:
    alike: defaultdict[str, list[list[Entry]]] = defaultdict(list)
    for entry in sorted(entries, key=_claim_to_stay):
        groups = alike[sameness_key(entry)]
        fitting = (
            group
            for group in groups
            if len(group) < _LARGEST_MERGE
            and all(_kinds_agree(member, entry) and is_open(member, entry) for member in group)
        )
        if group := next(fitting, None):
            group.append(entry)
        else:
            groups.append([entry])
    return (Merge(kept, others) for groups in alike.values() for kept, *others in groups if others)


def _acted_on(verdicts: list[Verdict], busy: set[str]) -> tuple[list[Merge], list[Verdict]]:
    """The merges that verdicts call for, no entry being in two, and the pairs that both hold."""
    merges = []
    for (one, other, _), word, why in verdicts:
        kept, gone = (other, one) if word == "second" else (one, other)
        if word == "same":
            is_fit = _kinds_agree(kept, gone) and scope_of(kept) == scope_of(gone)
        else:  # Knowledge cannot take the place of a rule.
            is_fit = word != "both" and (gone.kind in (kept.kind, *KNOWLEDGE))
        if is_fit and busy.isdisjoint((one.id, other.id)):
            busy |= {one.id, other.id}
            merges.append(Merge(kept, [gone], replaces=word != "same", why=why))
    both = [verdict for verdict in verdicts if verdict.word == "both"]
    return merges, [v for v in both if busy.isdisjoint((v.pair.one.id, v.pair.other.id))]


def _by_project(view: View) -> Iterator[list[Entry]]:
    """One project at a time, so that a large store is never held whole."""
    where = covered(view)
    names = {view.projects.canonical(name) for (name,) in view.tally(where, "project")}
    for name in sorted(names):
        own = where._replace(projects=view.projects.names_of(name))
        yield view.select(own, order="path")


def _are_linked(one: Entry, other: Entry) -> bool:
    """Whoever related two entries has seen both, and meant to keep them."""
    return one.id in other.related or other.id in one.related


def _kinds_agree(one: Entry, other: Entry) -> bool:
    """A note is what an entry becomes when nobody names a kind, so it joins any knowledge."""
    kinds = {one.kind, other.kind}
    return len(kinds) == 1 or ("note" in kinds and kinds <= set(KNOWLEDGE))


def _claim_to_stay(entry: Entry) -> tuple[object, ...]:
    standing = (entry.kind == "note", entry.unreviewed, not entry.pinned)
    return *standing, -entry.frequency, entry.created or "", entry.id
