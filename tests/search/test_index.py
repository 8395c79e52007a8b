"""The index follows commits, and survives crowds, damage and a folder that cannot be written."""

import os
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Barrier

import pytest

from memkit.git.runner import Git
from memkit.index import catalog
from memkit.index.catalog import Filter
from memkit.index.database import Index, is_damage
from memkit.index.update import advance
from memkit.search.query import search
from tests.support.room import commit_files, git, make_repository
from tests.support.searching import Shelf

REBUILD = """
import sys
from pathlib import Path
from memkit.git.runner import Git
from memkit.index.database import Index
from memkit.index.update import advance
index = Index(Path(sys.argv[2]))
index.change(lambda: advance(index, Git(Path(sys.argv[1])), "main"))
"""


@pytest.fixture
def repository(tmp_path):
    folder = make_repository(tmp_path / "store")
    commit_files(folder, {f"memory/shop/note/{n}.md": f"# Quota {n}\nDisk." for n in range(40)})
    return folder


def current(repository, folder):
    index = Index(folder)
    bring_forward(index, repository)
    return index


def bring_forward(index, repository):
    commit = git(repository, "rev-parse", "main")
    index.change(lambda: advance(index, Git(repository), commit))


def answers(index, text="quota disk mutex"):
    hits = [hit for _, hit in search([(index, Filter())], text, limit=100, note=print)]
    return [(hit.entry.path, hit.score) for hit in hits]


def test_an_index_brought_forward_equals_one_built_anew(repository, tmp_path):
    with closing(current(repository, tmp_path / "old")) as old:
        changes = {
            "1.md": None,
            "2.md": "# Mutex\nLock.",
            "3.md": "---\na: [\n---\n",
            "x.md": "disk",
        }
        commit_files(repository, {f"memory/shop/note/{n}": text for n, text in changes.items()})
        bring_forward(old, repository)
        with closing(current(repository, tmp_path / "new")) as new:
            assert len(answers(old)) == 39
            assert answers(old) == answers(new)
            for table in ("terms", "scopes", "folders"):
                query = f"SELECT * FROM {table}"
                assert old.db.execute(query).fetchall() == new.db.execute(query).fetchall()
        old.db.execute("INSERT INTO words (words) VALUES ('integrity-check')")


def test_an_index_of_a_commit_that_is_gone_is_mended(repository, tmp_path):
    with closing(current(repository, tmp_path / "cache")) as index:
        index.change(lambda: index.set_metadata("commit", "1" * 40))
        commit_files(repository, {"memory/shop/note/1.md": None})
        bring_forward(index, repository)
        assert len(answers(index)) == 39


def test_of_two_files_with_one_id_the_later_is_served(shelf):
    shelf.add("Quota, earlier", id="same", path="memory/a.md", updated="2026-01-01")
    later = shelf.add("Quota, later", id="same", path="memory/b.md", updated="2026-02-01")
    assert shelf.find("quota") == ["Quota, later"]
    shelf.remove(later)
    assert shelf.find("quota") == ["Quota, earlier"]


def test_many_first_opens_at_once_share_one_file(tmp_path):
    def first_open(folder, barrier, name):
        barrier.wait()
        with closing(Index(folder)) as index:
            index.change(lambda: index.set_metadata(name, "here"))

    for attempt in range(15):
        folder, barrier = tmp_path / str(attempt), Barrier(6)
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(first_open, [folder] * 6, [barrier] * 6, "abcdef"))
        with closing(Index(folder)) as index:
            assert [index.metadata(name) for name in "abcdef"] == ["here"] * 6


@pytest.mark.skipif(os.name == "nt", reason="an open file cannot be deleted there")
@pytest.mark.parametrize("deleted", ["*", "*.sqlite"])
def test_an_index_may_be_deleted_while_another_process_has_it_open(repository, tmp_path, deleted):
    folder = tmp_path / "cache"
    with closing(current(repository, folder)):
        for file in folder.glob(deleted):
            file.unlink()
        subprocess.run([sys.executable, "-c", REBUILD, repository, folder], check=True)
    with closing(Index(folder)) as index:
        assert catalog.count(index.db, Filter()) == 40


def test_a_new_schema_takes_the_place_of_the_old_ones(tmp_path):
    folder = tmp_path / "cache"
    folder.mkdir()
    others = {"vectors-0a1b-5.sqlite", "index-notes.txt"}
    for name in (*others, "index-5.sqlite", "index-7.sqlite", "index-7.sqlite-wal"):
        (folder / name).write_text("old")
    Index(folder, schema=70).close()
    assert {file.name for file in folder.iterdir()} == {*others, "index-70.sqlite"}


