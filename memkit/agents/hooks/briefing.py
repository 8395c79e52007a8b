"""Which event gives a context its briefing, where a client's start cannot be relied on for it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from memkit.agents.hooks.events import Event
from memkit.model.errors import StateError
from memkit.recall.deliver import Conversation
from memkit.recall.render import BYTES_PER_TOKEN
from memkit.repo.files import file_lock
from memkit.work.session_tracker import first_time

_RECALL_CHARACTERS = 3000  # The room that a late briefing leaves for what comes with it.
_WAIT_SECONDS = 4


def brief_at_start(conversation: Conversation, event: Event) -> str:
    if not event.dialect.briefs_late:
        return conversation.start().text
    if not event.takes_context:
        conversation.forget_context()
        return ""
    with _in_turn(conversation):
        _was_compressed(conversation, event)  # If so, that was before this start.
        is_new = event.text("source") in ("", "new", "startup")
        return "" if is_new and conversation.is_briefed else conversation.start().text


def brief_late(conversation: Conversation, event: Event) -> str:
    """The briefing with a prompt or a tool's result, if the context lacks one."""
    if not (event.dialect.briefs_late and event.takes_context) or event.subagent:
        return ""
    with _in_turn(conversation):
        if not _was_compressed(conversation, event) and conversation.is_briefed:
            return ""
        room = int((event.dialect.longest - _RECALL_CHARACTERS) / BYTES_PER_TOKEN)
        is_tight = room < conversation.view.settings.get("context.budget")
        return conversation.start(room if is_tight else None).text


def _was_compressed(conversation: Conversation, event: Event) -> bool:
    """True once for each compression that only the transcript shows."""
    summary = event.dialect.latest_summary(event.transcript)
    return bool(summary) and first_time(conversation.view, f"summary {summary}")


@contextmanager
def _in_turn(conversation: Conversation) -> Iterator[None]:
    """Copilot and Cursor send the first prompt while the start's hook still runs."""
    with ExitStack() as stack:
        with suppress(OSError, StateError):  # Two briefings are better than none.
            lock = conversation.view.local.folder / "briefing.lock"
            stack.enter_context(file_lock(lock, _WAIT_SECONDS))
        yield
