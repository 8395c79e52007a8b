"""What memkit does at each event of an agent's session."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from memkit.agents.hooks.capture import captures_in, request_in, save_captures
from memkit.agents.hooks.events import MOST_CHARACTERS, Event, Reply
from memkit.agents.hooks.failures import log_failure
from memkit.model.actor import person
from memkit.model.errors import NoStoreYet, Refused
from memkit.model.guards.secrets import redact
from memkit.model.text import one_line
from memkit.read.handle import PathLike
from memkit.read.queries import filter_for
from memkit.read.snapshot import Snapshot
from memkit.recall.render import BYTES_PER_TOKEN, inert
from memkit.recall.triggers import Recall
from memkit.store import Store
from memkit.work.session_tracker import first_time, may_record, touch

if TYPE_CHECKING:
    from memkit.work.sessions import Session

_SUBSTANTIAL_FILES = 4
_SUBSTANTIAL_PROMPTS = 8
_REMINDER = (
    "memkit has no memory from this session yet. If it turned up a decision, a root cause or a "
    "pattern that a later session would have to find again, memory_add keeps it, with its "
    "evidence; memory_session keeps the next steps of unfinished work. If not, nothing is needed. "
    "This reminder comes once."
)


class HookHandler:
    """One event. Its steps fail alone, so that a store that cannot be written still briefs."""

    store: Store

    def __init__(self, event: Event, options: Mapping[str, str]) -> None:
        self.event = event
        self.options = options
        prompt = event.text("prompt") if event.name == "prompt" else ""
        # Some clients send the reminder back as if the user had typed it.
        self.request = "" if prompt == _REMINDER else request_in(prompt)
        self.captures = captures_in(prompt)
        self.context: list[str] = []
        self.messages: list[str] = []
        self.follow_up = ""

    def run(self) -> Reply:
        named = self.options.get("actor") or os.environ.get("MEMKIT_ACTOR", "")
        actor = named if named.startswith("agent:") else f"agent:{self.event.client}"
        try:
            self.store = self._open(self.options.get("store"), actor, create=bool(self.captures))
        except NoStoreYet:
            return Reply()
        steps: dict[str, list[Callable[[Snapshot], None]]] = {
            "session-start": [self._note_start, self._brief, self._pick_up, self._start_sync],
            "prompt": [self._note_prompt, self._recall_request, self._capture],
            "tool": [self._note_files, self._recall_files, self._complete_jobs],
            "stop": [self._read_usage, self._warn_of_budgets, self._remind],
            "pre-compact": [self._read_usage, self._checkpoint],
            "session-end": [self._read_usage, self._checkpoint],
        }
        with self.store:
            for step in steps[self.event.name]:
                with self._guarded():
                    step(self.store.snapshot())
                self.messages += self.store.take_notes()
        return self.reply()

    def reply(self) -> Reply:
        """What the steps so far have to say."""
        lines = (f"memkit: {one_line(redact(text))}" for text in dict.fromkeys(self.messages))
        return Reply("\n".join(filter(None, self.context)), "\n".join(lines), self.follow_up)

    def _open(self, path: PathLike | None, actor: str, *, create: bool = False) -> Store:
        return Store.open(
            path,
            actor=actor,
            project=self.options.get("project"),
            session=self.options.get("session"),
            client_session=self.event.session,
            folder=self.event.folder,
            create=create,
        )

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not isinstance(error, Refused) or may_record(self.store, self.store.snapshot()):
                log_failure(self.store.local, self.event.name, error)

    @property
    def _recall(self) -> Recall:
        return Recall(self.store, self.event.conversation)

    def _note_start(self, snapshot: Snapshot) -> None:
        touch(self.store, snapshot)

    def _pick_up(self, _: Snapshot) -> None:
        from memkit.work.session_lifecycle import pick_up

        pick_up(self.store)

    def _brief(self, snapshot: Snapshot) -> None:
        from memkit.recall.briefing import SMALLEST_BUDGET, briefing

        most = int(MOST_CHARACTERS / BYTES_PER_TOKEN)
        budget = min(max(snapshot.settings.get("context.budget"), SMALLEST_BUDGET), most)
        result = briefing(self.store, budget=budget)
        self.context.append(result.text)
        self._recall.start_from(result.entries)

    def _start_sync(self, snapshot: Snapshot) -> None:
        if snapshot.settings.get("sync.auto"):
            from memkit.write.background import start_sync

            start_sync(self.store, snapshot.settings)

    def _note_prompt(self, snapshot: Snapshot) -> None:
        if self.request and not self.event.is_subagent:
            touch(self.store, snapshot, prompt=self.request)

    def _recall_request(self, snapshot: Snapshot) -> None:
        if self.event.takes_context:
            self.context.append(self._recall.for_prompt(snapshot, self.request))

    def _capture(self, _: Snapshot) -> None:
        if not self.captures:
            return
        is_typed = self.event.is_attended and self.event.text("source") in ("", "user")
        actor = person(self.store.identity.name) if is_typed else self.store.actor.name
        with self._open(self.store.path, actor) as store:
            outcomes = list(save_captures(store, self.captures))
            self.messages += [*outcomes, *store.take_notes()]
        if self.event.takes_context:
            self.context += [f"memkit: {inert(outcome, 250)}" for outcome in outcomes]

    def _note_files(self, snapshot: Snapshot) -> None:
        for file in self.event.written_files:
            touch(self.store, snapshot, file=str(self.store.folder / file))

    def _recall_files(self, snapshot: Snapshot) -> None:
        if self.event.takes_context:
            self.context.append(self._recall.for_files(snapshot, self.event.written_files))

    def _complete_jobs(self, _: Snapshot) -> None:
        from memkit.work.job_changes import file_written

        for file in self.event.written_files:
            for job in file_written(self.store, str(self.store.folder / file)):
                self.messages.append(
                    f"completed the job {job.name}, as {job.done_when} was written"
                )

    def _read_usage(self, _: Snapshot) -> None:
        from memkit.work.costs.usage import read_usage

        transcript = self.store.folder / self.event.text("transcript_path")
        if self.event.client in ("claude-code", "codex") and transcript.is_file():
            read_usage(self.store, transcript)

    def _warn_of_budgets(self, _: Snapshot) -> None:
        from memkit.work.costs.budgets import budget_warnings

        self.messages += budget_warnings(self.store)

    def _remind(self, snapshot: Snapshot) -> None:
        payload = self.event.payload
        is_free = not payload.get("stop_hook_active") and not payload.get("loop_count")
        # In a script, the answer to the reminder would take the place of the run's result.
        if not is_free or self.event.is_attended is False or self.event.text("status") == "aborted":
            return
        session = touch(self.store, snapshot)
        if (
            session
            and _is_substantial(session)
            and first_time(self.store, snapshot, "reminder")
            and not _has_saved(self.store, snapshot, session)
        ):
            self.follow_up = _REMINDER

    def _checkpoint(self, _: Snapshot) -> None:
        from memkit.work.session_lifecycle import checkpoint

        checkpoint(self.store, end=self.event.name == "session-end")
        self._recall.start_from([])


def _is_substantial(session: "Session") -> bool:
    return len(session.touched) >= _SUBSTANTIAL_FILES or session.prompts >= _SUBSTANTIAL_PROMPTS


def _has_saved(store: Store, snapshot: Snapshot, session: "Session") -> bool:
    """Judged by time, since not every client tells its MCP server which session it serves."""
    from memkit.read.open_proposals import pending_proposals

    since = session.started or ""
    return bool(snapshot.count(filter_for(store, snapshot, {"since": since}))) or any(
        (proposal.record.last_active or "") >= since for proposal in pending_proposals(snapshot)
    )
