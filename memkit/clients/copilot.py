"""GitHub Copilot."""

from __future__ import annotations

import re

from memkit.clients.base import EVENTS, Client, Dialect, comma_list, copilot_or_vscode, part_of
from memkit.clients.reader import (
    UNKNOWN_MODEL,
    Reader,
    count_of,
    has_failed,
    joined_text,
    name_in,
    parsed,
    time_from_milliseconds,
    time_of,
    without_cache,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from pathlib import Path
    from typing import Any

    from memkit.clients.config.target import ClientSetup, Obstacle, Target
    from memkit.clients.reader import Record
    from memkit.environment import Environment
    from memkit.model.files.ledger import Tokens
    from memkit.model.transcript import Action, Output, Usage

_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_USAGE_KEYS = {
    "session.usage_record": "usage",
    "session.compaction_complete": "compactionTokensUsed",
}
_EXITED = r"<[^<>\n]*with exit code (\d+)>"
_SETTINGS = (".github/copilot/settings.json", ".github/copilot/settings.local.json")


class _Transcript(Reader):
    """An `events.jsonl` for each session, which holds its subagents' events too."""

    client = "copilot"
    usage_signs = rb'"session\.(?:start|usage_record|compaction_complete|shutdown)"'
    action_signs = (
        rb'"(?:session\.start|(?:user|assistant)\.message|permission\.completed'
        rb'|tool\.execution_\w+)"'
    )

    @staticmethod
    def recognises(record: Record) -> bool:
        return "." in str(record.get("type")) and "data" in record

    def usage(self, record: Record, offset: int) -> Iterator[Usage]:
        from memkit.model.transcript import Request, Total

        kind, data = self._event(record)
        if used := data.get(_USAGE_KEYS.get(str(kind), "")):
            id_ = name_in(record.get("id")) or f"{self.source}@{offset}"
            model = name_in(used.get("model")) or UNKNOWN_MODEL
            time = time_of(record)
            yield Request(
                f"copilot:{id_}", "", self.source, time, model, self.folder, _tokens(used)
            )
        elif kind == "session.shutdown":
            start, time = time_from_milliseconds(data["sessionStartTime"]), time_of(record)
            for model, metrics in (data.get("modelMetrics") or {}).items():
                tokens, turns = _tokens(metrics["usage"]), count_of(metrics["requests"], "count")
                yield Total(self.source, name_in(model), start, time, self.folder, tokens, turns)

    def actions(self, record: Record) -> Iterator[Action]:
        from memkit.model.text import keyword_of

        kind, data = self._event(record)
        agent = name_in(record.get("agentId"))
        if kind == "user.message" and not agent and data.get("source") in (None, "user"):
            yield from self.prompt(time_of(record), data.get("content"))
        elif kind == "assistant.message" and not agent:
            yield from self.response(time_of(record), data.get("content"))
        elif kind == "permission.completed":
            if (result := data.get("result") or {}).get("kind") == "denied-interactively-by-user":
                yield from self.prompt(time_of(record), result.get("feedback"))
        elif kind == "tool.execution_start" and keyword_of(data.get("toolName")) == "bash":
            self.started(data["toolCallId"], data["arguments"].get("command"))
        elif kind == "tool.execution_complete":
            result = data.get("result") or {}
            said = joined_text(result.get("detailedContent") or result.get("content"))
            *_, exited = None, *re.finditer(_EXITED, said)
            failed = has_failed(exited and int(exited[1]))
            output = said[: exited.start()] if exited else ""
            for command in self.ended(data.get("toolCallId"), time_of(record), failed, output):
                yield command._replace(thread=agent)

    def _event(self, record: Record) -> tuple[object, Record]:
        data = record.get("data") or {}
        if record.get("type") == "session.start":
            self.state["id"] = name_in(data.get("sessionId"))
            self.state["folder"] = name_in((data.get("context") or {}).get("cwd"))
        self.state.setdefault("id", name_in(self.path.parent.name))
        return record.get("type"), data


def _tokens(used: Record) -> Tokens:
    return without_cache(*(count_of(used, key) for key in _COUNTS))


class _Hooks(Dialect):
    events = EVENTS | {"prompt": "userPromptSubmitted", "stop": "agentStop"}
    fields = {
        "context": "additionalContext",
        "decision": "permissionDecision",
        "reason": "permissionDecisionReason",
    }
    shell_tools = (*Dialect.shell_tools, "bash", "powershell")
    reading_tools = (*Dialect.reading_tools, "view")
    writing_tools = (*Dialect.writing_tools, "edit", "create", "str_replace_editor")
    can_ask = briefs_late = True
    exit_code = r"completed with exit code (\d+)>\s*\Z"

    def sender(self, payload: Mapping[str, Any], environment: Environment) -> str | None:
        return copilot_or_vscode(payload, environment)


class Copilot(Client):
    name = program = "copilot"
    title = "Copilot"
    folder = ".copilot"
    variable = "COPILOT_HOME"
    dialect = _Hooks()
    reader = _Transcript
    versions = ("1.0.102",)

    instructions = ("AGENTS.md", ".github/copilot-instructions.md")
    rules = (".github/instructions",)
    suffix = ".instructions.md"
    skills = (".agents/skills", ".claude/skills", ".github/skills")
    signs = (".github/copilot-instructions.md",)

    headless = (
        *("--silent", "--no-custom-instructions", "--disable-builtin-mcps"),
        *("--available-tools=none", "--trust-folder", "--output-format", "json"),
    )
    headless_files = {_SETTINGS[0]: '{"disableAllHooks": true}'}

    def rule_header(self, globs: list[str], about: str) -> dict[str, Any]:
        return {"description": about, "applyTo": comma_list(globs)}

    def headless_output(self, records: list[Record], environment: Environment) -> Output:
        """Only its transcript has the tokens."""
        from memkit.model.transcript import Output

        *_, said = (record["data"] for record in records if record["type"] == "assistant.message")
        files = self.transcripts_of(name_in(records[-1].get("sessionId")), environment)
        lines = (line for file in files for line in part_of(str(file), last=True).splitlines())
        events = (parsed(line) or {} for line in lines if b'"session.usage_record"' in line)
        tokens = next((_tokens(one["data"]["usage"]) for one in events if one), None)
        return Output(joined_text(said["content"]), name_in(said.get("model")), tokens)

    def transcript_places(self, environment: Environment) -> Iterable[Path]:
        return sorted(self.home(environment).glob("session-state/*/events.jsonl"))

    def transcripts_of(self, session: str, environment: Environment) -> Iterable[Path]:
        if re.fullmatch(r"[\w-]+", session):
            yield self.home(environment) / "session-state" / session / "events.jsonl"

    def set_up(self, target: Target) -> ClientSetup:
        from memkit.clients.config.target import ClientSetup

        folder = target.root / ".github" if target.root else self.home(target.environment)
        return ClientSetup(
            target.server(
                folder / ("mcp.json" if target.root else "mcp-config.json"), "mcpServers"
            ),
            [target.hooks(folder / "hooks" / "memkit.json"), target.skill(folder)],
        )

    def has_plugin(self, root: Path, environment: Environment) -> bool:
        from memkit.clients.config.target import enables_plugin

        files = [self.home(environment) / "settings.json", *(root / name for name in _SETTINGS)]
        return enables_plugin(files, "enabledPlugins")

    def obstacles(
        self, root: Path, environment: Environment, setups: list[ClientSetup]
    ) -> Iterable[Obstacle]:
        """It runs its hook files whatever the user's own settings say."""
        from memkit.clients.config.target import switched_off

        return switched_off([root / name for name in _SETTINGS], "disableAllHooks", True)


CLIENT = Copilot()
