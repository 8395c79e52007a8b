"""Reminding an agent, once, that a substantial session has left nothing in memory."""

from datetime import timedelta

from memkit.model.times import now, parse_time, stamp
from memkit.queries.entries import filter_for
from memkit.view import View
from memkit.work.session_tracker import first_time, touch

_SUBSTANTIAL_FILES = 4
_SUBSTANTIAL_PROMPTS = 8
REMINDER = (
    "memkit has no memory from this session yet. If it turned up a decision, a root cause or a "
    "pattern that a later session would have to find again, memory_add keeps it, with its "
    "evidence; memory_session keeps the next steps of unfinished work. If not, nothing is needed. "
    "This reminder comes once."
)


def is_reminder_due(view: View) -> bool:
    session = touch(view)
    return bool(
        session
        and (len(session.touched) >= _SUBSTANTIAL_FILES or session.prompts >= _SUBSTANTIAL_PROMPTS)
        and first_time(view, "reminder")
        and not _has_saved(view, session.started)
    )


def _has_saved(view: View, started: str | None) -> bool:
    """Judged by time, since not every client tells its MCP server which session it serves."""
    from memkit.branches.pending import pending_proposals

    # Times are in whole seconds, and what was saved in the session's first came before it.
    since = stamp((parse_time(started) if started else now()) + timedelta(seconds=1))
    return bool(view.count(filter_for(view, {"since": since}))) or any(
        (proposal.record.last_active or "") >= since for proposal in pending_proposals(view)
    )
