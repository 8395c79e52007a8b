"""What is answered before the SDK loads is what the SDK would have answered."""

import json
import subprocess
import sys
import time
from io import BytesIO

import pytest

from memkit.agents.mcp.opening import Opening, open_connection
from memkit.agents.mcp.server import MemoryServer
from memkit.agents.mcp.stdio import serve
from memkit.work.sessions import list_sessions
from tests.support.commands import MEMKIT

CLIENT = {"name": "test", "version": "1"}
STATELESS = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
}


def line(method, id_=None, **params):
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    return json.dumps(message | ({} if id_ is None else {"id": id_})).encode() + b"\n"


def handshake(version="2025-06-18", client=CLIENT):
    hello = line("initialize", 0, protocolVersion=version, capabilities={}, clientInfo=client)
    return [hello, line("notifications/initialized")]


def answers(lines, *, early, read_only=False):
    """As a client that waits for each answer before it goes on."""
    sink = BytesIO()

    def source():
        for text in lines:
            before = sink.tell()
            yield text
            deadline = time.monotonic() + 20
            while b'"id"' in text and sink.tell() == before and time.monotonic() < deadline:
                time.sleep(0.005)

    sent = source()
    opening = open_connection(sent, sink, read_only=read_only) if early else Opening()
    serve(MemoryServer(read_only=read_only), opening, sent, sink)
    return [json.loads(text) for text in sink.getvalue().splitlines()]


@pytest.mark.parametrize(
    "lines",
    [
        *(
            [*handshake(version), line("tools/list", "a"), line("ping", 2)]
            for version in ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2031-01-01")
        ),
        [line("server/discover", 0, **STATELESS), line("tools/list", 1, **STATELESS)],
        [*handshake(), line("tools/call", 1, name="memory_search"), line("tools/list", 2)],
        [*handshake(client={}), line("tools/list", 1)],
        [line("tools/list", 1)],
        [b"\xff[\n", *handshake(), line("prompts/list", 1)],
    ],
)
@pytest.mark.parametrize("read_only", [False, True])
def test_the_early_answers_are_the_sdks(home, lines, read_only):
    expected = answers(lines, early=False, read_only=read_only)
    assert len(expected) >= sum(b'"id"' in text for text in lines)
    assert answers(lines, early=True, read_only=read_only) == expected


def test_the_tools_are_listed_without_the_sdk(home):
    code = "import sys; sys.modules['mcp'] = None; from memkit.__main__ import main; main()"
    sent = b"".join([*handshake(), line("tools/list", 1)])
    done = subprocess.run([sys.executable, "-c", code, "mcp"], input=sent, capture_output=True)
    assert len(json.loads(done.stdout.splitlines()[1])["result"]["tools"]) == 10


@pytest.mark.skipif(sys.platform == "win32", reason="no signal can be caught there")
def test_a_server_that_is_stopped_ends_the_session_that_it_opened(shop):
    call = line("tools/call", 1, name="memory_session", arguments={"completed": "Tracking"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*MEMKIT, "mcp"], **pipes) as server:
        server.stdin.write(b"".join([*handshake(), call]))
        server.stdin.flush()
        assert [json.loads(server.stdout.readline())["id"] for _ in range(2)] == [0, 1]
        server.terminate()
        server.wait()
    assert [session.status for session in list_sessions(shop)] == ["completed"]


def test_calls_under_way_are_answered_when_the_input_closes(shop):
    calls = [
        line("tools/call", id_, name="memory_add", arguments={"title": f"Note {id_}"})
        for id_ in (1, "two")
    ]
    # None of these may be waited for: each is answered with an error, or never.
    calls += [line("tools/call", 3), line("tools/call", 4, name="\ud800"), b'{"id": 5}\n']
    calls += [
        line("tools/call", 6, name="memory_search"),
        line("notifications/cancelled", requestId=6),
    ]
    sent = b"".join([*handshake(), *calls])
    done = subprocess.run([*MEMKIT, "mcp"], input=sent, capture_output=True, timeout=120)
    replies = [json.loads(text) for text in done.stdout.splitlines()]
    results = [reply["id"] for reply in replies if "result" in reply and reply["id"] != 6]
    assert (done.returncode, sorted(map(str, results))) == (0, ["0", "1", "two"])
    assert {"Note 1", "Note two"} <= {entry.title for entry in shop.list()}
