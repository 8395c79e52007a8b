"""Anthropic's Claude Code."""

from __future__ import annotations

import json
import os
import re

from memkit.clients.base import (
    CONTEXT_FIELDS,
    PERMISSION_FIELDS,
    Client,
    Dialect,
    copilot_or_vscode,
    part_of,
)
from memkit.clients.reader import (
    UNKNOWN_MODEL,
    Reader,
    count_of,
    dollars_of,
    has_failed,
    joined_text,
    name_in,
    time_from_milliseconds,
    time_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence
    from pathlib import Path
    from typing import Any

    from memkit.clients.config.target import ClientSetup, Obstacle, Target
    from memkit.clients.reader import Record
    from memkit.environment import Environment
    from memkit.model.files.ledger import Tokens
    from memkit.model.transcript import Action, Output, Total, Usage

# Claude Code writes much else as the user: summaries, skills, notices and tools' results.
_NOT_TYPED = ("isMeta", "isSidechain", "isCompactSummary", "planContent", "sourceToolUseID")
_OWN_WORDS = (
    *("This session is being continued from", "Stop hook feedback", "Caveat: ", "Tool loaded."),
    *("[Request interrupted", "Implement the following plan:", "The user wants to clarify"),
)
_SCRIPTS = ("sdk", "mcp", "claude-code-github-action")  # How their entry points start.
_REFUSAL = r"(?s)The user doesn't want to proceed with this tool use\.[^\n]*the user said:\n(.*)"
_ARGUMENTS = r"(?s)<command-(?:name|message)>.*<command-args>(.*)</command-args>\s*"
_TOTALS = (
    *("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"),
    "cacheCreationEphemeral1hInputTokens",
)
_EXIT_CODE = r"(?:Error: )?Exit code (\d+)\n?"
_NOT_RUN = (
    r"<tool_use_error>|The user |\[Request interrupted|Permission |PreToolUse:|Command timed out"
    r"|Claude requested|This command requires approval"
)
_NO_SUCCESS = ("interrupted", "backgroundTaskId", "returnCodeInterpretation")

MEMORY_ORIGIN = "claude-memory"
MEMORY_INDEX = "MEMORY.md"
_INDEX_LINES, _INDEX_BYTES = 200, 25_000
_LONGEST_NAME = 200
_SETTINGS = ("settings.json", "settings.local.json")
_PROMPTS = ("cli", "claude-vscode", "claude-desktop")  # The entry points that a person sits at.


class _Transcript(Reader):
    """A file for each conversation, and its subagents' in a folder of the same name."""

    client = "claude-code"
    usage_signs = rb'"(?:usage|cost-state|compact_boundary)"'
    action_signs = rb'"(?:user|assistant|Bash|queued_command|queue-operation)"'

    def __init__(self, path: Path, state: dict[str, Any]) -> None:
        super().__init__(path, state)
        self._tools: dict[str, str] = {}  # By call.
        self._queue: list[Record] = []

    @staticmethod
    def recognises(record: Record) -> bool:
        has_message = isinstance(record.get("message"), dict) and record.get("type") != "message"
        return has_message or not record.keys().isdisjoint(("sessionId", "leafUuid", "messageId"))

    def usage(self, record: Record, offset: int) -> Iterator[Usage]:
        from memkit.model.transcript import Request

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
            message=name_in(message.get("id")) or f"{self.source}/{self.name}@{offset}",
            request=name_in(record.get("requestId")),
            source=self.source,
            time=time_of(record),
            model=name_in(message.get("model")) or UNKNOWN_MODEL,
            folder=self.folder,
            tokens=_tokens(usage),
            sidechain=record.get("isSidechain") is True,
            tier=name_in(usage.get("speed")) or None,
            usd=dollars_of(record.get("costUSD")),
        )
        self.state.setdefault("models", {})[request.model] = True
        yield request
        for number, step in enumerate(usage.get("iterations") or ()):
            if step.get("type") == "advisor_message":
                yield request._replace(
                    message=f"{request.message}/advisor-{number}",
                    model=name_in(step.get("model")) or UNKNOWN_MODEL,
                    tokens=_tokens(step),
                    turns=0,
                    tier=None,
                    usd=None,
                )

    def _totals(self, record: Record) -> Iterator[Total]:
        from memkit.model.files.ledger import Tokens
        from memkit.model.transcript import Total

        start = time_from_milliseconds(record["startTime"])
        time = time_of({"timestamp": self.state.get("latest") or start})
        models: dict[str, list[Record]] = {}
        for name, used in record["modelUsage"].items():
            models.setdefault(name_in(name).removesuffix("[1m]"), []).append(used)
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
        from memkit.model.text import keyword_of

        self._place(record)
        message, attachment = record.get("message") or {}, record.get("attachment") or {}
        content = message.get("content") if isinstance(message, dict) else None
        blocks = content if isinstance(content, list) else []
        results = [block for block in blocks if block.get("type") == "tool_result"]
        kind = keyword_of(record.get("type"))
        if entry := record.get("entrypoint"):
            self.state["scripted"] = name_in(entry).startswith(_SCRIPTS)
        is_to_person = kind == "assistant" and not record.get("isSidechain")
        if is_to_person:
            yield from self.response(time_of(record), joined_text(content))
        for call in (block for block in blocks if block.get("type") == "tool_use"):
            tool = self._tools[call["id"]] = name_in(call.get("name"))
            if tool == "Bash" and not call["input"].get("run_in_background"):
                self.started(call["id"], call["input"].get("command"))
            if is_to_person:
                yield from self.call(time_of(record), call["id"], tool, call.get("input"))
        for result in results:
            output = joined_text(result.get("content"))
            yield from self._typed_at_call(record, result, output)
            failed = _outcome(record, result, output)
            output = re.sub(_EXIT_CODE, "", output, count=1)
            yield from self.ended(result["tool_use_id"], time_of(record), failed, output)
        # Text beside a result is what the person added as they allowed the call.
        if kind == "user" and bool(results) == bool(record.get("toolUseResult")):
            yield from self._typed(record, joined_text(content))
        elif kind == "queue-operation":
            yield from self._queued(record)
        elif (
            attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt"
        ):
            yield from self._typed(record | attachment, joined_text(attachment.get("prompt")))

    def _typed_at_call(self, record: Record, result: Record, output: str) -> Iterator[Action]:
        """Words at a refusal, or in answer to a question. An MCP tool could print the same."""
        call, said = result["tool_use_id"], record.get("toolUseResult")
        tool = self._tools.pop(call, "mcp__")
        is_clients = record.get("toolDenialKind") or not tool.startswith("mcp__")
        if is_clients and result.get("is_error") and (refusal := re.fullmatch(_REFUSAL, output)):
            yield from self._typed(record, refusal[1], call)
        elif tool == "AskUserQuestion" and isinstance(said, dict):
            for asked in said.get("questions") or ():
                answer = joined_text((said.get("answers") or {}).get(asked["question"]))
                if not any(one["label"] in answer for one in asked.get("options") or ()):
                    yield from self.response(time_of(record), asked["question"])
                    yield from self._typed(record, answer)

    def _queued(self, record: Record) -> Iterator[Action]:
        """Versions that name no entry point keep no other trace of a message sent mid-turn."""
        operation = record.get("operation")
        if operation == "enqueue":
            self._queue.append(record)
        elif operation == "popAll":  # The person took them back.
            self._queue.clear()
        elif self._queue:
            sent = self._queue.pop(0)
            text = joined_text(sent.get("content"))
            if operation == "remove" and "scripted" not in self.state and text[:1] not in "{/":
                yield from self._typed(sent, text)

    def _typed(self, record: Record, text: str, refused: str = "") -> Iterator[Action]:
        if command := text.endswith("</command-args>") and re.fullmatch(_ARGUMENTS, text):
            text = command[1]
        origin = record.get("origin") or {"kind": "human"}
        is_typed = origin == "human" or (isinstance(origin, dict) and origin.get("kind") == "human")
        if is_typed and not any(map(record.get, _NOT_TYPED)) and not text.startswith(_OWN_WORDS):
            yield from self.prompt(time_of(record), text, refused)

    def _place(self, record: Record) -> None:
        self.state["id"] = name_in(record.get("sessionId"))
        self.state["folder"] = self.folder or name_in(record.get("cwd"))


