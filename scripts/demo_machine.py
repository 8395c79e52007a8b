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
            "USERPROFILE": str(self.home),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_CEILING_DIRECTORIES": str(self.home.parent),
            "GIT_AUTHOR_DATE": time,
            "GIT_COMMITTER_DATE": time,
            "MEMKIT_NOW": time,
        }

    def set_up(self, projects: dict[str, dict[str, str]]) -> None:
        """Give it a git identity and a checkout of each project."""
        self.write({".gitconfig": _GIT_SETTINGS})
        for name, files in projects.items():
            checkout = self.at(name)
            checkout.write(files)
            checkout.git("init")
            # The address is never used, but it tells memkit that two checkouts are one project.
            checkout.git("remote", "add", "origin", f"https://example.com/wren/{name}.git")
            checkout.git("add", ".")
            checkout.git("commit", "-m", f"Start {name}")

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")

    def git(self, *arguments: str) -> str:
        return _output(["git", *arguments], self.folder, self.environment())

    def memkit(self, line: str) -> str:
        """Run a command line, in this process for speed, and return all that it shows."""
        screen = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
        with (
            mock.patch.dict(os.environ, self.environment(), clear=True),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO())),
            chdir(self.folder),
            redirect_stdout(screen),
            redirect_stderr(screen),
        ):
            status = run(shlex.split(line))
        screen.seek(0)
        shown = screen.read()
        if status:
            raise Surprise(f"memkit {line} exited with {status}:\n{shown}")
        return shown


class Agent:
    """One session of Claude Code, which runs whatever `memkit setup` wrote into its settings."""

    def __init__(self, machine: Machine, session: str) -> None:
        self._machine = machine
        self._session = session
        self._transcript = machine.home / f".claude/projects/{machine.project}/{session}.jsonl"

    def hook(self, event: str, **fields: object) -> str:
        """Send an event, and return what memkit adds to the agent's context."""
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
        return json.loads(reply or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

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

    def leave(self, **usage: int) -> None:
        """End the session, with a transcript that holds its usage."""
        line = {
            "type": "assistant",
            "sessionId": self._session,
            "requestId": f"request-{self._session}",
            "cwd": str(self._machine.folder),
            "timestamp": self._machine.calendar.tick(),
            "message": {"id": self._session, "model": "claude-sonnet-4-5", "usage": usage},
        }
        self._machine.write({str(self._transcript): json.dumps(line) + "\n"})
        self.hook("SessionEnd")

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
