import os
import shutil
from contextlib import ExitStack

import pytest

from tests.support.web import Client, serving

_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")  # The quickest first.
_OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture
def serve(store):
    """Starts a server on the store, as some caller."""
    with ExitStack() as stack:
        yield lambda **caller: stack.enter_context(serving(store.path, **caller))


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def client(server):
    return Client(server.address).enter()


# Playwright keeps an event loop running in this thread, which other modules must not meet.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if not program:
        pytest.skip("chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE, env=env)
        yield browser
        browser.close()


@pytest.fixture
def open_page(browser, server):
    """Opens the page's address in a new browser profile. A script's error fails the test."""
    errors = []
    with ExitStack() as stack:

        def open_page(**options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(server.address)
            return page

        yield open_page
    assert errors == []
