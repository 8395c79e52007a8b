"""The MCP tools for sessions and jobs."""

from typing import Annotated, Any, Literal

from pydantic import Field

from memkit.agents.mcp.memory_tools import Items, Words
from memkit.agents.mcp.results import Work, change_of
from memkit.model.change import Written
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.text import one_line
from memkit.store import Store
from memkit.view import View
from memkit.work.job_changes import complete_job, park_job, start_job
from memkit.work.jobs import jobs_named, list_jobs
from memkit.work.resume import resume
from memkit.work.session_changes import end_session, start_session, update_session
from memkit.work.sessions import current_session, find_session, list_sessions

_LISTED = 20
_BRIEF = ("id", "title", "project", "status", "last_active", "label", "job")


def memory_session(
    store: Store,
    action: Literal["update", "start", "end", "show", "list", "resume"] = "update",
    ref: Annotated[str | None, Field(description="If not the current one")] = None,
    title: str | None = None,
    task: str | None = None,
    completed: Items = None,
    in_progress: Items = None,
    next_steps: Items = None,
    context: Annotated[str | None, Field(description="What a newcomer would lack")] = None,
    job: str | None = None,
    label: str | None = None,
    outcome: Literal["pass", "fail", "abandoned"] | None = None,
    interrupted: Annotated[bool, Field(description="End it unfinished")] = False,
    redact: bool = False,
) -> Work:
    """Keep the hand-off for the next session. `update` after each milestone and before you stop; it
    starts a session if need be, adds to `completed` and replaces the other notes. `end` when done.
    `resume` takes over the session or job in `ref`."""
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
        said = handoff.last_message
        return Work(
            summary=f"Resumed. Its agent's last message: {said}" if said else "Resumed",
            sessions=[handoff.session.to_json()] if handoff.session else [],
            jobs=[handoff.job.to_json()] if handoff.job else [],
        )
    view = View(store)
    session = find_session(view, ref) if ref else current_session(view)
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
    if (
        action == "update"
        and session
        and not is_foreign
        and (session.prompts or not session.is_blank)
    ):
        return _work(update_session(store, ref, **given), "Kept the hand-off")
    # Whatever is noted first can name the session.
    first = [title, task, *(in_progress or ()), *(completed or ()), *(next_steps or ()), context]
    line = next((text.strip().partition("\n")[0] for text in first if text and text.strip()), "")
    name = title or _required("title, a task or a note", one_line(line.removeprefix("- "), 100))
    return _work(start_session(store, name, job=job, label=label, **given), "Started the session")


def memory_job(
    store: Store,
    action: Literal["list", "show", "start", "park", "complete"] = "list",
    name: str | None = None,
    goal: str | None = None,
    cues: Annotated[Words, Field(description="Words that point to it")] = (),
    branch: str | None = None,
    done_when: Annotated[
        str | None, Field(description="Glob of the file that completes it")
    ] = None,
    all_projects: bool = False,
    reason: str | None = None,
    redact: bool = False,
) -> Work:
    """Track named work that outlasts sessions. `start` also takes up a parked job; `park` wants a
    reason."""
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
