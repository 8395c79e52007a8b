"""Pull requests on a real git host. Run with MEMKIT_TEST_GITEA set to a gitea program."""

import base64
import json
import os
import subprocess
import time
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from memkit.sync.run import sync_store
from tests.support.room import OUTSIDE
from tests.support.secrets import noise
from tests.support.sync import branches, titles, waiting
from tests.support.sync_servers import LOOPBACK, free_port, running

GITEA = OUTSIDE.get("MEMKIT_TEST_GITEA")
LOGIN = f"ada:{noise(20)}"
SETTINGS = """\
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = {host}
HTTP_PORT = {port}
ROOT_URL = http://{host}:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""

pytestmark = pytest.mark.skipif(not GITEA, reason="set MEMKIT_TEST_GITEA to a gitea program")


@pytest.fixture
def host(home, monkeypatch):
    """The address of a Gitea with the user ada."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file:http")
    folder, port = home / "gitea", free_port()
    folder.mkdir()
    (folder / "app.ini").write_text(SETTINGS.format(host=LOOPBACK, port=port))
    gitea = [GITEA, "--work-path", folder, "--config", folder / "app.ini"]
    user = ["--username", "ada", "--password", LOGIN[4:], "--email", "ada@example.com"]
    options = {"env": os.environ | {"HOME": str(folder)}, "cwd": folder}
    for args in (["migrate"], ["admin", "user", "create", "--admin", *user]):
        subprocess.run([*gitea, *args], check=True, capture_output=True, **options)
    with running([*gitea, "web"], port, folder / "output", **options):
        yield f"{LOOPBACK}:{port}"


def post(host, path, **fields):
    """Call the API, again while Gitea is still taking in a push."""
    headers = {
        "Authorization": "Basic " + base64.b64encode(LOGIN.encode()).decode(),
        "Content-Type": "application/json",
    }
    request = Request(f"http://{host}/api/v1/{path}", json.dumps(fields).encode(), headers)
    for tries_left in reversed(range(120)):
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
                return json.loads(response.read() or "{}")
        except HTTPError as error:
            if not tries_left or error.code not in (404, 405):
                pytest.fail(error.read().decode())
            time.sleep(0.5)
    return None


def test_a_pull_request_counts_as_approval_by_merge_and_by_squash(store, agent, host):
    post(host, "user/repos", name="memory", private=True, default_branch="main")
    sync_store(store, remote=f"http://{LOGIN}@{host}/ada/memory.git")
    for style in ("merge", "squash"):
        offer = agent.add(f"Rule by {style}", "Always.", kind="rule")
        store.add(f"Note before {style}", "So that main has moved on.")
        sync_store(store)
        [branch] = branches(store.path)
        pull = post(host, "repos/ada/memory/pulls", head=branch, base="main", title="A rule")
        merge = f"repos/ada/memory/pulls/{pull['number']}/merge"
        post(host, merge, Do=style, delete_branch_after_merge=style == "squash")
        sync_store(store)
        assert store.get(offer.proposal).status == "approved"
        assert store.get(offer.id).approved_by == "human:ada"
        assert f"Rule by {style}" in titles(store)
        assert (waiting(store), branches(store.path)) == ([], [])
        assert "proposal/" not in store.git.text("ls-remote", "--heads")
