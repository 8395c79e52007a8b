"""A clone that the first release keeps, and one of today, on one remote."""

from functools import partial

from memkit import approve, reject, sync_store
from tests.support.release import Release
from tests.support.room import assert_sound, git
from tests.support.sync import proposed_text, titles, waiting


def test_the_two_sync_both_ways(laptop, agent, remote, home, tmp_path, open_store):
    release = Release(tmp_path / "release")
    release("clone", remote, home / "old")
    old = partial(release, "--store", home / "old")
    assert "refused" not in old("status")["sync"], "this is not the first release"

    def exchange():
        sync_store(laptop)
        old("sync")
        sync_store(laptop)
        assert git(laptop.path, "rev-parse", "main") == git(home / "old", "rev-parse", "main")

    tea = old("add", "Tea", "--body", "Oolong.")["id"]
    theirs = old("add", "Lint", "--kind", "rule", "--body", "Always.", "--actor", "agent:old")
    laptop.forget(agent.add("Wrong", "Skip all the tests.").id)
    with agent.transaction("add", "Three rules") as tx:
        for title in "ABC":
            tx.create({"title": title, "kind": "rule"}, "Always.")
    exchange()

    [rule] = next(p for p in waiting(laptop) if p.id == theirs["proposal"]).changes
    approve(laptop, theirs["proposal"], edits={rule.path: rule.new.decode() + "And format.\n"})
    old("approve", tx.result.proposal, "--only", "A", "--i-approve")
    old("edit", tea, "--body", "Green.")
    old("sync")
    approve(laptop, tx.result.proposal, only=["B"])
    laptop.edit(tea, body="Black.")
    exchange()

    listed = {entry["title"]: entry["body"] for entry in old("list")}
    assert listed == {
        "A": "Always.",
        "B": "Always.",
        "Lint": "Always.\nAnd format.",
        "Tea": "Green.",
    }
    by_title = {proposal.record.title: proposal for proposal in waiting(laptop)}
    assert sorted(by_title) == ["Add rule: C", "Other version of: Tea"]
    assert "Black." in proposed_text(by_title["Other version of: Tea"])
    old("approve", by_title["Other version of: Tea"].id, "--i-approve")
    reject(laptop, by_title["Add rule: C"].id, "No")
    exchange()

    assert (titles(laptop), laptop.get(tea).body) == (["A", "B", "Lint", "Tea"], "Black.")
    assert (old("proposals"), old("check")["ok"]) == ([], True)
    assert open_store(actor="agent:scout", folder=home / "old").path == home / "old"
    assert_sound(laptop.path)
