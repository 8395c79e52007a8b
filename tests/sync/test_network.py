"""Real ssh and real HTTP, and servers that refuse or hang."""

import os
import shutil
import subprocess
import sys

import pytest

from memkit.git.remotes import LoginFailed, Remote, RemoteError
from memkit.memory.settings import set_setting
from memkit.proposals.decide import approve
from memkit.sync.clone import clone_store
from memkit.sync.run import sync_store
from memkit.sync.status import probe_remote, sync_state
from tests.support.commands import MEMKIT
from tests.support.keys import make_key
from tests.support.room import git, write_files
from tests.support.secrets import noise
from tests.support.sync import branches, sync_all, titles
from tests.support.sync_servers import LOOPBACK, free_port, http_server, silent_server, ssh_server

PASSWORD = noise(14)


@pytest.fixture(autouse=True)
def _network(home, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file:ssh:http")
    # ssh finds its home in the password file, so it is given all its settings here.
    options = f"-F none -i {home}/key -o IdentitiesOnly=yes -o UserKnownHostsFile={home}/hosts"
    monkeypatch.setenv("GIT_SSH_COMMAND", f"ssh {options} -o StrictHostKeyChecking=accept-new")


@pytest.fixture
def dialog(home, monkeypatch):
    """The file that appears if git or ssh opens a password dialog."""
    write_files(home, {"ask": f"#!/bin/sh\ntouch {home}/asked\n"})
    (home / "ask").chmod(0o755)
    for name in ("GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.setenv(name, str(home / "ask"))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
    return home / "asked"


@pytest.fixture
def ssh_url(home, remote):
    with ssh_server(home / "sshd", f"{make_key(home, 'key')}.pub") as (user, port):
        yield f"ssh://{user}@{LOOPBACK}:{port}{remote}"


@pytest.fixture
def http_url(home, remote):
    """The remote's address, for a login such as `ada:secret@`."""
    with http_server(home, "ada", PASSWORD) as port:
        yield lambda login="": f"http://{login}{LOOPBACK}:{port}/{remote.name}"


@pytest.mark.parametrize("protocol", ["ssh", "http"])
def test_the_whole_job(store, agent, home, remote, open_store, request, protocol):
    url = request.getfixturevalue(f"{protocol}_url")
    url = url(f"ada:{PASSWORD}@") if protocol == "http" else url
    proposal = agent.add("Lint first", "Always.", kind="rule").proposal
    steps = []
    report = sync_store(store, remote=url, progress=lambda *step: steps.append(step))
    assert any(done == total for done, total in steps)
    clone_store(url, home / "desktop")[0].close()
    desktop = open_store(home / "desktop")
    approve(desktop, proposal)
    store.add("Tea", "Oolong.")
    sync_all(store, desktop)
    assert (titles(store), branches(remote)) == (["Lint first", "Tea"], [])
    assert PASSWORD not in f"{report} {sync_state(store)} {git(remote, 'log')}"


@pytest.mark.parametrize("login", ["", f"ada:{noise(15)}@", f"{noise(15)}@"])
def test_a_missing_or_wrong_password_fails_with_no_dialog(store, http_url, dialog, run, login):
    store.add("Tea", "Oolong.")
    result = run("sync", "--remote", http_url(login))
    assert result.status == 2
    assert f"could not log in to {http_url()}" in result.err
    assert noise(15) not in result.err
    assert (titles(store), dialog.exists()) == (["Tea"], False)


def test_a_credential_helper_is_used(store, http_url):
    helper = f"!f() {{ echo username=ada; echo password={PASSWORD}; }}; f"
    git(store.path, "config", "credential.helper", helper)
    assert sync_store(store, remote=http_url()).sent


def test_a_locked_ssh_key_fails_with_no_dialog(store, home, ssh_url, dialog):
    subprocess.run(["ssh-keygen", "-qp", "-P", "", "-N", PASSWORD, "-f", home / "key"], check=True)
    with pytest.raises(LoginFailed, match="Permission denied"):
        sync_store(store, remote=ssh_url)
    assert not dialog.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_on_a_terminal_git_may_ask(store, remote, http_url):
    import fcntl
    import pty
    import termios

    end, other = pty.openpty()
    child = subprocess.Popen(
        [*MEMKIT, "sync", "--remote", http_url("ada@")],
        stdin=other,
        stdout=other,
        stderr=other,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(other)
    screen, answered = b"", 0
    while b"Synced with" not in screen:
        screen += os.read(end, 4096)
        if screen.endswith(b"': ") and b"Username for" in screen.splitlines()[-1]:
            os.write(end, b"ada\n")  # Newer versions of git ask even if the address names one.
        if screen.count(b"Password for") > answered:
            answered += 1
            os.write(end, PASSWORD.encode() + b"\n")
    assert child.wait(30) == 0
    os.close(end)
    assert answered
    assert PASSWORD.encode() not in screen
    assert git(remote, "rev-parse", "main") == git(store.path, "rev-parse", "main")


def test_offline(store, run):
    result = run("sync", "--remote", f"http://{LOOPBACK}:{free_port()}/memory.git")
    assert (result.status, "could not reach" in result.err) == (2, True)


@pytest.mark.parametrize("protocol", ["ssh", "http"])
def test_a_hung_server_is_left_and_no_child_stays_connected(store, protocol):
    if not shutil.which("ssh"):
        pytest.skip("it needs ssh")
    set_setting(store, "sync.timeout_seconds", 2)
    with silent_server() as listener:
        url = f"{protocol}://{LOOPBACK}:{listener.getsockname()[1]}/memory.git"
        with pytest.raises(RemoteError, match="did not answer in time"):
            sync_store(store, remote=url)
        with listener.accept()[0] as connection:
            connection.settimeout(30)
            while connection.recv(4096):  # It ends once the child has hung up.
                pass
        git(store.path, "remote", "add", "origin", url)
        with pytest.raises(RemoteError, match="did not answer in time"):
            probe_remote(store, 0.2)


def test_a_slow_remote_that_keeps_talking_is_waited_for(laptop, remote):
    talk = "for n in $(seq 20); do echo wait >&2; sleep 0.15; done; git-upload-pack"
    git(laptop.path, "config", "remote.origin.uploadpack", talk)
    assert "refs/heads/main" in Remote(laptop.git, str(remote), "origin", silence=2).heads()
