"""The store beside a user's own git: their settings, their index, their half-done commands."""

import os
import subprocess
from pathlib import Path

import pytest

from memkit import Store
from memkit.git.refs import RefMove
from memkit.memory.hand_edits import save
from memkit.model.errors import InvalidInput, NoStore, StateError
from memkit.repo import journal
from memkit.repo.checkout import UnsavedEdit
from memkit.repo.ref_update import update_refs
from tests.support.room import assert_sound, commit_files, git, make_repository, write_files
from tests.support.secrets import fake_token


def test_what_the_user_staged_is_neither_swept_in_nor_lost(store):
    write_files(store.path, {"other.txt": "mine"})
    git(store.path, "add", "other.txt")
    path = store.add("Tea", "").path
    assert git(store.path, "show", "--name-only", "--format=") == path
    assert git(store.path, "status", "--porcelain") == "A  other.txt"


@pytest.mark.parametrize("only_staged", [False, True])
def test_an_unsaved_edit_is_never_overwritten(store, only_staged):
    entry = store.add("Tea", "Hot").entries[0]
    write_files(store.path, {entry.path: "mine"})
    if only_staged:
        git(store.path, "add", entry.path)
        write_files(store.path, {entry.path: entry.text})
    with pytest.raises(UnsavedEdit):
        store.edit("Tea", body="Cold")
    kept = (
        git(store.path, "show", f":{entry.path}")
        if only_staged
        else (store.path / entry.path).read_text()
    )
    assert (kept, store.get("Tea").body) == ("mine", "Hot")


def test_odd_settings_change_nothing(home):
    write_files(home, {"hooks/reference-transaction": "#!/bin/sh\nexit 1\n"})
    (home / "hooks/reference-transaction").chmod(0o755)
    for setting in (
        "commit.gpgsign=true",
        "core.autocrlf=true",
        f"core.hooksPath={home}/hooks",
        "init.defaultBranch=trunk",
        "log.showSignature=true",
        "trailer.separators=#",
        "core.splitIndex=true",
        "i18n.commitEncoding=latin1",
        "user.useConfigOnly=true",
        "diff.noprefix=true",
        "color.ui=always",
    ):
        git(home, "config", "--global", *setting.split("="))
    with Store.init() as store:
        assert "core.hooksPath is set" in store.take_notes()[0]
        store.add("Thé", "a\nb")
        path = store.edit("Thé", append="c").path
        assert b"\r" not in (store.path / path).read_bytes()
        assert git(store.path, "branch", "--show-current") == "main"
    assert_sound(store.path)


