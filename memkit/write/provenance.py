"""What memkit itself adds to a change: who wrote it, and what it supersedes."""

from typing import Any

from memkit.model.entry import Entry
from memkit.model.layout import area_of
from memkit.model.policy import Revision, pair_entries
from memkit.model.times import stamp
from memkit.write.transaction import Transaction

# What these operations bring along is memkit's own word, not the caller's.
_CARRIED = {"import": ("source",), "undo": ("author", "session", "source")}


def archive_superseded(tx: Transaction) -> None:
    for entry in [entry for entry in tx.touched.values() if entry.supersedes]:
        old = tx.view.get(entry.id)
        for id_ in sorted({*entry.supersedes} - {*(old.supersedes if old else ()), entry.id}):
            other = tx.touched.get(id_) or tx.view.get(id_)
            is_live = other and not other.archived and tx.read(other.path) is not None
            if other and is_live and area_of(other.path) == "memory":
                links = [link for link in other.supersedes if link != entry.id]
                tx.update(other, {"archived": stamp(), "supersedes": links})
                tx.store.note(
                    "done", f"this archives {id_}, which {entry.id} supersedes: {other.title}"
                )


def stamp_provenance(tx: Transaction, *, is_proposed: bool) -> None:
    """Overwrite whatever an agent's change says about its own origin."""
    if not tx.caller.actor.is_agent or tx.decision:
        return
    earlier = {change.path: change.new for change in tx.revising.changes} if tx.revising else {}
    for revision in pair_entries(tx.changes)[0]:
        new = revision.new
        if new and earlier.get(new.path) != new.text.encode() and not revision.is_sighting:
            tx.update(new, _provenance(tx, revision, new, is_proposed=is_proposed), dated=False)


def _provenance(
    tx: Transaction, revision: Revision, new: Entry, *, is_proposed: bool
) -> dict[str, Any]:
    old = revision.old
    fields: dict[str, Any] = {"author": tx.caller.actor.name, "session": tx.caller.session}
    fields |= dict.fromkeys(("source", "approved_by", "unreviewed"))
    if old:
        fields = {name: old.fields.get(name) for name in fields}
    if area_of(new.path) == "work":
        # Records are kept by whoever is at work, and link to their own sessions.
        fields = {name: fields[name] for name in ("author", "approved_by", "unreviewed")}
    elif not is_proposed:
        # A proposal needs no flag: it reaches `main` only by a person's hand.
        fields |= {"unreviewed": True, "approved_by": None}
    return {name: value for name, value in fields.items() if name not in _CARRIED.get(tx.op, ())}
