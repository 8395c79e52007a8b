"""The MCP tools for sessions and jobs."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from memkit.agents.mcp.memory_tools import Reason, Redact, Words
from memkit.agents.mcp.results import Work, change_of
from memkit.model.change import Written
from memkit.model.errors import InvalidInput, NotFound
from memkit.store import Store
from memkit.work.job_changes import complete_job, park_job, start_job
from memkit.work.jobs import jobs_named, list_jobs
from memkit.work.resume import resume
from memkit.work.session_changes import end_session, start_session, update_session
from memkit.work.sessions import current_session, find_session, list_sessions

_LISTED = 20
_BRIEF = ("id", "title", "project", "status", "last_active", "label", "job")

Items = Annotated[list[str] | None, BeforeValidator(lambda v: [v] if type(v) is str else v)]


def memory_session(
    store: Store,
    action: Literal["update", "start", "end", "show", "list", "resume"] = "update",
    ref: Annotated[str | None, Field(description="A session, if not the current one.")] = None,
    title: Annotated[str | None, Field(description="For start.")] = None,
    task: str | None = None,
    completed: Annotated[Items, Field(description="Is added to what is done.")] = None,
    in_progress: Annotated[Items, Field(description="Replaces the list.")] = None,
    next_steps: Annotated[Items, Field(description="Replaces the list.")] = None,
    context: Annotated[str | None, Field(description="What a newcomer would lack.")] = None,
    job: Annotated[str | None, Field(description="For start.")] = None,
    label: Annotated[str | None, Field(description="For start, such as a ticket.")] = None,
    outcome: Literal["pass", "fail", "abandoned"] | None = None,
    interrupted: Annotated[bool, Field(description="For end: the work is unfinished.")] = False,
    redact: Redact = False,
) -> Work:
    """Keep the hand-off that the next session starts from. Call `update` after each milestone and
    before you stop with work unfinished; it starts a session if none is open. Call `end` when the
    task is done. `resume` takes over an earlier session or job, and returns its hand-off."""
    notes = {"task": task, "completed": completed, "in_progress": in_progress}
    notes |= {"next_steps": next_steps, "context": context}
    given: dict[str, Any] = {name: value for name, value in notes.items() if value is not None}
    given["redact"] = redact
    if action == "list":
        sessions = [session.to_json() for session in list_sessions(store, limit=_LISTED)]
        brief = [{name: session.get(name) for name in _BRIEF} for session in sessions]
        return Work(summary="The latest sessions", sessions=brief)
    if action == "resume":
        handoff = resume(store, _required("ref", ref))
        return Work(
            summary="Resumed",
            sessions=[handoff.session.to_json()] if handoff.session else [],
            jobs=[handoff.job.to_json()] if handoff.job else [],
        )
    snapshot = store.snapshot()
    session = find_session(store, snapshot, ref) if ref else current_session(store, snapshot)
    if action == "show":
        found = [session.to_json()] if session else []
        return Work(summary="The session" if found else "No session is open", sessions=found)
    # The only open session may be that of another agent, whose hand-off is not this one's to write.
    is_foreign = session and not ref and session.client and session.author != store.actor.name
    if action == "end":
        if is_foreign:
            raise NotFound("you have no open session", hint="to end another's, name it in `ref`")
        written = end_session(store, ref, outcome=outcome, interrupted=interrupted, **given)
        return _work(written, "Ended the session")
    if action == "update" and session and not is_foreign:
        return _work(update_session(store, ref, **given), "Kept the hand-off")
    name = _required("title or task", title or (task or "").strip().partition("\n")[0][:100])
    return _work(start_session(store, name, job=job, label=label, **given), "Started the session")


def memory_job(
    store: Store,
    action: Literal["list", "show", "start", "park", "complete"] = "list",
    name: str | None = None,
    goal: Annotated[str | None, Field(description="For start.")] = None,
    cues: Annotated[Words, Field(description="For start: words that point to this job.")] = (),
    branch: Annotated[str | None, Field(description="For start: its git branch.")] = None,
    done_when: Annotated[
        str | None, Field(description="For start: a glob; writing such a file completes it.")
    ] = None,
    all_projects: Annotated[bool, Field(description="For list.")] = False,
    reason: Reason = None,
    redact: Redact = False,
) -> Work:
    """Track a named piece of work that outlasts sessions: `start` it (also to take a parked one up
    again), `park` it with a reason, `complete` it, or see what there is."""
    if action in ("list", "show"):
        if action == "list":
            jobs = list_jobs(store, all_projects=all_projects)
        else:
            jobs = jobs_named(store, _required("name", name))
        if len(jobs) > _LISTED:
            store.note("more", f"{len(jobs) - _LISTED} more are not shown", "see: memkit job list")
        return Work(summary="The jobs", jobs=[job.to_json() for job in jobs[:_LISTED]])
    name = _required("name", name)
    options: dict[str, Any] = {"reason": reason, "redact": redact}
    if action == "start":
        written = start_job(
            store, name, goal=goal, cues=cues, branch=branch, done_when=done_when, **options
        )
        return _work(written, "Started the job")
    if action == "park":
        return _work(park_job(store, name, **options), "Parked the job")
    return _work(complete_job(store, name, **options), "Completed the job")


def _required(what: str, value: str | None) -> str:
    if not value:
        raise InvalidInput(f"this needs a {what}")
    return value


def _work(written: Written, done: str) -> Work:
    change = Work(**change_of(written, done).model_dump())
    # While hooks keep a session, its notes are committed at the next checkpoint.
    if written.op == "live":
        change.summary = done
    return change
