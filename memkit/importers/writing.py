"""Carrying out a plan: one commit on `main`, one proposal, and the source's own proposals."""

from collections.abc import Sequence

from memkit.importers.batch import ImportBatch
from memkit.importers.items import Record
from memkit.importers.report import ImportReport, Outcome
from memkit.model.change import FileChange, WriteOptions, Written
from memkit.model.text import counted
from memkit.store import Store
from memkit.work.ledger import put_rows
from memkit.write.transaction import ProposalRequest, Transaction

_DIRECT = ("imported", "updated")


def write(
    store: Store, batch: ImportBatch, report: ImportReport, options: WriteOptions
) -> ImportReport:
    plan = batch.plan
    outcomes = list(zip(report.outcomes, batch.came_from, strict=True))
    direct = proposed = Written("import")
    if plan.direct or plan.rows:
        subject = _subject([(o, origin) for o, origin in outcomes if o.result in _DIRECT])
        with store.transaction("import", subject, **options | {"propose": False}) as tx:
            _put(tx, batch, plan.direct)
            if plan.rows:
                put_rows(tx, plan.rows)
        direct = tx.result
    if plan.held:
        held = [(o, origin) for o, origin in outcomes if o.result == "proposed"]
        subject = _subject([(o, origin) for o, origin in held if o.id not in plan.offers])
        with store.transaction("import", subject, **options) as tx:
            _put(tx, batch, plan.held)
            tx.request = ProposalRequest({"held": list(plan.reasons)})
        proposed = tx.result
    for record in plan.offers.values():
        _offer(store, record, options)
    batch.origins.remember()
    if direct.proposal:
        revised = [_held_back(outcome, direct) for outcome in report.outcomes]
        return report._replace(outcomes=revised, proposal=proposed.proposal or direct.proposal)
    return report._replace(commit=direct.commit, proposal=proposed.proposal)


def _subject(outcomes: Sequence[tuple[Outcome, str]]) -> str:
    noun = "entry" if all(outcome.id for outcome, _ in outcomes) else "record"
    origins = list(dict.fromkeys(origin for _, origin in outcomes))
    named = counted(len(origins), "source") if len(origins) > 3 else ", ".join(origins)
    return f"Import {counted(len(outcomes), noun)} from {named}"


def _put(tx: Transaction, batch: ImportBatch, changes: Sequence[FileChange]) -> None:
    for place in batch.places:
        tx.use_current_project(place)
    tx.take(changes, batch.plan.view)


def _offer(store: Store, record: Record, options: WriteOptions) -> None:
    with store.transaction("import", record.fields["title"], **options) as tx:
        fields = {"created": None, "updated": None, **record.fields}
        tx.request = ProposalRequest(fields, record.body)


def _held_back(outcome: Outcome, written: Written) -> Outcome:
    """The gate has the last word. Where it held the whole commit, the report must say so."""
    if outcome.result not in _DIRECT:
        return outcome
    return outcome._replace(
        result="proposed", reason=f"in {written.proposal}: {written.why_waiting}"
    )
