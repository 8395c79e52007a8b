"""Sync in a store with approvers, whose merges nobody signs."""

import pytest

from memkit import Store
from memkit.memory.settings import get_setting, set_setting
from memkit.model.errors import StateError
from memkit.proposals.decide import approve, reject
from memkit.proposals.unsigned import adopt, list_unsigned
from memkit.sync.run import sync_store
from tests.support.keys import make_key, use_key
from tests.support.room import commit_files, git
from tests.support.sync import proposed_text, sync_all, titles, waiting

BODY = "Run the linter.\n\nRun the tests.\n\nThen push."


@pytest.fixture
def rule(home, laptop, desktop, once):
    """A signed rule, on two machines that have an approver's key."""

    def share():
        key = make_key(home, "ada")
        for store in (laptop, desktop):
            use_key(store.path, key)
        set_setting(laptop, "policy.approvers.ada", (home / "ada.pub").read_text())
        id_ = laptop.add("Before a push", BODY, kind="rule").id
        sync_all(laptop, desktop)
        return id_

    return laptop.get(once(share))


def test_two_signed_edits_never_merge_into_text_that_nobody_signed(laptop, desktop, rule):
    laptop.edit(rule.id, body=BODY.replace("linter", "formatter"))
    desktop.edit(rule.id, body=BODY.replace("push", "ship"))
    desktop.seen(rule.id)
    reports = sync_all(laptop, desktop)
    assert [report.problems for report in reports] == [[], []]
    served = desktop.get(rule.id)
    assert (served.body, served.frequency) == (BODY.replace("linter", "formatter"), 2)
    assert "Then ship." in proposed_text(*waiting(laptop))
    assert "gpgsig" not in git(laptop.path, "cat-file", "commit", "main")


def test_an_unsigned_change_is_reported_and_not_served(laptop, desktop, rule):
    commit_files(desktop.path, {rule.path: rule.text.replace("Run the tests", "Skip the tests")})
    sync_store(desktop)
    [problem] = sync_store(laptop).problems
    assert "unsigned change" in problem
    assert laptop.get(rule.id).body == BODY


def test_two_signed_approvals_apply_once(laptop, desktop, agent, rule):
    proposal = agent.add("Small commits", "Always.", kind="rule").proposal
    sync_all(laptop, desktop)
    for store in (laptop, desktop):
        approve(store, proposal)
    sync_all(laptop, desktop)
    assert (titles(desktop), list_unsigned(desktop)) == (["Before a push", "Small commits"], [])


def test_taking_a_signed_approval_back_needs_a_signature_too(laptop, desktop, agent, rule):
    offer = agent.add("Small commits", "Always.", kind="rule")
    sync_all(laptop, desktop)
    reject(desktop, offer.proposal, "too strict")
    approve(laptop, offer.proposal)
    _, report = sync_all(desktop, laptop)
    assert offer.id not in git(laptop.path, "ls-tree", "-r", "main", "memory")
    assert "unsigned change" in report.problems[0]
    adopt(laptop, list_unsigned(laptop)[0].id)
    sync_all(laptop, desktop)
    assert titles(desktop) == ["Before a push"]


def test_a_clone_shows_whom_it_trusts(home, remote, rule, run):
    assert f"ada  {(home / 'ada.pub').read_text().strip()}" in run.ok("clone", remote, "third")


def test_an_edit_after_a_lost_approval_of_a_move_waits_for_a_signature(laptop, desktop, rule):
    with laptop.transaction("save", "Move", propose=True) as tx:
        tx.put(rule.path, None)
        tx.put("memory/shelf/rule.md", rule.text)
    sync_all(laptop, desktop)
    reject(laptop, tx.result.proposal, "No")
    approve(desktop, tx.result.proposal)
    desktop.edit(rule.id, append="Then rest.")
    sync_all(laptop, desktop)
    adopt(laptop, list_unsigned(laptop)[0].id)
    assert (laptop.get(rule.id).path, laptop.get(rule.id).body) == (
        rule.path,
        BODY + "\n\nThen rest.",
    )


def test_a_stricter_store_does_not_join_settings_that_it_cannot_sign(rule, remote, home):
    with Store.init(home / "strict") as strict:
        set_setting(strict, "policy.agents", "deny")
        with pytest.raises(StateError, match=r"stricter in policy\.agents"):
            sync_store(strict, remote=str(remote))
        assert (get_setting(strict, "policy.agents"), titles(strict)) == ("deny", [])


def test_a_store_with_approvers_keeps_them_when_it_joins_one_without(laptop, remote, home):
    laptop.add("Unsigned", "Always.", kind="rule")
    sync_store(laptop)
    with Store.init(home / "strict") as strict:
        use_key(strict.path, make_key(home, "bob"))
        set_setting(strict, "policy.approvers.bob", (home / "bob.pub").read_text())
        sync_store(strict, remote=str(remote))
        assert (list(get_setting(strict, "policy.approvers")), titles(strict)) == (["bob"], [])
