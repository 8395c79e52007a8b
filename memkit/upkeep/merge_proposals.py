"""The proposals that `consolidate` opens."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, SecretFound
from memkit.model.text import counted, one_line
from memkit.model.times import stamp
from memkit.proposals.preview import MERGES
from memkit.store import Store
from memkit.upkeep.judging import Verdict
from memkit.upkeep.merging import merged_body, merged_fields
from memkit.write.gate import AlreadyRejected
from memkit.write.transaction import ProposalRequest

# In a proposal's record, the pairs that it relates, each as two ids with a space between.
RELATES = "relates"


class Merge(NamedTuple):
    """Duplicates that are to become one entry.

    `kept` takes in the `others`, once `proposal` is approved. If it `replaces` them, it takes in
    nothing. `why` is an agent's judgement.
    """

    kept: Entry
    others: list[Entry]
    proposal: str | None = None
    replaces: bool = False
    why: str | None = None

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"kept": brief(self.kept), "others": [*map(brief, self.others)]}


def propose_first(store: Store, merges: Sequence[Merge], limit: int) -> list[Merge]:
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
    kept, others = merge.kept, merge.others
    subject = f"Merge {counted(len(others), 'duplicate')} into {kept.kind}: {kept.title}"
    if merge.replaces:
        subject = f"Replace an outdated {others[0].kind} with: {kept.title}"
    with store.transaction("consolidate", subject) as tx:
        if any(tx.view.get(entry.id) != entry for entry in (kept, *others)):
            raise InvalidInput("one of its entries has just changed")
        if merge.replaces:
            tx.update(kept, {"supersedes": [*kept.supersedes, *(other.id for other in others)]})
        else:
            tx.update(kept, merged_fields(kept, others), body=merged_body(kept, others))
        for other in others:
            tx.update(other, {"archived": stamp()})
        listed = "\n".join(f"- {e.id}: {one_line(e.title)}" for e in (kept, *others))
        effect = (
            "The first stays as it is, and the second is archived."
            if merge.replaces
            else "The first takes in the wording, tags and sightings of the rest, now archived."
        )
        rationale = f"{merge.why or 'These say the same:'}\n\n{listed}\n\n{effect}"
        tx.request = ProposalRequest({MERGES: [entry.id for entry in (kept, *others)]}, rationale)
    return tx.result.proposal


def propose_to_relate(store: Store, verdicts: Sequence[Verdict]) -> None:
    """Related entries are no longer shown, so the next run can go on to other pairs."""
    if not verdicts:
        return
    subject = f"Relate {counted(len(verdicts), 'pair')} of entries that both hold"
    with suppress(AlreadyRejected), store.transaction("consolidate", subject) as tx:
        for (one, other, _), *_ in verdicts:
            if now := tx.touched.get(one.id) or tx.view.get(one.id):
                tx.update(now, {"related": [*now.related, other.id]}, dated=False)
        rationale = "\n".join(f"- {v.pair.one.id} and {v.pair.other.id}. {v.why}" for v in verdicts)
        tx.request = ProposalRequest(
            {RELATES: [pair_key(*v.pair[:2]) for v in verdicts]}, rationale
        )


def brief(entry: Entry) -> dict[str, Any]:
    names = ("id", "title", "kind", "project", "frequency", "last_active")
    return {name: getattr(entry, name) for name in names}


def pair_key(one: Entry, other: Entry) -> str:
    return " ".join(sorted((one.id, other.id)))
