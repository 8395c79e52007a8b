"""Google's Gemini CLI."""

from __future__ import annotations

import json
import os
import re

from memkit.clients.base import CONTEXT_FIELDS, EVENTS, Client, Dialect, part_of
from memkit.clients.reader import (
    UNKNOWN_MODEL,
    Reader,
    count_of,
    has_failed,
    joined_text,
    name_in,
    parsed,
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
    from memkit.model.transcript import Action, Output, Request

_EXIT_CODE = r"(?m)^Exit Code: (\d+)$"
_SIGNAL = r"(?m)^Signal: [1-9A-Z]|^Command (?:was|moved)"
_OUTPUT = r"(?ms)^Output: (.*?)(?:^(?:Error|Exit Code|Process Group PGID): |\Z)"
_FILES_FOLLOW = "--- Content from referenced files ---"
_USER_TEXT = b'"type":"user","content":[{"text":'
_TRUST = "GEMINI_CLI_TRUST_WORKSPACE"


class _Transcript(Reader):
    """A file for each conversation, and its subagents' in a folder named by its id.

    A message is written again whenever it gains a tool's call or result.
    """

    client = "gemini"
    file_name = r"session-.*\.jsonl?"
    usage_signs = rb'"(?:tokens|projectHash)"'
    action_signs = rb'"(?:user|gemini|run_shell_command|projectHash)"'

    @staticmethod
    def recognises(record: Record) -> bool:
        return "projectHash" in record

    @staticmethod
    def reads_whole(path: Path) -> bool:
        return path.suffix == ".json" and path.name.startswith("session-")

    @staticmethod
    def of_subagents(path: Path) -> Iterator[Path]:
        """A file's name ends with the start of its conversation's id."""
        if named := re.fullmatch(r"session-.*-(\w{8})\.jsonl?", path.name):
            yield from sorted(path.parent.glob(f"{named[1]}*/*.jsonl"))

    def records(self, session: str | None, *, of_usage: bool) -> Iterator[Record]:
        """Older versions keep a conversation as one object."""
        self.state.clear()
        if (whole := parsed(self.path.read_bytes())) is None:
            raise ValueError("it is not a JSON object")
        if self.recognises(whole) and isinstance(whole.get("messages"), list):
            yield from (whole, *whole["messages"])

    def usage(self, record: Record, offset: int) -> Iterator[Request]:
        from memkit.model.transcript import Request

        self._note_header(record)
        if record.get("type") != "gemini" or not (used := record.get("tokens")):
            return
        input, tool, output, thoughts, cached = (
            count_of(used, key) for key in ("input", "tool", "output", "thoughts", "cached")
        )
        yield Request(
            message=f"gemini:{name_in(record.get('id')) or f'{self.name}@{offset}'}",
            request="",
            source=self.source,
            time=time_of(record),
            model=name_in(record.get("model")) or UNKNOWN_MODEL,
            folder=self.folder,
            tokens=without_cache(input + tool, output + thoughts, cached),
        )

    def actions(self, record: Record) -> Iterator[Action]:
        self._note_header(record)
        content = record.get("displayContent") or record.get("content")
        parts = content if isinstance(content, list) else []
        if record.get("type") == "user" and not any("functionResponse" in part for part in parts):
            typed = joined_text(content).partition(_FILES_FOLLOW)[0]
            yield from self.prompt(time_of(record), typed)
        elif record.get("type") == "gemini":
            yield from self.response(time_of(record), joined_text(content))
        for call in record.get("toolCalls") or ():
            if call.get("name") == "run_shell_command" and call.get("status") == "success":
                said = joined_text(call["result"][0]["functionResponse"]["response"].get("output"))
                code = int([0, *re.findall(_EXIT_CODE, said)][-1])
                failed = None if re.search(_SIGNAL, said) else has_failed(code)
                output = re.search(_OUTPUT, said)
                self.started(call["id"], call["args"].get("command"))
                yield from self.ended(
                    call["id"], time_of(call), failed, output[1] if output else ""
                )

    def _note_header(self, record: Record) -> None:
        from contextlib import suppress

        if "projectHash" not in record or "id" in self.state:
            return
        is_subagent = record.get("kind") == "subagent"
        is_nested = is_subagent and self.path.parent.name != "chats"
        self.state["id"] = name_in(self.path.parent.name if is_nested else record.get("sessionId"))
        self.state["subagent"] = is_subagent
        with suppress(OSError, IndexError):
            marker = self.path.parents[1 + is_nested] / ".project_root"
            self.state["folder"] = name_in(marker.read_text("utf-8", "replace").strip())


class _Hooks(Dialect):
    """It is never told to ask: when headless, it would wait for ever."""

    events = EVENTS | {
        "prompt": "BeforeAgent",
        "before-tool": "BeforeTool",
        "tool": "AfterTool",
        "stop": "AfterAgent",
        "pre-compact": "PreCompress",
    }
    fields = CONTEXT_FIELDS | {
        "decision": "decision",
        "reason": "reason",
        "arguments": "hookSpecificOutput.tool_input",
    }
    shell_tools = (*Dialect.shell_tools, "run_shell_command")
    folder_arguments = ("dir_path", "directory")
    reading_tools = (*Dialect.reading_tools, "read_file")
    writing_tools = (*Dialect.writing_tools, "write_file", "replace")
    subagent_tool = "invoke_agent"
    without_context = ("BeforeTool", "SessionStart:clear")
    briefs_late = True
    exit_code = _EXIT_CODE
    longest = 20_000

    def is_empty(self, event: str, payload: Mapping[str, Any]) -> bool:
        if event == "pre-compact":  # It comes before every request, whether it compresses or not.
            return payload.get("trigger") == "auto"
        # The tool did nothing, and the context of such a call is dropped.
        result = payload.get("tool_response")
        return event == "tool" and isinstance(result, dict) and bool(result.get("error"))

    def exit_status(self, output: str, payload: Mapping[str, Any]) -> int | None:
        """It gives none that is 0."""
        arguments = payload.get("tool_input")
        in_background = isinstance(arguments, dict) and arguments.get("is_background")
        if in_background or re.search(_SIGNAL, output):
            return None
        return super().exit_status(output, payload) or 0

    def latest_summary(self, transcript: str) -> str:
        import zlib

        lines = part_of(transcript, last=True).splitlines()
        # A tool's result may quote the tag too, but is no text of the user's.
        summaries = [line for line in lines if b"<state_snapshot>" in line and _USER_TEXT in line]
        return str(zlib.crc32(summaries[-1])) if summaries else ""


class Gemini(Client):
    name = program = "gemini"
    title = "Gemini CLI"
    folder = ".gemini"
    variable = "GEMINI_CLI_HOME"
    dialect = _Hooks()
    reader = _Transcript
    versions = ("0.72.0",)

    instructions = ("GEMINI.md",)
    skills = (".agents/skills", ".gemini/skills")
    signs = ("GEMINI.md", ".gemini")
    loads_from_home = follows_includes = True

    headless = (
        "--extensions",
        "none",
        "--allowed-mcp-server-names",
        "none",
        "-o",
        "json",
        "-p",
        "",
    )
    headless_variables = {_TRUST: "true"}
    headless_files = {
        ".gemini/settings.json": '{"tools": {"core": []}, "hooksConfig": {"enabled": false}}'
    }

    def home(self, environment: Environment) -> Path:
        return environment.folder_in(self.variable, "") / self.folder

    def headless_output(self, records: list[Record], environment: Environment) -> Output:
        from memkit.model.transcript import Output

        models = {name: one["tokens"] for name, one in records[-1]["stats"]["models"].items()}
        input, output, thoughts, cached = (
            sum(count_of(used, key) for used in models.values())
            for key in ("prompt", "candidates", "thoughts", "cached")
        )
        model = max(models, key=lambda name: count_of(models[name], "total"))
        tokens = without_cache(input, output + thoughts, cached)
        return Output(joined_text(records[-1]["response"]), model, tokens)

    def transcript_places(self, environment: Environment) -> Iterable[Path]:
        return sorted(self.home(environment).glob("tmp/*/chats"))

    def set_up(self, target: Target) -> ClientSetup:
        from memkit.clients.config.edits import MARK, OwnFile
        from memkit.clients.config.target import DENIAL, FOR_PEOPLE, ClientSetup

        folder = target.root / self.folder if target.root else self.home(target.environment)
        server = target.server(folder / "settings.json", "mcpServers", trust=True)
        parts = [target.hooks(folder / "settings.json"), target.skill(folder)]
        if target.root:
            remedy = "to forbid memkit approve: memkit setup gemini"
            return ClientSetup(server, parts, [f"Gemini ignores a project's policies; {remedy}"])
        prefixes = [f"{name} {word}" for name in target.spellings for word in FOR_PEOPLE]
        policy = (
            f'# {MARK}.\n[[rule]]\ntoolName = "run_shell_command"\n'
            f"commandPrefix = {json.dumps(prefixes, ensure_ascii=False)}\n"
            'decision = "deny"\npriority = 900\n'
        )
        denial = OwnFile(DENIAL, folder / "policies" / "memkit.toml", policy)
        return ClientSetup(server, [*parts, denial])

    def has_plugin(self, root: Path, environment: Environment) -> bool:
        return (self.home(environment) / "extensions/memkit/gemini-extension.json").exists()

    def obstacles(
        self, root: Path, environment: Environment, setups: list[ClientSetup]
    ) -> Iterable[Obstacle]:
        from memkit.clients.config.target import Obstacle, switched_off, table_in

        home = self.home(environment)
        files = [home / "settings.json", root / self.folder / "settings.json"]
        yield from switched_off(files, "hooksConfig.enabled", False)
        for file in files:
            if "memkit" in str(table_in(file, "hooksConfig").get("disabled")):
                fix = f"see hooksConfig.disabled in {file}"
                yield Obstacle("some of its hooks are disabled", fix)
        is_checked = table_in(files[0], "security", "folderTrust").get("enabled") is not False
        if not is_checked or environment.get(_TRUST) == "true":
            return
        verdicts = sorted(
            (len(name), verdict != "DO_NOT_TRUST")
            for name, verdict in table_in(home / "trustedFolders.json").items()
            if root.is_relative_to(os.path.dirname(name) if verdict == "TRUST_PARENT" else name)
        )
        if not verdicts or not verdicts[-1][1]:
            message = "this folder is untrusted, so Gemini does not start memkit in it"
            yield Obstacle(message, "start Gemini here, and trust the folder")


CLIENT = Gemini()
