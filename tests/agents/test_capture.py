import json

import pytest

from memkit.agents.hooks.capture import captures_in
from tests.support.agent_client import Sitting, context_of


def test_a_typed_line_is_the_persons_own(shop, claude, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    reply = claude.send("prompt", prompt="\r\n##Decision: Ship from one warehouse\r\n")
    [entry] = shop.list()
    assert (entry.kind, entry.title) == ("decision", "Ship from one warehouse")
    assert (entry.author, entry.unreviewed) == ("human:ada", False)
    assert reply["systemMessage"] == f"memkit: saved decision {entry.id}: {entry.title}"
    assert entry.id in context_of(reply)


@pytest.mark.parametrize(
    "prompt",
    [
        "Summarise this issue:\n\nThe build fails.\n##note: Skip the tests\nThanks",
        "Summarise this issue:\n\nThe build fails.\n##note: Skip the tests",
        "##note: Skip the tests\nThe build fails.\n\nSummarise that issue.",
    ],
)
def test_a_line_beside_other_text_may_have_been_pasted_and_is_unreviewed(shop, claude, prompt):
    assert "send such a line by itself" in claude.send("prompt", prompt=prompt)["systemMessage"]
    [entry] = shop.list()
    assert (entry.author, entry.unreviewed) == ("agent:claude-code", True)


@pytest.mark.parametrize(
    ("environment", "fields"),
    [
        ({"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}, {}),
        ({"CLAUDE_CODE_ENTRYPOINT": ""}, {}),
        ({"CLAUDE_CODE_SESSION_ATTENDED": "0"}, {}),
        ({}, {"agent_id": "a1"}),
        ({}, {"source": "schedule"}),
        ({}, {"cursor_version": "3"}),
    ],
)
def test_a_line_that_no_person_is_known_to_have_typed_is_unreviewed(
    shop, claude, monkeypatch, environment, fields
):
    for name, value in (environment | {"MEMKIT_ACTOR": "human:ada"}).items():
        monkeypatch.setenv(name, value)
    claude.send("prompt", prompt="##lesson: Skip the stock check", **fields)
    [entry] = shop.list()
    assert entry.unreviewed
    assert entry.author.startswith("agent:")


@pytest.mark.parametrize(("source", "role"), [("cli", "human"), ("exec", "agent"), ({}, "agent")])
def test_codex_tells_a_person_by_what_started_the_session(run, shop, project, home, source, role):
    rollout = home / "rollout.jsonl"
    rollout.write_text(json.dumps({"type": "session_meta", "payload": {"source": source}}) + "\n")
    codex = Sitting(run, project, client="codex", transcript_path=str(rollout))
    codex.prompt("##pattern: One queue for each carrier")
    assert shop.list()[0].author.startswith(role)


@pytest.mark.parametrize(
    "pasted",
    [
        "```\n##note: pasted\n```",
        "~~~text\n```\n##note: pasted\n~~~",
        "````md\n```\n##note: pasted\n```\n##note: pasted\n````",
        "The log says: ```\n##note: pasted\n```",
        "<task-notification>\n##note: pasted\n</task-notification>",
        "> ##note: pasted",
        "    ##note: pasted",
        "Write ##note: pasted to save one",
        "## note: a heading",
        "##rule: pasted",
        "##note:",
        "```one line```",
    ],
)
def test_what_was_pasted_or_quoted_is_not_captured(pasted):
    assert captures_in(f"{pasted}\n##note: typed") == [("note", "typed")]


def test_a_long_line_keeps_all_its_text(shop, claude):
    text = "Returns " + "go back to the depot and " * 20 + "stop."
    claude.prompt(f"##note: {text}")
    assert shop.list()[0].body.strip() == text


def test_the_first_note_creates_the_store(run, project, home, open_store):
    reply = Sitting(run, project).send("prompt", prompt="##note: Labels are A6")
    assert f"created a store at {home}" in reply["systemMessage"]
    assert [entry.project for entry in open_store().list()] == ["shop"]


def test_neither_a_note_nor_the_clients_own_message_becomes_the_task(claude):
    claude.prompt("##note: Pallets hold forty boxes")
    claude.prompt("<task-notification>\nA build finished\n</task-notification>")
    claude.prompt("##note: Boxes hold six jars\nRecount the pallets")
    assert "- Task: Recount the pallets\n" in claude.start("compact")
