"""What a merge must keep true of several entries, and of a job's own fields."""

import pytest

from memkit import check, consolidate, fix, start_job
from memkit.model.errors import InvalidInput
from memkit.proposals.decide import approve
from memkit.sync.run import sync_store
from tests.support.room import git
from tests.support.sync import proposed_text, sync_all, waiting


@pytest.fixture
def pair(laptop, desktop, once):
    def add():
        ids = [
            laptop.add("Seed after migrating", f"The seed script needs {words}.").id
            for words in ("the tables", "the Tables")
        ]
        sync_all(laptop, desktop)
        return ids

    return once(add)


def merge_into(store, kept):
    store.seen(kept)
    [merge] = consolidate(store).merges
    approve(store, merge.proposal)


def test_two_machines_that_each_keep_another_of_a_pair_keep_the_first(laptop, desktop, pair):
    merge_into(laptop, pair[0])
    merge_into(desktop, pair[1])
    _, report = sync_all(laptop, desktop)
    [kept] = desktop.list()
    assert (kept.id, waiting(desktop), check(desktop).problems) == (pair[0], [], [])
    assert "the Tables" in kept.body
    assert "each superseded the other" in report.notices[0]


def test_check_finds_and_mends_such_a_circle_after_a_plain_pull(laptop, desktop, pair):
    laptop.edit(pair[1], body=laptop.get(pair[0]).body)  # Or git would stop at the new wording.
    sync_all(laptop, desktop)
    merge_into(laptop, pair[0])
    merge_into(desktop, pair[1])
    sync_store(laptop)
    git(desktop.path, "pull", "--quiet", "--no-edit")
    [problem] = check(desktop).problems
    assert "supersede each other" in problem.message
    assert (fix(desktop).problems, len(desktop.list())) == ([], 1)


def test_an_approval_cannot_close_such_a_circle(store, agent):
    one, other = (store.add(title, "").id for title in "AB")
    proposals = [
        agent.edit(a, fields={"supersedes": b}).proposal for a, b in ((one, other), (other, one))
    ]
    approve(store, proposals[0])
    with pytest.raises(InvalidInput, match="supersede each other"):
        approve(store, proposals[1])


def test_turning_a_supersession_round_leaves_no_circle_for_later(store):
    old = store.add("Old", "").id
    new = store.add("New", "", fields={"supersedes": old}).id
    store.restore(old)
    store.edit(old, fields={"supersedes": new})
    store.archive(old)
    assert check(store).problems == []


@pytest.mark.parametrize("edit_first", [True, False])
def test_an_edit_to_an_entry_that_was_merged_away_waits(laptop, desktop, pair, edit_first):
    merge_into(laptop, pair[0])
    desktop.edit(pair[1], append="And the indexes.")
    sync_all(*((desktop, laptop) if edit_first else (laptop, desktop)))
    [proposal] = waiting(laptop)
    assert proposal.record.title == "Restore: Seed after migrating"
    approve(laptop, proposal.id)
    assert [hit.entry.id for hit in laptop.search("indexes")] == [pair[1]]


def rebase_without_the_driver(store):
    by_line = "merge.memkit.driver=git merge-file %A %O %B"
    git(store.path, "-c", by_line, "pull", "--quiet", "--rebase")


@pytest.mark.parametrize("command", ["rebase", "merge"])
@pytest.mark.parametrize("archives_first", [True, False])
def test_plain_git_stops_before_it_archives_an_edit(laptop, desktop, command, archives_first):
    id_ = laptop.add("Seed last", "One.\n\nTwo.").id
    sync_all(laptop, desktop)
    archiver, editor = (laptop, desktop) if archives_first else (desktop, laptop)
    archiver.archive(id_)
    editor.edit(id_, append="And the indexes.")
    sync_all(laptop)
    git(desktop.path, "fetch", "--quiet")
    git(desktop.path, command, "origin/main", check=False)
    git(desktop.path, command, "--abort")
    sync_all(desktop)
    assert [one.record.title for one in waiting(desktop)] == ["Restore: Seed last"]


@pytest.mark.parametrize("pushed", ["no", "yes", "and built on"])
def test_an_edit_that_a_rebase_put_on_an_archived_entry_waits(laptop, desktop, pushed):
    id_ = laptop.add("Seed last", "One.\n\nTwo.").id
    sync_all(laptop, desktop)
    laptop.archive(id_)
    sync_all(laptop)
    desktop.edit(id_, append="And the indexes.")
    rebase_without_the_driver(desktop)
    if pushed != "no":
        git(desktop.path, "push", "--quiet", "origin", "main")
    if pushed == "and built on":
        laptop.add("Tea", "Oolong.")
        sync_all(laptop)
    sync_all(desktop, laptop)
    [proposal] = waiting(laptop)
    approve(laptop, proposal.id)
    assert [hit.entry.id for hit in laptop.search("indexes")] == [id_]


def test_an_approved_edit_that_a_rebase_put_on_an_archived_entry_waits(laptop, desktop):
    id_ = laptop.add("Seed last", "One.\n\nTwo.").id
    sync_all(laptop, desktop)
    laptop.archive(id_)
    sync_all(laptop)
    approve(desktop, desktop.edit(id_, append="And the indexes.", propose=True).proposal)
    rebase_without_the_driver(desktop)
    sync_all(desktop, laptop)
    assert [one.record.title for one in waiting(laptop)] == ["Restore: Seed last"]


def test_an_edit_that_was_approved_after_its_entry_was_archived_waits(laptop, desktop):
    id_ = laptop.add("Seed last", "One.").id
    proposal = laptop.edit(id_, append="And the indexes.", propose=True).proposal
    laptop.archive(id_)
    sync_all(laptop)
    approve(laptop, proposal)
    sync_all(laptop, desktop)
    assert [one.record.title for one in waiting(desktop)] == ["Restore: Seed last"]


def test_a_jobs_clashing_done_when_waits(laptop, desktop, clock):
    start_job(laptop, "report")
    sync_all(laptop, desktop)
    start_job(laptop, "report", done_when="docs/*.pdf")
    clock.advance(hours=1)
    start_job(desktop, "report", done_when="out/*.html")
    _, report = sync_all(laptop, desktop)
    assert laptop.get("report").fields["done_when"] == "out/*.html"
    assert "docs/*.pdf" in proposed_text(*waiting(laptop))
    assert "'done_when'" in report.conflicts[0].reason
