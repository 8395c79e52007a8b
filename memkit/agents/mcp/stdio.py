"""Handing a connection that is already open over to the SDK."""

import os
import signal
import sys
from contextlib import redirect_stdout
from itertools import chain
from typing import IO, cast

import anyio
from mcp.server.stdio import stdio_server

from memkit.agents.mcp.opening import Opening
from memkit.agents.mcp.server import MemoryServer


class _Wire:
    """Text streams on which the opening comes again, and its handshake is not answered twice."""

    def __init__(self, opening: Opening, source: IO[bytes], sink: IO[bytes]) -> None:
        self._lines = filter(None, chain([opening.handshake], opening.rest, source))
        self._sink = sink
        self._is_answered = bool(opening.handshake)

    def readline(self) -> str:
        return next(self._lines, b"").decode(errors="replace")

    def write(self, text: str) -> None:
        if self._is_answered and '"protocolVersion"' in text:
            self._is_answered = False
        else:
            self._sink.write(text.encode())
            self._sink.flush()

    def flush(self) -> None:
        """Each write has been flushed."""


def serve(server: MemoryServer, opening: Opening, source: IO[bytes], sink: IO[bytes]) -> None:
    """Serve until the client closes its end or stops this process, and then end its sessions."""

    async def run() -> None:
        wire = anyio.AsyncFile(cast("IO[str]", _Wire(opening, source, sink)))
        async with stdio_server(wire, wire) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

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
            anyio.run(run)
    finally:
        # Some clients close the input and send the signal at once.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        server.end_sessions()
        signal.signal(signal.SIGTERM, before)
