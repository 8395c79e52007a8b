"""What the readers of all clients' transcripts share."""

from __future__ import annotations

import json
from datetime import UTC, datetime

from memkit.calls.edits import text_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from pathlib import Path
    from typing import Any

    from memkit.model.files.ledger import Tokens
    from memkit.model.transcript import Action, Command, Prompt, Response, Usage

    Record = dict[str, Any]

UNKNOWN_MODEL = "unknown"
_MOST_TOKENS = 10**12
_EARLIEST_MILLISECONDS = 10**11  # In 1973.


class Reader:
    """Reads one client's records. `state` is what a later run needs to go on from the same place.

    Most lines match neither `usage_signs` nor `action_signs`, and need not be parsed.
    """

    client: str
    file_name = r".*\.jsonl(?:\.zst|\.gz)?"
    usage_signs: bytes
    action_signs: bytes

    def __init__(self, path: Path, state: dict[str, Any]) -> None:
        self.path = path
        self.name = name_in(path.name.partition(".json")[0])
        self.state = state

    @staticmethod
    def recognises(record: Record) -> bool:
        """Whether a line of a file shows that it is this client's."""
        return False

    @staticmethod
    def reads_whole(path: Path) -> bool:
        """Whether a file is this client's, and not one of lines. `records` then reads it."""
        return False

    @staticmethod
    def of_subagents(path: Path) -> Iterable[Path]:
        """A transcript's subagents' files, other than those in a folder of its name."""
        return ()

    def records(self, session: str | None, *, of_usage: bool) -> Iterator[Record]:
        raise NotImplementedError

    def usage(self, record: Record, offset: int) -> Iterator[Usage]:
        raise NotImplementedError

    def actions(self, record: Record) -> Iterator[Action]:
        raise NotImplementedError

    @property
    def source(self) -> str:
        return f"{self.client}:{self.state.get('id') or self.name}"

    @property
    def folder(self) -> str:
        return str(self.state.get("folder", ""))

    def prompt(self, time: str, text: object, refused: str = "") -> Iterator[Prompt]:
        from memkit.model.transcript import Prompt

        if isinstance(text, str) and text.strip() and self._has_person:
            yield Prompt(self.source, time, self.folder, text, refused)

    def response(self, time: str, text: object, call: str = "") -> Iterator[Response]:
        from memkit.model.transcript import Response

        if isinstance(text, str) and text.strip() and self._has_person:
            yield Response(self.source, time, self.folder, text, call)

    def call(self, time: str, id_: str, tool: str, arguments: object) -> Iterator[Response]:
        """A tool with its command or file, and never what it would write."""
        target = text_in(arguments, "command", "file_path", "filePath")
        return self.response(time, f"{tool} {target}", id_)

    @property
    def _has_person(self) -> bool:
        return not (self.state.get("subagent") or self.state.get("scripted"))

    def started(self, call: object, line: object) -> None:
        """Keep a command until a later record says how it ended."""
        if isinstance(line, str):
            self.state.setdefault("calls", {})[name_in(call)] = line

    def ended(self, call: object, time: str, failed: bool | None, output: str) -> Iterator[Command]:
        """`failed` is None for a command that was refused or cut short, or is still running."""
        from memkit.model.transcript import Command

        line = self.state.get("calls", {}).pop(name_in(call), None)
        if line and failed is not None:
            source = self.source
            yield Command(name_in(call), source, self.name, time, self.folder, line, failed, output)


def has_failed(exit_code: object) -> bool | None:
    """None if the command has not ended, or was ended by a signal."""
    return exit_code != 0 if isinstance(exit_code, int) and 0 <= exit_code < 128 else None


def count_of(usage: Mapping[str, Any], key: str) -> int:
    count = usage.get(key) or 0
    if type(count) is not int or not 0 <= count < _MOST_TOKENS:
        raise ValueError(key)
    return count


def without_cache(input: int, output: int, cache_read: int, cache_write: int = 0) -> Tokens:
    """For clients whose count of input takes in the cache."""
    from memkit.model.files.ledger import Tokens

    read = min(input, cache_read)
    write = min(input - read, cache_write)
    return Tokens(input - read - write, output, read, write)


def dollars_of(value: object) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value < 1e9 else None


def name_in(value: object) -> str:
    """A name or an id, fit to be stored."""
    return value.encode(errors="replace").decode()[:1000] if isinstance(value, str) else ""


def joined_text(content: object) -> str:
    """A message's text, which may come as a list of parts."""
    if isinstance(content, list):
        texts = (part.get("text") for part in content if isinstance(part, dict))
        return "\n\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def time_of(record: Record) -> str:
    from memkit.model.times import parse_time, stamp

    return stamp(parse_time(record["timestamp"]))


def time_from_milliseconds(milliseconds: float) -> str:
    from memkit.model.times import stamp

    if milliseconds < _EARLIEST_MILLISECONDS:
        raise ValueError("a time in another unit")
    return stamp(datetime.fromtimestamp(milliseconds / 1000, UTC))


def parsed(line: bytes) -> Record | None:
    try:
        record = json.loads(line.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
