"""The clients' dialects: what a hook is told, and how it answers."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from memkit.model.errors import InvalidInput

# Clients swap a longer string for the name of a file.
MOST_CHARACTERS = 9500

_USUAL = {
    "session-start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "tool": "PostToolUse",
    "stop": "Stop",
    "pre-compact": "PreCompact",
    "session-end": "SessionEnd",
}
_NAMES = {
    "claude-code": _USUAL,
    "codex": _USUAL,
    "cursor": _USUAL | {"prompt": "beforeSubmitPrompt", "tool": "afterFileEdit"},
    "gemini": _USUAL
    | {
        "prompt": "BeforeAgent",
        "tool": "AfterTool",
        "stop": "AfterAgent",
        "pre-compact": "PreCompress",
    },
}
_WRITING_TOOLS = ("", "Edit", "Write", "MultiEdit", "NotebookEdit", "write_file", "replace")
_PATCHED = r"(?m)^\*\*\* (?:Add File|Update File|Move to): (.+?)\r?$"
_CLAUDE_PROMPTS = ("cli", "claude-vscode", "claude-desktop")
_FIRST_LINE_BYTES = 1 << 20


class Reply(NamedTuple):
    """`context` is for the agent, `message` for the person, and `follow_up` starts a new turn."""

    context: str = ""
    message: str = ""
    follow_up: str = ""


class Event(NamedTuple):
    name: str
    client: str
    payload: Mapping[str, Any]

    def text(self, *keys: str) -> str:
        """The first of these fields that holds text."""
        return _text(self.payload, *keys)

    @property
    def session(self) -> str | None:
        """The client's own session, as `CLIENT:ID`."""
        id_ = self.text("session_id", "conversation_id")
        return f"{self.client}:{id_}" if id_ else None

    @property
    def conversation(self) -> str | None:
        """The session, or a subagent in it, whose context is its own."""
        return self.session and self.session + self.text("agent_id")

    @property
    def folder(self) -> str | None:
        roots = self.payload.get("workspace_roots")
        root = str(roots[0]) if roots and isinstance(roots, list) else None
        return self.text("cwd") or root or os.environ.get("CLAUDE_PROJECT_DIR")

    @property
    def written_files(self) -> list[str]:
        given = self.payload.get("tool_input", self.payload)
        tool = self.text("tool_name")
        if tool == "apply_patch":
            return re.findall(_PATCHED, _text(given, "command"))
        path = _text(given, "file_path", "notebook_path")
        return [path] if path and tool in _WRITING_TOOLS else []

    @property
    def takes_context(self) -> bool:
        return self.client != "cursor" or self.name == "session-start"

    @property
    def is_subagent(self) -> bool:
        return bool(self.payload.get("agent_id"))

    @property
    def is_attended(self) -> bool | None:
        """Whether a person sits at this session's prompt; None where the client does not say."""
        if self.is_subagent:
            return False
        if self.client == "codex":
            source = _codex_source(self.text("transcript_path"))
            return source in ("cli", "vscode") if source else None
        entry = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
        if self.client != "claude-code" or not entry:
            return None
        return entry in _CLAUDE_PROMPTS and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"

    def answer(self, reply: Reply) -> str:
        """What to print: JSON in the client's form, or nothing."""
        context, message, follow_up = (text[:MOST_CHARACTERS] for text in reply)
        if self.client == "cursor":
            fields: dict[str, Any] = {"additional_context": context, "followup_message": follow_up}
        else:
            name = _NAMES[self.client][self.name]
            fields = {
                "hookSpecificOutput": context
                and {"hookEventName": name, "additionalContext": context},
                "systemMessage": message,
                "decision": follow_up and "block",
                "reason": follow_up,
            }
        given = {key: value for key, value in fields.items() if value}
        return json.dumps(given) if given else ""


def read_event(name: str, client: str, data: bytes) -> Event:
    """An event by memkit's name for it or by the client's, and the JSON that came with it."""
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InvalidInput("the input is not a JSON object")
    # Cursor also runs the hooks that are set up for Claude Code.
    client = "cursor" if "cursor_version" in payload else client
    if client not in _NAMES:
        raise InvalidInput(f"unknown client '{client}'", hint=f"use one of {', '.join(_NAMES)}")
    for own, theirs in _NAMES[client].items():
        if name == own or name.replace("-", "").lower() == theirs.lower():
            return Event(own, client, payload)
    raise InvalidInput(f"unknown event '{name}'", hint=f"use one of {', '.join(_USUAL)}")


def _text(fields: Any, *keys: str) -> str:
    values = map(fields.get, keys) if isinstance(fields, dict) else ()
    found = next((value for value in values if value and isinstance(value, str)), "")
    return found.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.


def _codex_source(transcript: str) -> Any:
    """What started a Codex session, which the first line of its transcript says."""
    with suppress(OSError, ValueError, LookupError, TypeError), open(transcript, "rb") as file:
        return json.loads(file.readline(_FIRST_LINE_BYTES))["payload"]["source"]
    return None
