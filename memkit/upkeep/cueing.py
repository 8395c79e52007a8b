"""Having a model write cues for the entries that lack them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memkit.model import field_help
from memkit.model.entry import Entry
from memkit.model.guards.injection import instruction_in
from memkit.model.guards.secrets import redact
from memkit.model.ids import digest
from memkit.model.text import counted, one_line
from memkit.store import Store
from memkit.upkeep.asking import Part, Reply
from memkit.upkeep.merge_proposals import brief
from memkit.write.gate import AlreadyRejected
from memkit.write.transaction import ProposalRequest

# In a proposal's record, the ids of the entries that it gives cues.
CUES_FOR = "cues_for"

_SENT_CHARACTERS = 1200
_MOST_CUES, _LONGEST_CUE = 8, 120
_TASK = f"""\
Each item is an entry of a coding agent's memory. It is brought up when a person's prompt is like
one of its "cues", which are a list of texts. {field_help.CUES}.
Think of the tasks and the symptoms at which the agent would need the entry, and of a person who
does not know that it exists."""


class Cued(NamedTuple):
    """Entries with the cues that `proposal` would give them, and how many `more` lack any."""

    entries: Sequence[tuple[Entry, list[str]]] = ()
    proposal: str | None = None
    more: int = 0

    def to_json(self) -> dict[str, Any]:
        entries = [brief(entry) | {"cues": cues} for entry, cues in self.entries]
        return self._asdict() | {"entries": entries}


def lacking_cues(entries: Sequence[Entry], asked: Collection[str]) -> list[Entry]:
    """What every briefing has in full needs none."""
    return [
        entry
        for entry in entries
        if not (entry.fields.get("cues") or entry.id in asked)
        and (entry.paths or not (entry.kind == "rule" or entry.pinned))
    ]


def entries_to_cue(entries: Sequence[Entry]) -> Part:
    return Part(_TASK, {_key(entry): _sent(entry) for entry in entries}, "entry")


def cues_in(reply: Reply, entries: Sequence[Entry]) -> Iterator[tuple[Entry, list[str]]]:
    for entry in entries if reply.answers else ():
        given = reply.to(_key(entry)).get("cues")
        listed = given if isinstance(given, list) else [given]
        texts = (one_line(cue) for cue in listed if isinstance(cue, str))
        if cues := list(dict.fromkeys(filter(_is_fit, texts)))[:_MOST_CUES]:
            yield entry, cues


def propose_cues(store: Store, cued: Sequence[tuple[Entry, list[str]]], who: str) -> str | None:
    subject = f"Give cues to {counted(len(cued), 'entry')}"
    rationale = f"Written by {who}. Cues are matched against prompts, and never told to an agent."
    with suppress(AlreadyRejected):
        with store.transaction("consolidate", subject) as tx:
            for entry, cues in cued:
                if now := tx.view.get(entry.id):
                    tx.update(now, {"cues": now.cues or cues}, dated=False)
            tx.request = ProposalRequest({CUES_FOR: [entry.id for entry, _ in cued]}, rationale)
        return tx.result.proposal
    return None


def _is_fit(cue: str) -> bool:
    return 0 < len(cue) <= _LONGEST_CUE and redact(cue) == cue and not instruction_in(cue)


def _key(entry: Entry) -> str:
    return digest("cues", entry.id, entry.title, entry.body)


def _sent(entry: Entry) -> dict[str, str]:
    # Cutting first could leave a part of a secret that is no longer recognised.
    sent = {"title": entry.title, "text": one_line(redact(entry.body), _SENT_CHARACTERS)}
    return sent | ({"applies_when": entry.applies_when} if entry.applies_when else {})
