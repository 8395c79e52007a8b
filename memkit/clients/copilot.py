"""Copilot CLI: an `events.jsonl` for each session, which holds its subagents' events too."""

import re
from collections.abc import Iterator

from memkit.model.files.ledger import Tokens
from memkit.model.text import keyword_of
from memkit.model.transcript import (
    UNKNOWN_MODEL,
    Action,
    Reader,
    Record,
    Request,
    Total,
    Usage,
    count_of,
    has_failed,
    joined_text,
    text_of,
    time_from_milliseconds,
    time_of,
    without_cache,
)

_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_USAGE_KEYS = {
    "session.usage_record": "usage",
    "session.compaction_complete": "compactionTokensUsed",
}
_EXITED = re.compile(r"<[^<>\n]*with exit code (\d+)>")


class Copilot(Reader):
    client = "copilot"
    usage_signs = re.compile(rb'"session\.(?:start|usage_record|compaction_complete|shutdown)"')
    action_signs = re.compile(rb'"(?:session\.start|user\.message|tool\.execution_\w+)"')

    def usage(self, record: Record, offset: int) -> Iterator[Usage]:
        kind, data = self._event(record)
        if used := data.get(_USAGE_KEYS.get(str(kind), "")):
            id_ = text_of(record.get("id")) or f"{self.source}@{offset}"
            model = text_of(used.get("model")) or UNKNOWN_MODEL
            time = time_of(record)
            yield Request(
                f"copilot:{id_}", "", self.source, time, model, self.folder, _tokens(used)
            )
        elif kind == "session.shutdown":
            start, time = time_from_milliseconds(data["sessionStartTime"]), time_of(record)
            for model, metrics in (data.get("modelMetrics") or {}).items():
                tokens, turns = _tokens(metrics["usage"]), count_of(metrics["requests"], "count")
                yield Total(self.source, text_of(model), start, time, self.folder, tokens, turns)

    def actions(self, record: Record) -> Iterator[Action]:
        kind, data = self._event(record)
        agent = text_of(record.get("agentId"))
        if kind == "user.message" and not agent and data.get("source") in (None, "user"):
            yield from self.prompt(time_of(record), data.get("content"))
        elif kind == "tool.execution_start" and keyword_of(data.get("toolName")) == "bash":
            self.started(data["toolCallId"], data["arguments"].get("command"))
        elif kind == "tool.execution_complete":
            result = data.get("result") or {}
            said = joined_text(result.get("detailedContent") or result.get("content"))
            *_, exited = None, *_EXITED.finditer(said)
            failed = has_failed(exited and int(exited[1]))
            output = said[: exited.start()] if exited else ""
            for command in self.ended(data.get("toolCallId"), time_of(record), failed, output):
                yield command._replace(thread=agent)

    def _event(self, record: Record) -> tuple[object, Record]:
        data = record.get("data") or {}
        if record.get("type") == "session.start":
            self.state["id"] = text_of(data.get("sessionId"))
            self.state["folder"] = text_of((data.get("context") or {}).get("cwd"))
        self.state.setdefault("id", text_of(self.path.parent.name))
        return record.get("type"), data


def _tokens(used: Record) -> Tokens:
    return without_cache(*(count_of(used, key) for key in _COUNTS))
