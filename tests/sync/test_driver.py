"""A plain `git pull` in a store."""

from memkit.proposals.decide import approve, reject
from memkit.sync.run import sync_store
from tests.support.room import assert_sound, git
from tests.support.sync import sync_all, titles, waiting


def test_it_merges_by_field(laptop, desktop):
    entry = laptop.add("Tea", "Oolong.").id
    sync_all(laptop, desktop)
    for store, tag in ((laptop, "drink"), (desktop, "hot")):
        store.edit(entry, tags=[tag])
        store.seen(entry)
    sync_store(laptop)
    git(desktop.path, "pull", "--quiet", "--no-edit")
    assert (sorted(desktop.get(entry).tags), desktop.get(entry).frequency) == (["drink", "hot"], 3)
    sync_all(desktop, laptop)
    assert_sound(desktop.path)


def test_a_conflict_stops_it_and_no_marker_is_served(laptop, desktop):
    entry = laptop.get(laptop.add("Tea", "Oolong.").id)
    sync_all(laptop, desktop)
    laptop.edit(entry.id, body="Green.")
    desktop.edit(entry.id, body="Black.")
    sync_store(laptop)
    git(desktop.path, "pull", "--quiet", "--no-edit", check=False)
    assert "<<<<<<<" in (desktop.path / entry.path).read_text()
    assert desktop.get(entry.id).body == "Black."
    git(desktop.path, "merge", "--abort")
    sync_all(desktop, laptop)
    assert len(waiting(laptop)) == 1


def test_it_does_not_merge_an_approval_with_a_rejection(laptop, desktop, agent):
    proposal = agent.add("Lint first", "Always.", kind="rule").proposal
    sync_all(laptop, desktop)
    approve(laptop, proposal)
    reject(desktop, proposal, "too strict")
    sync_store(laptop)
    git(desktop.path, "pull", "--quiet", "--no-edit", check=False)
    assert "AA proposals/" in git(desktop.path, "status", "--porcelain")
    assert titles(desktop) == []
