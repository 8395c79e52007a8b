"""Merges and promotions copy entries' wording, and hold only while those stay as they were."""

from typing import TYPE_CHECKING

from memkit.git.objects import read_file
from memkit.merge.entry_parts import says_the_same
from memkit.model.entry_text import try_entry
from memkit.model.errors import Outdated
from memkit.store.pending import Proposal

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot

# Fields of a record. The first id names the entry that stays, or that the rule is worded after.
MERGES, PROMOTES = "merges", "promotes"


def why_outdated(snapshot: "Snapshot", proposal: Proposal) -> str | None:
    merged = proposal.record.texts(MERGES)
    for old, _ in proposal.revisions if merged else ():
        if not (old and old.id in merged and (now := snapshot.get(old.id))):
            continue
        if old.id == merged[0] and now.archived:
            return f"{old.id} was archived"
        if old.id != merged[0] and not says_the_same(old, now):
            return f"{old.id} has changed"
    for number, id_ in enumerate(proposal.record.texts(PROMOTES)):
        if (now := snapshot.get(id_)) is None:
            return f"{id_} is gone"
        if number == 0 and proposal.base:
            old = try_entry(now.path, read_file(snapshot.repository.git, proposal.base, now.path))
            if old and (old.title, old.body) != (now.title, now.body):
                return f"{id_} has changed"
    return None


def refuse_outdated(snapshot: "Snapshot", proposal: Proposal) -> None:
    if why := why_outdated(snapshot, proposal):
        lead = next(iter(proposal.record.texts(PROMOTES)), None)
        command = f"promote {lead if snapshot.get(lead) else ''}" if lead else "consolidate"
        raise Outdated(
            f"this proposal is out of date, since {why}; nothing was decided",
            hint=f"bring it up to date with: memkit {command}".strip(),
        )
