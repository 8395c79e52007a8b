"""`review` and `approve` on a real pseudo-terminal."""

import sys

import pytest

from memkit.proposals.find import list_decisions, list_proposals
from tests.support.commands import Terminal

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
MENU = "[q]uit ?"


def test_each_proposal_takes_one_key(store, agent, clock, monkeypatch):
    monkeypatch.setenv("EDITOR", "sed -i.old s/Always/Often/")
    for title in ("Take", "Reword", "Refuse", "Wait"):
        agent.add(title, "Always.", kind="rule", reason=f"evidence for {title}")
        clock.advance(minutes=1)
    agent.add("Direct", "Written without asking.")
    terminal = Terminal("review")
    for key in "aer":
        terminal.press(MENU, key)
    terminal.answer("Why", "too strict")
    terminal.press(MENU, "l")
    terminal.expect("Written without asking.")
    terminal.press(MENU, "k")
    assert terminal.finish() == 0
    assert "agent:scout, 4 min ago" in terminal.screen
    assert "│ evidence for Take" in terminal.screen
    assert "\x1b[32m  + Always." in terminal.raw
    assert {e.title: e.body for e in store.list(kind="rule")} == {
        "Take": "Always.",
        "Reword": "Often.",
    }
    assert [r.fields["reason"] for r in list_decisions(store) if r.status == "rejected"] == [
        "too strict"
    ]
    assert [proposal.record.title for proposal in list_proposals(store)] == ["Add rule: Wait"]
    assert store.list(unreviewed=True) == []


def test_entries_can_be_picked_and_stepped_through(store, open_store, clock):
    agent = open_store(actor="agent:scout", session="s")
    for title in "ABC":
        agent.add(title, "", kind="rule")
        agent.add(f"Note {title}", "")
        clock.advance(minutes=1)
    terminal = Terminal("review", "--all")
    for key in "parl":
        terminal.press(MENU, key)
    terminal.answer("Why", "no")
    for key in "safq":
        terminal.press(MENU, key)
    assert terminal.finish() == 0
    assert {e.title: e.unreviewed for e in store.list()} == {
        "A": False,
        "Note A": False,
        "Note C": True,
    }
    assert [r.entry.title for r in list_proposals(store)[0].revisions] == ["C"]


def test_a_branch_that_moves_while_it_is_shown_is_shown_again(store, agent):
    agent.add("Lint", "Always.", kind="rule")
    terminal = Terminal("review")
    terminal.expect("+ Always.")
    agent.edit("Lint", append="And push.")
    terminal.press(MENU, "a")
    terminal.expect("And push.")
    terminal.press(MENU, "l")
    terminal.finish()
    assert store.list() == []


def test_a_conflict_is_settled_in_the_editor(store, agent, monkeypatch):
    monkeypatch.setenv("EDITOR", "sed -i.old -e '/^[<=>|]/d' -e /Hot/d")
    store.add("Tea", "Hot")
    agent.edit("Tea", body="Cold")
    store.edit("Tea", body="Warm")
    terminal = Terminal("review")
    terminal.press(MENU, "e")
    terminal.finish()
    assert "[a]pprove" not in terminal.screen
    assert sorted(store.get("Tea").body.split()) == ["Cold", "Warm"]


def test_a_proposal_cannot_hide_or_fake_a_line(store, agent):
    body = "seen\x1b[2K\rhidden\u202e\nApproved proposal x" + " " * 200 + "Approved too"
    proposal = agent.add("T\x1b[8m", body, kind="rule", reason="why\x07\nby  human:ada").proposal
    terminal = Terminal("approve", proposal, columns=60)
    terminal.answer("Approve?", "n")
    assert terminal.finish() == 3
    assert r"seen\x1b[2K\rhidden\u202e" in terminal.screen
    assert all(char.isprintable() or char == "\n" for char in terminal.screen)
    assert not [
        line for line in terminal.screen.split("\n") if line.startswith(("Approved", "by  human"))
    ]
    assert max(len(line) for line in terminal.screen.split("\n") if line.startswith("  +")) <= 60


