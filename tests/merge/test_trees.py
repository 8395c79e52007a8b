import pytest

from memkit.git.runner import Git
from memkit.merge import steps
from memkit.merge.trees import merge_changes, merge_trees
from memkit.model.change import FileChange
from memkit.model.entry_text import parse_entry, revise
from memkit.model.ids import text_hash
from tests.support.merging import (
    ID,
    JULY,
    JUNE,
    MARKER,
    MAY,
    PATH,
    applied,
    changes,
    cleanly,
    edited,
    entry,
    merge,
)
from tests.support.room import commit_files, git, make_repository

BASE = {PATH: entry()}
EDITED = {PATH: entry(title="Prune in March")}
MOVED = "memory/orchard/winter-parameters.md"
HAND_MADE = "memory/orchard/lesson/frost.md"


def test_separate_additions_both_hold():
    ours, theirs = {"memory/a.md": b"a\n"}, {"memory/b.md": b"b\n"}
    assert cleanly(BASE, BASE | ours, BASE | theirs) == BASE | ours | theirs


def test_a_move_and_an_edit_both_hold():
    assert cleanly(BASE, {MOVED: entry()}, EDITED) == {MOVED: EDITED[PATH]}


def test_a_plain_move_of_a_file_without_an_id_meets_the_edit():
    base = {HAND_MADE: b"# Frost\n\nCover the figs.\n"}
    more = base[HAND_MADE] + b"And the lemons.\n"
    assert cleanly(base, {MOVED: base[HAND_MADE]}, {HAND_MADE: more}) == {MOVED: more}


def test_a_move_that_wrote_down_the_id_meets_the_edit():
    before = parse_entry(HAND_MADE, b"Cover the figs.\n")
    moved = revise(before, {}, path=MOVED).text.encode()
    tree = cleanly({HAND_MADE: b"Cover the figs.\n"}, {MOVED: moved}, {HAND_MADE: b"Wrap them.\n"})
    assert list(tree) == [MOVED]
    after = parse_entry(MOVED, tree[MOVED])
    assert (after.fields, after.body) == (before.fields, "Wrap them.")


def test_two_moves_leave_one_file():
    assert cleanly(BASE, {"memory/b.md": entry()}, {"memory/a.md": entry()}) == {
        "memory/a.md": entry()
    }


def test_entries_that_swapped_paths_keep_their_edits():
    base = {PATH: entry(), MOVED: entry(id="other")}
    tree = cleanly(base, {PATH: base[MOVED], MOVED: base[PATH]}, base | EDITED)
    assert tree == {PATH: base[MOVED], MOVED: EDITED[PATH]}


@pytest.mark.parametrize("path", ["memory/x.md", "memory/X.md"])
def test_two_ids_that_want_one_path_both_survive(path):
    tree = cleanly({}, {"memory/x.md": entry(id="aa")}, {path: entry(id="bb")})
    assert tree == {"memory/x.md": entry(id="aa"), path[:-3] + "-bb.md": entry(id="bb")}


def test_the_same_import_on_two_machines_is_one_entry():
    ours = {PATH: entry(created=MAY, updated=MAY, author="human:ada")}
    theirs = {MOVED: entry(created=JUNE, updated=JUNE, author="agent:scout")}
    assert cleanly({}, ours, theirs) == {
        PATH: entry(created=MAY, updated=JUNE, author="agent:scout")
    }


@pytest.mark.parametrize("winner", ["ours", "theirs"])
def test_an_edit_beats_a_forget_and_the_loser_carries_the_marker(winner):
    sides = (EDITED, {MARKER: b""}) if winner == "ours" else ({MARKER: b""}, EDITED)
    tree, [conflict] = merge(BASE, *sides)
    assert tree == EDITED
    assert (conflict.id, conflict.winner) == (ID, winner)
    assert (conflict.ours, conflict.theirs) == tuple(side.get(PATH) for side in sides)
    assert applied(tree, conflict.loser) == {MARKER: b""}


@pytest.mark.parametrize("ours", [EDITED, {MARKER: b""}])
@pytest.mark.parametrize("theirs", [{PATH: entry(title="Never prune")}, {MARKER: b""}])
def test_either_side_can_be_preferred(ours, theirs):
    merged = merge_changes(changes(BASE, ours), changes(BASE, theirs))
    assert applied(ours, merged.preferring("theirs")) == theirs
    assert merged.preferring("ours") == []


def test_a_sighting_does_not_beat_a_removal():
    base = {PATH: entry(files={"a.py": "aa"})}
    seen = {PATH: entry(files={"a.py": "bb"}, sightings={"c1": 1}, last_seen=JULY)}
    assert cleanly(base, seen, {MARKER: b""}) == {MARKER: b""}


def test_what_one_machine_forgot_stays_forgotten_when_another_imports_it():
    written = parse_entry(PATH, BASE[PATH])
    imported = edited(BASE[PATH], source={"hash": text_hash(written.fields, written.body)})
    assert cleanly({}, {PATH: imported}, {MARKER: b""}) == {MARKER: b""}


