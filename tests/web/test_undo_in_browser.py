"""Deciding and undoing, with the keys, in Chromium."""

import pytest

from memkit import list_proposals
from tests.web.test_browser import click, expect, press, visit


@pytest.fixture
def two_rules(agent):
    with agent.transaction("add", "Add two rules") as tx:
        for title in ("Alpha", "Beta"):
            tx.create({"title": title, "kind": "rule"}, "Do so.")


def waiting(store):
    return {
        (proposal.record.author, revision.entry.title, revision.entry.body)
        for proposal in list_proposals(store)
        for revision in proposal.revisions
    }


def test_undo_takes_back_the_edit_with_the_approval(open_page, store, agent):
    agent.add("Lint", "Always.", kind="rule")
    before, page = waiting(store), open_page()
    press(page, "e")
    editor = page.locator("textarea").first
    editor.fill(editor.input_value().replace("Always", "Often"))
    press(page, "Control+Enter")
    assert store.get("Lint").body == "Often."
    press(page, "z")
    expect(page.locator("h1")).to_have_text("Add rule: Lint")
    assert (store.list(), waiting(store)) == ([], before)


def test_undo_takes_back_both_halves_of_a_mixed_decision(open_page, store, open_store):
    agent = open_store(actor="agent:scout", session="s")
    store.add("Tea", "Hot")
    agent.edit("Tea", body="Cold")
    agent.add("Lint", "Always.", kind="rule")
    store.edit("Tea", body="Warm")
    before, page = waiting(store), open_page()
    page.get_by_label("Keep what memory has").check()
    press(page, "a")
    assert (len(store.list()), waiting(store)) == (2, set())
    press(page, "z")
    assert ([entry.body for entry in store.list()], waiting(store)) == (["Warm"], before)


def test_the_timelines_advice_ends_and_its_filters_stay(open_page, store):
    first = store.add("Tea", "Hot").commit
    for body in ("Warm", "Cold"):
        store.edit("Tea", body=body)
    page = open_page()
    for _ in range(2):
        visit(page, f"/commit/{first}?actor=ada")
        press(page, "z")
        click(page, "Edit note: Tea")
        press(page, "z")
        assert page.url.endswith("/timeline?actor=ada")
    visit(page, f"/commit/{first}")
    press(page, "z")
    assert store.list() == []


def test_a_partial_decision_stays_on_what_remains(open_page, store, agent, clock, two_rules):
    clock.advance(minutes=1)
    agent.add("Gamma", "Do so.", kind="rule")
    page = open_page()
    page.locator("main [type=checkbox]").first.uncheck()
    page.keyboard.press("r")
    expect(page.locator("#reject")).to_contain_text("This drops 1 of 2 changes")
    page.keyboard.type("No")
    press(page, "Enter")
    expect(page.locator("h1")).to_have_text("Add rule: Alpha")
    expect(page.locator("header .actor").last).to_contain_text("scout")


def test_a_whole_proposal_is_rejected_whatever_is_ticked(open_page, store, two_rules):
    page = open_page()
    for key in "tr":
        page.keyboard.press(key)
    page.keyboard.type("No")
    click(page, "Reject all 2")
    assert waiting(store) == set()


def test_one_key_settles_a_pair_or_drops_an_entry(open_page, store, agent, clock):
    store.add("Staging listens on 8443")
    for title in ("Staging moved to 9443", "Thumbnails"):
        clock.advance(minutes=1)
        agent.add(title)
    page = open_page()
    expect(page.locator(".held")).to_contain_text("may disagree")
    page.keyboard.press("o")
    expect(page.locator("details article")).to_have_count(2)
    press(page, "s")
    press(page, "z")
    for key in "fd":
        press(page, key)
    expect(page.locator("h1")).to_have_text("Nothing waits for you")
    assert [entry.title for entry in store.list()] == ["Staging moved to 9443"]


def test_the_top_bar_fits_a_small_phone(open_page, agent):
    for number in range(10):
        agent.add(f"Rule {number}", kind="rule")
    page = open_page(viewport={"width": 360, "height": 640})
    assert page.locator(".top .row").evaluate("row => row.scrollWidth <= row.clientWidth")
