import pytest

from memkit import mark_reviewed
from memkit.conversations.told import record_told
from memkit.index.told import Told
from memkit.proposals.unreviewed import settle
from memkit.proposals.viewed import entry_version
from memkit.upkeep.week import this_week
from memkit.view import View
from tests.support.room import commit_files, make_repository

WORDS = "amber birch cedar dune elm fjord gorge heath isle jade kelp loam marsh nook".split()  # noqa: SIM905


@pytest.fixture
def ids(agent):
    """More notes than a week takes, with nothing in common."""
    with agent.transaction("add", "Add notes") as tx:
        return [tx.create({"title": word, "kind": "note"}, "").id for word in WORDS]


def reasons(store):
    return {one.entry.title: one.reason for one in this_week(View(store)).concerns}


def use(store, id_, how, sessions):
    for session in range(sessions):
        record_told(store.event_log, [Told("", "command", id_, "", how)], str(session), "c")


def test_entries_with_no_reason_need_nothing(store, ids, run):
    assert this_week(View(store)) == ([], 14)
    assert "14 other unreviewed entries need nothing" in run.ok("review")
    assert all(word in run("review", "--all").out for word in WORDS)


@pytest.mark.parametrize(("holds", "loser"), [("first", 1), ("second", 0)])
def test_a_fact_that_was_ruled_out_needs_consent_to_return(store, agent, holds, loser):
    pair = [store.get(agent.add(f"The cache lasts {n} seconds").id) for n in (300, 60)]
    settle(store, {entry.id: entry_version(entry) for entry in pair}, holds)
    assert agent.add(pair[loser].title).proposal


def test_each_says_why_it_is_there(store, ids, home, open_store):
    use(store, ids[0], "shown", 3)
    use(store, ids[1], "shown", 2)
    use(store, ids[2], "repeated", 2)
    project = make_repository(home / "shop")
    open_store(actor="agent:scout", folder=project).add("Readme", files=["README.md"])
    commit_files(project, {"README.md": None})
    assert reasons(store) == {
        "cedar": "agents went against it in 2 sessions",
        "Readme": "its file README.md is gone",
        "amber": "it was told in 3 sessions",
    }


def test_to_decide_on_ten_brings_no_more_until_next_week(store, ids, clock):
    for id_ in ids:
        use(store, id_, "shown", 3)
    first = [one.entry.id for one in this_week(View(store)).concerns]
    assert len(first) == 10
    mark_reviewed(store, first)
    assert this_week(View(store)) == ([], 4)
    clock.advance(days=8)
    assert len(reasons(store)) == 4


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Run the migrations before the seed", "Never run the migrations before the seed"),
        ("Uploads are limited to 5 MB", "The limit for uploads was raised to 20 MB"),
        ("Thumbnails are made by the worker", "The web process resizes thumbnails by itself"),
    ],
)
def test_a_contradiction_is_shown_until_the_two_are_related(store, agent, ids, old, new):
    rival = store.add(old).id
    id_ = agent.add(new).id
    [concern] = this_week(View(store)).concerns
    assert (concern.entry.id, concern.rival.id) == (id_, rival)
    store.edit(rival, fields={"related": [id_]})
    assert reasons(store) == {}
