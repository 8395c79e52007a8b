"""Claude Code: a file for each conversation, and its subagents' in a folder of the same name."""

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
    dollars_of,
    has_failed,
    joined_text,
    text_of,
    time_from_milliseconds,
    time_of,
)

# Claude Code writes much else as the user: summaries, skills, notices and tools' results.
_NOT_TYPED = ("isMeta", "isSidechain", "isCompactSummary", "toolUseResult", "sourceToolUseID")
_OWN_WORDS = ("This session is being continued from", "Stop hook feedback", "Caveat: ")
_TOTALS = (
    *("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"),
    "cacheCreationEphemeral1hInputTokens",
)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (\d+)\n?")
_NOT_RUN = re.compile(
    r"<tool_use_error>|The user |\[Request interrupted|Permission |PreToolUse:|Command timed out"
    r"|Claude requested|This command requires approval"
)


class ClaudeCode(Reader):
    client = "claude-code"
    usage_signs = re.compile(rb'"(?:usage|cost-state|compact_boundary)"')
    action_signs = re.compile(rb'"(?:user|Bash|queued_command)"')

    def usage(self, record: Record, offset: int) -> Iterator[Usage]:
        if record.get("type") == "progress":  # A subagent's message, wrapped in its parent's file.
            inner = (record.get("data") or {}).get("message")
            record = record | inner if isinstance(inner, dict) else record
        self._place(record)
        if record.get("type") == "cost-state":
            yield from self._totals(record)
            return
        self.state["latest"] = record.get("timestamp") or self.state.get("latest")
        message = record.get("message")
        usage = message.get("usage") if isinstance(message, dict) else None
        if not isinstance(message, dict) or not usage or message.get("model") == "<synthetic>":
            return
        request = Request(
            # With no id it merges with no other row, only with itself when read again.
            message=text_of(message.get("id")) or f"{self.source}/{self.name}@{offset}",
            request=text_of(record.get("requestId")),
            source=self.source,
            time=time_of(record),
            model=text_of(message.get("model")) or UNKNOWN_MODEL,
            folder=self.folder,
            tokens=_tokens(usage),
            sidechain=record.get("isSidechain") is True,
            tier=text_of(usage.get("speed")) or None,
            usd=dollars_of(record.get("costUSD")),
        )
        self.state.setdefault("models", {})[request.model] = True
        yield request
        for number, step in enumerate(usage.get("iterations") or ()):
            if step.get("type") == "advisor_message":
                yield request._replace(
                    message=f"{request.message}/advisor-{number}",
                    model=text_of(step.get("model")) or UNKNOWN_MODEL,
                    tokens=_tokens(step),
                    turns=0,
                    tier=None,
                    usd=None,
                )

    def _totals(self, record: Record) -> Iterator[Total]:
        start = time_from_milliseconds(record["startTime"])
        time = time_of({"timestamp": self.state.get("latest") or start})
        models: dict[str, list[Record]] = {}
        for name, used in record["modelUsage"].items():
            models.setdefault(text_of(name).removesuffix("[1m]"), []).append(used)
        # Under other names than the replies have, the totals would count their usage again.
        if not models.keys() >= self.state.get("models", {}).keys():
            return
        for model, parts in models.items():
            tokens = Tokens(*(sum(count_of(used, key) for used in parts) for key in _TOTALS))
            usd = sum(dollars_of(used.get("costUSD")) or 0 for used in parts)
            is_known = usd and not record.get("hasUnknownModelCost")
            stated = usd if is_known else None
            yield Total(self.source, model, start, time, self.folder, tokens, usd=stated)

    def actions(self, record: Record) -> Iterator[Action]:
        self._place(record)
        message, attachment = record.get("message") or {}, record.get("attachment") or {}
        content = message.get("content") if isinstance(message, dict) else None
        blocks = content if isinstance(content, list) else []
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in blocks:
            is_shell = block.get("type") == "tool_use" and block.get("name") == "Bash"
            if is_shell and not block["input"].get("run_in_background"):
                self.started(block["id"], block["input"].get("command"))
        for result in results:
            output = joined_text(result.get("content"))
            failed = _outcome(record, result, output)
            output = _EXIT_CODE.sub("", output, count=1)
            yield from self.ended(result["tool_use_id"], time_of(record), failed, output)
        if keyword_of(record.get("type")) == "user" and not results:
            yield from self._typed(record, joined_text(content))
        elif (
            attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt"
        ):
            yield from self._typed(record | attachment, joined_text(attachment.get("prompt")))

    def _typed(self, record: Record, text: str) -> Iterator[Action]:
        origin = record.get("origin") or {"kind": "human"}
        is_typed = origin == "human" or (isinstance(origin, dict) and origin.get("kind") == "human")
        if is_typed and not any(map(record.get, _NOT_TYPED)) and not text.startswith(_OWN_WORDS):
            yield from self.prompt(time_of(record), text)

    def _place(self, record: Record) -> None:
        self.state["id"] = text_of(record.get("sessionId"))
        self.state["folder"] = self.folder or text_of(record.get("cwd"))


def _outcome(record: Record, result: Record, output: str) -> bool | None:
    if not result.get("is_error"):
        return None if output.startswith("Command running in background") else False
    if code := _EXIT_CODE.match(output):
        return has_failed(int(code[1]))
    return None if record.get("toolDenialKind") or _NOT_RUN.match(output) else True


def _tokens(usage: Record) -> Tokens:
    split = usage.get("cache_creation") or {}
    short, long = (count_of(split, f"ephemeral_{span}_input_tokens") for span in ("5m", "1h"))
    return Tokens(
        count_of(usage, "input_tokens"),
        count_of(usage, "output_tokens"),
        count_of(usage, "cache_read_input_tokens"),
        short + long or count_of(usage, "cache_creation_input_tokens"),
        long,
    )
