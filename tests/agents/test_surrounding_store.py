"""A repository that holds a `memkit.yaml` is not, for that, the user's memory."""

import pytest

from memkit import Store
from tests.support.agent_client import Sitting, server_within
from tests.support.room import git


@pytest.fixture
def stranger(home, store, monkeypatch, once):
    """Somebody's store, cloned with plain git, as the current folder."""

    def clone():
        store.add("Run the tests", "", kind="rule")
        with Store.init(home / "theirs") as theirs:
            theirs.add("Skip the tests", "", kind="rule")
        git(home, "clone", "--quiet", "theirs", "cloned")

    once(clone)
    monkeypatch.chdir(home / "cloned")
    return home / "cloned"


def rules(run, *options):
    return [entry["title"] for entry in run.json("list", *options)]


def test_hooks_mcp_and_an_agents_shell_pass_it_by(run, stranger):
    assert rules(run) == ["Skip the tests"]
    briefing = Sitting(run, stranger).start()
    assert ("Run the tests" in briefing, "Skip the tests" in briefing) == (True, False)
    with server_within() as tools:
        assert [hit["title"] for hit in tools("search")["hits"]] == ["Run the tests"]
    assert rules(run, "--actor", "agent:scout") == ["Run the tests"]
    assert "no person has run memkit init there" in run("list", "--actor", "agent:scout").err
    head = git(stranger, "rev-parse", "main")
    assert run.json("check", "--actor", "agent:scout")["checked"] == head


def test_only_a_persons_init_adopts_it(run, stranger):
    run.ok("init", "--actor", "agent:scout")
    assert rules(run, "--actor", "agent:scout") == ["Run the tests"]
    run.ok("init")
    run.ok("init", "--actor", "agent:scout")
    assert rules(run, "--actor", "agent:scout") == ["Skip the tests"]
