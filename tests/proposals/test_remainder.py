"""What a decision in part leaves open."""

from memkit import approve, list_proposals, reject
from tests.support.room import assert_sound, git


def test_a_remainder_that_came_without_its_decision_is_kept_beside_the_next(store, open_store):
    with open_store(actor="agent:scout").transaction("add", "Rules") as tx:
        first, second = (tx.create({"kind": "rule", "title": t}, "") for t in ("Lint", "Test"))
    [whole] = list_proposals(store)
    before = git(store.path, "rev-parse", "main")
    reject(store, whole.id, "no", only=[first.id])
    [left] = list_proposals(store)
    git(store.path, "reset", "--hard", before)
    git(store.path, "branch", whole.branch, whole.tip)

    reject(store, whole.id, "no", only=[first.id])

    waiting = {proposal.id for proposal in list_proposals(store)}
    [new] = waiting - {left.id}
    assert waiting == {left.id, new}
    approve(store, new)
    assert [entry.id for entry in store.list()] == [second.id]
    assert_sound(store.path)
