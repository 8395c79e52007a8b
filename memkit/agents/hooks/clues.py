"""What an event leaves out, and the client's output, transcript or environment gives away."""

import json
import os
import re
import zlib

from memkit.agents.hooks.events import Event

_CLAUDE_PROMPTS = ("cli", "claude-vscode", "claude-desktop")
_USER_TEXT = b'"type":"user","content":[{"text":'
_READ_BYTES = 1 << 20


def error_of(event: Event) -> str:
    """What a tool said as it failed; empty if it did not, or if the person stopped it."""
    if event.name == "tool-failed":
        return "" if event.payload.get("is_interrupt") else event.text("error", "error_message")
    if event.name != "tool" or not event.command:
        return ""
    if event.client == "codex":
        return event.output if _codex_exit_code(event) else ""
    codes = re.findall(event.dialect.exit_code, event.output) if event.dialect.exit_code else ()
    return event.output if codes and codes[-1] != "0" else ""


def is_attended(event: Event) -> bool | None:
    """Whether a person sits at this session's prompt; None where the client does not say."""
    if event.subagent:
        return False
    if event.client == "codex":
        source = _payload_of(_part_of(event.transcript, last=False).partition(b"\n")[0]).get(
            "source"
        )
        return source in ("cli", "vscode") if source else None
    entry = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
    if event.client != "claude-code" or not entry:
        return None
    return entry in _CLAUDE_PROMPTS and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"


def latest_summary(event: Event) -> str:
    """A digest of Gemini's last summary of its history. No event tells that it compressed."""
    if event.client != "gemini":
        return ""
    lines = _part_of(event.transcript, last=True).splitlines()
    # A tool's result may quote the tag too, but is no text of the user's.
    summaries = [line for line in lines if b"<state_snapshot>" in line and _USER_TEXT in line]
    return str(zlib.crc32(summaries[-1])) if summaries else ""


def _codex_exit_code(event: Event) -> object:
    """Codex gives a hook only the output, but has logged the command by then."""
    id_ = event.text("tool_use_id")
    for line in reversed(_part_of(event.transcript, last=True).splitlines()):
        if id_ and id_.encode() in line and isinstance(item := _payload_of(line).get("item"), dict):
            return item.get("exit_code")
    return None


def _part_of(transcript: str, *, last: bool) -> bytes:
    try:
        with open(transcript, "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - _READ_BYTES, 0) if last else 0)
            return file.read(_READ_BYTES)
    except (OSError, ValueError):
        return b""


def _payload_of(line: bytes) -> dict[str, object]:
    try:
        return dict(json.loads(line)["payload"])
    except (ValueError, LookupError, TypeError):
        return {}
