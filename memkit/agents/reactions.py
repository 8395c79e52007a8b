"""What memkit does at each event of an agent's session."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from memkit.agents.capture import captures_in, save_captures
from memkit.agents.events import MOST_CHARACTERS, Event, Reply
from memkit.agents.failures import log_failure
from memkit.agents.recall import recall_for_files, recall_for_prompt, set_shown
from memkit.model.actor import person
from memkit.model.errors import NoStoreYet, Refused
from memkit.model.secrets import redact
from memkit.model.text import one_line
from memkit.overview.briefing_text import BYTES_PER_TOKEN, inert
from memkit.store.reading import filter_for
from memkit.store.store import Store
from memkit.work.live import first_time, touch

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot
    from memkit.work.sessions import Session

_SUBSTANTIAL_FILES = 4
_SUBSTANTIAL_PROMPTS = 8
_REMINDER = (
    "memkit has no memory from this session yet. If it turned up a decision, a root cause or a "
    "pattern that a later session would have to find again, memory_add keeps it, with its "
    "evidence; memory_session keeps the next steps of unfinished work. If not, nothing is needed. "
    "This reminder comes once."
)


class Reaction:
    """One event. Its steps fail alone, so that a store that cannot be written still briefs."""

    store: Store

    def __init__(self, event: Event, path: str | None, project: str | None) -> None:
        self.event = event
        self.path = path
        self.project = project
        self.prompt = event.text("prompt") if event.name == "prompt" else ""
        self.captures = captures_in(self.prompt)
        self.context: list[str] = []
        self.messages: list[str] = []
        self.follow_up = ""

    def run(self) -> Reply:
        try:
            self.store = self._open(f"agent:{self.event.client}", create=bool(self.captures))
        except NoStoreYet:
            return Reply()
        steps: dict[str, list[Callable[[Snapshot], None]]] = {
            "session-start": [self._pick_up, self._brief, self._start_sync],
            "prompt": [self._note_prompt, self._recall, self._capture],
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
        lines = (f"memkit: {one_line(redact(text))}" for text in dict.fromkeys(self.messages))
        return Reply("\n".join(filter(None, self.context)), "\n".join(lines), self.follow_up)

    def _open(self, actor: str, *, create: bool = False) -> Store:
        return Store.open(
            self.path,
            actor=actor,
            project=self.project,
            client_session=self.event.session,
            folder=self.event.folder,
            create=create,
        )

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Refused:
            pass  # The user's policy or opt-out at work is no failure.
        except Exception as error:
            log_failure(self.store.local, self.event.name, error)

    def _pick_up(self, snapshot: "Snapshot") -> None:
        from memkit.work.checkpoints import pick_up

        touch(self.store, snapshot)
        pick_up(self.store)

    def _brief(self, snapshot: "Snapshot") -> None:
        from memkit.overview.briefing import SMALLEST_BUDGET, briefing

        most = int(MOST_CHARACTERS / BYTES_PER_TOKEN)
        budget = min(max(snapshot.settings.get("context.budget"), SMALLEST_BUDGET), most)
        result = briefing(self.store, budget=budget)
        self.context.append(result.text)
        set_shown(self.store, result.entries)

    def _start_sync(self, snapshot: "Snapshot") -> None:
        if snapshot.settings.get("sync.auto"):
            from memkit.store.background import start_sync

            start_sync(self.store, snapshot.settings)

    def _note_prompt(self, snapshot: "Snapshot") -> None:
        if self.prompt and not self.event.is_subagent and self.prompt != _REMINDER:
            touch(self.store, snapshot, prompt=self.prompt)

    def _recall(self, snapshot: "Snapshot") -> None:
        if self.event.takes_context and self.prompt != _REMINDER:
            self.context.append(recall_for_prompt(self.store, snapshot, self.prompt))

    def _capture(self, _: "Snapshot") -> None:
        if not self.captures:
            return
        is_typed = self.event.is_attended and self.event.text("source") in ("", "user")
        actor = person(self.store.identity.name) if is_typed else self.store.actor.name
        with self._open(actor) as store:
            outcomes = list(save_captures(store, self.captures))
            self.messages += [*outcomes, *store.take_notes()]
        if self.event.takes_context:
            self.context += [f"memkit: {inert(outcome, 250)}" for outcome in outcomes]

    def _note_files(self, snapshot: "Snapshot") -> None:
        for file in self.event.written_files:
            touch(self.store, snapshot, file=str(self.store.folder / file))

    def _recall_files(self, snapshot: "Snapshot") -> None:
        if self.event.takes_context:
            self.context.append(recall_for_files(self.store, snapshot, self.event.written_files))

    def _complete_jobs(self, _: "Snapshot") -> None:
        from memkit.work.job_changes import file_written

        for file in self.event.written_files:
            for job in file_written(self.store, str(self.store.folder / file)):
                self.messages.append(
                    f"completed the job {job.name}, as {job.done_when} was written"
                )

    def _read_usage(self, snapshot: "Snapshot") -> None:
        from memkit.work.usage import read_usage

        transcript = self.store.folder / self.event.text("transcript_path")
        if self.event.client in ("claude-code", "codex") and transcript.is_file():
            read_usage(self.store, transcript)

    def _warn_of_budgets(self, _: "Snapshot") -> None:
        from memkit.work.budgets import budget_warnings

        self.messages += budget_warnings(self.store)

    def _remind(self, snapshot: "Snapshot") -> None:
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

    def _checkpoint(self, _: "Snapshot") -> None:
        from memkit.work.checkpoints import checkpoint

        checkpoint(self.store, end=self.event.name == "session-end")
        set_shown(self.store, [])


def _is_substantial(session: "Session") -> bool:
    return len(session.touched) >= _SUBSTANTIAL_FILES or session.prompts >= _SUBSTANTIAL_PROMPTS


def _has_saved(store: Store, snapshot: "Snapshot", session: "Session") -> bool:
    """Judged by time, since not every client tells its MCP server which session it serves."""
    from memkit.store.outside import pending_proposals

    since = session.started or ""
    return bool(snapshot.count(filter_for(store, snapshot, {"since": since}))) or any(
        (proposal.record.last_active or "") >= since for proposal in pending_proposals(snapshot)
    )