def test_a_new_store_is_one_that_hosts_take_whatever_gits_default(home, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    with Store.init() as store:
        assert len(store.add("Tea", "Hot").commit) == 40


def test_a_sha256_repository_works(home):
    git(home, "init", "--quiet", "--object-format=sha256", ".memkit")
    with Store.init() as store:
        store.add("Tea", "Hot")
        assert len(store.edit("Tea", body="Cold").commit) == 64
    assert_sound(store.path)


def test_the_git_author_is_the_person_whoever_acts(store, open_store, unnamed, monkeypatch):
    unnamed()
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    git(store.path, "config", "user.name", "Ada L")
    open_store(actor="agent:scout").add("Tea", "")
    assert git(store.path, "log", "-1", "--format=%an") == "Ada L"
    assert str(open_store().actor) == "human:ada-l (the git user)"


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/main.lock"])
def test_a_left_over_git_lock_is_named_and_left(store, monkeypatch, lock):
    monkeypatch.setattr(journal, "GIT_LOCK_WAIT_SECONDS", 0.05)
    file = store.path / ".git" / lock
    file.touch()
    with pytest.raises(StateError, match=f"holds {file}; nothing was written"):
        store.add("Tea", "")
    file.unlink()
    assert store.list() == []
    assert_sound(store.path)


def test_run_from_another_repositorys_hook(store, home, monkeypatch, open_store):
    other = make_repository(home / "other")
    before = {file: file.read_bytes() for file in other.rglob("*") if file.is_file()}
    with monkeypatch.context() as hook:
        hook.setenv("GIT_DIR", str(other / ".git"))
        hook.setenv("GIT_INDEX_FILE", str(other / ".git/index"))
        hook.setenv("GIT_AUTHOR_NAME", "Somebody Else")
        open_store(folder=other).add("Tea", "")
    assert {file: file.read_bytes() for file in other.rglob("*") if file.is_file()} == before
    assert git(store.path, "log", "-1", "--format=%s by %an") == "Add note: Tea by ada"
    assert_sound(store.path)


def test_only_a_top_level_with_the_settings_on_main_is_a_store(home):
    other = make_repository(home / "other")
    (other / "notes").mkdir()
    before = set(other.rglob("*"))
    for path in (other, other / "notes"):
        with pytest.raises(NoStore):
            Store.open(path, create=True)
    with pytest.raises(InvalidInput, match="not a memkit store"):
        Store.init(other)
    assert set(other.rglob("*")) == before


def test_a_store_is_found_by_name_then_variable_then_folder(store, home, monkeypatch, open_store):
    for name in ("named", "variable", "around"):
        Store.init(home / name).close()
    (home / "around/deep").mkdir()
    assert open_store().path == home / ".memkit"
    monkeypatch.chdir(home / "around/deep")
    assert open_store().path == home / "around"
    monkeypatch.setenv("MEMKIT_STORE", str(home / "variable"))
    assert (open_store().path, open_store(home / "named").path) == (
        home / "variable",
        home / "named",
    )


@pytest.mark.parametrize("target", [["--detach"], ["-c", "mine"]])
def test_with_something_else_checked_out_main_moves_alone(store, target):
    git(store.path, "switch", *target)
    path = store.add("Tea", "").path
    assert not (store.path / path).exists()
    assert store.get("Tea").path == path
    assert_sound(store.path)


def test_a_half_finished_merge_stops_writes_but_not_reads(store):
    store.add("Tea", "")
    git(store.path, "switch", "-c", "side")
    commit_files(store.path, {"side.txt": "x"})
    git(store.path, "switch", "main")
    git(store.path, "merge", "--no-ff", "--no-commit", "side")
    with pytest.raises(StateError, match="git merge is half-finished"):
        store.add("Coffee", "")
    assert len(store.list()) == 1


def test_a_symlinked_folder_is_never_written_through(store, home):
    (home / "outside").mkdir()
    (store.path / "memory").symlink_to(home / "outside")
    with pytest.raises(UnsavedEdit):
        store.add("Tea", "")
    assert not list((home / "outside").iterdir())


def test_a_newer_format_is_refused(store):
    commit_files(store.path, {"memkit.yaml": "format: 2\nnovelty: 1\n"})
    with pytest.raises(StateError, match="has format 2"):
        store.list()


@pytest.mark.parametrize(
    "damage", [None, b"junk" * 2000, "middle"], ids=["deleted", "junk", "torn"]
)
def test_the_index_is_rebuilt_without_being_asked(store, open_store, damage):
    store.add("Tea", "oolong")
    store.close()
    (index,) = store.local.folder.glob("index-*.sqlite")
    data = index.read_bytes()
    write_files(
        index.parent,
        {index.name: data[:12288].ljust(len(data), b"?") if damage == "middle" else damage},
    )
    assert [hit.entry.title for hit in open_store().search("oolong")] == ["Tea"]


class TestSave:
    def test_hand_edits_become_one_commit(self, store, clock):
        edited, removed = (store.add(title, "Old").entries[0] for title in "AB")
        clock.advance(hours=1)
        new = "\r\n---\r\nTitle: Café: hours\r\n---\r\nLate".encode("utf-16")
        files = {edited.path: edited.text + "New\n", removed.path: None, "memory/über uns.md": new}
        write_files(store.path, files)
        save(store)
        assert {entry.title: entry.body for entry in store.list()} == {
            "A": "Old\nNew",
            "Café: hours": "Late",
        }
        assert store.get("A").updated == "2026-06-02T10:00:00Z"
        assert (
            store.path / "memory/über uns.md"
        ).read_text() == '---\nTitle: "Café: hours"\n---\nLate\n'
        assert (store.path / "forgotten" / removed.id).exists()
        assert git(store.path, "log", "-1", "--format=%s") == "Save 3 files"
        assert_sound(store.path)

    @pytest.mark.parametrize(
        ("name", "text", "cause"),
        [
            ("memory/bad.md", "---\na: 1\na: 2\n---\n", "bad.md:3: .*twice"),
            ("memory/tea.md", "Twin", "one file on macOS"),
            ("memory/copy.md", "---\nid: aaaaaaaaaa\n---\n", "which is that of memory/Tea.md"),
            ("memory/what?.md", "x", "Windows"),
            ("memkit.yaml", "format: 1\npolicy: {agnets: deny}\n", "did you mean policy.agents"),
            ("memkit.yaml", None, "cannot be removed"),
        ],
    )
    def test_a_bad_file_is_refused_and_left(self, store, name, text, cause):
        tip = commit_files(store.path, {"memory/Tea.md": "---\nid: aaaaaaaaaa\n---\n"})
        write_files(store.path, {name: text})
        with pytest.raises(InvalidInput, match=cause):
            save(store)
        assert git(store.path, "rev-parse", "main") == tip
        assert text is None or (store.path / name).read_text() == text

    def test_a_stray_file_is_saved_only_by_name(self, store):
        write_files(store.path, {"scratch.txt": "x"})
        assert save(store).commit is None
        assert "left out scratch.txt" in store.take_notes()[0]
        assert save(store, ["scratch.txt"]).commit

    def test_an_agents_gated_edit_moves_to_the_proposal(self, store, agent):
        entry = store.add("Rule", "Old", kind="rule").entries[0]
        write_files(store.path, {entry.path: entry.text + "New\n"})
        commit = save(agent).commit
        assert git(store.path, "show", f"{commit}:{entry.path}").endswith("New")
        assert (
            Path(agent.take_notes()[-1].split(" and in ")[1], entry.path)
            .read_text()
            .endswith("New\n")
        )
        assert_sound(store.path)


class TestPreCommitHook:
    def commit(self, store, text, **env):
        write_files(store.path, {"memory/x.md": text})
        git(store.path, "add", "memory")
        command = [
            "git",
            "-c",
            "user.name=A",
            "-c",
            "user.email=a@example.com",
            "commit",
            "-m",
            "X",
        ]
        return subprocess.run(
            command, cwd=store.path, env=os.environ | env, capture_output=True, text=True
        )

    def test_it_checks_entries_and_sends_an_agent_to_save(self, store):
        assert "memory/x.md:2" in self.commit(store, "---\ntitle: *x*\n---\n").stderr
        assert "GitHub token in memory/x.md:1" in self.commit(store, fake_token()).stderr
        assert "memkit save" in self.commit(store, "Fine", CURSOR_AGENT="1").stderr
        assert store.list() == []
        assert self.commit(store, "Fine").returncode == 0

    def test_a_hook_that_is_there_is_never_replaced(self, store):
        hook = store.path / ".git/hooks/pre-commit"
        hook.write_text("#!/bin/sh\n# mine\n")
        with Store.init(store.path) as again:
            assert f"left {hook} as it is" in again.take_notes()[-1]
        assert hook.read_text() == "#!/bin/sh\n# mine\n"


def test_large_files_and_programs_reach_the_checkout_too(store):
    git(store.path, "switch", "-c", "side")
    write_files(store.path, {"run.sh": "true\n"})
    (store.path / "run.sh").chmod(0o755)
    tip = commit_files(store.path, {"run.sh": "true\n", "picture.png": b"\0" * (2 << 20)})
    git(store.path, "switch", "main")
    with store.writing() as view:
        update_refs(store.repository, [RefMove("refs/heads/main", view.commit, tip)])
    assert (store.path / "picture.png").stat().st_size == 2 << 20
    assert git(store.path, "status", "--porcelain") == ""
