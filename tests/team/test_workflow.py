"""The workflow of `team init --ci`, and the hooks for the pre-commit framework."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from memkit.team.workflow import installed_from
from tests.support.room import CHECKOUT, commit_files, git, make_repository, write_files
from tests.support.teams import clone, entry_text, make_remote

SOURCE = "https://git.example.com/tools/memkit.git"


@pytest.fixture
def installed(home, monkeypatch):
    """Call it with what pip would have recorded of memkit's origin."""

    def installed(**record):
        info = "site/git_memkit-9.dist-info"
        about = "Metadata-Version: 2.1\nName: git-memkit\nVersion: 9\n"
        write_files(
            home, {f"{info}/METADATA": about, f"{info}/direct_url.json": json.dumps(record)}
        )
        monkeypatch.syspath_prepend(home / "site")

    return installed


def source_in(path):
    return YAML(typ="safe").load(Path(path))["jobs"]["check"]["env"]["MEMKIT_SOURCE"]


@pytest.mark.parametrize("url", [SOURCE, "ssh://git@git.example.com/tools/memkit.git"])
def test_the_workflow_installs_the_commit_that_wrote_it(run, shop, installed, url):
    installed(url=url, vcs_info={"vcs": "git", "commit_id": "abc123"})
    assert "cannot install" not in run("team", "init", "--ci").err
    assert source_in(".github/workflows/memkit.yml") == f"git+{SOURCE}@abc123"


def test_no_action_needs_the_node_20_that_github_removed(run, shop):
    run("team", "init", "--ci")
    files = [Path(".github/workflows/memkit.yml"), CHECKOUT / "action.yml"]
    used = re.findall(r"uses: (\S+)@v(\d+)", "".join(file.read_text() for file in files))
    first_on_node_24 = {"actions/checkout": 5, "actions/setup-python": 6}
    assert {action for action, _ in used} == first_on_node_24.keys()
    assert all(int(major) >= first_on_node_24[action] for action, major in used)


def test_a_checkout_stands_for_what_its_remote_has(home, installed):
    checkout = clone(make_remote(home, "memkit")[0], home / "my memkit")
    git(checkout, "remote", "set-url", "origin", SOURCE.replace("//", "//ada:pass@"))
    pushed = git(checkout, "rev-parse", "HEAD")
    commit_files(checkout, {"unpushed": ""})
    installed(url=checkout.as_uri(), dir_info={})
    assert installed_from() == f"git+{SOURCE}@{pushed}"


def test_a_copy_from_no_host_asks_for_one_and_keeps_edits(run, home, shop, installed):
    installed(url=make_repository(home / "memkit").as_uri(), dir_info={})
    assert "memkit team init --ci --source URL" in run("team", "init", "--ci").err
    file = shop / ".github/workflows/memkit.yml"
    file.write_text(file.read_text().replace("ubuntu-latest", "ours"))
    for bad in ("https://a:b@example.com/m.git", "${{ secrets.X }}", "a\nb: c", "-e x", ""):
        assert run("team", "init", "--ci", f"--source={bad}").status == 1
    run.ok("team", "init", "--ci", "--source", SOURCE)
    assert (source_in(file), "runs-on: ours" in file.read_text()) == (f"git+{SOURCE}", True)


@pytest.mark.parametrize(
    ("host", "folder"), [("git.example.com", ".gitea"), ("github.com", ".github")]
)
def test_the_workflow_goes_where_its_host_looks(run, shop, host, folder):
    git(shop, "remote", "set-url", "origin", f"https://{host}/acme/shop.git")
    commit_files(shop, {".gitea/workflows/test.yml": "name: test\n"})
    assert f"Created {folder}/workflows/memkit.yml" in run.ok("team", "init", "--ci")


def test_a_bad_file_is_annotated(run, shop):
    write_files(shop, {".memkit/rule/a,b.md": "---\ntitle: [\n---\n"})
    done = run("check", "--team", "--annotate")
    assert (done.status, done.out[:35]) == (2, "::error file=.memkit/rule/a%2Cb.md:")


def test_pre_commit_runs_the_hooks(home, monkeypatch):
    # Installing memkit again would need a package index, so its hooks use the one under test.
    hooks = (CHECKOUT / ".pre-commit-hooks.yaml").read_text().replace(": python", ": system")
    rev = commit_files(make_repository(home / "memkit"), {".pre-commit-hooks.yaml": hooks})
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    ids = [{"id": "memkit"}, {"id": "memkit-message"}]
    checks = "[{forbid_code: 'print($$$)'}, {forbid_message: '^WIP'}, {frozen: db/}]"
    shop = make_repository(home / "shop")
    files = {
        ".pre-commit-config.yaml": json.dumps(
            {"repos": [{"repo": str(home / "memkit"), "rev": rev, "hooks": ids}]}
        ),
        ".memkit/rule/tidy.md": entry_text("Be tidy", checks=checks, enforce="block"),
        ".memkit/rule/todo.md": entry_text("No TODO", checks="[{forbid: TODO}]"),
        "a.py": "",
    }
    commit_files(shop, files)
    install = [sys.executable, "-m", "pre_commit", "install", "-tpre-commit", "-tcommit-msg"]
    subprocess.run(install, cwd=shop, check=True, capture_output=True)

    def commit(code, message):
        write_files(shop, {"a.py": code})
        command = ["git", "-c", "user.name=Ada", "-c", "user.email=a@example.com", "commit", "-am"]
        return subprocess.run([*command, message], cwd=shop, capture_output=True, text=True).stderr

    assert "a.py:1: print(1)" in commit("print(1)\n", "Print")
    assert "the message: WIP" in commit("x = 1\n", "WIP")
    assert "warning: No TODO" in commit("x = 1  # TODO\n", "Set x")
    assert git(shop, "log", "--format=%s", "-2") == "Set x\nBy hand"
