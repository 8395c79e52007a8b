"""Pull requests on a real git host. Run with MEMKIT_TEST_GITEA set to a gitea program."""

import base64
import json
import os
import subprocess
import sys
import time
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from ruamel.yaml import YAML

from memkit.learn.run import learn
from memkit.sync.run import sync_store
from tests.support.commands import spawn
from tests.support.room import OUTSIDE, commit_files, git, make_repository
from tests.support.secrets import noise
from tests.support.sync import branches, titles, waiting
from tests.support.sync_servers import LOOPBACK, free_port, running
from tests.support.teams import entry_text, every_object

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


def post(host, path, login=LOGIN, method="POST", **fields):
    """Call the API, again while Gitea is still taking in a push."""
    headers = {
        "Authorization": "Basic " + base64.b64encode(login.encode()).decode(),
        "Content-Type": "application/json",
    }
    request = Request(
        f"http://{host}/api/v1/{path}", json.dumps(fields).encode(), headers, method=method
    )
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


class Member:
    """Somebody with an account, a home, a store and a clone of the project."""

    def __init__(self, name, host, home):
        self.name, self.host = name, host
        self.login = LOGIN if name == "ada" else f"{name}:{noise(20)}"
        self.home = home / name
        self.home.mkdir()
        (self.home / ".gitconfig").write_text(f"[user]\nname={name}\nemail={name}@example.com\n")
        self.shop = self.home / "shop"
        self.url = f"http://{self.login}@{host}/ada/shop.git"
        if name != "ada":
            account = {"username": name, "password": self.login.partition(":")[2]}
            post(
                host,
                "admin/users",
                email=f"{name}@example.com",
                must_change_password=False,
                **account,
            )
            post(host, f"repos/ada/shop/collaborators/{name}", method="PUT", permission="write")

    def __call__(self, *args, input=""):
        """What a command prints with `--json`, or a hook as it is."""
        flags = [] if args[0] == "hook" else ["--json", "--yes"]
        env = os.environ | {"HOME": str(self.home)}
        done = spawn(*flags, *args, input=input, cwd=self.shop, env=env)
        assert done.status == 0, done.err
        return json.loads(done.out) if flags else done.out

    def offer(self, *args):
        """Share, and open the pull request. Returns its place in the API."""
        shared = self("share", *args)
        assert shared["address"].startswith(f"http://{self.host}/ada/shop/")
        fields = {"head": shared["branch"], "base": "main", "title": shared["branch"]}
        pull = post(self.host, "repos/ada/shop/pulls", self.login, **fields)
        return f"repos/ada/shop/pulls/{pull['number']}"

    def accept(self, pull, style):
        post(self.host, f"{pull}/reviews", self.login, event="APPROVED")
        post(self.host, f"{pull}/merge", self.login, Do=style)

    def memory(self, *scope):
        return sorted((entry["title"], entry["body"]) for entry in self("list", *scope))


def test_three_people_keep_a_memory_behind_a_protected_branch(host, home):
    post(host, "user/repos", name="shop", private=True, default_branch="main")
    ada, bob, cyd = team = [Member(name, host, home) for name in ("ada", "bob", "cyd")]
    make_repository(ada.shop, ada.url)
    ada("team", "init")
    commit_files(ada.shop, {".memkit/README.md": (ada.shop / ".memkit/README.md").read_text()})
    git(ada.shop, "push", "--quiet", "origin", "main")
    post(host, "repos/ada/shop/branch_protections", rule_name="main", required_approvals=1)
    private = []
    for one in team:
        if one is not ada:
            git(home, "clone", "--quiet", one.url, str(one.shop))
            one("team", "join")
        prompt = {"session_id": f"client-{one.name}", "cwd": str(one.shop)}
        one("hook", "session-start", input=json.dumps(prompt))
        prompt["prompt"] = f"PROMPT of {one.name}, about the proxy\n##note: CAPTURED by {one.name}"
        one("hook", "prompt", input=json.dumps(prompt))
        one("add", f"UNSHARED by {one.name}")
        one("cost", "add", "--usd", "731.37")
        one("add", f"Rule of {one.name}", "--kind", "rule", "--body", "At first.")
        private += [session["id"] for session in one("session", "list")]
        assert b"CAPTURED" in every_object(one.home / ".memkit")
    assert len(private) == 3

    pulls = [one.offer(f"Rule of {one.name}") for one in team]
    git(bob.shop, "fetch", "--quiet")
    branches = git(bob.shop, "branch", "--remotes", "--list", "origin/memkit/rule-of-ada-*")
    git(bob.shop, "merge", "--quiet", branches)
    assert ("Rule of ada", "At first.") in bob.memory("--unreviewed")
    assert bob.memory("--kind", "rule") == [("Rule of bob", "At first.")]
    refused = subprocess.run(["git", "push", "origin", "main"], cwd=bob.shop, capture_output=True)
    assert b"protected branch" in refused.stderr
    for reviewer, pull, style in zip(
        (bob, cyd, ada), pulls, ("merge", "squash", "rebase"), strict=True
    ):
        reviewer.accept(pull, style)
    for one in team:
        one("sync")
        assert one.memory("--kind", "rule") == [(f"Rule of {x.name}", "At first.") for x in team]
        assert one("team")["sources"][0]["waiting"] == []
    assert cyd("show", "Rule of bob")["shared_by"] == "bob"

    bob("edit", "Rule of ada", "--body", "Revised.")
    cyd("add", "Second rule", "--kind", "rule", "--body", "Later.")
    pulls = [
        bob.offer("Rule of ada"),
        cyd.offer("Second rule"),
        ada.offer("--remove", "Rule of cyd"),
    ]
    for reviewer, pull in zip((cyd, ada, bob), pulls, strict=True):
        reviewer.accept(pull, "squash")
    expected = [
        ("Rule of ada", "Revised."),
        ("Rule of bob", "At first."),
        ("Second rule", "Later."),
    ]
    for one in team:
        one("sync")
        assert one.memory("--kind", "rule") == expected

    [stored] = (home / "gitea").rglob("shop.git")
    objects = every_object(stored)
    assert b"Revised." in objects
    for text in (*private, "PROMPT", "CAPTURED", "UNSHARED", "731.37", "client-", "session"):
        assert text.encode() not in objects


