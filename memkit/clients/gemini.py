"""Gemini CLI: a file for each chat, and its subagents' in a folder named by the chat's id.

A message is written again whenever it gains a tool's call or result.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memkit.model.transcript import (
    UNKNOWN_MODEL,
    Action,
    Reader,
    Record,
    Request,
    count_of,
    has_failed,
    joined_text,
    text_of,
    time_of,
    without_cache,
)

_EXIT_CODE = re.compile(r"(?m)^Exit Code: (\d+)$")
_SIGNAL = re.compile(r"(?m)^Signal: [1-9A-Z]|^Command (?:was|moved)")
_OUTPUT = re.compile(r"(?ms)^Output: (.*?)(?:^(?:Error|Exit Code|Process Group PGID): |\Z)")
_FILES_FOLLOW = "--- Content from referenced files ---"


class Gemini(Reader):
    client = "gemini"
    usage_signs = re.compile(rb'"(?:tokens|projectHash)"')
    action_signs = re.compile(rb'"(?:user|run_shell_command|projectHash)"')

    def usage(self, record: Record, offset: int) -> Iterator[Request]:
        self._note_header(record)
        if record.get("type") != "gemini" or not (used := record.get("tokens")):
            return
        input, tool, output, thoughts, cached = (
            count_of(used, key) for key in ("input", "tool", "output", "thoughts", "cached")
        )
        yield Request(
            message=f"gemini:{text_of(record.get('id')) or f'{self.name}@{offset}'}",
            request="",
            source=self.source,
            time=time_of(record),
            model=text_of(record.get("model")) or UNKNOWN_MODEL,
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
        for call in record.get("toolCalls") or ():
            if call.get("name") == "run_shell_command" and call.get("status") == "success":
                said = joined_text(call["result"][0]["functionResponse"]["response"].get("output"))
                code = int([0, *_EXIT_CODE.findall(said)][-1])
                failed = None if _SIGNAL.search(said) else has_failed(code)
                output = _OUTPUT.search(said)
                self.started(call["id"], call["args"].get("command"))
                yield from self.ended(
                    call["id"], time_of(call), failed, output[1] if output else ""
                )

    def _note_header(self, record: Record) -> None:
        if "projectHash" not in record or "id" in self.state:
            return
        is_subagent = record.get("kind") == "subagent"
        is_nested = is_subagent and self.path.parent.name != "chats"
        self.state["id"] = text_of(self.path.parent.name if is_nested else record.get("sessionId"))
        self.state["subagent"] = is_subagent
        with suppress(OSError, IndexError):
            marker = self.path.parents[1 + is_nested] / ".project_root"
            self.state["folder"] = text_of(marker.read_text("utf-8", "replace").strip())


def subagent_chats(path: Path) -> Iterator[Path]:
    """A chat's name ends with the start of its id."""
    if named := re.fullmatch(r"session-.*-(\w{8})\.jsonl?", path.name):
        yield from sorted(path.parent.glob(f"{named[1]}*/*.jsonl"))
