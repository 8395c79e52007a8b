"""Handing a connection that is already open over to the SDK."""

import os
import signal
import sys
from contextlib import redirect_stdout
from itertools import chain
from typing import IO, cast

import anyio
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from memkit.agents.mcp.opening import Opening
from memkit.agents.mcp.server import MemoryServer


class _Wire:
    """Text streams on which the opening comes again."""

    def __init__(self, opening: Opening, source: IO[bytes], sink: IO[bytes]) -> None:
        self._lines = filter(None, chain([opening.handshake], opening.rest, source))
        self._sink = sink

    def readline(self) -> str:
        return next(self._lines, b"").decode(errors="replace")

    def write(self, text: str) -> None:
        self._sink.write(text.encode())

    def flush(self) -> None:
        self._sink.flush()


def serve(server: MemoryServer, opening: Opening, source: IO[bytes], sink: IO[bytes]) -> None:
    """Serve until the client closes its end or stops this process, and then end its sessions."""

    def stop(*_: object) -> None:
        # No exception could end the thread that waits for input.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        try:
            server.end_sessions()
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

    before = signal.signal(signal.SIGTERM, stop)
    try:
        with redirect_stdout(sys.stderr):  # A library's stray line must not reach the client.
            anyio.run(_relay, server, _Wire(opening, source, sink), bool(opening.handshake))
    finally:
        # Some clients close the input and send the signal at once.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        server.end_sessions()
        signal.signal(signal.SIGTERM, before)


async def _relay(server: MemoryServer, wire: _Wire, is_greeted: bool) -> None:
    """Pass messages on, less a second answer to the handshake.

    The SDK drops the answers that are due when its input ends, even to a write that has been made.
    So it sees that end only once every call has been answered or cancelled.
    """
    to_server, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, from_server = anyio.create_memory_object_stream[SessionMessage]()
    due: set[str] = set()
    file = anyio.AsyncFile(cast("IO[str]", wire))

    async def pass_requests() -> None:
        async with from_client, to_server:
            async for item in from_client:
                match getattr(item, "message", None):
                    case types.JSONRPCRequest(method="tools/call", id=id_):
                        due.add(str(id_))
                    case types.JSONRPCNotification(
                        method="notifications/cancelled", params={"requestId": id_}
                    ):
                        due.discard(str(id_))
                await to_server.send(item)
            while due:
                await anyio.sleep(0.01)

    async def pass_answers() -> None:
        async with from_server, to_client:
            if is_greeted:  # The SDK answers a handshake before it reads on.
                await from_server.receive()
            async for item in from_server:
                await to_client.send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    due.discard(str(item.message.id))

    async with (
        stdio_server(file, file) as (from_client, to_client),
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(pass_requests)
        tasks.start_soon(pass_answers)
        await server.run(incoming, outgoing, server.create_initialization_options())
