"""The briefing's sections on work: the hand-off, work elsewhere, and what was rejected."""

from collections.abc import Iterator

from memkit.index.catalog import Filter
from memkit.model.generated_text import is_batch
from memkit.model.times import ago, days_ago
from memkit.recall.render import inert
from memkit.recall.sections import Line, Section
from memkit.view import View
from memkit.work.current_job import current_job
from memkit.work.handoff import Handoff, nudge, other_unfinished

_REJECTIONS = 3
_REJECTION_DAYS = 30
_HANDOFF_WIDTHS = (100, 300, 900)
_UNFINISHED = 3


def is_worth_telling(view: View, handoff: Handoff) -> bool:
    """Another session that was finished, and left no next steps, has nothing to hand over."""
    session = handoff.session
    if not session or session.status != "completed" or session.next_steps or session.in_progress:
        return True
    return bool(session.client) and session.client == view.store.client_session


def handoff_section(view: View, handoff: Handoff | None) -> Section:
    session, job = (handoff.session, handoff.job) if handoff else (None, None)
    if not job and (focus := current_job(view)):
        job = focus.job
    heading, facts = "Current work", {}
    if session:
        if session.client and session.client == view.store.client_session:
            heading = f"This session so far ({session.id})"
        else:
            state = "not ended" if session.status == "active" else session.status
            when = f", {ago(session.last_active)}" if session.last_active else ""
            heading = inert(f"Hand-off from session {session.id} ({state}{when})", 100)
        facts = {
            "Task": session.task or session.title,
            "Next steps": session.next_steps,
            "In progress": session.in_progress,
            "The agent's last words": handoff.last_message if handoff else "",
            "Branch": session.branch,
            "Files touched": ", ".join(session.touched),
            "Completed": session.completed,
            "Context": session.context,
        }
    if job:
        facts["Job"] = f"{job.name} ({job.status.replace('_', ' ')}). {job.goal or ''}"
    lines = (
        Line([f"- {label}: {inert(_run_in(text), width)}" for width in _HANDOFF_WIDTHS])
        for label, text in facts.items()
        if text
    )
    return Section(heading, lines)


def _run_in(text: str) -> str:
    """A Markdown list as one sentence."""
    return text.strip().removeprefix("- ").replace("\n- ", "; ")


def elsewhere_lines(view: View, handoff: Handoff | None) -> Iterator[Line]:
    for session in other_unfinished(view, handoff)[:_UNFINISHED]:
        branch = f" (branch {inert(session.branch, 60)})" if session.branch else ""
        about = f"{inert(session.title, 80)}{branch}"
        yield Line([f"- Also unfinished: {about}; `memkit resume {session.id}` picks it up."])
    if found := nudge(view):
        job = found.job
        when = f", last active {ago(job.last_active)}" if job.last_active else ""
        about = f"{inert(job.name, 80)} is in flight in {job.project} ({found.freshness}{when})"
        yield Line([f"- The job {about}; `memkit resume {job.id}` picks it up."])


def rejection_lines(view: View, where: Filter) -> Iterator[Line]:
    since = days_ago(_REJECTION_DAYS)
    recent = where._replace(areas=["proposals"], statuses=["rejected"], since=since)
    for record in view.select(recent, limit=_REJECTIONS):
        from memkit.model.guards.injection import instruction_in

        if is_batch(record):  # Its title does not say what was turned down.
            continue
        # A title is the proposer's text, and may be the very thing that was turned down.
        title = (
            "(its title reads like an instruction)"
            if instruction_in(record.title)
            else record.title
        )
        reason = str(record.fields.get("reason") or "none was given")
        yield Line([f"- {record.id} {inert(title, 100)}. Reason: {inert(reason, 160)}"])
