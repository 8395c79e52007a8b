"""Deciding what each record does to the store, before any of it is written."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from memkit.importers.content import compared, fields_hash, text_hash
from memkit.importers.records import Record
from memkit.importers.report import Outcome
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, Refused
from memkit.model.layout import forgotten_path
from memkit.model.names import INSTRUCTIONS
from memkit.model.policy import Revision, why_gated
from memkit.search.catalog import Filter
from memkit.store import gate
from memkit.store.draft import Draft
from memkit.store.outside import pending_proposals

if TYPE_CHECKING:
    from memkit.store.transaction import Transaction

_UNDATED = {"created": None, "updated": None}


class Plan:
    """`direct` has the changes for `main`, and `held` those for review, with why in `reasons`."""

    def __init__(self, probe: "Transaction", *, overwrite: bool) -> None:
        self.snapshot = snapshot = probe.snapshot
        self.direct: list[FileChange] = []
        self.held: list[FileChange] = []
        self.reasons: dict[str, None] = {}
        self.waiting = {
            new.id: (new, proposal.id)
            for proposal in pending_proposals(snapshot)
            for _, new in proposal.revisions
            if new
        }
        self._probe = probe
        self._overwrite = overwrite
        self._draft = Draft(snapshot)
        self._forgotten = snapshot.files("forgotten/").keys()
        rejected = Filter(areas=["proposals"], statuses=["rejected"], archived=None)
        self._has_rejections = snapshot.count(rejected) > 0

    def knows(self, id_: str) -> bool:
        is_gone = forgotten_path(id_) in self._forgotten
        return is_gone or id_ in self.waiting or self.snapshot.get(id_) is not None

    def add(self, label: str, record: Record) -> Outcome:
        """Plan a record whose fields are complete, with `id`, `project` and `source`."""
        outcome = Outcome(label, "skipped", record.fields["id"], notes=tuple(record.notes))
        try:
            return self._add(record.fields, record.body, outcome)
        except (InvalidInput, Refused) as error:
            cause = getattr(error, "cause", error.message)
            return outcome._replace(id=None, reason=cause, failed=True)

    def _add(self, fields: dict[str, Any], body: str, outcome: Outcome) -> Outcome:
        old = self.snapshot.get(fields["id"])
        if old is None and forgotten_path(fields["id"]) in self._forgotten:
            return outcome._replace(reason="it was forgotten in memkit", notes=())
        if old is None:
            new = self._draft.create(_UNDATED | fields, body)
        elif (changes := self._changes(old, fields, body)) is None:
            reason = "memkit's copy was edited, and is kept; --overwrite takes the source's"
            return outcome._replace(reason=reason)
        else:
            new = self._draft.update(old, changes[0], body=changes[1], dated=False)
        if new == old:
            return outcome._replace(result="unchanged", notes=())
        if new.id in self.waiting and (old is None or self._why_held(old, new)):
            return self._wait(new, outcome)
        return self._route(old, new, outcome)

    def _changes(
        self, old: Entry, fields: dict[str, Any], body: str
    ) -> tuple[dict[str, Any], str] | None:
        """The fields to set and the new body; None if both sides changed the same part."""
        source = old.fields.get("source")
        base = source if isinstance(source, dict) else {}
        ours = {"hash": text_hash(old.fields, old.body), "fields": fields_hash(old.fields)}
        theirs = {"hash": text_hash(fields, body), "fields": fields_hash(fields)}
        differing = {part for part in ours if ours[part] != theirs[part]}
        taken = {p for p in differing if self._overwrite or theirs[p] != base.get(p)}
        if not self._overwrite and any(ours[part] != base.get(part) for part in taken):
            return None
        changes = _sightings(old, fields)
        if "fields" in taken:
            changes |= dict.fromkeys(compared(old.fields)) | compared(fields)
            if "archived" in fields and fields.get("status") != old.status:
                changes["archived"] = old.archived or fields["archived"]
        if "hash" in taken:
            changes["title"] = fields["title"]
        if taken:
            changes["updated"] = max(old.updated or "", fields.get("updated", "")) or None
        if taken or any(base.get(part, hash_) != hash_ for part, hash_ in theirs.items()):
            changes["source"] = fields.get("source")
        return changes, body if "hash" in taken else old.body

    def _wait(self, new: Entry, outcome: Outcome) -> Outcome:
        waiting, proposal = self.waiting[new.id]
        if waiting.fields.get("source") == new.fields.get("source"):
            reason = f"it waits in proposal {proposal}"
            return outcome._replace(result="unchanged", reason=reason, notes=())
        reason = f"another version waits in proposal {proposal}; decide on that, then import again"
        return outcome._replace(reason=reason, failed=True)

    def _route(self, old: Entry | None, new: Entry, outcome: Outcome) -> Outcome:
        before = self.snapshot.read(old.path) if old else None
        is_moved = old is not None and old.path != new.path
        changes = [FileChange(new.path, None if is_moved else before, self._draft.read(new.path))]
        if old and is_moved:
            changes.append(FileChange(old.path, before, None))
        held = self._why_held(old, new)
        is_judged = self._has_rejections and (held or self._probe.caller.actor.is_agent)
        if is_judged and (rejection := gate.rejection_of(self.snapshot, changes)):
            return outcome._replace(reason=f"it was rejected in proposal {rejection.id}", notes=())
        if held:
            self.held += changes
            self.reasons[held] = None
            return outcome._replace(result="proposed", reason=held)
        self.direct += changes
        return outcome._replace(result="updated" if old else "imported")

    def _why_held(self, old: Entry | None, new: Entry) -> str | None:
        if self._probe.caller.actor.is_agent:
            change = FileChange(new.path, None, new.text.encode())
            held = gate._judge_agent(self._probe, [Revision(old, new)], [])
            if held := held or why_gated(change, self.snapshot.settings):
                return held
        if new.kind in INSTRUCTIONS and not Revision(old, new).is_sighting:
            return f"an imported {new.kind} is reviewed first"
        return "it was offered for review" if self._probe.options.get("propose") else None


def _sightings(old: Entry, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Counts and the last sighting only ever grow, whichever side saw more."""
    counts = old.sightings
    for name, count in fields.get("sightings", {}).items():
        counts[name] = max(count, counts.get(name, 0))
    last_seen = max(old.last_seen or "", fields.get("last_seen", "")) or None
    grown = {"sightings": counts or None, "last_seen": last_seen}
    return {name: value for name, value in grown.items() if value != old.fields.get(name)}
