import pytest

from memkit.memory.diffs import diff_entry, diff_since, entry_at
from memkit.memory.undo import undo
from memkit.model.errors import InvalidInput, NotFound, Outdated
from memkit.queries.log import log
from memkit.upkeep.prune import prune
from memkit.view import View
from memkit.work.job_changes import complete_job, start_job
from tests.support.room import assert_sound, commit_files, git


def subjects(store, *args, **filters):
    return [commit.subject for commit in log(store, *args, **filters)]


def test_the_log_hides_bookkeeping_and_filters(store, agent, clock):
    store.add("Tea", "")
    clock.advance(days=10)
    agent.add("Coffee", "")
    store.seen("Tea")
    assert subjects(store) == ["Add note: Coffee", "Add note: Tea", "Start a memory"]
    assert (
        subjects(store, bookkeeping=True, limit=1)
        == subjects(store, op="seen")
        == ["Confirm note: Tea"]
    )
    assert subjects(store, author="scout") == subjects(store, since="7d") == ["Add note: Coffee"]


def test_an_entrys_log_follows_moves_and_outlives_it(store):
    written = store.add("Tea", "")
    store.add("Other", "")
    git(store.path, "mv", written.path, "memory/drinks.md")
    git(store.path, "commit", "--no-verify", "-m", "Move")
    commit_files(store.path, {"memory/drinks.md": written.entries[0].text + "More\n"}, "Extend")
    store.forget(written.id)
    expected = ["Forget note: Tea", "Extend", "Move", "Add note: Tea"]
    assert subjects(store, written.id) == subjects(store, "Tea") == expected
    assert entry_at(store, written.id, "main~1").body == "More"


def test_the_log_follows_a_rewritten_history(store):
    store.add("Tea", "")
    assert len(log(store)) == 2
    git(store.path, "reset", "--hard", "main~1")
    assert (subjects(store), store.list()) == (["Start a memory"], [])


def test_an_entry_can_be_read_as_it_was(store, clock):
    first = store.add("Tea", "Hot").commit
    clock.advance(days=2)
    store.edit("Tea", body="Cold", kind="lesson")
    assert [entry_at(store, "Tea", at).body for at in (first[:8], "2026-06-02", "1d", "main")] == [
        "Hot"
    ] * 3 + ["Cold"]
    with pytest.raises(NotFound, match="did not exist"):
        entry_at(store, "Tea", "2026-01-01")
    with pytest.raises(InvalidInput, match="not a date"):
        entry_at(store, "Tea", "--output=x")


def test_a_diff_has_fields_and_words(store, clock):
    store.add("Tea", "Serve it very hot today.")
    store.add("Quiet", "")
    clock.advance(days=9)
    store.edit("Tea", body="Serve it quite cold today.", severity="critical")
    store.seen("Quiet")
    (difference,) = diff_entry(store, "Tea")
    assert difference.fields == {"severity": (None, "critical")}
    assert [piece for piece in difference.pieces if piece[0] != "same"] == [
        ("removed", "very hot"),
        ("added", "quite cold"),
    ]
    assert diff_since(store, "7d") == [difference]


def test_each_undo_goes_one_change_further_back(store):
    store.add("Tea", "Hot")
    store.edit("Tea", body="Cold")
    store.forget("Tea")
    undo(store)
    assert store.get("Tea").body == "Cold"
    assert not list(store.path.glob("forgotten/*"))
    undo(store)
    assert store.get("Tea").body == "Hot"
    last = undo(store)
    assert store.list() == []
    with pytest.raises(NotFound, match="nothing to undo"):
        undo(store)
    undo(store, last.commit)
    assert subjects(store)[0] == "Redo: Add note: Tea"
    assert_sound(store.path)


def test_undoing_an_older_commit_keeps_what_came_after(store):
    store.add("Tea", "Hot")
    tagged = store.edit("Tea", tags=["a"]).commit
    store.edit("Tea", body="Cold", tags=["b"])
    undo(store, tagged)
    assert (store.get("Tea").tags, store.get("Tea").body) == (["b"], "Cold")


def test_an_undo_that_would_lose_later_text_is_refused(store):
    added = store.add("Tea", "Hot").commit
    store.edit("Tea", body="Cold")
    with pytest.raises(Outdated, match="has changed since"):
        undo(store, added)
    with pytest.raises(NotFound):
        undo(store, "--all")


def test_a_diff_can_start_at_a_commit(store):
    first = store.add("Tea", "Hot.").commit
    store.edit("Tea", body="Warm.")
    store.edit("Tea", body="Cold.")
    for (found,) in (diff_since(store, first[:8]), diff_entry(store, "Tea", "main~2")):
        assert (found.old_text, found.new_text) == ("Hot.", "Cold.")


def test_undo_names_the_way_past_a_change_that_it_cannot_take_back(store, agent, clock):
    old = store.add("Old", "").commit
    clock.advance(minutes=1)
    start_job(store, "docs")
    clock.advance(minutes=1)
    complete_job(agent, "docs")
    with pytest.raises(Outdated, match="Start job: docs") as error:
        undo(store)
    assert f"{old[:8]} (Add note: Old)" in error.value.hint
    assert store.get("Old")


def test_undo_takes_back_an_edit_of_a_projects_record(store):
    commit_files(store.path, {"projects/p.yaml": "name: p\n", "memory/p/a.md": "# A\n"})
    commit_files(store.path, {"projects/p.yaml": "name: p\naliases: [oops]\n"})
    undo(store, "main")
    assert View(store).projects.names_of("p") == ("p",)


def test_undoing_an_old_edit_leaves_a_later_prune(store, clock):
    store.add("Tea", "")
    clock.advance(days=1)
    edit = store.edit("Tea", tags=["drink"]).commit
    clock.advance(days=100)
    prune(store)
    undo(store, edit)
    assert (store.list(), store.get("Tea").tags) == ([], [])
