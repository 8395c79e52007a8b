"""Proposals between machines: they travel, are decided once, and never come back."""

import pytest

from memkit.git.remotes import RemoteError
from memkit.memory.undo import undo
from memkit.proposals.decide import approve, reject, withdraw
from memkit.sync.run import sync_store
from memkit.upkeep.check import check
from memkit.view import View
from tests.support.room import assert_sound, commit_files, git
from tests.support.sync import branches, proposed_text, sync_all, titles, waiting


@pytest.fixture
def offer(laptop, desktop, agent, once):
    """A rule that an agent proposed on the laptop, and that both machines have."""
    written = once(lambda: agent.add("Lint first", "Run the linter.\n\nThen push.", kind="rule"))
    once(lambda: sync_all(agent, desktop))
    return written


@pytest.fixture
def host(remote, home, offer):
    """A plain git clone, which stands in for a git host's buttons."""
    git(home, "clone", "--quiet", remote, "host")
    return home / "host"


def assert_all_gone(remote, *stores):
    assert [branches(f) for f in (remote, *(s.path for s in stores))] == [[]] * (len(stores) + 1)


def test_made_on_one_machine_and_approved_on_another(laptop, desktop, machine, offer, remote):
    third = machine("third", "eve")
    assert [p.id for p in waiting(third)] == [offer.proposal]
    assert titles(desktop) == []
    approve(desktop, offer.proposal)
    sync_all(desktop, laptop, third)
    assert third.get(offer.id).approved_by == "human:bob"
    assert_all_gone(remote, laptop, desktop, third)


def test_a_clone_with_an_early_revision_does_not_bring_it_back(
    laptop, desktop, agent, offer, remote
):
    agent.edit(offer.id, append="And the formatter.")
    reject(laptop, offer.proposal, "too strict")
    sync_all(laptop, desktop)
    assert_all_gone(remote, laptop, desktop)


@pytest.mark.parametrize("decision_first", [True, False])
def test_a_revision_after_the_decision_is_a_new_proposal(
    laptop, desktop, agent, offer, decision_first
):
    approve(desktop, offer.proposal)
    agent.edit(offer.id, append="And the formatter.")
    sync_all(*((desktop, laptop) if decision_first else (laptop, desktop)))
    [proposal] = waiting(desktop)
    assert proposal.id != offer.proposal
    assert "formatter" in proposed_text(proposal)
    assert "formatter" not in desktop.get(offer.id).body


def test_two_approvals_apply_once_and_later_work_merges(laptop, desktop, offer, remote):
    for store in (laptop, desktop):
        approve(store, offer.proposal)
        store.seen(offer.id)
    desktop.edit(offer.id, append="And the formatter.")
    _, report = sync_all(laptop, desktop)
    [rule] = desktop.list()
    assert (rule.frequency, rule.body.count("Run the linter"), report.notices) == (3, 1, [])
    assert rule.body.endswith("And the formatter.")
    assert desktop.get(offer.proposal).approved_by == "human:ada"
    assert_all_gone(remote, laptop, desktop)


@pytest.mark.parametrize("approval_first", [True, False])
def test_of_approval_and_rejection_the_first_holds(laptop, desktop, offer, remote, approval_first):
    approve(laptop, offer.proposal)
    reject(desktop, offer.proposal, "too strict")
    _, later = sync_all(*((laptop, desktop) if approval_first else (desktop, laptop)))
    assert titles(laptop) == ["Lint first"] * approval_first
    assert laptop.get(offer.proposal).status == ("approved" if approval_first else "rejected")
    told = "approved by human:ada" if approval_first else "rejected by human:bob"
    assert f"first {told} on another machine" in later.notices[0]
    assert_all_gone(remote, laptop, desktop)
    assert_sound(laptop.path)


def test_a_lost_approval_gives_back_what_it_removed(laptop, desktop, agent):
    entry = laptop.add("Tea", "Oolong.").id
    proposal = agent.forget(entry).proposal
    sync_all(laptop, desktop)
    reject(desktop, proposal, "still true")
    laptop.seen(entry)
    approve(laptop, proposal)
    sync_all(desktop, laptop)
    assert laptop.get(entry).frequency == 2
    assert View(laptop).files("forgotten/") == {}


@pytest.mark.parametrize("how", ["revised", "edited in the approval", "edited since"])
def test_what_only_a_lost_approval_held_is_offered_again(laptop, desktop, agent, offer, how):
    reject(desktop, offer.proposal, "too strict")
    rule = waiting(laptop)[0].revisions[0].new
    if how == "revised":
        agent.edit(offer.id, append="Only on Fridays.")
    edits = {rule.path: rule.text + "Only on Fridays.\n"} if "approval" in how else None
    approve(laptop, offer.proposal, edits=edits)
    if how == "edited since":
        laptop.edit(offer.id, append="Only on Fridays.")
    sync_all(desktop, laptop)
    assert titles(desktop) == []
    [proposal] = waiting(desktop)
    assert "Only on Fridays." in proposed_text(proposal)


def test_a_withdrawal_that_came_first_beats_an_approval(laptop, desktop, agent, offer):
    withdraw(agent, offer.proposal)
    approve(desktop, offer.proposal)
    _, report = sync_all(laptop, desktop)
    assert (titles(desktop), waiting(desktop)) == ([], [])
    assert "first withdrawn" in report.notices[0]


