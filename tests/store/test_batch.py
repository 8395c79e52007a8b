import pytest

from memkit.memory.undo import undo
from memkit.model.errors import InvalidInput, NotFound, SecretFound
from memkit.proposals.decide import approve
from memkit.write.batch import batch
from tests.support.agent_client import commits
from tests.support.room import assert_sound, make_repository
from tests.support.secrets import fake_token


def titles(store):
    return sorted(entry.title for entry in store.list())


def test_a_batch_is_one_commit_that_one_undo_takes_back(store, open_store, home):
    shop = open_store(folder=make_repository(home / "shop"), actor="agent:scout")
    for title in ("Old", "Kept", "Seen"):
        shop.add(title)
    with batch(shop, reason="Tidying") as writes:
        ids = [shop.add(f"New {number}").id for number in range(3)]
        shop.edit("Kept", append="More.")
        shop.seen("Seen")
        shop.forget("Old")
        assert titles(shop) == ["Kept", "Old", "Seen"]
    assert commits(shop)[3:] == ["Change 6 entries"]
    assert [entry.id for entry in writes.result.entries][:3] == ids
    assert (shop.get(ids[0]).unreviewed, shop.get("Seen").frequency) == (True, 2)
    undo(store)
    assert titles(shop) == ["Kept", "Old", "Seen"]
    assert_sound(store.path)


def test_one_write_that_needs_approval_makes_all_of_them_wait(store, agent):
    store.add("Mine")
    with batch(agent, "Lessons of the run") as writes:
        agent.add("A note")
        agent.seen("Mine")
        agent.add("A rule", kind="rule")
    assert titles(store) == ["Mine"]
    approve(store, writes.result.proposal)
    assert titles(store) == ["A note", "A rule", "Mine"]


def test_a_batch_that_fails_writes_nothing(store):
    def write(last):
        with batch(store):
            store.add("First")
            last()

    with pytest.raises(ZeroDivisionError):
        write(lambda: 1 / 0)
    with pytest.raises(SecretFound):
        write(lambda: store.add("Token", fake_token()))
    assert store.add("Afterwards").commit
    assert titles(store) == ["Afterwards"]


def test_what_a_batch_cannot_do_is_refused_and_leaves_the_rest(store):
    store.add("Port", "80")
    with batch(store):
        store.edit("Port", body="443")
        with pytest.raises(InvalidInput, match="changes an entry once"):
            store.edit("Port", title="Ports")
        with pytest.raises(InvalidInput, match="give propose to the batch"):
            store.add("Other", propose=True)
        with pytest.raises(InvalidInput, match="cannot batch"), batch(store):
            pass
        with pytest.raises(NotFound):
            store.forget("Missing")
    assert [(entry.title, entry.body) for entry in store.list()] == [("Port", "443")]


def test_an_empty_batch_makes_no_commit(store):
    with batch(store) as writes:
        pass
    assert (writes.result.commit, commits(store)) == (None, [])
