"""Starting, parking and completing jobs, by hand and by rule."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from memkit.conversations.live_sessions import live_sessions
from memkit.git.locate import checkout_at
from memkit.model.change import WriteOptions, Written
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, NotFound, SecretFound
from memkit.model.fields import read_list
from memkit.model.text import counted
from memkit.model.times import stamp
from memkit.repo.local_state import SYNC
from memkit.store import Store
from memkit.view import View
from memkit.view.opt_out import refuse_if_opted_out
from memkit.view.project import project_of_checkout
from memkit.work.checkpoints import Checkpoint, checkpointing
from memkit.work.current_job import set_focus
from memkit.work.done_when import checked_glob, covered, new_match
from memkit.work.jobs import (
    JOBS,
    Job,
    find_job,
    job_name,
    matching_jobs,
    project_jobs,
    select_jobs,
)
from memkit.work.record_text import as_markdown
from memkit.work.session_tracker import may_record, project_path
from memkit.work.sessions import current_session, get_session, scoped

if TYPE_CHECKING:
    from memkit.write.transaction import Transaction


def start_job(
    store: Store,
    name: str,
    *,
    goal: str | None = None,
    cues: Sequence[str] = (),
    done_when: str | None = None,
    branch: str | None = None,
    **options: Unpack[WriteOptions],
) -> Written:
    """Put a job in flight, new or not, and make it the current one.

    `cues` are words that point to it in a prompt, and `branch` is a git branch that does.
    `done_when` is a glob: the job completes when such a file is written in the project.
    """
    given = {
        "cues": read_list(cues),
        "done_when": done_when and checked_glob(done_when),
        "branch": branch,
    }
    fields = {key: value or None for key, value in given.items() if value not in (None, [])}
    park_idle_jobs(store, but=name)
    with checkpointing(store, "job", **options) as point:
        tx = point.tx
        entry = put_in_flight(tx, name, fields, goal)
        tx.subject = f"Start job: {entry.title}"
        session = current_session(tx.view)
        is_free = session and not session.job and session.project == entry.project
        if session and is_free and session.path and session.status == "active":
            point.save(session.id, {"job": entry.title})
    if not tx.result.proposal:
        job = focus_on(store, entry.id, "started by hand")
        if job.done_when and (root := _own_root(store)):
            new_match(store, job, root, afresh=tx.result.commit is not None)
    return tx.result


def park_job(store: Store, name: str, **options: Unpack[WriteOptions]) -> Written:
    """Set a job aside, with its open sessions' hand-off. The `reason` stays in its record."""
    return _stop(store, name, "parked", options)


def complete_job(store: Store, name: str, **options: Unpack[WriteOptions]) -> Written:
    """Mark a job as done."""
    return _stop(store, name, "completed", options)


def focus_on(
    store: Store, name: str, evidence: str = "chosen by hand", project: str | None = None
) -> Job:
    """Make a job that is in flight the project's current one, without a commit."""
    view = View(store)
    job = find_job(project_jobs(view, project), name)
    refuse_if_opted_out(view, [job.project])
    if job.status != "in_flight":
        raise InvalidInput(
            f"{job.name} is {job.status}", hint=f"take it up with: memkit job start {job.name}"
        )
    set_focus(store, job, evidence)
    return job


def file_written(store: Store, file: str) -> list[Job]:
    """Complete the project's jobs whose `done_when` matches a file that was just written."""
    path = project_path(View(store), file) or ""
    return _complete_by(store, lambda job: min(covered(job.done_when or "", [path]), default=None))


def complete_finished_jobs(store: Store) -> list[Job]:
    """Complete the project's jobs whose file has appeared without any hook telling of it."""
    root = _own_root(store)
    done = _complete_by(store, lambda job: new_match(store, job, root)) if root else []
    for job in done:
        store.note("done", f"completed the job {job.name}: {job.reason}")
    return done


def park_idle_jobs(store: Store, but: str = "") -> Written | None:
    """Record as parked the jobs that reads already show so.

    A clone that has not synced since a job fell idle cannot know that nobody worked on it.
    """

    def idle(view: View) -> list[Job]:
        where = scoped(view, JOBS, True)._replace(statuses=["in_flight"])
        jobs = [job for job in select_jobs(view, where) if job.is_idle]
        spared = matching_jobs(jobs, but)
        return [job for job in jobs if job not in spared and _has_synced_since(store, job.parked)]

    if not idle(view := View(store)) or not may_record(view):
        return None
    from memkit.work.records import job_state

    with store.transaction("job") as tx:
        tx.set_session(None)
        jobs = idle(tx.view)
        for job in jobs:
            # Undated, so that any change on another machine wins a merge.
            tx.update(job.entry, job_state("parked", job.parked, job.reason), dated=False)
            tx.subject, tx.reason = f"Park job: {job.name}", job.reason
            store.note("done", f"parked {job.name} in {job.project}: {job.reason}")
        if len(jobs) > 1:
            tx.subject = f"Park {counted(len(jobs), 'job')}"
    return tx.result


