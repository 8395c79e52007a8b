"""A pretend machine: a sealed home, in which a person types commands and an agent's client runs."""

import io
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from memkit.cli.main import run
from memkit.model.times import stamp

_KEPT = ("PATH", "PYTHONPATH", "TMPDIR", "SYSTEMROOT")
_GIT_SETTINGS = """\
[user]
name = Wren Example
email = wren@example.com
[init]
defaultBranch = main
"""


class Surprise(Exception):
    """A step did not end as the story says."""


class Calendar:
    """The story's clock, which every step moves on."""

    def __init__(self, end: datetime) -> None:
        self._end = end.replace(hour=9, minute=0, second=0, microsecond=0)
        self.turn_to(1)

    def turn_to(self, day: int) -> None:
        """Day 14 is yesterday, so that nothing in the store lies in the future."""
        self._time = self._end - timedelta(days=15 - day)

    def tick(self) -> str:
        self._time += timedelta(minutes=3)
        return stamp(self._time)


class Machine(NamedTuple):
    """A home folder, with a shell that stands in one of its projects."""

    home: Path
    calendar: Calendar
    project: str = ""

    @property
    def folder(self) -> Path:
        return self.home / self.project

    @property
    def store(self) -> Path:
        return self.home / ".memkit"

    def at(self, project: str) -> "Machine":
        return self._replace(project=project)

    def environment(self) -> dict[str, str]:
        """Nothing of the real user's gets in: no home, store, git settings or agent."""
        time = self.calendar.tick()
        return {name: os.environ[name] for name in _KEPT if name in os.environ} | {
            "HOME": str(self.home),
            "HF_HUB_OFFLINE": "1",
            "USERPROFILE": str(self.home),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_CEILING_DIRECTORIES": str(self.home.parent),
            "GIT_AUTHOR_DATE": time,
            "GIT_COMMITTER_DATE": time,
            "MEMKIT_NOW": time,
            "MEMKIT_ACTOR": "human:wren-example",
        }

    def check_out(self, files: dict[str, str]) -> None:
        """Make its project a git repository with these files."""
        self.at("").write({".gitconfig": _GIT_SETTINGS})
        self.write(files)
        self.git("init")
        self.git("add", ".")
        self.git("commit", "-m", f"Start {self.project}")

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")

    def git(self, *arguments: str) -> str:
        return _output(["git", *arguments], self.folder, self.environment())

    def memkit(self, line: str, status: int = 0) -> str:
        """Run a command line, in this process for speed, and return all that it shows."""
        screen = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
        with (
            mock.patch.dict(os.environ, self.environment(), clear=True),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO())),
            chdir(self.folder),
            redirect_stdout(screen),
            redirect_stderr(screen),
        ):
            exited = run(shlex.split(line))
        screen.seek(0)
        shown = screen.read()
        if exited != status:
            raise Surprise(f"memkit {line} exited with {exited}:\n{shown}")
        return shown


class Agent:
    """One session of Claude Code, which runs whatever `memkit setup` wrote into its settings."""

    def __init__(self, machine: Machine, session: str) -> None:
        self._machine = machine
        self._session = session
        self._transcript = machine.home / f".claude/projects/{machine.project}/{session}.jsonl"

    def hook(self, event: str, **fields: object) -> str:
        """Send an event, and return what memkit tells the agent."""
        (group,) = self._settings(".claude/settings.json")["hooks"][event]
        (hook,) = group["hooks"]
        payload = fields | {
            "hook_event_name": event,
            "session_id": self._session,
            "cwd": str(self._machine.folder),
            "transcript_path": str(self._transcript),
        }
        command = [*shlex.split(hook["command"]), *hook.get("args", ())]
        reply = _output(command, self._machine.folder, self._environment(), json.dumps(payload))
        answer = json.loads(reply or "{}").get("hookSpecificOutput", {})
        if decision := answer.get("permissionDecision"):
            return f"{decision}: {answer['permissionDecisionReason']}"
        return answer.get("additionalContext", "")

    def run(self, command: str) -> str:
        """Ask to run a shell command, as the client does before it runs one."""
        return self.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def edit(self, path: str, text: str) -> str:
        self._machine.write({path: text})
        written = {"file_path": str(self._machine.folder / path)}
        return self.hook("PostToolUse", tool_name="Write", tool_input=written)

    @contextmanager
    def tools(self) -> Iterator[Any]:
        """Start the MCP server, and give a function that calls one of its tools."""
        entry = self._settings(".claude.json")["mcpServers"]["memkit"]
        server = StdioServerParameters(
            command=entry["command"],
            args=entry["args"],
            env=self._environment() | entry.get("env", {}),
            cwd=self._machine.folder,
        )
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(Client(server)) as client,
        ):

            def call(tool: str, **arguments: object) -> Any:
                result = portal.call(client.call_tool, tool, arguments)
                if result.is_error:
                    raise Surprise(f"{tool} failed: {result.content}")
                return result.structured_content

            yield call

    def was_corrected(self, command: str, prompt: str) -> None:
        """Leave a command and the answer to it in the transcript, as before memkit was set up."""
        call = {"type": "tool_use", "id": "call", "name": "Bash", "input": {"command": command}}
        self._log("assistant", {"content": [call]})
        self._log("user", {"content": [{"type": "tool_result", "tool_use_id": "call"}]})
        self._log("user", {"content": prompt})

    def leave(self, **usage: int) -> None:
        """End the session, with a transcript that holds its usage."""
        self._log("assistant", {"id": self._session, "model": "claude-sonnet-4-5", "usage": usage})
        self.hook("SessionEnd")

    def _log(self, role: str, message: dict[str, object]) -> None:
        line = {
            "type": role,
            "sessionId": self._session,
            "requestId": f"request-{self._session}",
            "cwd": str(self._machine.folder),
            "timestamp": self._machine.calendar.tick(),
            "message": message,
        }
        self._transcript.parent.mkdir(parents=True, exist_ok=True)
        with self._transcript.open("a", encoding="utf-8") as transcript:
            print(json.dumps(line), file=transcript)

    def _settings(self, name: str) -> Any:
        return json.loads((self._machine.home / name).read_text(encoding="utf-8"))

    def _environment(self) -> dict[str, str]:
        return self._machine.environment() | {
            "CLAUDECODE": "1",
            "CLAUDE_CODE_ENTRYPOINT": "cli",
            "CLAUDE_PROJECT_DIR": str(self._machine.folder),
        }


def _output(command: list[str], folder: Path, environment: dict[str, str], text: str = "") -> str:
    done = subprocess.run(
        command, cwd=folder, env=environment, input=text, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise Surprise(f"{shlex.join(command)} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout
