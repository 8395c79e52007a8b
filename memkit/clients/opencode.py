"""OpenCode."""

from __future__ import annotations

import json
import sqlite3

from memkit.clients.base import Client, Dialect
from memkit.clients.reader import (
    UNKNOWN_MODEL,
    Reader,
    count_of,
    dollars_of,
    has_failed,
    joined_text,
    name_in,
    time_from_milliseconds,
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
    from memkit.model.transcript import Action, Output, Request

# Each session with the one at the top of its parents: a subagent's belongs to that.
_SESSIONS = """
WITH RECURSIVE sessions (id, root, folder) AS (
    SELECT id, id, directory FROM session WHERE parent_id IS NULL AND ifnull(:session, id) = id
    UNION SELECT session.id, root, folder FROM session JOIN sessions ON parent_id = sessions.id)
"""
_MESSAGES = """
SELECT sessions.id, root, folder, message.id, message.time_created, message.time_updated,
    message.data, NULL
FROM sessions JOIN message ON session_id = sessions.id WHERE message.time_updated >= :since
"""
_PARTS = """
SELECT sessions.id, root, folder, part.id, message.time_created, part.time_updated,
    part.data, json_extract(message.data, '$.role')
FROM sessions JOIN part ON part.session_id = sessions.id JOIN message ON message.id = message_id
WHERE part.time_updated >= :since AND json_extract(part.data, '$.type') IN ('text', 'tool')
ORDER BY part.id
"""
# `opencode run` has nobody to ask.
_SCRIPTED = """SELECT id FROM session WHERE permission LIKE '%"question"%"plan_enter"%'"""
_REFUSAL = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)
# Any other may be an MCP tool, whose error could say the same.
_OWN_TOOLS = ("bash", "read", "edit", "write", "apply_patch")
# Rows are not always committed in the order of their times.
_OVERLAP_MILLISECONDS = 60_000


class _Transcript(Reader):
    """One SQLite database for all conversations. It is opened for reading only."""

    client = "opencode"
    file_name = r"opencode(?:-.*)?\.db"

    @staticmethod
    def reads_whole(path: Path) -> bool:
        return path.suffix == ".db"

    def records(self, session: str | None, *, of_usage: bool) -> Iterator[Record]:
        """The rows that changed since the last run, in one session or all."""
        from contextlib import closing, suppress

        since = self.state.get("updated", 0) - _OVERLAP_MILLISECONDS
        query = _SESSIONS + (_MESSAGES if of_usage else _PARTS)
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as db:
            scripted = set()
            with suppress(sqlite3.OperationalError):  # Older versions have no such column.
                scripted = {id_ for (id_,) in db.execute(_SCRIPTED)}
            rows = db.execute(query, {"session": session, "since": since})
            for thread, root, folder, id_, created, updated, data, role in rows:
                self.name = name_in(thread)
                self.state |= {"id": name_in(root), "folder": name_in(folder)}
                self.state |= {"subagent": thread != root, "scripted": root in scripted}
                self.state["updated"] = max(self.state.get("updated", 0), updated)
                yield {"id": id_, "created": created, "data": data, "role": role}

    def usage(self, record: Record, offset: int) -> Iterator[Request]:
        from memkit.model.text import keyword_of
        from memkit.model.transcript import Request

        message = json.loads(record["data"])
        if keyword_of(message.get("role")) != "assistant" or not (used := message.get("tokens")):
            return
        created, tokens = message["time"]["created"], _tokens(used)
        yield Request(
            # A fork copies messages under new ids, but keeps their times.
            message=f"opencode:{created}/{tokens.total}",
            request="",
            source=self.source,
            time=time_from_milliseconds(created),
            model=name_in(message.get("modelID")) or UNKNOWN_MODEL,
            folder=self.folder,
            tokens=tokens,
            # It writes 0 for a subscription, and for a model whose price it does not know.
            usd=dollars_of(message.get("cost")) or None,
        )

    def actions(self, record: Record) -> Iterator[Action]:
        from memkit.model.text import keyword_of

        part, time = json.loads(record["data"]), time_from_milliseconds(record["created"])
        state = part.get("state") or {}
        is_typed = not part.get("synthetic") and not part.get("ignored")
        if keyword_of(record["role"]) == "user" and is_typed:
            yield from self.prompt(time, part.get("text"))
        elif part.get("type") == "text" and is_typed:
            yield from self.response(time, part.get("text"))
        elif part.get("tool") in _OWN_TOOLS and (error := joined_text(state.get("error"))):
            if error.startswith(_REFUSAL):
                yield from self.call(time, record["id"], part["tool"], state.get("input"))
                yield from self.prompt(time, error.removeprefix(_REFUSAL), record["id"])
        elif part.get("tool") == "bash" and state.get("status") == "completed":
            call = part.get("callID") or record["id"]
            self.started(call, state["input"].get("command"))
            failed = has_failed((state.get("metadata") or {}).get("exit"))
            yield from self.ended(call, time, failed, joined_text(state.get("output")))


