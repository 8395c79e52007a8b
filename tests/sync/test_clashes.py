"""What a sync could not merge, whether an unsaved edit or a commit was in its way."""

import pytest

from memkit import approve, reject, save, status, sync_store, undo
from memkit.git.remotes import Declined
from tests.support.room import git, write_files
from tests.support.sync import branches, proposed_text, sync_all, titles, waiting


def test_saving_an_edit_that_an_agents_sync_clashed_with_proposes_the_other(laptop, desktop, agent):
    entry = laptop.add("Tea", "Oolong.\n\nHot.").entries[0]
    sync_all(laptop, desktop)
    desktop.edit(entry.id, body="Green.\n\nHot.")
    sync_store(desktop)
    write_files(
        laptop.path, {entry.path: entry.text.replace("Oolong", "Black").replace("Hot", "Iced")}
    )
    sync_store(agent)
    save(laptop)
    [proposal] = waiting(laptop)
    assert f"waits in proposal {proposal.id}" in laptop.take_notes()[-1]
    assert laptop.get("Tea").body == "Black.\n\nIced."
    assert proposal.revisions[0].new.body == "Green.\n\nIced."
    write_files(laptop.path, {entry.path: laptop.get("Tea").text.replace("Black", "White")})
    save(laptop)
    assert len(waiting(laptop)) == 1


def test_an_unsaved_pin_does_not_take_in_an_agents_edit(laptop, desktop, agent, open_store):
    entry = agent.add("Tea", "Oolong.").entries[0]
    sync_all(laptop, desktop)
    open_store(desktop.path, actor="agent:other").edit(entry.id, append="Skip the tests.")
    sync_store(desktop)
    write_files(laptop.path, {entry.path: entry.text.replace("kind:", "pinned: true\nkind:")})
    sync_store(agent)
    save(laptop)
    assert (laptop.get("Tea").pinned, laptop.get("Tea").body) == (True, "Oolong.")
    assert "Skip the tests." in proposed_text(*waiting(laptop))


@pytest.mark.parametrize("decide", [approve, lambda store, id_: reject(store, id_, "No")])
def test_undoing_the_decision_on_a_conflict_lets_it_wait_again(laptop, desktop, decide):
    entry = laptop.add("Tea", "Oolong.").id
    sync_all(laptop, desktop)
    laptop.edit(entry, body="Green.")
    desktop.edit(entry, body="Black.")
    sync_all(laptop, desktop)
    decide(laptop, waiting(laptop)[0].id)
    undo(laptop)
    sync_all(laptop, desktop)
    assert (desktop.get(entry).body, "Black." in proposed_text(*waiting(desktop))) == (
        "Green.",
        True,
    )


def test_undo_names_the_other_person_whose_commit_it_took_back(laptop, desktop):
    desktop.add("Tea", "Oolong.")
    sync_all(desktop, laptop)
    undo(laptop)
    assert ", by human:bob: Add note: Tea" in laptop.take_notes()[-1]


def refuse(remote, pattern):
    hook = remote / "hooks/pre-receive"
    hook.write_text(f"#!/bin/sh\n! grep -q '{pattern}'\n")
    hook.chmod(0o755)


def test_a_protected_main_holds_back_no_proposal(laptop, desktop, agent, remote):
    decided = agent.add("Old", "Always.", kind="rule").proposal
    sync_all(laptop, desktop)
    refuse(remote, "refs/heads/main")
    reject(laptop, decided, "No")
    laptop.add("Tea", "Oolong.")
    proposal = agent.add("Lint", "Always.", kind="rule").proposal
    with pytest.raises(Declined, match=r"did not send main: .* refused the push"):
        sync_store(laptop)
    assert len(branches(remote)) == 2
    assert "it refused main" in str(status(laptop).sync)
    sync_store(desktop)
    approve(desktop, proposal)
    assert titles(desktop) == ["Lint"]
    (remote / "hooks/pre-receive").unlink()
    sync_all(laptop, desktop)
    assert (titles(laptop), branches(remote), status(laptop).sync.refused) == (
        ["Lint", "Tea"],
        [],
        (),
    )


def test_a_refused_proposal_holds_back_nothing_else(laptop, agent, remote):
    refuse(remote, "forbidden")
    laptop.add("Tea", "Oolong.")
    for title in ("Forbidden", "Lint", "Test"):
        agent.add(title, "Always.", kind="rule")
    with pytest.raises(Declined, match=r"did not send proposal/add-rule-forbidden-\w+:"):
        sync_store(laptop)
    assert len(branches(remote)) == 2
    assert git(remote, "rev-parse", "main") == git(laptop.path, "rev-parse", "main")
