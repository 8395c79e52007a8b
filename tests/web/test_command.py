import json
import signal
import socket
import subprocess
import sys
import threading
import webbrowser

import pytest

from memkit.web.server import ReviewServer
from scripts.example_store import build
from tests.support.commands import MEMKIT
from tests.support.web import Client, serving


@pytest.mark.skipif(sys.platform == "win32", reason="it is stopped by a signal")
def test_ui_prints_its_address_serves_and_stops_quietly(store):
    store.add("Tea at four", "Oolong.")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell leaves the signal ignored in what it runs in the background.
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([*MEMKIT, "ui", "--no-browser"], **pipes, **heed) as child:
        try:
            address = child.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            assert "Tea at four" in Client(address).enter().get("/memory").html
        finally:
            child.send_signal(signal.SIGINT)
        assert child.communicate() == ("", "The address works once. Press Ctrl-C to stop.\n")
    assert child.returncode == 0


def test_ui_opens_the_browser_and_says_when_it_is_read_only(run, store, monkeypatch):
    pages, serve, servers = [], ReviewServer.run, []
    started = threading.Event()

    def run_server(server):
        servers.append(server)
        started.set()
        serve(server)

    def browse(address):
        started.wait()
        try:
            pages.append(Client(address).enter().get("/"))
        finally:
            servers[0].stop()

    monkeypatch.setattr(ReviewServer, "run", run_server)
    monkeypatch.setattr(webbrowser, "open", browse)
    monkeypatch.setenv("CODEX_SANDBOX", "1")
    result = run("ui", "--json")
    assert json.loads(result.out) == {"url": servers[0].address, "read_only": True}
    assert "read-only, since this is agent:codex" in result.err
    assert "Read-only" in pages[0].html


def test_a_port_in_use_is_an_error_with_a_hint(run, store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("ui", "--port", port, "--no-browser")
    assert result.status == 2
    assert result.err.startswith(f"error: cannot listen on port {port}: ")
    assert "hint: leave --port out" in result.err


def test_the_example_store_has_something_on_every_page(home):
    with serving(build(home / "example"), folder=home / "example" / "moon-bakery") as server:
        client = Client(server.address).enter()
        for path, text in {
            "/": "Take the proposal",
            "/unreviewed": "3 unreviewed entries",
            "/memory": ">stale<",
            "/timeline": "Reject: ",
            "/work": "Build the index concurrently",
        }.items():
            assert text in client.get(path).html, path
