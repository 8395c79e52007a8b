"""Timing one process, or one call to a running MCP server."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

# A child's peak memory starts at its parent's, so a process that holds nothing starts it.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Failed(Exception):
    """What was timed did not do its work."""


class Timing(NamedTuple):
    """`megabytes` is the peak of the largest process, git's included."""

    seconds: float
    megabytes: float | None
    output: str


def timed(command: Sequence[str], input: str = "", *, may_fail: bool = False) -> Timing:
    stopwatch = [sys.executable, "-S", "-c", _STOPWATCH, *command]
    done = subprocess.run(stopwatch, input=input, capture_output=True, text=True)
    if done.returncode and not may_fail:
        raise Failed(" ".join(done.stderr.split())[:300])
    seconds, peak = done.stderr.split()[-2:]
    return Timing(float(seconds), int(peak) * _MAXRSS_BYTES / 1e6, done.stdout + done.stderr)


def floor() -> float:
    """F: what any Python command line with a database pays before it starts."""
    return timed([sys.executable, "-c", "import click, json, sqlite3"]).seconds


class Server:
    """An MCP server on pipes. The SDK's client is left out, so that only the server is timed."""

    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True, bufsize=1
        )
        self._ids = count()
        client = {"name": "bench", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def call(self, tool: str, arguments: dict[str, str]) -> Timing:
        start = time.perf_counter()
        result = self._ask("tools/call", name=tool, arguments=arguments)
        return Timing(time.perf_counter() - start, None, json.dumps(result))

    def list_tools(self) -> str:
        return json.dumps(self._ask("tools/list"))

    def close(self) -> None:
        self._child.communicate()

    def _send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._child.stdin)

    def _ask(self, method: str, **params: Any) -> Any:
        self._send(id=next(self._ids), method=method, params=params)
        line = next((line for line in self._child.stdout if "id" in json.loads(line)), "")
        result = json.loads(line or "{}").get("result")
        if result is None or result.get("isError"):
            raise Failed(line.strip()[:300] or "the server has ended")
        return result


def timed_start(command: Sequence[str]) -> Timing:
    """From starting an MCP server until it has listed its tools."""
    start = time.perf_counter()
    server = Server(command)
    try:
        tools = server.list_tools()
        return Timing(time.perf_counter() - start, None, tools)
    finally:
        server.close()
