"""A hostile machine: each fault gives a clear message or is recovered from, and loses nothing."""

import errno
import os
import shlex
import shutil
import subprocess
import sys
from itertools import count

import pytest

from memkit import Store
from memkit.cli import main
from tests.support.commands import MEMKIT
from tests.support.crash import in_child
from tests.support.room import assert_sound, commit_files, git, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs fork and mounts")


def with_mounts(script):
    """Run a shell script that may mount file systems, in a namespace of its own."""
    probe = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", "."]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("this machine allows no private mounts")
    script = f'memkit() {{ {shlex.join(MEMKIT)} "$@"; }}\n{script}'
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    assert "a bug in" not in done.stderr
    return done


def titles(path):
    with Store.open(path) as store:
        return {entry.title for entry in store.list()}


def interrupt(late):
    if not late:
        raise KeyboardInterrupt


def no_space(_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(("fault", "failure"), [(interrupt, 130), (no_space, 2)])
def test_a_fault_at_any_step_leaves_the_old_or_the_new_state(store, home, fault, failure):
    store.add("Old", "")
    store.close()
    for step in count():
        path = shutil.copytree(store.path, home / f"copy{step}")
        reached = home / f"reached{step}"
        note = os.open(reached, os.O_CREAT | os.O_WRONLY)
        status = in_child(
            lambda: main.run(["--store", str(path), "add", "New"]),  # noqa: B023
            step,
            lambda late: os.write(note, b".") and fault(late),  # noqa: B023
        )
        os.close(note)
        assert status in (0, failure)
        assert titles(path) in ([{"Old", "New"}] if status == 0 else [{"Old"}, {"Old", "New"}])
        if status == 2:
            assert titles(path) == {"Old"}, "an error must mean that nothing was written"
        assert_sound(path)
        if not reached.read_bytes():
            break
    assert step > 10


def test_a_full_disk_is_named_and_loses_nothing(store, home):
    store.add("Old", "teapot")
    store.close()
    done = with_mounts("""
        mkdir small && mount -t tmpfs -o size=2m none small && cp -a .memkit small/store
        export MEMKIT_STORE=small/store
        cat /dev/zero > small/filler 2>/dev/null
        memkit add New; echo "status $?"
        memkit search teapot
        rm small/filler
        memkit add Later && cp -a small/store after
    """)
    assert "status 2" in done.stdout
    assert "Old (note, global)" in done.stdout
    assert "free some disk space" in done.stderr
    assert titles(home / "after") == {"Old", "Later"}
    assert_sound(home / "after")


def test_a_read_only_store_is_read_and_a_write_names_the_remedy(store, agent):
    store.add("Old", "")
    agent.add("Rule", "", kind="rule")
    store.close()
    agent.close()
    commit_files(store.path, {"memory/late.md": "# Late\n\nteapot\n"})
    done = with_mounts("""
        mount --bind .memkit .memkit && mount -o remount,bind,ro .memkit
        for read in "search teapot" list "show Old" log status context proposals "diff Rule" \
            resume cost check "prune --dry-run" export; do
            memkit $read || echo "FAILED $read"
        done
        memkit add New; echo "status $?"
    """)
    assert "FAILED" not in done.stdout, done.stderr
    assert "Late (note, global)" in done.stdout
    assert "status 2" in done.stdout
    assert "is read-only here\nhint: in an agent's sandbox" in done.stderr


def test_writers_racing_a_sync_and_an_import_lose_nothing(store, home, run):
    git(home, "init", "--bare", "remote.git")
    run.ok("sync", "--remote", home / "remote.git")
    run.ok("clone", home / "remote.git", "other")
    write_files(home, {f"notes/{n}.md": f"# Note {n}\n" for n in range(30)})
    memkit = shlex.join(MEMKIT)
    scripts = [
        f"for n in 1 2 3 4; do {memkit} add A$n; done",
        f"for n in 1 2 3; do {memkit} sync; done",
        f"for n in 1 2; do {memkit} --store other add B$n; {memkit} --store other sync; done",
        f"{memkit} import notes --global",
    ]
    racers = [subprocess.Popen(["sh", "-ec", script]) for script in scripts]
    assert [racer.wait() for racer in racers] == [0] * 4
    run.ok("sync")
    run.ok("sync", "--store", "other")
    assert len(titles(store.path)) == 36
    assert titles(home / "other") == titles(store.path)
    assert_sound(store.path)


def in_little_memory(command):
    # Far less than the input, so that reading it whole would fail.
    script = f"ulimit -d 200000; {command.replace('memkit', shlex.join(MEMKIT), 1)}"
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("memkit add T --body - </dev/zero", "1 MiB"),
        ("memkit propose T --patch - </dev/zero", "16 MiB"),
        ("memkit save", "1 MiB"),
        ("memkit import huge", "huge.md: larger than"),
    ],
)
def test_endless_input_is_refused_in_bounded_memory(store, home, command, limit):
    for folder in (home / "huge", store.path / "memory"):
        folder.mkdir()
        with (folder / "huge.md").open("wb") as file:
            file.write(b"# Huge\n")
            file.truncate(1 << 30)
    done = in_little_memory(command)
    assert (done.returncode, limit in done.stdout + done.stderr) == (1, True), done.stderr
