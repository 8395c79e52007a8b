"""OpenCode."""

from __future__ import annotations

import json
import re
import sqlite3

from memkit.clients.base import Client, Dialect, PluginDialect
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
    from collections.abc import Iterable, Iterator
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
    SELECT id, id, directory FROM {table} WHERE parent_id IS NULL AND ifnull(:session, id) = id
    UNION SELECT s.id, root, folder FROM {table} s JOIN sessions ON parent_id = sessions.id)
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
_MESSAGES_2 = """
SELECT sessions.id, root, folder, m.id, m.time_created, m.time_updated, m.data, m.type
FROM sessions JOIN session_message m ON session_id = sessions.id WHERE m.time_updated >= :since
ORDER BY m.time_created, m.seq
"""
# `opencode run` has nobody to ask. In version 2 it names no agent, as the interface does.
_SCRIPTED = {
    "session": """SELECT id FROM session WHERE permission LIKE '%"question"%"plan_enter"%'""",
    "session_v2": "SELECT id FROM session_v2 WHERE agent IS NULL",
}
_REFUSAL = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)
# Any other may be an MCP tool, whose error could say the same.
_OWN_TOOLS = ("bash", "shell", "read", "edit", "write", "apply_patch", "patch")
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
        from contextlib import closing

        values = {"session": session, "since": self.state.get("updated", 0) - _OVERLAP_MILLISECONDS}
        queries = {"session": _MESSAGES if of_usage else _PARTS, "session_v2": _MESSAGES_2}
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as db:
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
            if any(re.fullmatch(r"session_v\d+", name) for name in tables - {*queries}) or (
                tables.isdisjoint(queries)
            ):
                raise ValueError("its sessions are in a form that memkit does not know")
            # After an upgrade it has both.
            for table in (name for name in queries if name in tables):
                rows = db.execute(_SESSIONS.format(table=table) + queries[table], values)
                yield from self._records(rows, _scripted(db, table), table == "session_v2")

    def _records(
        self, rows: Iterable[Any], scripted: set[str], is_second: bool
    ) -> Iterator[Record]:
        for thread, root, folder, id_, created, updated, data, role in rows:
            self.name = name_in(thread)
            self.state |= {"id": name_in(root), "folder": name_in(folder)}
            self.state |= {"subagent": thread != root, "scripted": root in scripted}
            self.state["updated"] = max(self.state.get("updated", 0), updated)
            yield {"id": id_, "created": created, "data": data, "role": role, "v2": is_second}

    def usage(self, record: Record, offset: int) -> Iterator[Request]:
        from memkit.model.text import keyword_of
        from memkit.model.transcript import Request

        message = json.loads(record["data"])
        role = keyword_of(message.get("role", record["role"]))
        if role not in ("assistant", "compaction") or not (used := message.get("tokens")):
            return
        model = message.get("modelID") or (message.get("model") or {}).get("id")
        created, tokens = message["time"]["created"], _tokens(used)
        yield Request(
            # A fork copies messages under new ids, but keeps their times.
            message=f"opencode:{created}/{tokens.total}",
            request="",
            source=self.source,
            time=time_from_milliseconds(created),
            model=name_in(model) or UNKNOWN_MODEL,
            folder=self.folder,
            tokens=tokens,
            # It writes 0 for a subscription, and for a model whose price it does not know.
            usd=dollars_of(message.get("cost")) or None,
        )

    def actions(self, record: Record) -> Iterator[Action]:
        """Version 1 has a row for each part of a message, and version 2 one for the message."""
        from memkit.model.text import keyword_of

        data, time = json.loads(record["data"]), time_from_milliseconds(record["created"])
        role = keyword_of(record["role"])
        if role == "user":
            if not data.get("synthetic") and not data.get("ignored"):
                yield from self.prompt(time, data.get("text"))
        elif role == "assistant":
            for part in data["content"] if record["v2"] else [data]:
                yield from self._part(part, part.get("id") or record["id"], time)

    def _part(self, part: Record, id_: str, time: str) -> Iterator[Action]:
        state, tool = part.get("state") or {}, part.get("tool") or part.get("name")
        if part.get("type") == "text" and not part.get("synthetic") and not part.get("ignored"):
            yield from self.response(time, part.get("text"))
        elif tool in _OWN_TOOLS and (error := state.get("error")):
            if feedback := _feedback(error):
                yield from self.call(time, id_, tool, state.get("input"))
                yield from self.prompt(time, feedback, id_)
        elif tool in ("bash", "shell") and state.get("status") == "completed":
            call = part.get("callID") or id_
            self.started(call, state["input"].get("command"))
            failed = has_failed((state.get("metadata") or {}).get("exit"))
            output = state.get("output") or state.get("content", [])[:1]
            yield from self.ended(call, time, failed, joined_text(output))


