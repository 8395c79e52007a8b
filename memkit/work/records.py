"""Writing the records of jobs and sessions, inside a transaction of the caller's."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from memkit.model.entry import Entry
from memkit.model.ids import derived_id
from memkit.model.layout import forgotten_path
from memkit.queries.kinds import template
from memkit.work.jobs import job_name
from memkit.work.record_text import with_sections

if TYPE_CHECKING:
    from memkit.write.transaction import Transaction


def job_id(project: str, name: str) -> str:
    """The id that every machine gives to this job, so that two starts are one entry."""
    return derived_id("job", project, job_name(name))


def put_record(
    tx: "Transaction", id_: str, fields: Mapping[str, Any], sections: Mapping[str, str]
) -> Entry:
    """Set fields and sections of the record with this id. A new one needs `kind` and `title`."""
    old = tx.touched.get(id_) or tx.view.get(id_)
    body = with_sections(old.body if old else template(tx.view, fields["kind"]), sections)
    if old:
        return tx.update(old, fields, body=body)
    return tx.create({"id": id_, "session": None, **fields}, body)


def job_state(status: str, time: str | None, reason: str | None = None) -> dict[str, Any]:
    """The fields that put a job in a state."""
    times = {state: time if state == status else None for state in ("parked", "completed")}
    return {"status": status, **times, "reason": None if status == "in_flight" else reason}


def free_job_id(tx: "Transaction", project: str, name: str) -> str:
    """The id for a job that the project does not have. A renamed one may hold the usual id."""
    id_ = job_id(project, name)
    while tx.view.get(id_):
        id_ = derived_id("job", id_)
    if tx.view.has_file(forgotten_path(id_)):
        tx.put(forgotten_path(id_), None)
    return id_
