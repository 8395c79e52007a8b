"""Handing a connection that is already open over to the SDK."""

import sys
from contextlib import redirect_stdout
from itertools import chain
from typing import IO, Any, cast

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from memkit.agents.mcp.opening import Opening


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


def serve(server: Server[Any], opening: Opening, source: IO[bytes], sink: IO[bytes]) -> None:
    """Serve until the client closes its end."""

    async def run() -> None:
        wire = anyio.AsyncFile(cast("IO[str]", _Wire(opening, source, sink)))
        async with stdio_server(wire, wire) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with redirect_stdout(sys.stderr):  # A library's stray line must not reach the client.
        anyio.run(run)
