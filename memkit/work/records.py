"""Writing the records of jobs and sessions, inside a transaction of the caller's."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from memkit.model.entry import Entry
from memkit.model.fields import read_field
from memkit.model.ids import derived_id
from memkit.model.layout import forgotten_path
from memkit.store.kinds import template
from memkit.work import jobs, sessions
from memkit.work.notes import Text, as_markdown, with_sections
from memkit.work.values import one_of

if TYPE_CHECKING:
    from memkit.store.transaction import Transaction


def job_id(project: str, name: str) -> str:
    """The id that every machine gives to this job, so that two starts are one entry."""
    return derived_id("job", project, jobs.job_name(name))


def put_job(
    tx: "Transaction",
    name: str,
    *,
    project: str | None = None,
    status: str = "in_flight",
    started: str | None = None,
    changed: str | None = None,
    reason: str | None = None,
    restarts: Sequence[str] = (),
    body: str | None = None,
    fields: Mapping[str, Any] | None = None,
) -> Entry:
    """Create or update the project's job of this name. It got its `status` at `changed`."""
    project, name = tx.note_project(project), jobs.job_name(name)
    status = one_of(status, jobs.STATES, "the state of a job")
    started, changed = _stamp(started), _stamp(changed)
    values = job_state(status, changed, reason) | {"created": started}
    values |= {"updated": changed or started, "restarts": [*map(_stamp, restarts)] or None}
    known = jobs.matching_jobs(jobs.project_jobs(tx.store, tx.snapshot, project), name)
    id_ = known[0].id if known else free_job_id(tx, project, name)
    named = {"title": name, "kind": "job", "project": project}
    return put_record(tx, id_, named | values | dict(fields or {}), body=body)


def put_session(
    tx: "Transaction",
    id_: str,
    title: str,
    *,
    project: str | None = None,
    status: str = "completed",
    started: str | None = None,
    ended: str | None = None,
    outcome: str | None = None,
    label: str | None = None,
    job: str | None = None,
    notes: Mapping[str, Text] | None = None,
    body: str | None = None,
    fields: Mapping[str, Any] | None = None,
) -> Entry:
    """Create or update a session with the given dates and state. It is not opened here."""
    values = {
        "title": title,
        "kind": "session",
        "project": tx.note_project(project),
        "status": one_of(status, sessions.STATES, "the state of a session"),
        "created": _stamp(started),
        "updated": _stamp(ended or started),
        "ended": _stamp(ended),
        "outcome": outcome and one_of(outcome, sessions.OUTCOMES, "an outcome"),
        "label": label,
        "job": job and jobs.job_name(job),
    }
    sections = {name: as_markdown(text) for name, text in (notes or {}).items()}
    return put_record(tx, id_, values | dict(fields or {}), sections, body)


def put_record(
    tx: "Transaction",
    id_: str,
    fields: Mapping[str, Any],
    sections: Mapping[str, str] | None = None,
    body: str | None = None,
) -> Entry:
    """Set fields and sections of the record with this id. A new one needs `kind` and `title`."""
    old = tx.touched.get(id_) or tx.snapshot.get(id_)
    if body is None:
        body = old.body if old else template(tx.snapshot, fields["kind"])
    body = with_sections(body, sections or {})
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
    while tx.snapshot.get(id_):
        id_ = derived_id("job", id_)
    if tx.op != "import" and tx.snapshot.has_file(forgotten_path(id_)):
        tx.put(forgotten_path(id_), None)
    return id_


def _stamp(time: str | None) -> str | None:
    stored: str | None = read_field("created", time)
    return stored