@pytest.mark.parametrize("winner", ["ours", "theirs"])
def test_other_text_that_a_marker_keeps_out_is_a_conflict(winner):
    sides = ({MARKER: b""}, BASE) if winner == "ours" else (BASE, {MARKER: b""})
    tree, [conflict] = merge({}, *sides)
    assert (tree, conflict.winner) == ({MARKER: b""}, winner)
    assert applied(tree, conflict.loser) == BASE


def test_a_file_does_not_silently_replace_a_folder():
    for ours, theirs in [("art", "art/logo.svg"), ("art/logo.svg", "art")]:
        tree, [conflict] = merge({}, {ours: b"1"}, {theirs: b"2"})
        assert tree == {ours: b"1"}
        assert applied(tree, conflict.loser) == {theirs: b"2"}


def test_whole_files_conflict_where_fields_would_merge():
    seen = {"sightings": {"c1": 2}, "last_seen": JULY}
    theirs = {PATH: entry(tags=["trees"], **seen)}
    tree, [conflict] = merge(BASE, EDITED, theirs, whole=lambda change: change.new == theirs[PATH])
    assert tree == {PATH: edited(EDITED[PATH], **seen)}
    assert conflict.theirs == theirs[PATH]


def test_whole_files_still_take_sightings():
    seen = {"sightings": {"c1": 2}, "last_seen": JULY}
    tree = cleanly(BASE, EDITED, {PATH: entry(**seen)}, whole=lambda change: True)
    assert tree == {PATH: edited(EDITED[PATH], **seen)}


@pytest.fixture
def repository(home):
    return make_repository(home / "store")


def fork(repository, base, ours, theirs):
    """Commit three trees, the last two on top of the first."""
    start = commit_files(repository, base)
    tips = []
    for tree in (ours, theirs):
        git(repository, "checkout", "--quiet", "--detach", start)
        tips.append(commit_files(repository, {c.path: c.new for c in changes(base, tree)}))
    return Git(repository), start, *tips


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({MOVED: entry()}, EDITED),
        ({"memory/misnamed-a1b2c3d4e5.md": entry()}, EDITED),
        ({MARKER: b""}, EDITED),
        (EDITED, {PATH: entry(title="Never prune")}),
        (BASE | {MOVED: entry(id="new")}, BASE | {"memory/n.md": entry(id="new", tags=["a"])}),
        (BASE | {MOVED: entry(id="new")}, BASE | {"forgotten/new": b""}),
        (BASE | {"art/big/logo.svg": b"1"}, BASE | {"art": b"2"}),
    ],
)
def test_commits_merge_as_their_changes_do(repository, ours, theirs):
    runner, base, first, second = fork(repository, BASE, ours, theirs)
    mine, other = changes(BASE, ours), changes(BASE, theirs)
    assert merge_trees(runner, base, first, second) == merge_changes(mine, other)
    assert merge_trees(runner, base, second, first) == merge_changes(other, mine)


def test_unrelated_histories_join_under_our_settings(repository):
    ours = {"memkit.yaml": b"format: 1\n", "memory/a.md": b"a\n"}
    theirs = {"memkit.yaml": b"format: 1\npolicy: {agents: deny}\n", "memory/b.md": b"b\n"}
    runner, _, first, second = fork(repository, BASE, ours, theirs)
    merged = merge_trees(runner, None, first, second)
    assert merged == ([FileChange("memory/b.md", None, b"b\n")], [])


def test_our_unrelated_entries_are_not_read(repository, monkeypatch):
    many = {f"memory/n-a{n:09}.md": entry(id=f"a{n:09}") for n in range(30)}
    new = {"memory/n-b000000001.md": entry(id="b000000001")}
    commits = fork(repository, BASE, BASE | many, EDITED | new)
    read, real = [], steps.read_deltas
    monkeypatch.setattr(steps, "read_deltas", lambda g, d: read.extend(d) or real(g, d))
    assert merge_trees(*commits).changes == changes(BASE, EDITED | new)
    assert {delta.path for delta in read} == {PATH, *new}


def test_a_large_file_arrives_whole(repository):
    photo = bytes(range(256)) * 5000
    merged = merge_trees(*fork(repository, BASE, EDITED, BASE | {"photo.png": photo}))
    assert merged == ([FileChange("photo.png", None, photo)], [])


def test_a_symlink_is_reported_and_never_taken(repository):
    base = commit_files(repository, BASE)
    (repository / PATH).unlink()
    (repository / PATH).symlink_to("../../../README.md")
    git(repository, "commit", "--quiet", "--all", "-m", "Link")
    merged = merge_trees(Git(repository), base, base, "HEAD")
    assert merged.preferring("theirs") == merged.changes == []
    assert [(c.path, c.ours, c.loser) for c in merged.conflicts] == [(PATH, entry(), ())]