def _outcome(record: Record, result: Record, output: str) -> bool | None:
    if not result.get("is_error"):
        return None if output.startswith("Command running in background") else False
    if code := re.match(_EXIT_CODE, output):
        return has_failed(int(code[1]))
    return None if record.get("toolDenialKind") or re.match(_NOT_RUN, output) else True


def _tokens(usage: Record) -> Tokens:
    from memkit.model.files.ledger import Tokens

    split = usage.get("cache_creation") or {}
    short, long = (count_of(split, f"ephemeral_{span}_input_tokens") for span in ("5m", "1h"))
    return Tokens(
        count_of(usage, "input_tokens"),
        count_of(usage, "output_tokens"),
        count_of(usage, "cache_read_input_tokens"),
        short + long or count_of(usage, "cache_creation_input_tokens"),
        long,
    )


class _Hooks(Dialect):
    fields = CONTEXT_FIELDS | PERMISSION_FIELDS | {"follow_up": CONTEXT_FIELDS["context"]}
    can_ask = True
    bare_subagents = ("Explore", "Plan")

    def sender(self, payload: Mapping[str, Any], environment: Environment) -> str | None:
        if "cursor_version" in payload:
            return "cursor"
        return copilot_or_vscode(payload, environment)

    def is_hurried(self, environment: Environment) -> bool:
        """A plugin's hook gets 1.5 seconds then, whatever it asks for."""
        return bool(self.plugin(environment))

    def exit_status(self, output: str, payload: Mapping[str, Any]) -> int | None:
        """A failure has an event of its own, but for a status such as grep's 1."""
        result = payload.get("tool_response")
        has_ended = isinstance(result, dict) and "stdout" in result
        return 0 if has_ended and not any(map(payload["tool_response"].get, _NO_SUCCESS)) else None

    def handing_back(self, text: str) -> dict[str, Any]:
        """It would show `block` to the person as a hook's error."""
        return {"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": text}}

    def latest_refusal(self, transcript: str) -> str:
        import zlib

        tail = part_of(transcript, last=True)
        at = tail.rfind(b'"content":"The user doesn\'t want to proceed with this tool use.')
        return str(zlib.crc32(tail[at:].partition(b"\n")[0])) if at >= 0 else ""

    def is_attended(self, transcript: str, environment: Environment) -> bool | None:
        if not (entry := environment.get("CLAUDE_CODE_ENTRYPOINT")):
            return None
        return entry in _PROMPTS and environment.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"


