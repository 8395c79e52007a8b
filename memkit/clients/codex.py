"""OpenAI's Codex."""

from __future__ import annotations

import json
import re

from memkit.calls.edits import text_in
from memkit.clients.base import Client, Dialect, part_of
from memkit.clients.reader import (
    UNKNOWN_MODEL,
    Reader,
    count_of,
    has_failed,
    joined_text,
    name_in,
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

_COUNTS = ("input_tokens", "cached_input_tokens", "output_tokens", "cache_write_input_tokens")
_NONE = [0] * len(_COUNTS)
_SHELL_TOOLS = ("shell", "shell_command", "exec_command")
_EXITED = r"(?m)^(?:Exit code:|Process exited with code) (-?\d+)$"

_CALL = rb'"type": ?"(?:function|custom_tool)_call"'
_EDITOR_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_REQUEST = r"(?m)^## My request(?: for Codex)?:"
_WHY = "Only a person decides on proposals. Ask the user to run: memkit review"
_FEATURES = (
    *("apps", "code_mode_host", "browser_use", "computer_use", "goals", "hooks"),
    *("image_generation", "multi_agent", "plugins", "shell_tool", "sleep_tool", "tool_suggest"),
    *("unified_exec", "view_image"),
)


class _Transcript(Reader):
    """A rollout for each thread, a subagent's too, in a folder for each day."""

    client = "codex"
    usage_signs = rb'"(?:token_count|turn_context|session_meta|thread_settings_applied)"'
    action_signs = (
        rb'"(?:session_meta|user_message|UserMessage|CommandExecution|function_call(?:_output)?'
        rb'|agent_message|AgentMessage)"'
    )

    @staticmethod
    def recognises(record: Record) -> bool:
        return isinstance(record.get("payload"), dict)

    @staticmethod
    def of_subagents(path: Path) -> Iterator[Path]:
        """Those of a rollout's own day and of the last two, where a running thread has any."""
        from contextlib import suppress

        named = re.fullmatch(r"rollout-.*-([0-9a-f-]{36})\.jsonl", path.name)
        if not named:
            return
        days = sorted(path.parents[3].glob("[0-9]*/[0-9]*/[0-9]*")) if path.parents[3:] else []
        own = re.compile(rf'"(?:session_id|parent_thread_id)": ?"{named[1]}"'.encode())
        for day in sorted({path.parent, *days[-2:]}):
            for other in sorted(day.glob("rollout-*.jsonl")):
                with suppress(OSError), other.open("rb") as file:
                    if other != path and own.search(file.readline(4096)):
                        yield other

    def usage(self, record: Record, offset: int) -> Iterator[Request]:
        payload = self._payload(record)
        if record.get("type") == "turn_context":
            self.state["model"] = name_in(payload.get("model"))
            self.state["tier"] = name_in(payload.get("service_tier")) or self.state.get("tier")
        elif payload.get("type") == "thread_settings_applied":
            self.state["tier"] = name_in(payload["thread_settings"].get("service_tier"))
        elif payload.get("type") == "token_count" and (info := payload.get("info")):
            yield from self._step(time_of(record), info)

    def _step(self, time: str, info: Record) -> Iterator[Request]:
        from memkit.model.transcript import Request

        state = self.state
        before = state.get("total", _NONE)
        last, total = (
            [count_of(info[name], key) for key in _COUNTS] if info.get(name) else None
            for name in ("last_token_usage", "total_token_usage")
        )
        if total is None:
            total = [a + b for a, b in zip(before, last or _NONE, strict=True)]
        step = [a - b for a, b in zip(total, before, strict=True)]
        if min(step[:3]) < 0:  # The running total was reset.
            step = last or total
            state["resets"] = state.get("resets", 0) + 1
        elif last and "forked" in state and "total" not in state:
            step = last  # A fork may start from its parent's total without replaying it.
        state["total"] = total
        input, cached, output, written = step
        yield Request(
            message=f"{self.source}/{'/'.join(map(str, total[:3]))}",
            request=str(state.get("resets", "")),
            source=self.source,
            time=time,
            model=name_in(info.get("model")) or state.get("model") or UNKNOWN_MODEL,
            folder=self.folder,
            tokens=without_cache(input, output, cached, max(written, 0)),
            tier=state.get("tier") or None,
            owner=state.get("owner"),
            parent=state.get("parent"),
        )

    def actions(self, record: Record) -> Iterator[Action]:
        for action in self._actions(record, self._payload(record)):
            yield action._replace(source=self.state.get("owner") or action.source)

    def _actions(self, record: Record, payload: Record) -> Iterator[Action]:
        """Messages with the role of the user also hold context and summaries; events do not."""
        from contextlib import suppress

        kind, item = payload.get("type"), payload.get("item") or {}
        if kind == "user_message":
            yield from self.prompt(time_of(record), payload.get("message"))
        elif kind == "item_completed" and item.get("type") == "UserMessage":
            yield from self.prompt(time_of(record), joined_text(item.get("content")))
        elif kind == "agent_message":
            yield from self.response(time_of(record), payload.get("message"))
        elif kind == "item_completed" and item.get("type") == "AgentMessage":
            yield from self.response(time_of(record), joined_text(item.get("content")))
        elif kind == "item_completed" and item.get("type") == "CommandExecution":
            if item.get("source") != "user_shell":
                self.started(item["id"], _line(item["command"]))
            failed = has_failed(item.get("exit_code"))
            output = joined_text(item.get("aggregated_output"))
            yield from self.ended(item["id"], time_of(record), failed, output)
        elif kind == "function_call" and payload.get("name") in _SHELL_TOOLS:
            with suppress(ValueError):  # The model wrote them, so they need not be JSON.
                given = json.loads(payload["arguments"])
                self.started(payload["call_id"], _line(given.get("cmd") or given.get("command")))
        elif kind == "function_call_output":
            code, output = _result(joined_text(payload.get("output")))
            yield from self.ended(payload.get("call_id"), time_of(record), has_failed(code), output)

    def _payload(self, record: Record) -> Record:
        payload: Record = record.get("payload") or {}
        # A fork goes on to repeat its parent's header, so only the first one counts.
        if record.get("type") == "session_meta" and "id" not in self.state:
            id_ = self.state["id"] = name_in(payload.get("id") or payload.get("session_id"))
            self.state["folder"] = name_in(payload.get("cwd"))
            if parent := name_in(payload.get("forked_from_id")):
                self.state |= {"parent": f"codex:{parent}", "forked": time_of(record)}
            origin = payload.get("source")
            self.state["scripted"] = origin in ("exec", "mcp")
            if isinstance(origin, dict) and (subagent := origin.get("subagent")):
                spawn = subagent.get("thread_spawn", {}) if isinstance(subagent, dict) else {}
                owners = (payload.get("session_id"), (payload | spawn).get("parent_thread_id"))
                owner = next((name_in(one) for one in owners if one and one != id_), None)
                self.state |= {"subagent": True, "owner": owner and f"codex:{owner}"}
        return payload


def _line(command: object) -> object:
    import shlex

    if not isinstance(command, list):
        return command
    return command[2] if command[1:2] in (["-lc"], ["-c"]) and command[2:] else shlex.join(command)


def _result(output: str) -> tuple[object, str]:
    """The exit code and the output, which come as JSON or under a few lines of header."""
    from contextlib import suppress

    with suppress(ValueError, KeyError, TypeError):
        result = json.loads(output)
        return result["metadata"]["exit_code"], joined_text(result["output"])
    header, _, rest = output.partition("Output:\n")
    exited = re.search(_EXITED, header)
    return exited and int(exited[1]), rest


class _Hooks(Dialect):
    """It has no `follow_up`: Codex shows one as a failure that hides the answer."""

    end_seconds = 2.5

    def typed(self, prompt: str) -> str:
        has_context = prompt.lstrip().startswith(_EDITOR_CONTEXT)
        return re.split(_REQUEST, prompt)[-1] if has_context else prompt

    def shell_folder(self, arguments: object, transcript: str) -> str:
        """A hook gets only the command. The transcript has the call, as JSON or as JavaScript."""
        lines = reversed(part_of(transcript, last=True).splitlines())
        call = _payload_of(next((line for line in lines if re.search(_CALL, line[:400])), b""))
        code = text_in(call, "arguments", "input")
        folders = re.findall(r"""\bworkdir["']?\s*:\s*["'`]([^"'`$]+)["'`]""", code)
        commands = re.findall(r"""\b(?:cmd|command)["']?\s*:""", code)
        # A script may run several commands, and nothing says which of them this is.
        is_clear = len(set(folders)) == 1 and len(folders) == len(commands)
        return folders[0].replace("\\\\", "\\") if is_clear else ""

    def exit_status(self, output: str, payload: Mapping[str, Any]) -> int | None:
        """A hook gets only the output, but the command is in the transcript by then."""
        call = text_in(payload, "tool_use_id").encode()
        lines = reversed(part_of(text_in(payload, "transcript_path"), last=True).splitlines())
        items = (_payload_of(line).get("item") for line in lines if call and call in line)
        code = next((item.get("exit_code") for item in items if isinstance(item, dict)), None)
        return code if isinstance(code, int) else None

    def is_attended(self, transcript: str, environment: Environment) -> bool | None:
        source = _payload_of(part_of(transcript, last=False).partition(b"\n")[0]).get("source")
        return source in ("cli", "vscode") if source else None


def _payload_of(line: bytes) -> dict[str, object]:
    try:
        return dict(json.loads(line)["payload"])
    except (ValueError, LookupError, TypeError):
        return {}


class Codex(Client):
    name = program = "codex"
    title = "Codex"
    folder = ".codex"
    variable = "CODEX_HOME"
    dialect = _Hooks()
    reader = _Transcript
    versions = ("0.177.3",)

    signs = ("AGENTS.md", ".codex")
    override = "AGENTS.override.md"
    limit: int = 32 * 1024
    loads_from_home = True

    headless = (
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
        *(f"-cfeatures.{name}=false" for name in _FEATURES),
        *("-cweb_search=disabled", "-cagents.enabled=false", "-cproject_doc_max_bytes=0"),
    )

    def cautions(self, file: Path, name: str, text: str) -> Iterable[str]:
        if file.name in self.instructions:
            if len(text.encode(errors="replace")) > self.limit:
                yield f"codex reads only the first {self.limit >> 10} KiB of {name}"
            if file.with_name("AGENTS.override.md").exists():
                yield f"codex reads AGENTS.override.md in place of {name}"

    def transcript_places(self, environment: Environment) -> Iterable[Path]:
        return [self.home(environment) / name for name in ("sessions", "archived_sessions")]

    def headless_output(self, records: list[Record], environment: Environment) -> Output:
        from memkit.clients.config.target import table_in
        from memkit.model.transcript import Output

        items = (record.get("item") or {} for record in records)
        *_, said = (item["text"] for item in items if item.get("type") == "agent_message")
        input, cached, output, written = (count_of(records[-1]["usage"], key) for key in _COUNTS)
        model = name_in(table_in(self.home(environment) / "config.toml").get("model"))
        return Output(joined_text(said), model, without_cache(input, output, cached, written))

    def headless_options(self, environment: Environment) -> list[str]:
        """Codex has no switch for all of its MCP servers, only one for each."""
        import tomllib

        from memkit.model.errors import StateError

        path = self.home(environment) / "config.toml"
        try:
            servers = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("mcp_servers", {})
        except FileNotFoundError:
            return []
        except (OSError, ValueError) as error:
            raise StateError(f"{path} cannot be read: {error}") from None
        return [f"-cmcp_servers.{name}.enabled=false" for name in servers]

    def mcp_caller(self, meta: Mapping[str, Any]) -> tuple[str, str] | None:
        turn, thread = meta.get("x-codex-turn-metadata"), meta.get("threadId")
        if session := (turn.get("session_id") if isinstance(turn, dict) else None) or thread:
            subagent = thread if thread and thread != session else ""
            return f"codex:{session}", f"codex:{session}{subagent}"
        return None

    def set_up(self, target: Target) -> ClientSetup:
        import shlex

        from memkit.clients.config.edits import MARK, OwnFile, TrustRecords
        from memkit.clients.config.target import DENIAL, FOR_PEOPLE, ClientSetup

        home = self.home(target.environment)
        folder = target.root / self.folder if target.root else home
        rules = "".join(
            f"prefix_rule(\n    pattern = {json.dumps([*name, FOR_PEOPLE], ensure_ascii=False)},\n"
            f'    decision = "forbidden",\n    justification = "{_WHY}",\n)\n'
            for name in map(shlex.split, target.spellings)
        )
        trust = ", and reads a project's settings only if you trust the project"
        note = "Codex runs new hooks once you have accepted them with /hooks"
        config, hooks = folder / "config.toml", folder / "hooks.json"
        return ClientSetup(
            target.server(config, "mcp_servers", default_tools_approval_mode="approve"),
            [
                TrustRecords("trust in its hooks", home / "config.toml", ["hooks", "state"], hooks),
                target.hooks(hooks),
                OwnFile(DENIAL, folder / "rules" / "memkit.rules", f"# {MARK}.\n{rules}"),
                target.skill((target.root or target.environment.home) / ".agents"),
            ],
            [note + trust if target.root else note],
        )

    def has_plugin(self, root: Path, environment: Environment) -> bool:
        from memkit.clients.config.target import enables_plugin

        return enables_plugin(self._settings(root, environment), "plugins")

    def obstacles(
        self, root: Path, environment: Environment, setups: list[ClientSetup]
    ) -> Iterable[Obstacle]:
        from memkit.clients.config.edits import TrustRecords, value_at
        from memkit.clients.config.target import Obstacle, switched_off, table_in

        files = self._settings(root, environment)
        yield from switched_off(files, "features.hooks", False)
        yield from switched_off(files, "mcp_servers.memkit.enabled", False, "the MCP server is")
        records = table_in(files[0], "hooks", "state")
        parts = (part for one in setups for part in one.parts if isinstance(part, TrustRecords))
        keys = [key for part in parts for key in part.keys_of_hooks()]
        if not setups:
            keys = [key for key in records if key.startswith("memkit@")] or [""]
        if not all(value_at(records, [key, "trusted_hash"]) for key in keys):
            message = "its hooks are untrusted, so they do not run"
            yield Obstacle(message, "accept them in Codex: /hooks")
        if any(value_at(records, [key, "enabled"]) is False for key in keys):
            yield Obstacle("some of its hooks are disabled", "enable them in Codex: /hooks")

    def _settings(self, root: Path, environment: Environment) -> list[Path]:
        return [folder / "config.toml" for folder in (self.home(environment), root / self.folder)]


CLIENT = Codex()
