"""The clock and plain git, as a test's user has them."""

import os
import subprocess
import zlib
from datetime import timedelta
from pathlib import Path

from memkit import Store
from memkit.model.times import now, stamp
from memkit.repo.files import file_lock
from memkit.view import View

CHECKOUT = Path(__file__).resolve().parents[2]
SHARED = CHECKOUT.parent / "shared"
# The environment before any test seals it, for what must reach a package or model cache.
OUTSIDE = dict(os.environ)
_SETTINGS = ("user.name=Ada", "user.email=ada@example.com", "maintenance.auto=false")


class Clock:
    START = "2026-06-02T09:00:00Z"

    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch

    def set(self, time):
        self._monkeypatch.setenv("MEMKIT_NOW", time)

    def advance(self, **span):
        self.set(stamp(now() + timedelta(**span)))


def git(folder, *args, check=True, input=None):
    """Run plain git as the person Ada, and return what it prints."""
    time = os.environ["MEMKIT_NOW"]
    done = subprocess.run(
        ["git", "-C", str(folder), *(word for one in _SETTINGS for word in ("-c", one)), *args],
        env=os.environ | {"GIT_AUTHOR_DATE": time, "GIT_COMMITTER_DATE": time},
        input=input,
        capture_output=True,
        text=True,
    )
    assert not (check and done.returncode), done.stderr
    return done.stdout.strip()


def write_files(folder, files):
    """Write text or bytes under a folder; None removes a file."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def commit_files(folder, files, message="By hand"):
    """Commit files with plain git, past any hook, and return the commit."""
    write_files(folder, files)
    git(folder, "add", "--all", "--", *files)
    git(folder, "commit", "--quiet", "--no-verify", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def make_repository(folder, remote=None):
    """A project with one commit that no other has."""
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", "--initial-branch=main")
    # A replay would rewrite the path itself, and so leave the file changed.
    commit_files(folder, {"README.md": f"{zlib.crc32(bytes(folder))}\n"})
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def wait_for_packing(folder):
    """Let the background repacks of the stores in a folder end."""
    for lock in (*folder.glob(".git/memkit/pack.lock"), *folder.glob("*/.git/memkit/pack.lock")):
        with file_lock(lock, 60):
            pass


def assert_sound(path):
    """The store needs no repair: git and memkit both find it clean."""
    with Store.open(path) as store:
        assert View(store).problems() == []
    wait_for_packing(path)
    assert git(path, "status", "--porcelain") == ""
    assert git(path, "fsck", "--no-dangling") == ""
