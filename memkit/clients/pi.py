"""pi."""

from __future__ import annotations

import re

from memkit.clients.base import Client, Dialect, PluginDialect
from memkit.clients.reader import (
    UNKNOWN_MODEL,
    Reader,
    count_of,
    dollars_of,
    has_failed,
    joined_text,
    name_in,
    time_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from pathlib import Path

    from memkit.clients.config.target import ClientSetup, Target
    from memkit.clients.reader import Record
    from memkit.environment import Environment
    from memkit.model.files.ledger import Tokens
    from memkit.model.transcript import Action, Output, Request

_EXITED = r"\s*Command exited with code (\d+)"
_SKILL = r"(?s)\A<skill name=.*?</skill>\s*"


class _Transcript(Reader):
    """A JSONL file for each session, which opens with a header."""

    client = "pi"
    usage_signs = rb'"usage"|"type": ?"session"'
    action_signs = rb'"type": ?"(?:session|custom)"|"role"'

    @staticmethod
    def recognises(record: Record) -> bool:
        return _keyword(record, "type") == "session" and "cwd" in record

    def usage(self, record: Record, offset: int) -> Iterator[Request]:
        from memkit.model.transcript import Request

        # A summary and a warming of the cache are paid for too, and are no messages.
        holder = self._placed(record).get("message") or record
        if not (used := holder.get("usage")):
            return
        model = self.state["model"] = name_in(holder.get("model")) or self.state.get("model", "")
        yield Request(
            # A fork copies entries into a new file, with their ids and times.
            message=f"pi:{name_in(record['id'])}/{name_in(record['timestamp'])}",
            request="",
            source=self.source,
            time=time_of(record),
            model=model or UNKNOWN_MODEL,
            folder=self.folder,
            tokens=_tokens(used),
            usd=_dollars(used),
        )

    def actions(self, record: Record) -> Iterator[Action]:
        if record.get("customType") == "memkit-mode":
            self.state["scripted"] = record["data"].get("scripted") is True
        if not (message := self._placed(record).get("message")):
            return
        role, time = _keyword(message, "role"), time_of(record)
        text = joined_text(message.get("content"))
        if role == "user":
            yield from self.prompt(time, re.sub(_SKILL, "", text))
        elif role == "assistant":
            yield from self.response(time, text)
            for part in message["content"]:
                if _keyword(part, "name") == "bash":
                    self.started(part["id"], part["arguments"].get("command"))
        elif role == "toolresult":
            # An error without a status is a call that was stopped.
            *_, exited = None, *re.finditer(_EXITED, text)
            failed = has_failed(exited and int(exited[1])) if message.get("isError") else False
            output = text[: exited.start()] if exited else text
            yield from self.ended(message.get("toolCallId"), time, failed, output)

    def _placed(self, record: Record) -> Record:
        if self.recognises(record):
            self.state |= {"id": name_in(record.get("id")), "folder": name_in(record["cwd"])}
        return record


def _keyword(record: Record, key: str) -> str:
    from memkit.model.text import keyword_of

    return keyword_of(record.get(key))


def _tokens(used: Record) -> Tokens:
    from memkit.model.files.ledger import Tokens

    return Tokens(*(count_of(used, key) for key in ("input", "output", "cacheRead", "cacheWrite")))


def _dollars(used: Record) -> float | None:
    """It writes 0 for a model whose price it does not know."""
    return dollars_of((used.get("cost") or {}).get("total")) or None


class _Hooks(PluginDialect):
    shell_tools = (*Dialect.shell_tools, "bash", "powershell")
    writing_tools = (*Dialect.writing_tools, "edit", "write")
    can_ask = True

    def typed(self, prompt: str) -> str:
        return re.sub(r"\A/skill:(?=memkit\b)", "/", prompt)


class Pi(Client):
    name = title = program = "pi"
    folder = ".pi"
    variable = "PI_CODING_AGENT_DIR"
    dialect = _Hooks()
    reader = _Transcript
    versions = ("1.11.0",)

    override = "AGENTS.override.md"
    skills = (".agents/skills", ".pi/skills")
    signs = (".pi",)
    loads_from_home = True

    headless = (
        *("--mode", "json", "--no-session", "--no-tools", "--no-mcp", "--no-skills"),
        *("--no-context-files", "--no-approve"),
    )
    # Not --no-extensions: the person's model may come from one.
    headless_variables = {"MEMKIT_HEADLESS": "1"}

    def home(self, environment: Environment) -> Path:
        return environment.folder_in(self.variable, ".pi/agent")

    def loaded_instructions(self, folders: Sequence[Path], environment: Environment) -> list[Path]:
        """CLAUDE.md stands in where a folder has no AGENTS.md."""
        files = super().loaded_instructions(folders, environment)
        return [*files, *(file.with_name("CLAUDE.md") for file in files if not file.is_file())]

    def headless_output(self, records: list[Record], environment: Environment) -> Output:
        from memkit.model.transcript import Output

        ended = (record["message"] for record in records if record["type"] == "message_end")
        *_, last = (message for message in ended if message["role"] == "assistant")
        used, model = last["usage"], name_in(last.get("model"))
        return Output(joined_text(last["content"]), model, _tokens(used), _dollars(used))

    def transcript_places(self, environment: Environment) -> Iterable[Path]:
        named = environment.get("PI_CODING_AGENT_SESSION_DIR")
        return [environment.path(named) if named else self.home(environment) / "sessions"]

    def set_up(self, target: Target) -> ClientSetup:
        from memkit.clients.config.target import ClientSetup

        folder = target.root / self.folder if target.root else self.home(target.environment)
        return ClientSetup(
            target.server(folder / "mcp.json", "mcpServers", exposure="direct"),
            [target.plugin(folder / "extensions" / "memkit.js"), target.skill(folder)],
        )


CLIENT = Pi()
