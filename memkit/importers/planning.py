"""Deciding what each record does to the store, before any of it is written."""

import json
import re
from functools import cached_property
from typing import Any

from memkit.branches.pending import pending_proposals
from memkit.importers.content import compared, fields_hash, grown_sightings
from memkit.importers.items import ImportedCost, Record
from memkit.importers.report import Outcome
from memkit.index.catalog import Filter, every_id
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, Refused
from memkit.model.files.ledger import TOKENS, Row, parse_ledger, row_key
from memkit.model.ids import text_hash
from memkit.model.layout import forgotten_path
from memkit.model.names import INSTRUCTIONS, RECORD_KINDS
from memkit.model.policy import Revision, why_entry_gated
from memkit.model.yaml.write import write_yaml
from memkit.work.ledger import committed_rows
from memkit.write.gate import reason_for_review, rejection_of
from memkit.write.signature import NO_KEY, lacks_key
from memkit.write.transaction import Draft, Transaction

DECISION = "only a person's direct import can record a decision"
FORGOTTEN = "it was forgotten in memkit"
EDITED = "memkit's copy was edited, and is kept; --overwrite takes the source's"
OUTDATED = "memkit had this version, and has a later one; --overwrite goes back to it"
_UNDATED: dict[str, Any] = {"created": None, "updated": None}