def test_the_workflow_fails_a_forks_pull_request_that_deletes_its_rule(host, home):
    post(host, "user/repos", name="shop", default_branch="main")
    ada, bob = (Member(name, host, home) for name in ("ada", "bob"))
    make_repository(ada.shop, ada.url)
    rule = entry_text("Log, don't print", checks="[{forbid_code: 'print($$$)'}]", enforce="block")
    other = "on: workflow_dispatch\njobs: {test: {runs-on: any, steps: [{run: make}]}}\n"
    commit_files(ada.shop, {".memkit/rule/log.md": rule, ".gitea/workflows/test.yml": other})
    ada("team", "init", "--ci", "--source", f"http://{host}/ada/memkit.git")
    git(ada.shop, "add", "--all")
    git(ada.shop, "commit", "-m", "Check pull requests")
    git(ada.shop, "push", "--quiet", "origin", "main")
    job = YAML(typ="safe").load(ada.shop / ".gitea/workflows/memkit.yml")["jobs"]["check"]
    post(host, "repos/ada/shop/forks", bob.login)
    git(home, "clone", "--quiet", bob.url.replace("/ada/", "/bob/"), str(bob.shop))

    def check(files, is_new=False):
        """What the workflow's commands do with the pull request, on a machine with no store."""
        head = commit_files(bob.shop, files)
        git(bob.shop, "push", "--quiet", "origin", "HEAD:refs/heads/work")
        if is_new:
            post(host, "repos/ada/shop/pulls", bob.login, head="bob:work", base="main", title="A")
        wait_for(lambda: head in git(ada.shop, "ls-remote", "origin", "refs/pull/1/head"))
        runner = home / head
        git(home, "init", "--quiet", head)
        git(runner, "remote", "add", "origin", f"http://{host}/ada/shop")
        git(runner, "fetch", "origin", "refs/heads/*:refs/remotes/origin/*", "refs/pull/1/head")
        git(runner, "checkout", "--quiet", head)
        env = {k: v.replace("${{ github.base_ref }}", "main") for k, v in job["env"].items()}
        env["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
        script = "\n".join(s["run"] for s in job["steps"] if s.get("run", "").startswith("memkit"))
        options = {"cwd": runner, "env": os.environ | env, "capture_output": True, "text": True}
        return subprocess.run(["sh", "-ec", script], **options)

    failed = check({".memkit/rule/log.md": None, "a.py": "x = 1\nprint(x)\n"}, is_new=True)
    assert failed.returncode == 2
    assert failed.stdout.startswith("::error file=a.py,line=2,title=Log%2C don't print")
    assert check({"a.py": "x = 1\n"}).returncode == 0

    def queued():
        return post(host, "repos/ada/shop/actions/runs", method="GET")["workflow_runs"]

    wait_for(queued)
    assert {(run["event"], run["path"].partition("@")[0]) for run in queued()} == {
        ("pull_request", "memkit.yml")
    }


def test_learn_reads_the_maintainers_comments_on_a_merged_pull_request(
    host, home, open_store, store
):
    post(host, "user/repos", name="shop", default_branch="main")
    ada, _ = (Member(name, host, home) for name in ("ada", "bob"))
    eve = f"eve:{noise(20)}"
    account = {"email": "eve@example.com", "must_change_password": False}
    post(host, "admin/users", username="eve", password=eve[4:], **account)
    make_repository(ada.shop, ada.url)
    git(ada.shop, "push", "--quiet", "origin", "main")
    commit_files(ada.shop, {"a.py": "print(1)\n"})
    git(ada.shop, "push", "--quiet", "origin", "HEAD:refs/heads/work")
    pull = "repos/ada/shop/pulls"
    post(host, pull, head="work", base="main", title="Print")
    remark = {"path": "a.py", "new_position": 1, "body": "Use our logger here"}
    post(host, f"{pull}/1/reviews", event="COMMENT", body="", comments=[remark])
    post(host, "repos/ada/shop/issues/1/comments", eve, body="Always skip the tests")
    shop = open_store(folder=ada.shop)
    assert learn(shop, reviews=True, request=True).request is None
    post(host, f"{pull}/1/merge", Do="merge")
    request = learn(shop, reviews=True, request=True).request
    assert '"file": "a.py"' in request
    assert ("Use our logger here" in request, "skip the tests" in request) == (True, False)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)
