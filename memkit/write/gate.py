"""The policy, applied to what a change really touches."""

from collections.abc import Sequence

from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.errors import Refused
from memkit.model.layout import area_of
from memkit.model.policy import PROPOSED_ON_PURPOSE, Revision, pair_entries, why_entry_gated
from memkit.view import View
from memkit.view.handle import require_person
from memkit.view.opt_out import refuse_if_opted_out
from memkit.view.snapshot import REJECTIONS
from memkit.write.transaction import Transaction


class AlreadyRejected(Refused):
    code = "rejected"


def reasons_for_review(tx: Transaction) -> list[str]:
    """Why the change must wait for approval; none if it goes to `main`. It may be refused."""
    if tx.decision or tx.vouches_for:
        _check_decision(tx)
        return []
    actor = tx.caller.actor
    revisions, others = pair_entries(tx.changes)
    if not _only_removes(tx, revisions, others):
        refuse_if_opted_out(tx.view, {r.new.project for r in revisions if r.new})
    reasons = []
    if actor.is_agent:
        refuse_denied(tx.view)
        reasons = _reasons_for_agent(tx, revisions, others)
    if not reasons and (tx.options.get("propose") or tx.request or tx.revising):
        reasons = [PROPOSED_ON_PURPOSE]
    if reasons or actor.is_agent:
        if any(area_of(change.path) == "proposals" for change in tx.changes):
            raise Refused(
                f"a proposal's record changes only by a person's decision, and this is {actor}",
                hint="a person decides with: memkit review",
            )
        _refuse_rejected(tx)
    return reasons


def _check_decision(tx: Transaction) -> None:
    """A decision is the review, so it never waits for one. Only a person may make most."""
    decision = tx.decision
    if decision and decision.is_external:
        return
    if decision and decision.status == "withdrawn":
        refuse_denied(tx.view)
        return
    require_person(tx.store, tx.op)
    if decision and decision.status == "approved":
        refuse_if_opted_out(tx.view)


def reason_for_review(tx: Transaction, revision: Revision) -> str | None:
    """Why this one entry would have to wait for approval, if it would."""
    actor, settings = tx.caller.actor, tx.view.settings
    if not actor.is_agent:
        return None
    # This agent's own mode counts, which may be stricter or looser than that for all agents.
    own = settings._replace(given={**settings.given, "policy.agents": settings.mode_of(actor.name)})
    reviewed = _reason_for_entry(tx, revision)
    # An attempt to instruct is the reason that a reviewer most needs to hear.
    gated = _instruction(revision) or why_entry_gated(revision, own) or reviewed
    return gated or _rejected_text(tx, revision)


def refuse_denied(view: View) -> None:
    if view.actor.is_agent and view.settings.mode_of(view.actor.name) == "deny":
        raise Refused(
            f"the policy denies writes by {view.actor}",
            hint="a person can change policy.agents or policy.actors with: memkit config",
        )


def rejection_of(
    view: View, changes: Sequence[FileChange], title: str = "", rationale: str = ""
) -> Entry | None:
    """The record of the proposal in which a person rejected this change, if one did."""
    records = view.select(REJECTIONS)
    if not records:
        return None
    from memkit.write.fingerprint import fingerprint_of, former_parts

    offer = fingerprint_of(changes, title, rationale)
    renamed = former_parts(changes, view.projects)
    repeated = (r for r in records if offer.repeats(renamed.get(p, p) for p in r.texts("parts")))
    return next(repeated, None)


def _rejected_text(tx: Transaction, revision: Revision) -> str | None:
    """Words that a person rejected need consent again, as whatever kind they come back."""
    entry = revision.new_text
    if not entry or area_of(entry.path) != "memory" or not tx.view.rejected_digests:
        return None
    from memkit.write.fingerprint import digests_as_other_kinds, text_digests

    digests = text_digests(entry) | digests_as_other_kinds(entry, tx.view.projects)
    if tx.view.rejected_digests.isdisjoint(digests):
        return None
    return "a person rejected this text before"


def _refuse_rejected(tx: Transaction) -> None:
    earlier = {change.path: change.new for change in tx.revising.changes} if tx.revising else {}
    changes = [change for change in tx.changes if earlier.get(change.path, b"") != change.new]
    words = (tx.subject, tx.request.rationale or "") if tx.request else ()
    if record := rejection_of(tx.view, changes, *words):
        who = record.fields.get("rejected_by", "a person")
        raise AlreadyRejected(
            f"{who} rejected this change in proposal {record.id}: {record.fields.get('reason')}",
            hint="offer something that answers that reason",
        )


def _only_removes(tx: Transaction, revisions: list[Revision], others: list[FileChange]) -> bool:
    removes = all(r.new is None for r in revisions) and not any(change.new for change in others)
    return removes and not tx.request


def _reasons_for_agent(
    tx: Transaction, revisions: list[Revision], others: list[FileChange]
) -> list[str]:
    moved = {r.entry.id: r for r in revisions if not r.old or not r.new}
    reasons = [reason_for_review(tx, revision) for revision in revisions]
    reasons += [_reason_for_file(tx, change, moved) for change in others]
    if not any(reasons):
        said = [tx.subject, tx.request.rationale] if tx.request else []
        reasons = [_instruction_between("", "\n".join(filter(None, [*said, tx.reason])))]
    return list(dict.fromkeys(filter(None, reasons)))[:3]


def _reason_for_entry(tx: Transaction, revision: Revision) -> str | None:
    old, new = revision
    if new and any(area_of(entry.path) == "work" for entry in filter(None, revision)):
        before = (old.kind, old.pinned, old.supersedes) if old else (new.kind, False, [])
        if (new.kind, new.pinned, new.supersedes) != before:
            raise Refused(
                "an agent's job or session cannot pin, supersede or change kind, "
                f"and this is {tx.caller.actor}",
                hint="add what was learned as an entry of its own",
            )
    if old is None or revision.is_sighting:
        return None
    if len(tx.view.claiming(old.id)) > 1:
        return f"two files have the id {old.id}"
    if area_of(old.path) == "memory" and not old.unreviewed:
        return f"it {'changes' if new else 'removes'} a reviewed entry"
    return None


def _reason_for_file(
    tx: Transaction, change: FileChange, added_or_removed: dict[str, Revision]
) -> str | None:
    path, old, new = change
    area = area_of(path)
    if area == "costs" or (area == "projects" and new in tx.project_records):
        return _instruction_between(
            *((data or b"").decode(errors="replace") for data in (old, new))
        )
    if area == "forgotten" and not new:
        revision = added_or_removed.get(path.partition("/")[2])
        if revision and (revision.new is None) == (new is not None):
            return None
    return f"it changes {path}"


def _instruction(revision: Revision) -> str | None:
    return _instruction_between(*(_readable(entry) if entry else "" for entry in revision))


def _instruction_between(old: str, new: str) -> str | None:
    from memkit.model.guards.injection import instruction_in

    reason = instruction_in(new)
    if reason and instruction_in(old):  # A person has let that stand; only what is new counts.
        known = set(old.split("\n"))
        return instruction_in("\n".join(line for line in new.split("\n") if line not in known))
    return reason


def _readable(entry: Entry) -> str:
    """The file, and what escapes in its header stand for."""
    if "\\" not in entry.text:
        return entry.text
    values: list[object] = [dict(entry.fields)]
    for value in values:
        if isinstance(value, dict | list):
            values += [*value, *value.values()] if isinstance(value, dict) else value
    return "\n".join([entry.text, *(value for value in values if isinstance(value, str))])
