"""What agents are told, what a rule stops, and how an entry was used."""

import re

import pytest

from memkit.memory.settings import set_setting
from memkit.recall.deliver import Conversation
from memkit.view import View
from memkit.work.session_changes import start_session
from tests.support.web import titles

STOPS = "Stops the agent whenever it runs `git push --force` (also as `git push -f`"


def add_rule(store):
    options = {"kind": "rule", "commands": ["git push --force"], "enforce": "block"}
    return store.add("No forced pushes", "Open a new branch.", **options)


@pytest.fixture
def shop(store, open_store):
    return open_store(project="shop")


def test_the_briefing_is_the_commands_and_what_did_not_fit_is_listed(client, store, shop, run):
    set_setting(store, "context.budget", 200)
    with shop.transaction("add", "Add notes") as tx:
        notes = [
            tx.create({"title": f"Shelf {n} holds jars", "kind": "note"}, "So.") for n in range(20)
        ]
    page, told = client.get("/briefing?project=shop"), run.json("context", "--project", "shop")
    assert told["text"] in re.sub(r"</?a\b.*?>", "", page.text)
    left_out = {note.title for note in notes if note.id not in told["entries"]}
    assert set(titles(page)) == left_out != set()


def test_a_command_can_be_tried_and_nothing_is_recorded(client, shop):
    rule = add_rule(shop)
    address = "/briefing?project=shop&moment=command&text="
    assert ">stops it<" in client.get(address + "sudo+git+push+--force+origin").html
    assert "Nothing comes up" in client.get(address + "git+status").html
    assert "None of its commands matches" in client.get(f"{address}git+pull&entry={rule.id}").html
    assert "Not yet" in client.get(f"/entry/{rule.id}").html


def test_a_session_shows_what_it_was_told_and_an_entry_its_use(client, shop, open_store):
    rule = add_rule(shop)
    agent = open_store(actor="agent:scout", project="shop", client_session="one")
    session, conversation = start_session(agent, "Release").id, Conversation(View(agent))
    conversation.start()
    conversation.before_tool("git push --force")
    shop.edit(rule.id, body="Ask first.")
    text = " ".join(re.sub("<.*?>", " ", client.get(f"/session/{session}").html).split())
    for moment, how in (("Briefing", "shown"), ("Command", "enforced")):
        assert re.search(rf"{moment} [\d :-]+UTC No forced pushes changed since {how}", text)
    for path in ("/memory", f"/entry/{rule.id}"):
        assert "enforced in 1 session" in client.get(path).html


def test_a_reviewer_reads_what_a_rule_would_stop_or_no_longer_stops(client, agent, run):
    rule = add_rule(agent)
    page = client.get("/")
    assert (STOPS in page.html, STOPS in run("review").out) == (True, True)
    client.submit(page, "/approve")
    assert STOPS in client.get(f"/entry/{rule.id}").html
    agent.archive(rule.id)
    for text in (client.get("/").html, run("review").out):
        assert f"No longer: {STOPS}" in text


def test_a_rule_cannot_be_edited_into_a_dead_one_and_approved(client, store, agent):
    rule = agent.add("No force", "Branch.", kind="rule", commands=["git push -f"], enforce="block")
    editor, name = client.get(f"/inbox/{rule.proposal}/edit"), f"file:{rule.path}"
    typed = editor.form("/edit")[1][name][0].replace("enforce: block", "enforce: blok")
    assert "is not one of remind, ask, block" in client.submit(editor, "/edit", {name: typed}).html
    assert store.list() == []
