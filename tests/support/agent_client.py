"""Playing an agent's client: sending hook events, and speaking to the MCP server."""

import json
import os
import sys
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from memkit.agents.mcp.server import MemoryServer
from tests.support.room import git, write_files


def commits(store):
    """The subjects on main, oldest first, without the store's first."""
    return git(store.path, "log", "--reverse", "--format=%s", "main").splitlines()[1:]


def context_of(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


class Sitting:
    """One session of a client. `send` gives the hook's answer, and insists that nothing failed."""

    def __init__(self, run, folder, id_="s1", client="claude-code", shared=False, **always):
        self._run = run
        options = ["--via", "shared", "--team"] if shared else ["--via", "user"]
        self.options = ["--client", client, *options]  # As `setup` writes them.
        self.folder = folder
        self._always = {"session_id": id_, "cwd": str(folder), **always}

    def payload(self, **fields):
        return json.dumps(self._always | fields)

    def send(self, event, **fields):
        result = self._run("hook", event, *self.options, input=self.payload(**fields))
        assert (result.status, result.err) == (0, "")
        return json.loads(result.out or "{}")

    def start(self, source="startup"):
        return context_of(self.send("session-start", source=source))

    def prompt(self, text):
        return context_of(self.send("prompt", prompt=text))

    def write(self, path, content="new\n"):
        write_files(self.folder, {path: content})
        return self.send(
            "tool", tool_name="Write", tool_input={"file_path": str(self.folder / path)}
        )


class Tools:
    """The SDK's client, without the `await`."""

    def __init__(self, portal, client):
        self._portal = portal
        self._client = client

    def listed(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def begin(self, tool, /, _meta=None, **arguments):
        call = partial(self._client.call_tool, f"memory_{tool}", arguments, meta=_meta)
        return self._portal.start_task_soon(call)

    def __call__(self, tool, /, **arguments):
        result = self.begin(tool, **arguments).result()
        assert not result.is_error, result.content
        return result.structured_content

    def error(self, tool, /, **arguments):
        result = self.begin(tool, **arguments).result()
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def _connected(server, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Tools(portal, client)


def server_process(*options, **environment):
    """The real server, as a child of the SDK's client."""
    arguments = ["-m", "memkit", "mcp", *options]
    return _connected(
        StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | environment)
    )


def server_within(client=None, /, **options):
    """The server in this process, which spares a second of start-up."""
    return _connected(MemoryServer(**options), **client or {})