def _tokens(used: Record) -> Tokens:
    from memkit.model.files.ledger import Tokens

    cache, output = used.get("cache") or {}, count_of(used, "output") + count_of(used, "reasoning")
    return Tokens(
        count_of(used, "input"), output, count_of(cache, "read"), count_of(cache, "write")
    )


class _Hooks(Dialect):
    """OpenCode has no command hooks. memkit's plugin for it speaks this."""

    fields = {name: name for name in ("context", "message", "decision", "reason")}
    shell_tools = (*Dialect.shell_tools, "bash")
    folder_arguments = ("workdir",)
    reading_tools = (*Dialect.reading_tools, "read")
    writing_tools = (*Dialect.writing_tools, "edit", "write")
    longest = 20_000

    def exit_status(self, output: str, payload: Mapping[str, Any]) -> int | None:
        """The plugin sends `tool` only for a command that succeeded."""
        return 0


class OpenCode(Client):
    name = program = "opencode"
    title = "OpenCode"
    folder = ".opencode"
    dialect = _Hooks()
    reader = _Transcript

    skills = (".agents/skills", ".claude/skills", ".opencode/skills")
    loads_from_home = True

    headless = ("run", "--pure", "--agent", "memkit", "--title", "memkit", "--format", "json")
    headless_files = {"opencode.json": '{"agent": {"memkit": {"permission": {"*": "deny"}}}}'}

    def home(self, environment: Environment) -> Path:
        return environment.folder_in("XDG_CONFIG_HOME", ".config") / "opencode"

    def headless_output(self, records: list[Record], environment: Environment) -> Output:
        from memkit.model.transcript import Output

        *_, said = (record["part"]["text"] for record in records if record["type"] == "text")
        *_, step = (record["part"] for record in records if record["type"] == "step_finish")
        usd = dollars_of(step.get("cost")) or None
        return Output(joined_text(said), "", _tokens(step["tokens"]), usd)

    def transcript_places(self, environment: Environment) -> Iterable[Path]:
        data = environment.folder_in("XDG_DATA_HOME", ".local/share")
        return sorted(data.glob("opencode/opencode*.db"))

    def transcripts_of(self, session: str, environment: Environment) -> Iterable[Path]:
        return self.transcript_places(environment)

    def set_up(self, target: Target) -> ClientSetup:
        from memkit.clients.config.edits import Denials, OwnFile, Server
        from memkit.clients.config.target import DENIAL, FOR_PEOPLE, SERVER, SPELLING, ClientSetup
        from memkit.repo.files import bundled

        folder = target.root or self.home(target.environment)
        commented = folder / "opencode.jsonc"
        settings = commented if commented.exists() else folder / "opencode.json"
        denied = [f"{name} {word}*" for name in target.spellings for word in FOR_PEOPLE]
        ours = rf"{SPELLING} (approve|review)\*"
        own = folder / self.folder if target.root else folder
        plugin = bundled("plugin/hooks/opencode.js").read_text("utf-8")
        plugin = plugin.replace('["memkit"]', json.dumps(list(target.program)), 1)
        options = json.dumps(["--client", self.name, *target.hook_options])
        plugin = plugin.replace('["--client", "opencode"]', options, 1)
        server = {"type": "local", "command": target.server_command}
        return ClientSetup(
            Server(SERVER, settings, ["mcp", "memkit"], server),
            [
                Denials(DENIAL, settings, ["permission", "bash"], denied, ours),
                OwnFile("plugin", own / "plugins" / "memkit.js", plugin),
                target.skill(own),
            ],
        )

    def obstacles(
        self, root: Path, environment: Environment, setups: list[ClientSetup]
    ) -> Iterable[Obstacle]:
        from fnmatch import fnmatchcase

        from memkit.clients.config.edits import Denials
        from memkit.clients.config.target import Obstacle, table_in

        for part in (part for one in setups for part in one.parts if isinstance(part, Denials)):
            # The last rule that matches decides.
            verdicts = [
                verdict
                for tool, rules in table_in(part.file, "permission").items()
                for command, verdict in (rules if isinstance(rules, dict) else {"*": rules}).items()
                if fnmatchcase("bash", tool) and fnmatchcase("memkit approve ID", command)
            ]
            if "deny" in verdicts and verdicts[-1] != "deny":
                message = "the rule that forbids memkit approve is overridden by a later one"
                yield Obstacle(message, f'under "permission" in {part.file}, put "*" first')


CLIENT = OpenCode()