def put_in_flight(
    tx: "Transaction",
    name: str,
    fields: Mapping[str, Any] | None = None,
    goal: str | None = None,
    project: str | None = None,
) -> Entry:
    """Create the project's job of this name, or take it up again."""
    from memkit.work.records import free_job_id, job_state, put_record

    project = tx.use_project(project)
    values = job_state("in_flight", None) | {"archived": None, **(fields or {})}
    sections = {} if goal is None else {"goal": as_markdown(goal)}
    if known := matching_jobs(project_jobs(tx.view, project), name):
        id_ = known[0].id
        if known[0].status == "completed":
            values["restarts"] = [*known[0].restarts, stamp()]
        if known[0].is_idle:
            values["updated"] = stamp()
    else:
        title = job_name(tx.redacted(name))
        _refuse_hidden_secret(name, tx)
        id_ = free_job_id(tx, project, title)
        values |= {"title": title, "kind": "job", "project": project}
    entry = tx.touched[id_] = put_record(tx, id_, values, sections)
    return entry


def _has_synced_since(store: Store, time: str | None) -> bool:
    """True too for a store that never syncs."""

    synced = store.local.read(SYNC).get("time")
    return not synced or synced >= (time or "")


def _refuse_hidden_secret(name: str, tx: "Transaction") -> None:
    """A name is stored in lower case, in which the write path would no longer know a key."""
    from memkit.model.guards.secrets import find_secrets

    if (found := find_secrets(name)) and not any(map(tx.options.get, ("redact", "allow_secret"))):
        raise SecretFound(
            f"this looks like a secret, so nothing was stored: {found[0].kind} in the job's name",
            hint="choose another name",
        )


def _stop(store: Store, name: str, status: str, options: WriteOptions) -> Written:
    from memkit.work.records import job_state

    park_idle_jobs(store, but=name)
    with checkpointing(store, "job", **options) as point:
        tx = point.tx
        job = _own_job(tx.view, name)
        if (job.status, status) == ("completed", "parked"):
            raise InvalidInput(
                f"{job.name} is completed", hint=f"take it up with: memkit job start {job.name}"
            )
        tx.touched[job.id] = job.entry
        if job.status != status or job.is_idle or tx.reason not in (None, job.reason):
            tx.update(job.entry, job_state(status, stamp(), tx.reason))
        _save_sessions_of(point, job)
        tx.subject = f"{'Park' if status == 'parked' else 'Complete'} job: {job.name}"
    return tx.result


def _own_job(view: View, name: str) -> Job:
    own = project_jobs(view)
    if found := matching_jobs(own, name):
        return found[0]
    job = find_job([*own, *select_jobs(view, scoped(view, JOBS, True))], name)
    if job.id == name:
        return job
    raise NotFound(
        f"{view.project.name} has no job '{job.name}', but {job.project} has",
        hint=f"add --project {job.project}",
    )


def _save_sessions_of(point: Checkpoint, job: Job) -> None:
    store, view = point.tx.store, point.tx.view
    for id_, live in live_sessions(store).items():
        session = get_session(view, id_) if live.changes or live.edited else None
        is_its = session and (session.project, session.job) == (job.project, job.name)
        if session and is_its and not session.is_blank:
            point.save(id_)


def _complete_by(store: Store, file_of: Callable[[Job], str | None]) -> list[Job]:
    view = View(store)
    waiting = [j for j in project_jobs(view) if j.status != "completed" and j.done_when]
    if not (waiting and view.settings.get("jobs.auto_complete") and may_record(view)):
        return []
    done = {job.id: path for job in waiting if (path := file_of(job))}
    for id_, path in done.items():
        complete_job(store, id_, reason=f"{path} was written", redact=True)
    return [job for job in project_jobs(View(store)) if job.id in done] if done else []


def _own_root(store: Store) -> Path | None:
    """The top of the caller's checkout, unless another project is named."""
    view = View(store)
    place = view.project
    checkout = checkout_at(place.root) if place.root else None
    is_own = (
        checkout and project_of_checkout(checkout, store.repository, view.projects)[:2] == place[:2]
    )
    return place.root if is_own else None
