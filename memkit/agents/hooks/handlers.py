"""What memkit does at each event of an agent's session."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from memkit.agents.hooks import clues
from memkit.agents.hooks.briefing import brief_at_start, brief_late
from memkit.agents.hooks.capture import captures_in, request_in, save_captures
from memkit.agents.hooks.events import Event, text_in
from memkit.agents.hooks.failures import log_failure
from memkit.agents.hooks.reminder import REMINDER, is_reminder_due
from memkit.agents.hooks.replies import Reply
from memkit.agents.hooks.runs import note_run
from memkit.agents.hooks.twins import is_twin
from memkit.agents.hooks.wrappers import unwrapped
from memkit.model.actor import person
from memkit.model.errors import NoStoreYet, Refused
from memkit.model.guards.secrets import redact
from memkit.model.text import one_line
from memkit.read.handle import PathLike
from memkit.read.snapshot import Snapshot
from memkit.recall.deliver import Conversation
from memkit.recall.render import inert
from memkit.store import Store
from memkit.work.session_tracker import leave_message, may_record, touch

_Step = Callable[[Snapshot], None]


class HookHandler:
    """One event. Its steps fail alone, so that a store that cannot be written still briefs."""

    store: Store

    def __init__(self, event: Event, options: Mapping[str, str]) -> None:
        self.event = event
        self.options = options
        prompt = unwrapped(event.text("prompt")) if event.name == "prompt" else ""
        # Cursor sends the reminder back as if the user had typed it.
        self.request = "" if prompt == REMINDER else request_in(prompt)
        self.captures = captures_in(prompt)
        self.context: list[str] = []
        self.messages: list[str] = []
        self._reply = Reply()

    def run(self) -> None:
        named = self.options.get("actor") or os.environ.get("MEMKIT_ACTOR", "")
        actor = named if named.startswith("agent:") else f"agent:{self.event.client}"
        try:
            self.store = self._open(self.options.get("store"), actor, create=bool(self.captures))
        except NoStoreYet:
            return
        with self.store:
            note_run(str(self.store.local.folder), self.event)
            if is_twin(self.store.local, self.event, self.options):
                return
            for step in self._steps():
                with self._guarded():
                    step(self.store.snapshot())
                self.messages += self.store.take_notes()

    def reply(self) -> Reply:
        """What the steps so far have to say."""
        lines = (f"memkit: {one_line(redact(text))}" for text in dict.fromkeys(self.messages))
        context = "\n".join(filter(None, self.context))
        return self._reply._replace(context=context, message="\n".join(lines))

    def _steps(self) -> list[_Step]:
        steps: dict[str, list[_Step]] = {
            "session-start": [self._note_start, self._brief, self._pick_up, self._start_sync],
            "prompt": [
                self._note_prompt,
                self._brief_late,
                self._recall_request,
                self._capture,
                self._remind_in_passing,
            ],
            "before-tool": [self._announce if self.event.is_memory_call else self._check_call],
            "tool": [
                self._note_files,
                self._brief_late,
                self._recall_call,
                self._recall_failure,
                self._complete_jobs,
                self._remind_in_passing,
            ],
            "tool-failed": [self._recall_failure],
            "subagent-start": [self._brief_subagent],
            "stop": [self._leave_message, self._read_usage, self._warn_of_budgets, self._remind],
            "pre-compact": [self._forget_context, self._read_usage, self._checkpoint],
            "session-end": [self._read_usage, self._checkpoint, self._follow_memory],
        }
        return steps[self.event.name]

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
            if not isinstance(error, Refused) or may_record(self.store, self.store.snapshot()):
                log_failure(self.store.local, self.event.name, error)

    @cached_property
    def _conversation(self) -> Conversation:
        return Conversation(self.store, self.event.conversation, self.event.client)

    def _note_start(self, snapshot: Snapshot) -> None:
        touch(self.store, snapshot)

    def _pick_up(self, _: Snapshot) -> None:
        from memkit.work.session_lifecycle import pick_up

        pick_up(self.store)

    def _brief(self, snapshot: Snapshot) -> None:
        self.context.append(brief_at_start(self._conversation, self.event, snapshot))

    def _brief_late(self, snapshot: Snapshot) -> None:
        self.context.append(brief_late(self._conversation, self.event, snapshot))

    def _brief_subagent(self, _: Snapshot) -> None:
        event = self.event
        if isinstance(event.arguments, dict):  # The call that starts it. It has no name yet.
            task = text_in(event.arguments, "prompt")
            name = f"{event.conversation}{os.urandom(4).hex()}"
            if task and (rules := Conversation(self.store, name, event.client).start_subagent()):
                self._reply = Reply(arguments=event.arguments | {"prompt": f"{rules}\n\n{task}"})
        elif event.takes_context and event.subagent:
            self.context.append(self._conversation.start_subagent())

    def _forget_context(self, _: Snapshot) -> None:
        self._conversation.forget_context()

    def _start_sync(self, snapshot: Snapshot) -> None:
        if snapshot.settings.get("sync.auto"):
            from memkit.team.background import start_fetch
            from memkit.write.background import start_sync

            start_sync(self.store, snapshot.settings)
            start_fetch(self.store)

    def _note_prompt(self, snapshot: Snapshot) -> None:
        if self.request and not self.event.subagent:
            touch(self.store, snapshot, prompt=self.request)

    def _recall_request(self, _: Snapshot) -> None:
        self.context.append(self._conversation.on_prompt(self.request))

    def _capture(self, _: Snapshot) -> None:
        if not self.captures:
            return
        is_typed = clues.is_attended(self.event) and self.event.text("source") in ("", "user")
        actor = person(self.store.identity.name) if is_typed else self.store.actor.name
        with self._open(self.store.path, actor) as store:
            outcomes = list(save_captures(store, self.captures))
            self.messages += [*outcomes, *store.take_notes()]
        self.context += [f"memkit: {inert(outcome, 250)}" for outcome in outcomes]

    def _announce(self, _: Snapshot) -> None:
        from memkit.work.mcp_calls import announce

        event = self.event
        names = {"session": event.session, "conversation": event.conversation}
        announce(self.store.local, event.tool, event.arguments, **names)

    def _check_call(self, _: Snapshot) -> None:
        event = self.event
        answer = self._conversation.before_tool(
            event.command,
            event.read_files,
            event.written_files,
            can_ask=event.dialect.can_ask and clues.is_attended(event) is not False,
            with_context=event.takes_context,
        )
        self.context.append(answer.context)
        self._reply = Reply(decision=answer.decision, reason=answer.reason)

    def _recall_call(self, _: Snapshot) -> None:
        event = self.event
        may_be_first = "via" not in self.options  # The first release installed no `before-tool`.
        if event.takes_context and (event.is_told_after_tool or may_be_first):
            call = event.command, event.read_files, event.written_files
            self.context.append(self._conversation.recall_tool(*call))

    def _recall_failure(self, _: Snapshot) -> None:
        if self.event.takes_context and (error := clues.error_of(self.event)):
            self.context.append(self._conversation.on_failure(error, self.event.command))

    def _note_files(self, snapshot: Snapshot) -> None:
        for file in self.event.written_files:
            touch(self.store, snapshot, file=str(self.store.folder / file))

    def _complete_jobs(self, _: Snapshot) -> None:
        files = (self.store.folder / file for file in self.event.written_files)
        for file in filter(os.path.exists, files):  # A patch may have deleted it.
            from memkit.work.job_changes import file_written

            for job in file_written(self.store, str(file)):
                self.messages.append(
                    f"completed the job {job.name}, as {job.done_when} was written"
                )

    def _leave_message(self, snapshot: Snapshot) -> None:
        text = self.event.text("last_assistant_message", "prompt_response")
        if text and not self.event.subagent and not self._answers_a_hook:
            leave_message(self.store, snapshot, text)

    def _read_usage(self, _: Snapshot) -> None:
        from memkit.work.costs.usage import read_usage

        read_usage(self.store, self.event.transcript or None)

    def _warn_of_budgets(self, _: Snapshot) -> None:
        from memkit.work.costs.budgets import budget_warnings

        self.messages += budget_warnings(self.store)

    @property
    def _answers_a_hook(self) -> bool:
        return any(map(self.event.payload.get, ("stop_hook_active", "loop_count")))

    def _remind(self, snapshot: Snapshot) -> None:
        event = self.event
        # In a script, the answer to the reminder would take the place of the run's result.
        is_free = clues.is_attended(event) is not False and event.text("status") != "aborted"
        can_follow = "follow_up" in event.dialect.fields and not self._answers_a_hook
        if is_free and can_follow and is_reminder_due(self.store, snapshot):
            self._reply = Reply(follow_up=REMINDER)

    def _remind_in_passing(self, snapshot: Snapshot) -> None:
        is_needed = "follow_up" not in self.event.dialect.fields and not self.event.subagent
        if is_needed and is_reminder_due(self.store, snapshot):
            self.context.append(REMINDER)

    def _checkpoint(self, _: Snapshot) -> None:
        from memkit.work.session_lifecycle import checkpoint

        checkpoint(self.store, end=self.event.name == "session-end")

    def _follow_memory(self, snapshot: Snapshot) -> None:
        if snapshot.settings.get("import.follow"):
            from memkit.importers.following import follow_memory

            follow_memory(self.store, self.event.client)
