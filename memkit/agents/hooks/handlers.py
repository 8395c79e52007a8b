"""What memkit does at each event of an agent's session."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from memkit.agents.hooks import turns
from memkit.agents.hooks.briefing import brief_at_start, brief_late
from memkit.agents.hooks.capture import captures_in, has_only_captures, request_in, save_captures
from memkit.agents.hooks.claims import EVENT, TEAM_FOLDER, claim
from memkit.agents.hooks.corrections import AFTER_FRICTION, had_friction, waiting_rules
from memkit.agents.hooks.events import Event, ends_of, unwrapped
from memkit.agents.hooks.failures import log_failure
from memkit.agents.hooks.reminder import REMINDER, is_reminder_due
from memkit.agents.hooks.replies import Reply
from memkit.agents.hooks.runs import note_run
from memkit.calls.edits import text_in
from memkit.calls.paths import LONGEST_PATH
from memkit.model.actor import person
from memkit.model.errors import NoStoreYet, Refused
from memkit.model.guards.secrets import redact
from memkit.model.text import one_line
from memkit.recall.deliver import Conversation
from memkit.recall.moments import Matcher
from memkit.recall.render import inert
from memkit.repo.local_state import DAILY
from memkit.store import Store
from memkit.view import View
from memkit.view.handle import PathLike
from memkit.work.session_tracker import leave_message, may_record, touch

if TYPE_CHECKING:
    from memkit.recall.answers import Breach

_Step = Callable[[], None]
_NOTED_FILES = 40


class HookHandler:
    """One event. Its steps fail alone, so that a store that cannot be written still briefs.

    A tool call's verdict comes before them all, and `decided` is set as soon as `reply` has it.
    """

    store: Store

    def __init__(self, event: Event, options: Mapping[str, str]) -> None:
        self.event = event
        self.options = options
        sent = ends_of(event.text("prompt")) if event.name == "prompt" else ""
        self.prompt = unwrapped(event.dialect.typed(sent))
        # Some clients send memkit's own words back as if the user had typed them.
        self._is_echo = self.prompt == REMINDER or turns.is_hand_back(self.prompt)
        self.request = "" if self._is_echo else request_in(self.prompt)
        self.captures = [] if self._is_echo else captures_in(self.prompt)
        self.context: list[str] = []
        self.messages: list[str] = []
        self.has_rules = threading.Event()
        self.decided = threading.Event()
        self._view: View | None = None
        self._reply = Reply()
        self._breaches: list[Breach] = []  # The rules that the tool call would break.
        self._parts: set[str] = set()  # Those of the event that fall to these hooks.

    @property
    def view(self) -> View:
        """One serves every step, unless a step or another process commits."""
        self._view = self._view.renewed() if self._view else View(self.store)
        return self._view

    def run(self) -> None:
        try:
            with suppress(NoStoreYet), self._open_as_agent() as self.store:
                if self.event.name == "before-tool" and not self.event.is_memory_call:
                    with self._guarded():
                        self._decide(self.view)
                    self.decide_without_index()
                self.decided.set()
                self._take_steps()
        finally:
            self.decided.set()

    def decide_without_index(self) -> None:
        """Read the rules from git, unless the index has given them."""
        if not (self.has_rules.is_set() or self.decided.is_set()):
            from memkit.repo.refresh import index_of_rules

            with self._open_as_agent() as store:
                store.index = index_of_rules(store.repository)
                self._decide(View(store))

    def reply(self) -> Reply:
        """What the steps so far have to say."""
        lines = (f"memkit: {one_line(redact(text))}" for text in dict.fromkeys(self.messages))
        context = "\n".join(filter(None, self.context))
        return self._reply._replace(context=context, message="\n".join(lines))

    def _decide(self, view: View) -> None:
        from memkit.recall.breaches import check_breaches, pattern_breaches

        matcher, call = Matcher(view), self.event.call
        # This verdict stands, if the checks fail or run out of time.
        self._hold_verdict(view, breaches := pattern_breaches(matcher, call))
        self.has_rules.set()
        with self._guarded():
            if broken := check_breaches(matcher, call):
                self._hold_verdict(view, breaches + broken)
        self.decided.set()

    def _hold_verdict(self, view: View, breaches: "list[Breach]") -> None:
        from memkit.recall.enforce import verdict

        # If the log cannot say at once which rules have reminded, a later step asks it again.
        reminded = {one.rule.id for one in breaches}
        if any(one.mode == "remind" for one in breaches):
            with suppress(Exception), view.event_log.without_waiting():
                reminded = Conversation(view, self.event.conversation).reminded()
        decision, reason, _ = verdict(breaches, reminded, can_ask=self._can_ask)
        # The index and git may be asked side by side.
        if not self.decided.is_set() and len(breaches) >= len(self._breaches):
            self._breaches, self._reply = breaches, Reply(decision=decision, reason=reason)

    @cached_property
    def _can_ask(self) -> bool:
        return self.event.dialect.can_ask and self.event.is_attended is not False

    def _take_steps(self) -> None:
        note_run(str(self.store.local.folder), self.event)
        parts = {EVENT, *(one.rule.id for one in self._breaches)}
        parts |= {TEAM_FOLDER} if self.store.reads_team_folder else set()
        with claim(self.store.event_log, self.event, self.options, parts) as self._parts:
            if not self._parts:  # Other hooks have given this very answer.
                self._reply = Reply()
            for step in self._steps() if EVENT in self._parts else self._remaining_steps():
                with self._guarded():
                    step()
                self.messages += self.store.take_notes()

    def _remaining_steps(self) -> list[_Step]:
        """What is left to say, where other hooks have handled the event but read less."""
        steps: dict[str, list[_Step]] = {
            "session-start": [self._brief_on_team],
            "prompt": [self._brief_on_team, self._recall_request],
            "before-tool": [self._check_call],
            "tool": [
                self._note_success,
                self._brief_on_team,
                self._recall_call,
                self._recall_failure,
            ],
            "tool-failed": [self._recall_failure],
            "subagent-start": [self._brief_subagent],
            "stop": [self._end_turn],
        }
        return steps.get(self.event.name, []) if self._parts else []

    def _steps(self) -> list[_Step]:
        steps: dict[str, list[_Step]] = {
            "session-start": [
                self._note_start,
                self._brief,
                self._pick_up,
                self._start_sync,
                self._start_learning,
                self._tell_of_waiting,
            ],
            "prompt": [
                self._start_turn,
                self._note_prompt,
                self._brief_late,
                self._recall_request,
                self._capture,
                self._remind_in_passing,
            ],
            "before-tool": [self._announce if self.event.is_memory_call else self._check_call],
            "tool": [
                self._note_success,
                self._note_files,
                self._brief_late,
                self._recall_call,
                self._recall_failure,
                self._complete_jobs,
                self._remind_in_passing,
            ],
            "tool-failed": [self._recall_failure],
            "subagent-start": [self._brief_subagent],
            "stop": [
                self._end_turn,
                self._leave_message,
                self._read_usage,
                self._warn_of_budgets,
                self._tell_of_waiting,
                self._remind,
            ],
            "pre-compact": [self._forget_context, self._read_usage, self._checkpoint],
            "session-end": [self._read_usage, self._checkpoint, self._follow_memory],
        }
        if self.event.dialect.is_hurried(self.event.environment):
            steps["session-end"] = [self._checkpoint, self._read_usage, self._follow_memory]
        return steps[self.event.name]

    def _open_as_agent(self) -> Store:
        named = self.options.get("actor") or self.event.environment.get("MEMKIT_ACTOR")
        actor = named if named.startswith("agent:") else f"agent:{self.event.client}"
        return self._open(self.options.get("store"), actor, create=bool(self.captures))

    def _open(self, path: PathLike | None, actor: str, *, create: bool = False) -> Store:
        return Store.open(
            path,
            actor=actor,
            project=self.options.get("project"),
            session=self.options.get("session"),
            client_session=self.event.session,
            folder=self.event.folder,
            create=create,
            team="team" in self.options,
        )

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            with suppress(Exception):
                if not isinstance(error, Refused) or may_record(self.view):
                    log_failure(self.store.local, self.event.name, error)

    @property
    def _conversation(self) -> Conversation:
        event, is_second = self.event, EVENT not in self._parts
        is_bare = event.subagent and event.text("agent_type") in event.dialect.bare_subagents
        client = "" if is_bare else event.client
        return Conversation(self.view, event.conversation, client, team_only=is_second)

    def _note_start(self) -> None:
        turns.open_session(self.view, self.event)
        touch(self.view)

    def _start_turn(self) -> None:
        if self.request and had_friction(self.view, self.event):
            self.context.append(AFTER_FRICTION)
        turns.start_turn(self.view, self.event, is_persons=not self._is_echo)

    def _note_success(self) -> None:
        turns.note_success(self.view, self.event)

    def _end_turn(self) -> None:
        if not (broken := turns.end_turn(self.view, self.event)):
            return
        may_go_on = not self._answers_a_hook and self.event.text("status") != "aborted"
        if may_go_on and (text := turns.hand_back(self.view, self.event, broken)):
            self._reply = Reply(hand_back=text)
        elif EVENT in self._parts:
            self.messages += [f"the changes break the rule: {one.rule.title}" for one in broken]

    def _pick_up(self) -> None:
        from memkit.work.session_lifecycle import pick_up

        pick_up(self.store)

    def _brief(self) -> None:
        self.context.append(brief_at_start(self._conversation, self.event))

    def _brief_late(self) -> None:
        self.context.append(brief_late(self._conversation, self.event))

    def _brief_on_team(self) -> None:
        event = self.event
        may_brief = event.dialect.briefs_late and not event.subagent
        if event.takes_context and (event.name == "session-start" or may_brief):
            self.context.append(self._conversation.add_team_briefing())

    def _brief_subagent(self) -> None:
        event = self.event
        if isinstance(event.arguments, dict):  # The call that starts it. It has no name yet.
            task = text_in(event.arguments, "prompt")
            name = f"{event.conversation}{os.urandom(4).hex()}"
            if task and (rules := Conversation(self.view, name, event.client).start_subagent()):
                self._reply = Reply(arguments=event.arguments | {"prompt": f"{rules}\n\n{task}"})
        elif event.takes_context and event.subagent:
            self.context.append(self._conversation.start_subagent())

    def _forget_context(self) -> None:
        self._conversation.forget_context()

    def _start_sync(self) -> None:
        if self.view.settings.get("sync.auto"):
            from memkit.team.background import start_fetch
            from memkit.write.background import start_sync

            start_sync(self.store, self.view.settings)
            start_fetch(self.store)

    def _start_learning(self) -> None:
        if self.store.local.read(DAILY):
            from memkit.learn.daily import start_if_due

            start_if_due(self.store)

    def _tell_of_waiting(self) -> None:
        self.messages += waiting_rules(self.view, self.event)

    def _note_prompt(self) -> None:
        if self.request and not self.event.subagent:
            touch(self.view, prompt=self.request)

    def _recall_request(self) -> None:
        self.context.append(self._conversation.on_prompt(self.request))

    def _capture(self) -> None:
        if not self.captures:
            return
        doubt = ""
        if not self.event.is_attended or self.event.text("source") not in ("", "user"):
            doubt = "memkit cannot tell that a person typed it"
        elif not has_only_captures(self.prompt):
            doubt = "it may have been pasted; to make it yours, send such a line by itself"
        actor = self.store.actor.name if doubt else person(self.store.identity.name)
        with self._open(self.store.path, actor) as store:
            outcomes = list(save_captures(store, self.captures, doubt))
            self.messages += [*outcomes, *store.take_notes()]
        self.context += [f"memkit: {inert(outcome, 250)}" for outcome in outcomes]

    def _announce(self) -> None:
        from memkit.work.mcp_calls import McpCaller, announce

        event = self.event
        if event.session and event.conversation:
            caller = McpCaller(event.session, event.conversation, event.is_attended is False)
            announce(self.store.event_log, event.tool, event.arguments, caller)

    def _check_call(self) -> None:
        event = self.event
        if self._reply.decision and self._parts.isdisjoint(one.rule.id for one in self._breaches):
            self._reply = Reply()  # Other hooks have stopped it, under the same rules.
            return
        answer = self._conversation.enforce(event.call, self._breaches, can_ask=self._can_ask)
        self._reply = Reply(decision=answer.decision, reason=answer.reason)
        if event.takes_context and not answer.decision:  # Some clients take none until it has run.
            self.context.append(self._conversation.recall_tool(event.call))

    def _recall_call(self) -> None:
        event = self.event
        if event.takes_context and event.is_told_after_tool:
            self.context.append(self._conversation.recall_tool(event.call))

    def _recall_failure(self) -> None:
        if self.event.takes_context and (error := self.event.error):
            self.context.append(self._conversation.on_failure(error, self.event.command))

    def _note_files(self) -> None:
        for file in self.event.written_files[-_NOTED_FILES:]:
            if len(file) <= LONGEST_PATH:
                path = str(self.store.folder / file)
                touch(self.view, file=path, conversation=self.event.conversation)

    def _complete_jobs(self) -> None:
        files = (self.store.folder / file for file in self.event.written_files)
        for file in filter(os.path.exists, files):  # A patch may have deleted it.
            from memkit.work.job_changes import file_written

            for job in file_written(self.store, str(file)):
                self.messages.append(
                    f"completed the job {job.name}, as {job.done_when} was written"
                )

    def _leave_message(self) -> None:
        text = self.event.text("last_assistant_message", "prompt_response")
        if text and not self.event.subagent and not self._answers_a_hook:
            leave_message(self.view, ends_of(text))

    def _read_usage(self) -> None:
        from memkit.work.costs.usage import read_usage

        read_usage(self.store, self.event.transcript or None)

    def _warn_of_budgets(self) -> None:
        from memkit.work.costs.budgets import budget_warnings

        self.messages += budget_warnings(self.store)

    @property
    def _answers_a_hook(self) -> bool:
        return any(map(self.event.payload.get, ("stop_hook_active", "loop_count")))

    def _remind(self) -> None:
        event = self.event
        # In a script, the answer to the reminder would take the place of the run's result.
        is_free = event.is_attended is not False and event.text("status") != "aborted"
        can_follow = "follow_up" in event.dialect.fields and not self._answers_a_hook
        if is_free and can_follow and not self._reply.hand_back and is_reminder_due(self.view):
            self._reply = Reply(follow_up=REMINDER)

    def _remind_in_passing(self) -> None:
        is_needed = "follow_up" not in self.event.dialect.fields and not self.event.subagent
        if is_needed and is_reminder_due(self.view):
            self.context.append(REMINDER)

    def _checkpoint(self) -> None:
        from memkit.work.session_lifecycle import checkpoint

        checkpoint(self.store, end=self.event.name == "session-end")

    def _follow_memory(self) -> None:
        if self.view.settings.get("import.follow"):
            from memkit.importers.following import follow_memory

            follow_memory(self.store, self.event.client)