def _scripted(db: sqlite3.Connection, table: str) -> set[str]:
    try:
        return {id_ for (id_,) in db.execute(_SCRIPTED[table])}
    except sqlite3.OperationalError:  # Older versions have no such column.
        return set()


def _feedback(error: object) -> str:
    """What the person typed as they refused a call."""
    if isinstance(error, dict):
        said = (
            joined_text(error.get("message")) if error.get("type") == "permission.rejected" else ""
        )
        return "" if said.startswith("Permission denied") else said
    said = joined_text(error)
    return said.removeprefix(_REFUSAL) if said.startswith(_REFUSAL) else ""


def _tokens(used: Record) -> Tokens:
    from memkit.model.files.ledger import Tokens

    cache, output = used.get("cache") or {}, count_of(used, "output") + count_of(used, "reasoning")
    return Tokens(
        count_of(used, "input"), output, count_of(cache, "read"), count_of(cache, "write")
    )


class _Hooks(PluginDialect):
    shell_tools = (*Dialect.shell_tools, "bash", "shell")
    folder_arguments = ("workdir",)
    writing_tools = (*Dialect.writing_tools, "edit", "write", "patch")


class OpenCode(Client):
    name = program = "opencode"
    title = "OpenCode"
    folder = ".opencode"
    dialect = _Hooks()
    reader = _Transcript
    versions = ("1.19.5", "2.2.5")

    skills = (".agents/skills", ".claude/skills", ".opencode/skills")
    loads_from_home = True

    headless = ("run", "--agent", "memkit", "--title", "memkit", "--format", "json")
    headless_variables = {"MEMKIT_HEADLESS": "1"}
    headless_files = {
        "opencode.json": '{"agent": {"memkit": {"permission": {"*": "deny"}}},'
        ' "mcp": {"memkit": {"type": "local", "command": ["memkit"], "enabled": false}}}',
        # Version 2 offers one tool even so.
        ".opencode/plugins/no-tools.js": 'export default {id: "memkit-no-tools", setup: async '
        '({session}) => void await session?.hook?.("context", (one) => void (one.tools = {}))}',
    }

    def home(self, environment: Environment) -> Path:
        return environment.folder_in("XDG_CONFIG_HOME", ".config") / "opencode"

    def headless_options(self, environment: Environment) -> list[str]:
        """Version 2 would otherwise use its background service, which has another environment."""
        is_first = (self.installed_version(environment) or "1.").startswith(("0.", "1."))
        return ["--pure" if is_first else "--standalone"]

    def headless_output(self, records: list[Record], environment: Environment) -> Output:
        from memkit.model.transcript import Output

        *_, said = (record["part"]["text"] for record in records if record["type"] == "text")
        *_, step = (record["part"] for record in records if record["type"] == "step_finish")
        usd = dollars_of(step.get("cost")) or None
        return Output(joined_text(said), "", _tokens(step["tokens"]), usd)

    def transcript_places(self, environment: Environment) -> Iterable[Path]:
        data = environment.folder_in("XDG_DATA_HOME", ".local/share")
        named = [data / "opencode" / environment.get("OPENCODE_DB")]
        return sorted(
            {*data.glob("opencode/opencode*.db"), *(one for one in named if one.is_file())}
        )

    def transcripts_of(self, session: str, environment: Environment) -> Iterable[Path]:
        return self.transcript_places(environment)

    def set_up(self, target: Target) -> ClientSetup:
        from memkit.clients.config.edits import Denials, Server
        from memkit.clients.config.target import DENIAL, FOR_PEOPLE, SERVER, SPELLING, ClientSetup

        folder = target.root or self.home(target.environment)
        commented = folder / "opencode.jsonc"
        settings = commented if commented.exists() else folder / "opencode.json"
        denied = [f"{name} {word}*" for name in target.spellings for word in FOR_PEOPLE]
        ours = rf"{SPELLING} (approve|review)\*"
        own = folder / self.folder if target.root else folder
        server = {"type": "local", "command": target.server_command}
        return ClientSetup(
            Server(SERVER, settings, ["mcp", "memkit"], server, defaults={"codemode": False}),
            [
                Denials(DENIAL, settings, ["permission", "bash"], denied, ours),
                target.plugin(own / "plugins" / "memkit.js"),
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
