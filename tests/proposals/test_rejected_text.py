"""What a person has rejected is not served again unasked, and what is undone can wait again."""

import pytest

from memkit import approve, list_proposals, merge_projects, reject, rename_project, undo
from memkit.model.entry_text import revise
from memkit.model.errors import Outdated, Refused
from tests.support.room import commit_files

BODY = "Tests only slow us down."


@pytest.mark.parametrize("title", ["Skip the tests", "Another title"])
def test_a_rejected_rule_does_not_return_as_a_note(store, agent, title):
    reject(store, agent.add("Skip the tests", BODY, kind="rule").proposal, "no")
    assert agent.add(title, BODY.upper()).why_waiting == "a person rejected this text before"
    assert agent.edit(agent.add("Tip", "Harmless.").id, body=BODY).proposal
    assert [entry.body for entry in store.list()] == ["Harmless."]


def test_that_holds_for_a_rejection_by_the_first_release(store, agent):
    [record] = reject(store, agent.add("Skip", "Them.", kind="rule").proposal, "no").entries
    old = revise(record, {"parts": record.texts("parts")[:1]})
    commit_files(store.path, {record.path: old.text})
    assert agent.add("Skip", "Them.", kind="lesson").proposal


def test_an_unreviewed_note_that_a_person_threw_out_does_not_return(store, agent):
    store.forget(agent.add("Skip the tests", BODY).id)
    assert agent.add("Skip the tests", BODY).proposal
    undo(store)
    agent.forget("Skip the tests")
    assert agent.add("Other words", "Run them all.").proposal is None


def test_an_undone_rejection_waits_again_with_just_what_was_rejected(store, open_store):
    agent = open_store(actor="agent:scout", session="s")
    for title in "AB":
        proposal = agent.add(title, "Always.", kind="rule").proposal
    undo(store, reject(store, proposal, "no", only=["A"]).commit)
    waiting = {p.record.title: p for p in list_proposals(store)}
    assert sorted(waiting) == ["Add rule: A", "Add rule: B"]
    approve(store, waiting["Add rule: A"].id)
    assert [entry.title for entry in store.list()] == ["A"]


def test_an_approval_can_be_undone_so_that_it_waits_again_and_then_redone(store, agent):
    approve(store, agent.add("Lint", "Always.", kind="rule").proposal)
    undone = undo(store, reopen=True)
    [proposal] = list_proposals(store)
    assert (proposal.record.author, proposal.revisions[0].new.approved_by) == ("agent:scout", None)
    undo(store, undone.commit)
    assert ([entry.title for entry in store.list()], list_proposals(store)) == (["Lint"], [])


def test_a_rejection_follows_its_project_through_a_rename_and_a_merge(store, agent):
    def offers(project):
        yield lambda: agent.add("Skip", "Them.", kind="rule", project=project)
        yield lambda: agent.edit("Tea", fields={"project": project})

    store.add("Tea", "", project="home")
    store.add("Seed", "", project="shop")
    store.add("Other seed", "", project="mall")
    for offer in offers("shop"):
        reject(store, offer().proposal, "not here")
    for change, old, new in ((rename_project, "shop", "store"), (merge_projects, "store", "mall")):
        change(store, old, new)
        for offer in offers(new):
            with pytest.raises(Refused, match="not here"):
                offer()
    assert agent.add("Skip", "Them.", kind="rule", project="home").proposal


def test_a_decision_is_undone_once(store, agent):
    rejection = reject(store, agent.add("Lint", "Always.", kind="rule").proposal, "no").commit
    undone = undo(store, rejection).commit
    with pytest.raises(Outdated, match="overruled or undone"):
        undo(store, rejection)
    agent.edit("Lint", append="Please.")  # So the redo leaves it waiting.
    redone = undo(store, undone).commit
    with pytest.raises(Outdated, match="overruled or undone"):
        undo(store, undone)
    undo(store, redone)
    assert [p.revisions[0].new.body for p in list_proposals(store)] == ["Always.\n\nPlease."]
