"""What a person is shown of a proposal, and making sure that this is what they approve."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from memkit.branches.proposals import CONFLICT_TRAILER, Proposal
from memkit.git.objects import changes_between, read_file
from memkit.git.refs import resolve
from memkit.merge.entry import says_the_same
from memkit.merge.result import Conflict
from memkit.model.change import FileChange
from memkit.model.difference import Difference, describe
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import Outdated
from memkit.model.ids import digest
from memkit.model.layout import area_of
from memkit.model.policy import PROPOSED_ON_PURPOSE, pair_entries
from memkit.proposals.find import find_proposal
from memkit.proposals.viewed import entry_version, mark_viewed, viewed_version
from memkit.queries.trials import Trial, trials_of
from memkit.store import Store
from memkit.view import View
from memkit.write.to_proposal import on_main

# Fields of a record. The first id names the entry that stays, or that the rule is worded after.
MERGES, PROMOTES = "merges", "promotes"


class Preview(NamedTuple):
    """What approving a proposal would do to `main` now, with conflicts taken the proposal's way.

    `version` stands for all that is shown: hand it to `approve`, and nothing else is approved.
    """

    proposal: Proposal
    changes: list[FileChange]
    conflicts: list[Conflict]
    version: str
    trials: Mapping[str, Trial] = MappingProxyType({})

    @property
    def differences(self) -> list[Difference]:
        evidence = {id_: trial.evidence() for id_, trial in self.trials.items()}
        found = describe(self.changes)
        return [one._replace(evidence=evidence.get(one.id or "", [])) for one in found]

    @property
    def is_dispute(self) -> bool:
        return is_dispute(self.proposal)

    @property
    def held(self) -> list[str]:
        """Why it had to wait, unless that was the proposer's own wish."""
        return [why for why in self.proposal.record.texts("held") if why != PROPOSED_ON_PURPOSE]

    @property
    def co_authors(self) -> list[str]:
        """Who else wrote in it. To decide on a part, or to undo, opens one in another's name."""
        *later, first = self.proposal.commits
        author = self.proposal.record.author
        is_for_another = first.message.value("Proposed-By") == author
        is_person = not first.actor.startswith("agent:")
        commits = later if is_for_another and (is_person or self.is_dispute) else [*later, first]
        return sorted({commit.actor for commit in commits} - {author})

    @property
    def cautions(self) -> list[str]:
        """What the differences do not show: that an entry to be archived was edited meanwhile."""
        at_base = {change.path: change.old for change in self.proposal.changes}
        edited = (c for c in self.changes if at_base.get(c.path, c.old) != c.old)
        return [
            f"{old.id} was edited after this was proposed, and is archived with that edit"
            for old, new in pair_entries(edited)[0]
            if old and new and new.archived and not old.archived
            if (then := try_entry(old.path, at_base.get(old.path))) and not says_the_same(then, old)
        ]

    def to_json(self) -> dict[str, Any]:
        return self.proposal.to_json() | {
            "version": self.version,
            "changes": [difference.to_json() for difference in self.differences],
            "conflicts": [{"id": c.id, "path": c.path, "reason": c.reason} for c in self.conflicts],
            "cautions": self.cautions,
        }


class Moved(Outdated):
    """A proposal has changed since the person looked. `differences` has what is new."""

    def __init__(self, what: str, differences: list[Difference]) -> None:
        super().__init__(
            f"{what} has changed since you looked at it; nothing was decided",
            hint="read what is new, then decide again",
        )
        self.differences = differences


def is_dispute(proposal: Proposal) -> bool:
    """Whether it holds the side that lost when two machines disagreed."""
    return bool(proposal.commits[-1].message.value(CONFLICT_TRAILER))


def preview(store: Store, ref: str) -> Preview:
    """A proposal as a person should see it. That they have seen it is remembered."""
    view = View(store)
    shown = preview_of(view, find_proposal(view, ref))
    mark_viewed(store, shown.proposal.id, shown.version)
    return shown._replace(trials=trials_of(view, pair_entries(shown.changes)[0]))


def preview_of(view: View, proposal: Proposal) -> Preview:
    merged = on_main(view, proposal)
    changes = merged.preferring("theirs")
    # An agent may still rewrite these on `main`, and approval would take that text in too.
    loose = [entry_version(old) for old, _ in pair_entries(changes)[0] if old and old.unreviewed]
    # An edit replaces a whole file, so for that, `main`'s side must be as it was shown too.
    basis = digest(*((change.old or b"").hex() for change in changes))
    version = ".".join([proposal.tip, digest(*loose), basis])
    return Preview(proposal, changes, merged.conflicts, version)


def refuse_unseen(store: Store, current: Preview, version: str | None, *, edited: bool) -> None:
    proposal = current.proposal
    seen = (viewed_version(store, proposal.id) or current.version) if version is None else version
    # A glance at the list knows the tip alone.
    parts = seen.split(".")[: 3 if edited else 2]
    if parts == current.version.split(".")[: len(parts)]:
        return
    old_tip = resolve(store.git, seen.partition(".")[0])
    news = current.differences
    if old_tip and old_tip != proposal.tip:
        paths = {
            change.path
            for change in (*proposal.changes, *changes_between(store.git, proposal.base, old_tip))
        }
        since = changes_between(store.git, old_tip, proposal.tip)
        own = (c for c in since if c.path in paths and area_of(c.path) != "proposals")
        record = (c for c in since if c.path == proposal.record.path)
        news = describe([*record, *own])
    mark_viewed(store, proposal.id, current.version)
    raise Moved(f"proposal {proposal.id}", news)


def why_outdated(view: View, proposal: Proposal) -> str | None:
    merged = proposal.record.texts(MERGES)
    for old, _ in proposal.revisions if merged else ():
        if not (old and old.id in merged and (now := view.get(old.id))):
            continue
        if old.id == merged[0] and now.archived:
            return f"{old.id} was archived"
        if old.id != merged[0] and not says_the_same(old, revise(now, {"cues": old.cues or None})):
            return f"{old.id} has changed"
    for number, id_ in enumerate(proposal.record.texts(PROMOTES)):
        if (now := view.get(id_)) is None:
            return f"{id_} is gone"
        if number == 0 and proposal.base:
            old = try_entry(now.path, read_file(view.repository.git, proposal.base, now.path))
            if old and (old.title, old.body) != (now.title, now.body):
                return f"{id_} has changed"
    return None


def refuse_outdated(view: View, proposal: Proposal) -> None:
    if why := why_outdated(view, proposal):
        lead = next(iter(proposal.record.texts(PROMOTES)), None)
        command = f"promote {lead if view.get(lead) else ''}" if lead else "consolidate"
        raise Outdated(
            f"this proposal is out of date, since {why}; nothing was decided",
            hint=f"bring it up to date with: memkit {command}".strip(),
        )
