"""A team's committed hooks beside those of a person who has not joined."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from memkit.team.membership import join_team
from tests.support.agent_client import Sitting, context_of
from tests.support.commands import spawn


@pytest.fixture
def own(store, shop, open_store):
    ada = open_store()
    ada.add("Installs are slow", "Ask me.", kind="rule", commands=["npm install"], enforce="ask")
    ada.add("No wiping", "", kind="rule", commands=["wipe"], enforce="block")
    ada.add("Staging listens for my webhook", "The proxy forwards it.")
    return ada


@pytest.fixture(params=["own first", "team first", "side by side"])
def both(request, run, shop, own, monkeypatch):
    """Send an event through both sets of hooks, and give the two answers."""
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    sets = [Sitting(run, shop), Sitting(run, shop, shared=True)]

    def send(event, **fields):
        def spawned(one):
            done = spawn("hook", event, *one.options, input=one.payload(**fields))
            return json.loads(done.out or "{}")

        if request.param == "side by side":
            with ThreadPoolExecutor() as pool:
                return list(pool.map(spawned, sets))
        return [one.send(event, **fields) for one in sets[:: 1 if "own" in request.param else -1]]

    return send


def told(replies):
    return "\n".join(map(context_of, replies))


def test_the_stricter_verdict_arrives_once(both):
    def decisions(command):
        replies = both("before-tool", tool_name="Bash", tool_input={"command": command})
        return [r["hookSpecificOutput"]["permissionDecision"] for r in replies if r]

    assert [decisions("npm install").count("deny") for _ in range(2)] == [1, 1]
    assert decisions("wipe") == ["deny"]


def test_all_the_context_arrives_once(both):
    prompt = told(both("prompt", prompt="staging listens where, behind the proxy?"))
    assert [prompt.count(text) for text in ("on 8443", "my webhook")] == [1, 1]
    for event, fields in [("session-start", {})] * 2 + [("subagent-start", {"agent_id": "a"})]:
        briefing = told(both(event, **fields))
        assert [briefing.count(title) for title in ("Use pnpm", "No wiping")] == [1, 1]
    both("stop")
    assert told(both("prompt", prompt="hello")).strip() == ""


def test_a_member_is_briefed_once(both, own):
    join_team(own)
    assert told(both("session-start")).count("<memkit-memory") == 1