def test_an_undone_approval_stays_undone(laptop, desktop, offer):
    approve(laptop, offer.proposal)
    approve(desktop, offer.proposal)
    undo(desktop)
    sync_all(laptop, desktop)
    assert (titles(laptop), laptop.get(offer.proposal).status) == ([], "reverted")


@pytest.mark.parametrize("at_odds", [False, True])
def test_two_machines_revise_one_proposal(laptop, desktop, agent, offer, open_store, at_odds):
    agent.edit(offer.id, body="Run ruff.\n\nThen push.")
    other = "Run flake8.\n\nThen push." if at_odds else "Run the linter.\n\nThen ship."
    open_store(desktop.path, actor="agent:scout").edit(offer.id, body=other)
    sync_all(laptop, desktop)
    bodies = sorted(proposal.revisions[0].new.body for proposal in waiting(laptop))
    assert bodies == (
        [other, "Run ruff.\n\nThen push."] if at_odds else ["Run ruff.\n\nThen ship."]
    )


@pytest.mark.parametrize("style", ["--no-ff", "--squash", "--ff-only"])
def test_a_merge_on_the_host_counts_as_approval(laptop, desktop, offer, host, remote, style):
    [branch] = branches(remote)
    git(host, "merge", "--quiet", style, f"origin/{branch}")
    git(host, "commit", "--quiet", "-m", "Lint first (#1)", check=style == "--squash")
    git(host, "push", "--quiet", "origin", "main", f":{branch}")
    desktop.add("Shell", "Fish.")
    sync_all(desktop, laptop)
    assert laptop.get(offer.proposal).status == "approved"
    assert titles(laptop) == ["Lint first", "Shell"]
    assert_all_gone(remote, laptop, desktop)


def test_a_merge_on_the_host_beats_a_later_rejection(laptop, desktop, offer, host, remote):
    git(host, "merge", "--quiet", "--no-ff", f"origin/{branches(remote)[0]}")
    git(host, "push", "--quiet")
    reject(desktop, offer.proposal, "too strict")
    report, _ = sync_all(desktop, laptop)
    assert (titles(laptop), laptop.get(offer.proposal).status) == (["Lint first"], "approved")
    assert "was rejected here, but first approved" in report.notices[0]
    assert_all_gone(remote, laptop, desktop)


def test_a_branch_deleted_on_the_host_is_withdrawn(laptop, desktop, offer, remote):
    git(remote, "branch", "-D", *branches(remote))
    report, _ = sync_all(laptop, desktop)
    assert desktop.get(offer.proposal).status == "withdrawn"
    assert "its branch was deleted on the remote" in report.notices[0]
    assert_all_gone(remote, laptop, desktop)


def test_a_host_that_keeps_every_branch_still_gets_the_decision(laptop, desktop, offer, remote):
    git(remote, "config", "receive.denyDeletes", "true")
    approve(laptop, offer.proposal)
    sync_all(laptop, desktop)
    assert (titles(desktop), branches(desktop.path)) == (["Lint first"], [])
    assert "decided branches stay on the remote" in laptop.take_notes()[-1]


def test_a_branch_that_is_checked_out_is_left_alone(laptop, desktop, agent, offer):
    [branch] = branches(desktop.path)
    git(desktop.path, "switch", "--quiet", branch)
    agent.edit(offer.id, append="And the formatter.")
    sync_store(laptop)
    assert "follows once it is not checked out" in sync_store(desktop).notices[0]
    assert git(desktop.path, "status", "--porcelain") == ""
    git(desktop.path, "switch", "--quiet", "main")
    sync_all(desktop, laptop)
    assert "formatter" in proposed_text(*waiting(desktop))


def test_the_same_loss_on_two_machines_is_one_proposal(laptop, desktop, machine, remote):
    entry = laptop.add("Tea", "Oolong.").id
    sync_all(laptop, desktop)
    third = machine("third", "eve")
    laptop.edit(entry, body="Green.")
    sync_store(laptop)
    git(desktop.path, "config", "remote.origin.receivepack", "false")
    for store in (desktop, third):
        store.forget(entry)
    with pytest.raises(RemoteError):
        sync_store(desktop)
    git(desktop.path, "config", "--unset", "remote.origin.receivepack")
    sync_all(third, desktop, laptop)
    assert len(branches(remote)) == 1


def test_branches_whose_names_clash_do_not_stop_a_sync(laptop, desktop, remote):
    for store, branch in ((laptop, "proposal/idea"), (desktop, "proposal/Idea")):
        git(store.path, "switch", "--quiet", "-c", branch)
        commit_files(store.path, {"memory/idea.md": f"{branch}\n"})
        git(store.path, "switch", "--quiet", "main")
        report = sync_store(store)
    assert "its name clashes with proposal/Idea" in report.notices[0]
    assert len(branches(remote)) == 2


def test_an_edit_after_a_lost_approval_is_offered_though_a_third_forgot_the_rule(
    laptop, desktop, machine, offer
):
    third = machine("third", "eve")
    reject(laptop, offer.proposal, "No")
    for store in (desktop, third):
        approve(store, offer.proposal)
    third.forget(offer.id)
    desktop.edit(offer.id, append="And the tests.")
    sync_all(laptop, third, desktop)
    (again,) = waiting(laptop)
    approve(laptop, again.id)
    assert laptop.get(offer.id).body.endswith("And the tests.")
    assert check(laptop).problems == []