def test_approving_several_prints_one_object_that_names_each(run, store, agent):
    ids = [
        agent.add("Rule", "", kind="rule").proposal,
        agent.add("A", "").id,
        agent.add("B", "").id,
    ]
    printed = run.json("approve", *ids, "--i-approve")
    assert [item["id"] for item in printed["approved"]] == ids
    assert printed["commit"] == store.repository.main()


def test_a_decision_that_is_undone_waits_again(store, agent, clock):
    for title in "AB":
        agent.add(title, "Always.", kind="rule")
        clock.advance(minutes=1)
    terminal = Terminal("review")
    for key in "aur":
        terminal.press(MENU, key)
    terminal.answer("Why", "no")
    for key in "ula":
        terminal.press(MENU, key)
    assert terminal.finish() == 0
    assert [entry.title for entry in store.list()] == ["B"]
    assert [proposal.record.title for proposal in list_proposals(store)] == ["Add rule: A"]


def test_one_key_keeps_what_memory_has(store, agent):
    store.add("Tea", "Black\n\nHot")
    agent.edit("Tea", body="Green\n\nCold", reason="It is summer")
    store.edit("Tea", body="Black\n\nWarm")
    terminal = Terminal("review")
    terminal.press(MENU, "k")
    assert terminal.finish() == 0
    assert "proposed: by agent:scout, just now: It is summer" in terminal.screen
    assert (store.get("Tea").body, list_proposals(store)) == ("Black\n\nWarm", [])


def test_picking_keeps_a_side_approves_rejects_and_leaves(store, open_store):
    agent = open_store(actor="agent:scout", session="s")
    store.add("Tea", "Hot")
    agent.edit("Tea", body="Cold")
    for title in "ABC":
        agent.add(title, "", kind="rule")
    store.edit("Tea", body="Warm")
    terminal = Terminal("review")
    for key in "pkarl":
        terminal.press(MENU, key)
    terminal.answer("Why", "no")
    assert terminal.finish() == 0
    assert {e.title: e.body for e in store.list()} == {"Tea": "Warm", "A": ""}
    assert [r.entry.title for p in list_proposals(store) for r in p.revisions] == ["C"]


def test_an_emptied_file_approves_nothing(store, agent, run, monkeypatch):
    monkeypatch.setenv("EDITOR", "cp /dev/null")
    store.add("Tea", "Hot")
    proposal = agent.edit("Tea", body="Cold").proposal
    assert "'Tea' is empty" in run("approve", proposal, "--edit", "--i-approve").err
    assert (store.get("Tea").body, len(list_proposals(store))) == ("Hot", 1)


def test_only_entries_that_were_shown_in_full_are_approved_together(store, agent):
    title = "A title that is much too long for a narrow column of a table"
    with agent.transaction("add", "Add notes") as tx:
        for number in range(12):
            tx.create({"title": f"{title} {number}", "kind": "note"}, f"Start.\n\nEnd {number}.")
    terminal = Terminal("review", "--all", columns=80)
    for key in "aq":
        terminal.press(MENU, key)
    terminal.finish()
    approved = [entry for entry in store.list() if not entry.unreviewed]
    shown = terminal.screen.partition(MENU)[0]
    assert len(approved) == 10
    assert all(e.title in shown and e.body.split("\n")[-1] in shown for e in approved)


def test_a_ref_narrows_the_review_to_one_proposal(store, agent):
    proposals = [agent.add(title, "Always.", kind="rule").proposal for title in "AB"]
    agent.add("Direct", "")
    terminal = Terminal("review", proposals[1])
    terminal.press(MENU, "a")
    assert terminal.finish() == 0
    assert {e.title: e.unreviewed for e in store.list()} == {"B": False, "Direct": True}


def test_the_weeks_review_takes_a_key_for_each_and_then_ends(store, agent, clock):
    titles = ("Staging listens on 8443", "Staging moved to 9443", "Thumbnails", "Invoices")
    for title in titles:
        clock.advance(minutes=1)
        agent.add(title, f"More on {title[::-1]}.")
    terminal = Terminal("review")
    terminal.expect("these two may disagree")
    for key in "ofduk":
        terminal.press(MENU, key)
    terminal.press(MENU, "k")
    assert terminal.finish() == 0
    assert "You are done." in terminal.screen
    assert {(e.title, e.unreviewed) for e in store.list()} == {(t, False) for t in titles[1:]}
