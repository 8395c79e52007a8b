import shutil

import pytest

from tests.support.room import commit_files, git, make_repository, write_files

POOL = "".join(f"line {n}\n" for n in range(20)) + "def close():\n    max_idle = 30\n"
NEW = "new\n" * 8


@pytest.fixture
def shop(store, home, monkeypatch, run):
    """A project with an entry about one of its files, as the current folder."""
    folder = make_repository(home / "shop")
    commit_files(folder, {"src/pool.py": POOL, "src/other.py": "other\n"})
    monkeypatch.chdir(folder)
    run.ok("add", "Close the pool", "--file", "src/pool.py")
    return folder


def stale(run, *args):
    found = run.json("list", "--stale", *args)
    return [tuple(drift.values())[:4] for entry in found for drift in entry["stale"]]


def about(run, name):
    return [entry["title"] for entry in run.json("list", "--file", name)]


def test_an_entry_is_fresh_while_its_file_says_the_same(shop, run):
    write_files(shop, {"src/other.py": "changed\n", "src/pool.py": POOL.replace("\n", "\r\n")})
    assert stale(run) == []


@pytest.mark.parametrize("has_marks", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("line 3\n", "a\nb\n", None),
        ("    max_idle", "\n\tmax_idle", None),
        ("line 3\n", "line 3\nprint(max_idle)\n", None),
        ("= 30", "= 60", "src/pool.py has changed where it had `max_idle`, `30`"),
        ("def close", "def shut", "src/pool.py has changed where it had `Close`"),
    ],
)
def test_a_small_change_counts_only_where_the_entry_names_what_changed(
    store, shop, run, has_marks, old, new, why
):
    run.ok("edit", "Close the pool", "--body", "Each line waits for `max_idle`, which is 30.")
    if not has_marks:
        shutil.rmtree(store.local.folder / "anchors")
    write_files(shop, {"src/pool.py": POOL.replace(old, new)})
    assert why in run.ok("list", "--stale") if why else stale(run) == []


def test_a_change_is_measured_and_marked_everywhere_until_it_is_seen(shop, run):
    write_files(shop, {"src/pool.py": POOL.replace("line 3\n", NEW)})
    why = "src/pool.py has changed: 8 lines added, 1 removed"
    assert why in run.ok("list", "--stale")
    assert why in run.ok("show", "Close the pool")
    assert why in run.ok("context")
    assert why in run.json("why", "--path", "src/pool.py")["text"]
    assert "[stale] Close the pool" in run.ok("search", "pool")
    run.ok("seen", "Close the pool")
    assert stale(run) == []


def test_a_change_to_content_that_was_never_committed_is_measured(shop, run):
    write_files(shop, {"src/pool.py": POOL + "draft\n"})
    run.ok("seen", "Close the pool")
    write_files(shop, {"src/pool.py": POOL + NEW})
    assert stale(run) == [("src/pool.py", "src/pool.py", 8, 1)]


def test_another_clone_measures_from_the_projects_history(store, shop, run):
    shutil.rmtree(store.local.folder / "anchors")
    commit_files(shop, {"src/pool.py": POOL + NEW})
    assert stale(run) == [("src/pool.py", "src/pool.py", 8, 0)]


def test_renames_are_followed_whether_committed_or_staged(shop, run):
    git(shop, "mv", "src/pool.py", "src/db.py")
    git(shop, "commit", "-m", "Rename")
    assert stale(run) == []
    git(shop, "mv", "src/db.py", "über db.py")
    write_files(shop, {"über db.py": POOL + NEW})
    assert stale(run) == [("src/pool.py", "über db.py", 8, 0)]
    assert about(run, "über db.py") == ["Close the pool"]
    run.ok("seen", "Close the pool")
    assert list(run.json("show", "Close the pool")["files"]) == ["über db.py"]
    assert about(run, "src/pool.py") == ["Close the pool"]


def test_a_file_that_is_gone_stays_stale_until_the_anchor_is_dropped(shop, run, monkeypatch):
    commit_files(shop, {"src/pool.py": None})
    assert "src/pool.py is gone" in run("seen", "Close the pool").err
    assert stale(run) == [("src/pool.py", None, None, None)]
    monkeypatch.chdir(shop / "src")
    assert about(run, "pool.py") == ["Close the pool"]
    run.ok("edit", "Close the pool", "--set", "files=")
    assert stale(run) == []


def test_a_file_is_found_from_any_folder_and_within_its_folder(shop, run, monkeypatch):
    monkeypatch.chdir(shop / "src")
    for name in ("pool.py", "src/pool.py", shop / "src/pool.py", ".", "../src"):
        assert about(run, name) == ["Close the pool"]
    assert about(run, "other.py") == about(run, "poo") == []


@pytest.mark.parametrize("name", ["missing.py", "../outside", "link"])
def test_only_a_file_of_the_project_can_be_an_anchor(shop, run, home, name):
    (home / "outside").write_text("private\n")
    (shop / "link").symlink_to(home / "outside")
    assert run("add", "Other", "--file", name).status == 1
    assert len(run.json("list")) == 1


def test_an_anchor_written_by_hand_reads_nothing_outside_the_project(shop, run, home):
    (home / "outside").write_text("private\n")
    run.ok("edit", "Close the pool", "--set", "files={../outside: abc, src/pool.py: ../../clone}")
    assert stale(run) == [
        ("../outside", None, None, None),
        ("src/pool.py", "src/pool.py", None, None),
    ]


def test_another_projects_checkout_neither_judges_nor_moves_anchors(shop, run, home, monkeypatch):
    before = run.json("show", "Close the pool")["files"]
    blog = make_repository(home / "blog")
    commit_files(blog, {"src/pool.py": "unrelated\n"})
    monkeypatch.chdir(blog)
    assert stale(run, "--project", "shop") == stale(run, "--all-projects") == []
    assert "checked only inside" in run("list", "--stale", "--all-projects").err
    assert "anchors stay" in run("seen", "Close the pool", "--project", "shop").err
    assert run.json("show", "Close the pool")["files"] == before


def test_an_agent_confirms_an_entry_without_approval(shop, run):
    write_files(shop, {"src/pool.py": "new\n"})
    assert run.json("--actor", "agent:scout", "seen", "Close the pool")["proposal"] is None
    assert stale(run) == []


def test_only_the_latest_checksums_are_kept(shop, store, run, monkeypatch):
    monkeypatch.setattr("memkit.anchors.project_files._MOST_KEPT", 2)
    for number in range(3):
        write_files(shop, {"draft.py": f"draft {number}\n"})
        run.ok("add", f"Draft {number}", "--file", "draft.py")
    write_files(shop, {"draft.py": "final\n"})
    assert len(list((store.local.folder / "anchors").iterdir())) == 2
    assert sorted(str(drift[2]) for drift in stale(run)) == ["1", "1", "None"]