class ImportPlan:
    """What an import will write.

    `direct` has the changes for `main`, and `held` those for review, with why in `reasons`.
    `offers` are the source's own open proposals. `probe` is a transaction that is never finished.
    """

    def __init__(self, probe: Transaction, *, overwrite: bool, restore: bool) -> None:
        self.view = view = probe.view
        self.direct: list[FileChange] = []
        self.held: list[FileChange] = []
        self.reasons: dict[str, None] = {}
        self.rows: list[Row] = []
        self.offers: dict[str, Record] = {}
        self.waiting = {
            entry.id: (entry, proposal.id)
            for proposal in pending_proposals(view)
            for entry in (proposal.record, *(new for _, new in proposal.revisions if new))
        }
        self.is_agent = probe.caller.actor.is_agent
        self.lacks_key = not self.is_agent and lacks_key(view)
        self._planned: dict[str, str] = {}
        self._probe = probe
        self.overwrite = overwrite
        # Whether the source is the person's own export, which needs no review.
        self.restores = restore and not probe.options.get("propose")
        self._draft = Draft(view)
        self._forgotten = view.files("forgotten/").keys()
        rejected = Filter(areas=["proposals"], statuses=["rejected"], archived=None)
        self._has_rejections = view.count(rejected) > 0

    def is_forgotten(self, id_: str) -> bool:
        return forgotten_path(id_) in self._forgotten

    def knows(self, id_: str) -> bool:
        return self.is_forgotten(id_) or id_ in self.waiting or id_ in self._ids

    def add(self, record: Record) -> Outcome:
        """Plan a record whose fields are complete, with `id`, `project` and `source`."""
        fields = record.fields
        outcome = Outcome(record.key, "skipped", fields["id"], notes=tuple(record.notes))
        old = self.view.get(fields["id"]) if fields["id"] in self._ids else None
        if old is None and self.is_forgotten(fields["id"]):
            return outcome._replace(reason=FORGOTTEN, notes=())
        if fields["kind"] == "proposal":
            return self._add_proposal(old, record, outcome)
        if old is None:
            return self.route(
                None, self._draft.create(self._defaults(fields) | fields, record.body), outcome
            )
        if (changes := self._changes(old, fields, record.body)) is None:
            return outcome._replace(reason=EDITED)
        if changes == ({}, old.body):
            return outcome._replace(result="unchanged", notes=())
        if not self.overwrite and self._is_outdated(old, fields["source"]):
            return outcome._replace(reason=OUTDATED)
        new = self._draft.update(old, changes[0], body=changes[1], dated=False)
        return self.route(old, new, outcome)

    def add_cost(self, cost: ImportedCost) -> Outcome:
        """Plan a row, unless the ledger has it at that size or larger."""
        row = parse_ledger("", json.dumps(cost.row).encode())[0]
        known = self._ledger.get(row_key(row))
        if known and _extent(row) <= _extent(known):
            return Outcome(cost.key, "unchanged")
        self.rows.append(row)
        return Outcome(cost.key, "updated" if known else "imported", notes=tuple(cost.notes))

    def route(
        self, old: Entry | None, new: Entry, outcome: Outcome, *, is_copy: bool = False
    ) -> Outcome:
        """Send a new or changed entry to `main` or to review. A copy comes from an export."""
        if new == old:
            return outcome._replace(result="unchanged", notes=())
        if new.id in self._planned:
            raise InvalidInput(f"it would be the same entry as {self._planned[new.id]}")
        self._planned[new.id] = outcome.source
        held = self.why_held(old, new, is_copy)
        if new.id in self.waiting and (old is None or held):
            return self._wait(new, outcome)
        changes = self._file_changes(old, new)
        is_judged = self._has_rejections and (held or self.is_agent)
        if is_judged and (rejection := rejection_of(self.view, changes)):
            return outcome._replace(reason=f"it was rejected in proposal {rejection.id}", notes=())
        if held:
            self.held += changes
            self.reasons[held] = None
            return outcome._replace(result="proposed", reason=held)
        self.direct += changes
        return outcome._replace(result="updated" if old else "imported")

    @cached_property
    def _ids(self) -> set[str]:
        return self.view.query(every_id)

    @cached_property
    def _ledger(self) -> dict[tuple[str, str, str], Row]:
        return {row_key(row): row for row in committed_rows(self.view, "")}

    def _is_outdated(self, old: Entry, source: dict[str, str]) -> bool:
        """Whether the source is as an earlier import found it, before a later one replaced that."""
        return old.source != source and "-" + write_yaml({"source": source}) in self._replaced

    @cached_property
    def _replaced(self) -> set[str]:
        """The `source` lines that imports have replaced, as a patch shows them."""
        from memkit.git.history import GitHistory

        patches = GitHistory(self.view.repository.git).log(
            self.view.commit,
            grep=["^Memkit-Op: import$", "^Memkit-Op: approve$"],
            unified="0",
            format="",
            diff_filter="MD",
            diff_merges="first-parent",
            no_textconv=True,
        )
        return set(re.findall(r"(?m)^-source: .*\n", patches))

    def _defaults(self, fields: dict[str, Any]) -> dict[str, Any]:
        """No date, and for a person no author, so that every machine writes the same bytes."""
        if not self.is_agent or fields["kind"] in RECORD_KINDS:
            return _UNDATED
        # The write path sees to these. Giving them now spares it a rewrite of every entry.
        actor, _, session, _ = self._probe.caller
        return _UNDATED | {"author": actor.name, "session": session, "unreviewed": True}

    def _add_proposal(self, old: Entry | None, record: Record, outcome: Outcome) -> Outcome:
        """An open proposal gets a branch, a decided one only its record. Neither changes later."""
        if old and old.fields.get("source") == record.fields["source"]:
            return outcome._replace(result="unchanged", notes=())
        if old:
            return outcome._replace(reason=f"memkit has it as {old.status} already")
        new = self._draft.create(_UNDATED | record.fields, record.body)
        if new.id in self.waiting:
            return self._wait(new, outcome)
        if new.status == "pending":
            self.offers[new.id] = record
            return outcome._replace(result="proposed", reason="it is a proposal of its own")
        if self.is_agent or self._probe.options.get("propose"):
            raise Refused(DECISION)
        return self.route(None, new, outcome)

    def _changes(
        self, old: Entry, fields: dict[str, Any], body: str
    ) -> tuple[dict[str, Any], str] | None:
        """The fields to set and the new body; None if both sides changed the same part."""
        source = old.fields.get("source")
        base = source if isinstance(source, dict) else {}
        ours = {"hash": text_hash(old.fields, old.body), "fields": fields_hash(old.fields)}
        theirs = {"hash": text_hash(fields, body), "fields": fields_hash(fields)}
        differing = {part for part in ours if ours[part] != theirs[part]}
        taken = {p for p in differing if self.overwrite or theirs[p] != base.get(p)}
        if not self.overwrite and any(ours[part] != base.get(part) for part in taken):
            return None
        changes = grown_sightings(old, fields)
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

    def _file_changes(self, old: Entry | None, new: Entry) -> list[FileChange]:
        before = self.view.read(old.path) if old else None
        # The draft's own bytes where it has them, so that a large import holds them once.
        is_drafted = self._draft.touched.get(new.id) is new
        after = self._draft.read(new.path) if is_drafted else new.text.encode()
        if old and old.path != new.path:
            return [FileChange(old.path, before, None), FileChange(new.path, None, after)]
        return [FileChange(new.path, before, after)]

    def why_held(self, old: Entry | None, new: Entry, is_copy: bool) -> str | None:
        """Why a new or changed entry must wait for approval, if it must."""
        revision = Revision(old, new)
        if held := reason_for_review(self._probe, revision):
            return held
        if not (is_copy and self.restores) and not revision.is_sighting:
            if new.kind in INSTRUCTIONS:
                return f"an imported {new.kind} is reviewed first"
            if is_copy and (gated := why_entry_gated(revision, self.view.settings)):
                return gated
            if is_copy and new.severity != "standard" and not new.unreviewed:
                return f"an export's {new.severity} entry is reviewed first"
        if self.lacks_key and why_entry_gated(revision, self.view.settings):
            return NO_KEY
        is_foreign = self.is_agent or (is_copy and not self.restores)
        superseded = map(self.view.get, new.supersedes if is_foreign else ())
        if any(other and not other.archived and not other.unreviewed for other in superseded):
            return "it supersedes a reviewed entry"
        return "it was offered for review" if self._probe.options.get("propose") else None


def _extent(row: Row) -> tuple[int, int, float]:
    return sum(row[name] for name in TOKENS), row["turns"], row["usd"] or 0