def test_a_search_sees_one_state_while_another_process_writes(repository, tmp_path):
    with closing(current(repository, tmp_path / "cache")) as index:
        with index.reading():
            before = answers(index)
            commit_files(repository, {"memory/shop/note/1.md": None})
            current(repository, tmp_path / "cache").close()
            assert answers(index) == before
        assert len(answers(index)) == 39


@pytest.mark.parametrize("garbage", ["zeros", "noise", "cut"])
def test_damage_to_any_page_is_harmless_or_known_for_damage(repository, tmp_path, garbage):
    with closing(current(repository, tmp_path / "cache")) as index:
        expected, file = answers(index), index.path
    whole = file.read_bytes()
    for start in range(0, len(whole), 4096):
        page = bytes(4096) if garbage == "zeros" else random.Random(start).randbytes(4096)
        file.write_bytes(
            whole[:start] + (b"" if garbage == "cut" else page + whole[start + 4096 :])
        )
        with closing(Index(file.parent)) as index:
            try:
                bring_forward(index, repository)
                found = answers(index)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                index.discard()
                bring_forward(index, repository)
                found = answers(index)
            assert found == expected
            assert not index.in_memory


def test_a_folder_that_cannot_be_made_gives_an_index_in_memory(repository, tmp_path):
    (tmp_path / "file").touch()
    with closing(current(repository, tmp_path / "file" / "cache")) as index:
        assert index.in_memory
        assert len(answers(index)) == 40


@contextmanager
def read_only(folder):
    """Permissions do not bind root, who therefore steps down for a while."""
    for path in [*folder.iterdir(), folder]:
        path.chmod(0o555)
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_index_is_read_in_place_and_changed_in_memory():
    with TemporaryDirectory() as name:
        shelf = Shelf(Path(name))
        shelf.add("Quota")
        assert shelf.find("quota") == ["Quota"]
        shelf.index.close()
        before = shelf.index.path.read_bytes()
        with read_only(Path(name)), closing(Index(Path(name))) as shelf.index:
            assert (shelf.find("quota"), shelf.index.in_memory) == (["Quota"], False)
            shelf.add("Quota again")
            assert (len(shelf.find("quota")), shelf.index.in_memory) == (2, True)
        assert shelf.index.path.read_bytes() == before


@pytest.mark.parametrize(
    "ask",
    [
        lambda db: catalog.claiming(db, "a"),
        lambda db: catalog.with_id_prefix(db, "a"),
        lambda db: catalog.titled(db, "a"),
        lambda db: catalog.at_path(db, "a"),
        lambda db: catalog.select(db, Filter(projects=["a", "b"]), limit=5),
        lambda db: catalog.select(db, Filter(pinned=True)),
        lambda db: catalog.count(db, Filter(projects=["a", "b"], kinds=["rule"])),
        lambda db: catalog.tally(db, Filter(projects=["a", "b"]), "kind"),
    ],
)
def test_look_ups_do_not_scan_the_table(shelf, ask):
    db, statements = shelf.index.db, []
    db.set_trace_callback(statements.append)
    ask(db)
    steps = [row[-1] for row in db.execute("EXPLAIN QUERY PLAN " + statements[0])]
    assert steps[0].startswith("SEARCH")


@pytest.mark.parametrize(
    ("where", "options", "index"),
    [
        (Filter(projects=["a", "b"]), {"limit": 50}, "entries_by_time"),
        (Filter(projects=["a", "b"]), {"limit": 50, "order": "frequent"}, "entries_by_frequency"),
        (Filter(projects=["a", "b"], kinds=["rule"], unreviewed=False), {}, "entries_by_kind"),
        (
            Filter(projects=["a", "b"], severities=["critical", "security"]),
            {"limit": 40, "order": "frequent"},
            "entries_severe",
        ),
    ],
)
def test_a_list_reads_the_index_that_ends_it_soonest(shelf, where, options, index):
    db, statements = shelf.index.db, []
    db.set_trace_callback(statements.append)
    catalog.select(db, where, **options)
    assert (
        f"COVERING INDEX {index} "
        in db.execute("EXPLAIN QUERY PLAN " + statements[0]).fetchone()[-1]
    )


def test_a_list_of_given_ids_reads_only_their_rows(shelf):
    db, statements = shelf.index.db, []
    db.set_trace_callback(statements.append)
    catalog.select(db, Filter(projects=["a", "b"], ids=["c", "d"]))
    assert (
        "PRIMARY KEY (rowid=?)" in db.execute("EXPLAIN QUERY PLAN " + statements[0]).fetchone()[-1]
    )
