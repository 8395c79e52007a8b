"""What a hook is told, in the same terms for every client.

Every tool call loads this module, so it imports only what `json` does anyway.
"""

import json
import re
from functools import cached_property

from memkit.calls.edits import FileEdit, edit_in, edits_in_list, edits_in_patch, path_in, text_in
from memkit.calls.targets import ToolCall
from memkit.clients import connectable_clients, find_client
from memkit.clients.base import EVENTS, Dialect
from memkit.environment import Environment
from memkit.model.shell.line import PowerShell

_PATCH_KEYS = ("command", "patchText", "input")
_NAMES = (
    r"ide_\w+|hook_context|system[-_](?:reminder|notification)|memkit-memory|task-notification"
    r"|(?:environment|session|editor)_context|current_datetime|local-command-\w+|skill-context"
)
_OPENING = rf"\s*<({_NAMES})(?:\s[^>]{{0,1000}})?>"
_SKILL_CALL = r"\A[/$]memkit(?::memkit)?(?:\s+(?:resume|waiting|learn))?(?:\s+|\Z)"
_READ_CHARACTERS = 20_000


class BadEvent(ValueError):
    """A hook's input that cannot be read. Its arguments are a message and a hint."""


class Event:
    def __init__(
        self, name: str, client: str, payload: dict[str, object], environment: Environment
    ) -> None:
        self.name = name
        self.client = client
        self.payload = payload
        self.environment = environment
        self.dialect = _dialect_of(client)
        self.tool = self.text("tool_name", "toolName")
        self.arguments = _decoded(payload.get("tool_input", payload.get("toolArgs")))

    def text(self, *keys: str) -> str:
        """The first of these fields that holds text."""
        return text_in(self.payload, *keys)

    @property
    def session(self) -> str | None:
        """The client's own session, as `CLIENT:ID`. A subagent is in its parent's."""
        id_ = self.text("parentAgentId", "session_id", "sessionId", "conversation_id")
        return f"{self.client}:{id_}" if id_ else None

    @property
    def subagent(self) -> str:
        return self.text("agent_id", "agentId")

    @property
    def conversation(self) -> str | None:
        """The session, or a subagent in it, whose context is its own."""
        return self.session and self.session + self.subagent

    @property
    def folder(self) -> str | None:
        roots = self.payload.get("workspace_roots")
        root = str(roots[0]) if roots and isinstance(roots, list) else None
        return self.text("cwd") or root or self.dialect.folder(self.environment) or None

    @property
    def transcript(self) -> str:
        return self.text("transcript_path", "transcriptPath")

    @property
    def command(self) -> str:
        line = text_in(self.arguments, "command") if self.tool in self.dialect.shell_tools else ""
        return PowerShell(line) if self.tool.lower() == "powershell" else line

    @property
    def read_files(self) -> list[str]:
        path = path_in(self.arguments)
        return [path] if path and (self.tool in self.dialect.reading_tools or self._is_view) else []

    @cached_property
    def edits(self) -> list[FileEdit]:
        if self.tool in self.dialect.shell_tools:  # Codex's shell takes a patch too.
            return list(edits_in_patch(self.command)) if "apply_patch" in self.command else []
        if self.tool not in self.dialect.writing_tools or self._is_view:
            return []
        if isinstance(self.arguments, dict) and path_in(self.arguments):
            return [edit_in(self.arguments, removes=self.tool in self.dialect.removing_tools)]
        if isinstance(self.arguments, dict) and isinstance(
            self.arguments.get("replacements"), list
        ):
            return edits_in_list(self.arguments["replacements"])
        patch = self.text("tool_input", "toolArgs")
        return list(edits_in_patch(patch or text_in(self.arguments, *_PATCH_KEYS)))

    @property
    def written_files(self) -> list[str]:
        return [edit.path for edit in self.edits]

    @cached_property
    def call(self) -> ToolCall:
        start = self.command and self.dialect.shell_folder(self.arguments, self.transcript)
        return ToolCall(
            self.folder or self.environment.folder_name,
            self.command,
            self.read_files,
            self.edits,
            start=start,
            variables=self.environment.variables,
        )

    @property
    def output(self) -> str:
        """What a tool gave back."""
        keys = ("tool_response", "tool_result", "toolResult", "tool_output")
        inner = ("llmContent", "textResultForLlm", "text_result_for_llm")
        texts = (text_in(self.payload.get(key), *inner) for key in keys)
        return self.text(*keys) or "".join(texts)

    @property
    def error(self) -> str:
        """What a tool said as it failed; empty if it did not, or if the person stopped it."""
        if self.name == "tool-failed":
            return "" if self.payload.get("is_interrupt") else self.text("error", "error_message")
        return self.output if self.exit_status else ""

    @cached_property
    def exit_status(self) -> int | None:
        """Of the command that has just run, if the client tells it."""
        has_run = self.name == "tool" and self.command
        return self.dialect.exit_status(self.output, self.payload) if has_run else None

    @property
    def is_attended(self) -> bool | None:
        """Whether a person sits at this session's prompt; None where the client does not say."""
        return not self.subagent and self.dialect.is_attended(self.transcript, self.environment)

    @property
    def is_memory_call(self) -> bool:
        return "memory_" in self.tool

    @property
    def takes_context(self) -> bool:
        name = (self.text("hook_event_name") or self.dialect.events[self.name]).lower()
        names = (name, f"{name}:{self.text('source')}")
        return not any(one.lower() in names for one in self.dialect.without_context)

    @property
    def is_told_after_tool(self) -> bool:
        """Whether what bears on a tool call has to wait for its result."""
        return self.dialect.events["before-tool"] in self.dialect.without_context

    @property
    def _is_view(self) -> bool:
        return (
            self.tool in self.dialect.writing_tools and text_in(self.arguments, "command") == "view"
        )


