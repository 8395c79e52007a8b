"""Telling a conversation what it does not know yet, and recording that it was told.

Hooks, MCP and the shell all deliver through `Conversation`, and every delivery ends in `record`.
"""

from collections.abc import Iterable, Mapping, Sequence

from memkit.calls.targets import Target, ToolCall
from memkit.conversations.live_sessions import session_id
from memkit.conversations.told import (
    context_of,
    enforced_in,
    record_told,
    set_context,
    told_in_context,
)
from memkit.index import catalog
from memkit.index.told import BRIEFING, Told
from memkit.model.entry import Entry
from memkit.model.shell.line import read_line
from memkit.model.times import stamp
from memkit.recall.answers import Answer, Breach, Briefing
from memkit.recall.match import Match
from memkit.recall.moments import Matcher, call_in
from memkit.recall.quick_state import note_checkout
from memkit.recall.render import BYTES_PER_TOKEN
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.opt_out import opt_out_reason

# Clients swap a hook's text for the name of a file, if it is longer than 9,500 characters.
_MOST_TOKENS = int(9500 / BYTES_PER_TOKEN)


class Conversation:
    """One context of an agent. A subagent has a context of its own.

    Given a store, it sees that as it is at each call. A hook gives the view that it has already.
    Without a name, it may be told things twice. It leaves out what the `client` loads by itself.
    With `team_only` it tells nothing but the entries of a team folder that the person has not
    joined, since their own hooks tell the rest.
    """

    def __init__(
        self,
        store: StoreHandle | View,
        name: str | None = None,
        client: str | None = None,
        *,
        team_only: bool = False,
    ) -> None:
        self._source = store
        view = self.view
        self.name = name or view.store.client_session or ""
        self.client = client
        self._log = view.event_log
        self._among = _unjoined_ids(view) if team_only else None

    @property
    def view(self) -> View:
        return self._source if isinstance(self._source, View) else View(self._source)

    @property
    def is_briefed(self) -> bool:
        return context_of(self._log, self.name) is not None

    def start(self, budget: int | None = None, query: str | None = None) -> Briefing:
        """The briefing. Unless there is a `query`, it begins a new context."""
        from memkit.recall.briefing import briefing_of
        from memkit.recall.news import state_of

        view = self.view
        state = state_of(view)
        if self.name:
            from memkit.queries.meaning import ensure_server

            ensure_server(view)
        budget = _budget(view) if budget is None else budget
        result = briefing_of(self.view, query, budget=budget, client=self.client)
        self._record_briefing(result, None if query else state)
        return result

    def add_team_briefing(self) -> str:
        """With `team_only`, what the briefing of this context lacks."""
        from memkit.recall.briefing import briefing_of

        briefed = {row.entry for row in self._told() if row.moment == BRIEFING}
        if not self._among or briefed & self._among:
            return ""
        budget = _budget(self.view)
        result = briefing_of(self.view, budget=budget, client=self.client, among=self._among)
        self._record_briefing(result, None)
        return result.text if result.entries else ""

    def start_subagent(self) -> str:
        from memkit.recall.briefing import standing_briefing

        result = standing_briefing(self.view, self.client, _MOST_TOKENS, self._among)
        self._record_briefing(result, {} if self._among is None else None)
        return result.text

    def forget_context(self) -> None:
        """The context was compacted or cleared, so anything may be told again."""
        if self.name:
            set_context(self._log, self.name, None, is_new=True)

    def on_prompt(self, prompt: str) -> str:
        matcher = Matcher(self.view)
        news = self._news(matcher)
        matches = matcher.for_text(prompt, "prompt")
        parts = [news, self._tell(matcher, matches, prompt if self._among is None else "")]
        return "\n".join(filter(None, parts))

    def before_tool(
        self,
        command: str = "",
        read: Sequence[str] = (),
        written: Sequence[str] | Mapping[str, str] = (),
        can_ask: bool = False,
    ) -> Answer:
        """Hold a tool call to the rules. `written` may give each file's new text."""
        from memkit.recall.breaches import check_breaches, pattern_breaches

        call = call_in(self.view, command, read, written)
        matcher = Matcher(self.view)
        breaches = pattern_breaches(matcher, call) + check_breaches(matcher, call)
        answer = self.enforce(call, breaches, can_ask=can_ask)
        return answer if answer.decision else Answer(context=self.recall_tool(call))

    def enforce(self, call: ToolCall, breaches: list[Breach], *, can_ask: bool) -> Answer:
        """The verdict on a call that breaks these rules, which is recorded."""
        from memkit.recall.enforce import verdict

        for matcher, target in Matcher(self.view).by_target(call):
            note_checkout(self.view.store, matcher, target.root, call.own_root)
        if not breaches:
            return Answer()
        decision, reason, due = verdict(breaches, self.reminded(), can_ask=can_ask)
        moment = "command" if call.command else "file"
        self.record(moment, "enforced", due)
        if not decision:  # Only reminders were in its way, and the agent has had them.
            self.record(moment, "repeated", {one.rule for one in breaches})
        # A reminder that leaves no record would stop every repeat too.
        reminding = {one.rule.id for one in breaches if one.mode == "remind" and one.rule in due}
        if reminding - self.reminded():
            decision, reason, _ = verdict(breaches, [b.rule.id for b in breaches], can_ask=can_ask)
        return Answer(decision, reason)

    def recall_tool(self, call: ToolCall) -> str:
        parts = Matcher(self.view).by_target(call)
        return "\n".join(filter(None, (self._recall_target(*part) for part in parts)))

    def on_failure(self, error: str, command: str = "") -> str:
        matcher = Matcher(self.view)
        matches = matcher.for_patterns(read_line(command).commands)
        return self._tell(matcher, matcher.for_text(error, "failure") + matches)

    def reminded(self) -> set[str]:
        """The rules that have stopped a call in this conversation."""
        return enforced_in(self._log, self.name) if self.name else set()

    def record(self, moment: str, how: str, entries: Iterable[Entry]) -> None:
        """Log a delivery on this machine. It makes no commit."""
        if rows := [Told(stamp(), moment, e.id, e.version[:12], how) for e in entries]:
            record_told(self._log, rows, self._session(), self.name)

    def _recall_target(self, matcher: Matcher, target: Target) -> str:
        matches = self._own(matcher.for_target(target))
        if lessons := [m.entry for m in matches if m.moment == "command" and m.is_trigger]:
            rows = self._told()
            once = {row.entry for row in rows if row.how == "shown" and row.moment == "command"}
            once -= {row.entry for row in rows if row.how == "repeated"}
            self.record("command", "repeated", [entry for entry in lessons if entry.id in once])
        return self._tell(matcher, matches)

    def _own(self, matches: list[Match]) -> list[Match]:
        return [match for match in matches if self._among is None or match.entry.id in self._among]

    def _tell(self, matcher: Matcher, matches: list[Match], prompt: str = "") -> str:
        telling = matcher.tell(self._own(matches), prompt, self._told, self.client)
        for moment in dict.fromkeys(match.moment for match in telling.shown):
            self.record(moment, "shown", [m.entry for m in telling.shown if m.moment == moment])
        self.record("prompt", "named", [match.entry for match in telling.named])
        self.record("prompt", "shown", filter(None, [telling.job]))
        return telling.text

    def _news(self, matcher: Matcher) -> str:
        from memkit.recall.news import news_since, state_of

        if not (before := context_of(self._log, self.name)):
            return ""
        state = state_of(self.view)
        if state == before:
            return ""
        text, shown, named = news_since(matcher, before, self._told(), self.client)
        self.record("news", "shown", shown)
        self.record("news", "named", named)
        set_context(self._log, self.name, state, is_new=False)
        return text

    def _record_briefing(self, result: Briefing, state: dict[str, str] | None) -> None:
        """`state` is what the briefing was made from, if it begins a context."""
        if not (self.name or self.view.store.is_agent):
            return
        session, time = self._session(), stamp()
        rows = [
            Told(time, BRIEFING, id_, version[:12], "shown" if id_ in result.shown else "named")
            for id_, version in zip(result.entries, result.versions, strict=True)
        ]
        if state is not None and self.name:
            set_context(self._log, self.name, state, is_new=True)
        record_told(self._log, rows, session, self.name)

    def _session(self) -> str:
        """What use is counted by: the session, else the conversation, else the caller's day."""
        view = self.view
        if opt_out_reason(view):
            return ""
        session = session_id(view, view.project.name)
        return session or self.name or stamp()[:10]

    def _told(self) -> list[Told]:
        return told_in_context(self._log, self.name) if self.name else []


def _budget(view: View) -> int:
    from memkit.recall.briefing import SMALLEST_BUDGET

    budget: int = view.settings.get("context.budget")
    return min(max(budget, SMALLEST_BUDGET), _MOST_TOKENS)


def _unjoined_ids(view: View) -> set[str]:
    """The entries that only `--team` brings."""
    from memkit.view.teams.sources import joined_folder

    return {
        id_
        for source in view.memory.sources
        if not (source.url or joined_folder(view, source.name))
        for id_ in source.query(catalog.every_id)
        if not view.get(id_)
    }
