"""What a full disk or a crash of git leaves behind must not stop the next write."""

import shutil
import subprocess

import pytest

from memkit import sync_store
from memkit.agents.setup.checks import doctor
from memkit.git.commits import build_commit
from memkit.git.remotes import RemoteError
from tests.support.room import assert_sound, git
from tests.support.sync import bare_remote


def test_a_corrupt_git_index_leaves_no_lock_and_doctor_gives_the_repair(store):
    index = store.path / ".git/index"
    index.write_bytes(b"x" * 200)
    assert store.add("Tea", "Oolong.").commit
    assert ".git/index, is corrupt" in store.take_notes()[0]
    [problem] = [diagnosis for diagnosis in doctor() if diagnosis.level == "problem"]
    assert "git reset" in problem.fix
    index.unlink()
    git(store.path, "reset", "--quiet")
    store.edit("Tea", body="Green.")
    assert_sound(store.path)


def test_a_keep_file_of_a_failed_commit_does_not_fail_the_retry(store):
    packs = store.path / ".git/objects/pack"
    before = set(packs.glob("*.pack"))

    def commit():
        return build_commit(store.git, store.identity, "Tea\n", {"a": b"a"}, [])

    first = commit()
    [pack] = set(packs.glob("*.pack")) - before
    pack.with_suffix(".keep").touch()
    pack.with_suffix(".idx").unlink()
    pack.unlink()
    assert (commit(), list(packs.glob("*.keep"))) == (first, [])


def test_a_full_disk_during_a_fetch_is_not_blamed_on_the_network(store, home, open_store):
    sync_store(store, remote=str(bare_remote(home / "remote.git")))
    git(home, "clone", "--quiet", "remote.git", "other")
    other = open_store(home / "other")
    other.add("Tea", "Oolong.")
    sync_store(other)
    packs, kept = store.path / ".git/objects/pack", home / "packs"
    packs.rename(kept)
    packs.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "none", packs]).returncode:
        pytest.skip("it needs to mount a small disk")
    try:
        shutil.copytree(kept, packs, dirs_exist_ok=True)
        with pytest.raises(OSError, match="No space"):
            (packs / "filler").write_bytes(b"x" * 300_000)
        with pytest.raises(RemoteError, match="this machine's disk is full"):
            sync_store(store)
        (packs / "filler").unlink()
        assert [item.title for item in sync_store(store).received] == ["Tea"]
    finally:
        subprocess.run(["umount", "--lazy", packs], check=True)