def read_event(name: str, client: str, data: bytes, environment: Environment) -> Event:
    """An event by memkit's name for it or by the client's, and the JSON that came with it."""
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise BadEvent("the input is not a JSON object", None)
    client = _dialect_of(client).sender(payload, environment) or client
    names = {theirs.lower(): own for own, theirs in _dialect_of(client).events.items()}
    spelled = name.replace("-", "").lower()
    if not (own := name if name in EVENTS else names.get(spelled)):
        raise BadEvent(f"unknown event '{name}'", f"use one of {', '.join(EVENTS)}")
    event = Event(own, client, payload, environment)
    if own == "before-tool" and event.tool and event.tool == event.dialect.subagent_tool:
        event.name = "subagent-start"
    return event


def _dialect_of(name: str) -> Dialect:
    if (client := find_client(name)) and client.dialect:
        return client.dialect
    raise BadEvent(f"unknown client '{name}'", f"use one of {', '.join(connectable_clients())}")


def _decoded(arguments: object) -> object:
    """Copilot and Cursor have also sent a tool's arguments as JSON within the JSON."""
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments


def ends_of(text: str) -> str:
    """A long text without its middle, which is pasted matter and would take long to read."""
    if len(text) <= 2 * _READ_CHARACTERS:
        return text
    return f"{text[:_READ_CHARACTERS]} … {text[-_READ_CHARACTERS:]}"


def unwrapped(prompt: str) -> str:
    """What the person typed. A tag in the middle of a line is theirs: they are talking about it."""
    typed = (_outside_tags(prompt) if "</" in prompt else prompt).strip("\r\n")
    return re.sub(_SKILL_CALL, "", typed) if typed.startswith(("/", "$")) else typed


def _outside_tags(prompt: str) -> str:
    kept, at = [], 0
    opening = re.compile(_OPENING)
    while at < len(prompt):
        tag = opening.match(prompt, at)
        if tag and (end := prompt.find(f"</{tag[1]}>", tag.end())) >= 0:
            at = end + len(tag[1]) + len("</>")
            continue
        line = re.compile(r"\s*[^\n]*").match(prompt, at)
        assert line, "the pattern matches the empty string"
        kept.append(line[0])
        at = line.end()
    return "".join(kept)