class ClaudeCode(Client):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    folder = ".claude"
    variable = "CLAUDE_CONFIG_DIR"
    dialect = _Hooks()
    reader = _Transcript
    versions = ("2.1.358",)
    dialog_lines = 4

    instructions = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    rules = (".claude/rules",)
    skills = (".claude/skills",)
    signs = ("CLAUDE.md", ".claude")
    loads_from_home = loads_nested = follows_includes = True
    memory_origin = MEMORY_ORIGIN

    headless = (
        *("-p", "--tools", "", "--strict-mcp-config", "--no-session-persistence"),
        *("--settings", '{"disableAllHooks": true}', "--output-format", "json"),
    )

    def headless_output(self, records: list[Record], environment: Environment) -> Output:
        from memkit.model.transcript import Output

        last = records[-1]
        models = last.get("modelUsage") or {}
        model = max(models, key=lambda name: count_of(models[name], "outputTokens"), default="")
        usd = dollars_of(last.get("total_cost_usd")) or None
        return Output(joined_text(last["result"]), model, _tokens(last["usage"]), usd)

    def home(self, environment: Environment) -> Path:
        return self._homes(environment)[0]

    def loaded_instructions(self, folders: Sequence[Path], environment: Environment) -> list[Path]:
        """AGENTS.md stands in where it finds no file of its own, there or further up."""
        personal = self.personal_instructions(self.home(environment))
        above = super().loaded_instructions(folders[0].parents, environment)
        own = super().loaded_instructions(folders, environment)
        if any(file.is_file() for file in (*own, *above) if file not in personal):
            return own
        return [*own, *(folder / "AGENTS.md" for folder in folders)]

    def memory_folders(self, folder: Path, environment: Environment) -> list[Path]:
        from contextlib import suppress

        from memkit.git.locate import checkout_around
        from memkit.repo.files import text_or_empty

        project, home = folder, self.home(environment)
        if checkout := checkout_around(folder):  # Worktrees share the main checkout's memory.
            is_usual = checkout.common_dir.name == ".git"
            project = checkout.common_dir.parent if is_usual else checkout.root
        name = re.sub(r"[^A-Za-z0-9]", "-", str(project))
        # A long name is cut, and ends in a hash.
        pattern = name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "*"
        folders = sorted((home / "projects").glob(f"{pattern}/memory"))
        for file in (home / "settings.json", project / ".claude/settings.local.json"):
            with suppress(ValueError, KeyError, TypeError):
                named = json.loads(text_or_empty(file))["autoMemoryDirectory"]
                folders.append(environment.path(named))
        return folders

    def memory_indexes(self, folder: Path, environment: Environment) -> dict[Path, str]:
        from memkit.repo.files import text_or_empty

        if environment.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1" or any(
            re.search(r'"autoMemoryEnabled"\s*:\s*false', text_or_empty(place / name))
            for place in (self.home(environment), folder / self.folder)
            for name in _SETTINGS
        ):
            return {}
        files = (one / MEMORY_INDEX for one in self.memory_folders(folder, environment))
        lines = {file: text_or_empty(file, _INDEX_BYTES).split("\n") for file in files}
        return {file: "\n".join(some[:_INDEX_LINES]) for file, some in lines.items()}

    def transcript_places(self, environment: Environment) -> Iterable[Path]:
        return [home / "projects" for home in self._homes(environment)]

    def mcp_folder(self, environment: Environment) -> str:
        return self.dialect.folder(environment)

    def set_up(self, target: Target) -> ClientSetup:
        from memkit.clients.config.edits import Permissions
        from memkit.clients.config.target import DENIAL, FOR_PEOPLE, SPELLING, ClientSetup

        environment = target.environment
        folder = target.root / self.folder if target.root else self.home(environment)
        settings = folder / _SETTINGS[bool(target.root and not target.shared)]
        users = (folder if environment.get(self.variable) else environment.home) / ".claude.json"
        denied = [f"Bash({name} {word}:*)" for name in target.spellings for word in FOR_PEOPLE]
        ours = rf"Bash\({SPELLING} (approve|review):\*\)"
        tools = "mcp__memkit"
        return ClientSetup(
            target.server(target.root / ".mcp.json" if target.root else users, "mcpServers"),
            [
                target.hooks(settings, always_bash=True),  # On Windows, it uses Git Bash.
                Permissions("allows its tools", settings, ["permissions", "allow"], [tools], tools),
                Permissions(DENIAL, settings, ["permissions", "deny"], denied, ours),
                target.skill(folder),
            ],
        )

    def has_plugin(self, root: Path, environment: Environment) -> bool:
        from memkit.clients.config.target import enables_plugin

        return enables_plugin(self._settings(root, environment), "enabledPlugins")

    def obstacles(
        self, root: Path, environment: Environment, setups: list[ClientSetup]
    ) -> Iterable[Obstacle]:
        from memkit.clients.config.target import switched_off

        return switched_off(self._settings(root, environment), "disableAllHooks", True)

    def _homes(self, environment: Environment) -> list[Path]:
        """For reading the transcripts of several accounts, the variable may list folders."""
        value = environment.get(self.variable)
        names = [value] if os.path.isdir(value) else map(str.strip, value.split(","))
        named = [environment.path(name) for name in names if name]
        return named or [environment.home / self.folder, environment.home / ".config/claude"]

    def _settings(self, root: Path, environment: Environment) -> list[Path]:
        projects = (root / self.folder / name for name in _SETTINGS)
        return [self.home(environment) / _SETTINGS[0], *projects]


CLIENT = ClaudeCode()
