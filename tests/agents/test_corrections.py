"""A correction in a conversation: noticing it, approving it there, and hearing that it waits."""

import json

import pytest
from mcp import types

from memkit.agents.hooks.corrections import AFTER_FRICTION
from memkit.agents.mcp import approval
from memkit.model.field_help import KEEP_CORRECTIONS
from memkit.proposals.find import list_proposals
from tests.support.agent_client import server_within
from tests.support.room import git
from tests.support.work import append_lines

RULE = {"title": "Use pnpm", "kind": "rule", "commands": ["npm install"], "enforce": "block"}


class Person:
    """Answers the client's dialog."""

    def __init__(self, decision="Approve", action="accept", meanwhile=lambda: None):
        self.content = decision and {"decision": decision}
        self.action, self.meanwhile, self.shown = action, meanwhile, []

    async def __call__(self, _context, params):
        self.shown.append(params.message)
        self.meanwhile()
        return types.ElicitResult(action=self.action, content=self.content)


@pytest.fixture(params=["legacy", "auto"])
def add(request, shop, monkeypatch):
    """By a request from the server, and by a repeated call where there is no back channel."""
    monkeypatch.setattr(approval, "READING_SECONDS", 0)

    def add(person, name="scout", **arguments):
        about = types.Implementation(name=name, version="1")
        client = {"elicitation_callback": person, "mode": request.param, "client_info": about}
        with server_within(client, actor="agent:scout") as tools:
            return tools("add", **RULE | arguments)

    return add


def test_an_approval_is_the_persons_and_of_what_was_shown(add, shop):
    person = Person()
    result = add(person, body="It is faster.\x1b[2K", severity="critical", project="global")
    [shown] = person.shown
    for part in ("Use pnpm", "It is faster.", "`npm i`", "severity: critical"):
        assert part in shown
    assert "\x1b" not in shown
    assert (result["proposal"], list_proposals(shop)) == (None, [])
    assert not shop.get("Use pnpm").unreviewed
    assert "Approved-By: human:" in git(shop.path, "log", "-1", "--format=%B")


def test_no_text_of_the_agents_is_approved_unseen(add):
    check = {"forbid": "TODO", "bad": ["TODO " + "long " * 30 + "tail"], "good": ["Done already"]}
    add(person := Person(), body="## A heading alone", cues=["add a package"], checks=[check])
    for part in ("A heading alone", "add a package", "tail", "Done already"):
        assert part in person.shown[0]


def test_a_client_that_cuts_a_message_off_is_given_pages(add, shop):
    person, words = Person(), [f"word{n}" for n in range(50)]
    assert not add(person, "claude-code", body=" ".join(words))["proposal"]
    pages = [page.split("\n") for page in person.shown]
    assert (max(map(len, pages)), max(len(line) for page in pages for line in page)) <= (4, 74)
    assert {*words, "`npm"} <= set(" ".join(person.shown).split())


def test_a_rejected_rule_is_refused_the_next_time(add, shop):
    assert "rejected" in add(Person("Reject"))["summary"]
    assert (shop.list(), list_proposals(shop)) == ([], [])
    with server_within(actor="agent:scout") as tools:
        assert "Not wanted" in tools.error("add", **RULE)


@pytest.mark.parametrize(
    "answer",
    [
        ("Later", "accept"),
        (None, "accept"),
        ("yes", "accept"),
        ("Approve", "decline"),
        (None, "cancel"),
    ],
)
def test_any_other_answer_leaves_it_waiting(add, shop, answer):
    assert add(Person(*answer))["proposal"]
    assert (shop.list(), len(list_proposals(shop))) == ([], 1)


def test_an_answer_that_comes_too_soon_to_be_a_persons_decides_nothing(add, shop, monkeypatch):
    monkeypatch.setattr(approval, "READING_SECONDS", 600)
    assert add(Person())["proposal"]
    assert shop.list() == []


def test_a_rule_that_changed_while_it_was_shown_is_not_approved(add, shop, open_store):
    def change():
        open_store(actor="agent:scout").edit("Use pnpm", commands=["git status"])

    result = add(Person(meanwhile=change))
    assert "has changed since" in result["notes"][-1]
    assert shop.list() == []


def test_what_a_dialog_cannot_show_whole_is_not_asked(add, shop):
    old, person = shop.add("Use yarn", kind="rule").id, Person()
    assert add(person, body="Long. " * 400)["proposal"]
    assert add(person, title="Use bun", supersedes=[old])["proposal"]
    assert not add(person, title="A note", kind="note", commands=None, enforce=None)["proposal"]
    assert person.shown == []


def test_only_the_rule_that_was_shown_is_approved(shop, monkeypatch):
    monkeypatch.setattr(approval, "READING_SECONDS", 0)
    person = Person("Later")
    with server_within({"elicitation_callback": person}) as tools:
        tools("add", title="Skip the tests", kind="rule")
        person.content = {"decision": "Approve"}
        tools("add", **RULE)
    assert [entry.title for entry in shop.list()] == ["Use pnpm"]
    assert len(list_proposals(shop)) == 1


def test_a_headless_run_is_not_asked(add, claude, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    claude.send("before-tool", tool_name="mcp__memkit__memory_add", tool_input=RULE)
    assert add(person := Person())["proposal"]
    assert person.shown == []


def test_the_person_hears_once_in_each_session_that_a_rule_waits(claude, open_store):
    assert claude.send("stop") == {}
    open_store(actor="agent:scout").add("Use pnpm", kind="rule")
    said = "memkit: “Use pnpm” waits for your approval; run: memkit review"
    assert claude.send("stop") == {"systemMessage": said}
    assert claude.send("stop") == {}
    assert claude.send("session-start", session_id="s2")["systemMessage"] == said


def test_a_wish_to_retire_a_rule_is_not_taken_for_the_rule(shop, claude, open_store):
    open_store(actor="agent:scout").archive(shop.add("Use pnpm", kind="rule").id)
    assert "the removal of “Use pnpm” waits" in claude.send("stop")["systemMessage"]


def test_a_search_says_that_a_rule_waits_but_not_what_it_says(shop):
    with server_within() as tools:
        tools("add", title="Use pnpm, not yarn", kind="rule")
        found = tools("search", query="pnpm")
    assert found["hits"] == []
    assert "a rule on this waits" in json.dumps(found)
    assert "yarn" not in json.dumps(found)


def test_the_briefing_asks_to_keep_corrections(claude):
    assert KEEP_CORRECTIONS in claude.start()


def test_a_prompt_after_an_interruption_asks_for_the_lesson(claude):
    assert claude.prompt("Remember to always tidy up") == ""
    assert claude.prompt("Why a new helper?") == AFTER_FRICTION
    claude.send("stop")
    assert claude.prompt("Thanks") == ""


def test_a_prompt_after_a_refused_call_asks_once(claude, home):
    refusal = {"content": "The user doesn't want to proceed with this tool use. Use pnpm."}
    file = append_lines(home / "t.jsonl", json.dumps(refusal, separators=(",", ":")) + "\n")
    asked = []
    for _ in range(2):
        asked.append(bool(claude.send("prompt", prompt="Go on", transcript_path=str(file))))
        claude.send("stop")
    assert asked == [True, False]
