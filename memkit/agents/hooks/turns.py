"""The start and the end of an agent's turn, where its work as a whole is held to the checks."""

import time
from functools import partial
from typing import TYPE_CHECKING

from memkit.agents.hooks.events import Event
from memkit.agents.hooks.runs import last_runs
from memkit.conversations.passes import note_passes
from memkit.index import triggers
from memkit.recall.deliver import Conversation
from memkit.recall.moments import Matcher
from memkit.repo.event_log import HANDED_BACK, TURN_END, TURN_START, EventLog, Kind
from memkit.view import View

if TYPE_CHECKING:
    from memkit.conversations.changes import Changes
    from memkit.recall.answers import Breach

_MOST = 5
_TOOL_EVENTS = {"before-tool", "tool", "tool-failed"}
_ROUNDING = 1000  # The nanoseconds that a time in seconds may have lost.
_OPENING = "memkit checked this turn's changes, and they break a rule that the user approved."
_ADVICE = "Mend that now, or tell the user why it should stay. This comes once."


def is_hand_back(prompt: str) -> bool:
    """Some clients send one on as if the person had typed it."""
    return _OPENING in prompt[:300]


def open_session(view: View, event: Event) -> None:
    """So that work counts as the agent's, even if the client reports no prompt."""
    log = view.event_log
    if event.session and not log.events(TURN_START, conversation=event.session, last=1):
        _note(log, TURN_START, event.session)
        _note(log, TURN_END, event.session)


def start_turn(view: View, event: Event, *, is_persons: bool) -> None:
    if not event.session or event.subagent:
        return
    with view.event_log.transaction() as log:
        for last in log.events(TURN_START, TURN_END, conversation=event.session, last=1):
            if last.kind == TURN_START.name:
                # No hook tells of an interruption, so that turn ended with its last tool call.
                runs = last_runs(str(view.local.folder), event.client)
                times = (int(runs[name] * 1e9) + _ROUNDING for name in runs.keys() & _TOOL_EVENTS)
                log.append(TURN_END, value=max([last.value, *times]), conversation=event.session)
        _note(log, TURN_START, event.session)
        log.drop(HANDED_BACK, [event.session] * is_persons)
    if changes := _checked_changes(view, event):
        changes.note_persons_work()


def note_success(view: View, event: Event) -> None:
    call, folder = event.call, str(view.event_log.path.parent)
    for matcher, target in Matcher(view).by_target(call) if event.exit_status == 0 else ():
        for part in matcher.view.memory.parts(matcher.where):
            awaited = triggers.awaited(part.index.db, part.where.sql(), target.commands)
            note_passes(folder, event.session or "", call, target, awaited)


def end_turn(view: View, event: Event) -> "list[Breach]":
    """The rules that the turn's changes break, less those that have reminded."""
    if not event.session or event.subagent:
        return []
    _note(view.event_log, TURN_END, event.session)
    if not (changes := _checked_changes(view, event)):
        return []
    with changes.reading_status():
        from memkit.recall.checking import Checker
        from memkit.recall.enforce import strictest_first

        rules = Matcher(view).of_rules().find(triggers.with_checks)
        checker = Checker(rules, event.call.own_root, changes)
    broken = checker.at_end_of_turn()
    reminded = Conversation(view, event.conversation).reminded()
    return strictest_first(b for b in broken if b.mode != "remind" or b.rule.id not in reminded)


def hand_back(view: View, event: Event, broken: "list[Breach]") -> str:
    """What the agent is to mend. Only a person's prompt lets a rule be handed back again."""
    from memkit.recall.enforce import stated

    session = event.session or ""
    with view.event_log.transaction() as log:
        earlier = log.get(HANDED_BACK, session) or []
        due = [one for one in broken if one.rule.id not in earlier]
        log.put(HANDED_BACK, session, [*earlier, *(one.rule.id for one in due)])
    if not due:
        return ""
    Conversation(view, event.conversation).record("stop", "enforced", (b.rule for b in due[:_MOST]))
    return "\n".join([_OPENING, *map(stated, due[:_MOST]), _ADVICE])


def _checked_changes(view: View, event: Event) -> "Changes | None":
    """None unless some rule has a check."""
    if not Matcher(view).of_rules().find(partial(triggers.with_checks, most=1)):
        return None
    from memkit.conversations.changes import changes_at

    return changes_at(view, event.call.own_root)


def _note(log: EventLog, kind: Kind[int], session: str) -> None:
    """By the system's clock, since it is compared with the times of files."""
    log.append(kind, value=time.time_ns(), conversation=session)
