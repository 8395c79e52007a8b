"""Joining, cloning, and remotes that are not what they should be."""

import json

import pytest

from memkit import Store
from memkit.git.remotes import Declined, OtherHash
from memkit.git.transport import without_credentials
from memkit.memory.settings import get_setting, set_setting
from memkit.model.errors import InvalidInput, Refused, StateError
from memkit.model.files.settings import Settings
from memkit.model.files.settings_text import stricter_policy
from memkit.sync.clone import clone_store
from memkit.sync.remote import NotAStore, Rewritten
from memkit.sync.run import sync_store
from memkit.sync.status import probe_remote, sync_state
from tests.support.room import assert_sound, commit_files, git, make_repository, write_files
from tests.support.sync import bare_remote, branches, sync_all, titles, waiting


@pytest.fixture
def stranger(home, open_store):
    """A store that was started apart from the others."""
    Store.init(home / "stranger").close()
    return open_store(home / "stranger", actor="human:bob")


def everything(store):
    return git(store.path, "for-each-ref"), (store.path / ".git" / "config").read_text()


def install_hook(repository, name, script):
    write_files(repository, {f"hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (repository / "hooks" / name).chmod(0o755)


@pytest.mark.parametrize("command", [("sync", "--remote"), ("clone",)])
def test_two_stores_join_with_the_stricter_policy(laptop, stranger, remote, run, command):
    laptop.add("Tea", "Oolong.")
    set_setting(laptop, "policy.agents", "propose")
    sync_store(laptop)
    stranger.add("Shell", "Fish.")
    stranger.add("Lint first", "Always.", kind="rule", propose=True)
    set_setting(stranger, "policy.agents", "deny")
    report = run.json(*command, remote.name, "--store", stranger.path)
    assert report["joined"]
    assert "the remote's settings now hold" in report["notices"][0]
    sync_all(laptop, stranger)
    assert titles(laptop) == ["Shell", "Tea"]
    assert get_setting(laptop, "policy.agents") == "deny"
    assert len(waiting(laptop)) == 1
    assert_sound(stranger.path)


@pytest.mark.parametrize(
    ("key", "here", "there", "joined"),
    [
        ("policy.agents", "propose", "deny", "deny"),
        (
            "policy.actors",
            {"agent:a": "deny", "agent:b": "propose"},
            {"agent:b": "deny"},
            {"agent:a": "deny", "agent:b": "deny"},
        ),
        ("policy.gated", ["rule", "decision"], ["skill"], ["skill", "rule", "decision"]),
        ("policy.gated", ["skill", "rule"], ["rule"], ["rule"]),
        ("prune.days", 5, 7, 7),
    ],
)
def test_a_join_loosens_no_policy_that_was_set(laptop, stranger, remote, key, here, there, joined):
    set_setting(laptop, key, there)
    sync_store(laptop)
    set_setting(stranger, key, here)
    sync_store(stranger, remote=str(remote))
    assert get_setting(stranger, key) == joined


def test_an_exception_for_one_agent_holds_only_if_both_stores_allow_it():
    own = Settings({"policy.agents": "deny", "policy.actors": {"agent:mine": "direct"}})
    other = Settings({"policy.actors": {"agent:theirs": "direct"}})
    assert stricter_policy(own, other) == {
        "policy.agents": "deny",
        "policy.actors": {"agent:mine": "direct", "agent:theirs": "deny"},
    }


def test_a_preview_of_a_join_leaves_no_trace(laptop, stranger, remote):
    before = everything(stranger)
    assert sync_store(stranger, remote=str(remote), dry_run=True).joined
    assert everything(stranger) == before


def test_an_agent_may_sync_but_not_choose_a_remote(laptop, agent, home, run, monkeypatch):
    agent.add("Tea", "Oolong.")
    assert len(sync_store(agent).sent) == 1
    other = bare_remote(home / "other.git")
    for options in ({"remote": str(other)}, {"rejoin": True}, {"redact": True}):
        with pytest.raises(Refused, match="only a person"):
            sync_store(agent, **options)
    git(agent.path, "remote", "set-url", "origin", other)
    with pytest.raises(Refused, match="only a person can join"):
        sync_store(agent)
    monkeypatch.setenv("MEMKIT_STORE", str(home / "served"))
    assert run("clone", other, "--actor", "agent:scout").status == 3
    assert git(other, "for-each-ref") == ""


def test_a_remote_with_main_checked_out_is_refused_in_one_line(store, stranger):
    with pytest.raises(Declined) as error:
        sync_store(store, remote=str(stranger.path))
    assert error.value.message.endswith("refused the push (branch is currently checked out)")
    assert "git init --bare" in error.value.hint


def test_moving_to_an_empty_remote_takes_everything(laptop, agent, home):
    agent.add("Lint first", "Always.", kind="rule")
    sync_store(laptop)
    other = bare_remote(home / "other.git")
    sync_store(laptop, remote=str(other))
    assert git(other, "for-each-ref") == git(laptop.path, "for-each-ref", "refs/heads")
    assert sync_state(laptop)[:4] == (str(other), 0, 0, 0)


@pytest.mark.parametrize("branch", ["main", "master"])
def test_a_remote_that_is_no_store_changes_nothing(store, home, branch):
    project = make_repository(home / "project")
    git(project, "branch", "-M", branch)
    before = everything(store)
    with pytest.raises(NotAStore):
        sync_store(store, remote=str(project))
    assert everything(store) == before
    with pytest.raises(NotAStore):
        clone_store(str(project), home / "new")
    assert sorted(path.name for path in home.iterdir()) == [".memkit", "project"]


def test_a_remote_of_a_newer_format_changes_nothing(laptop, desktop):
    commit_files(laptop.path, {"memkit.yaml": "format: 2\n"})
    git(laptop.path, "push", "--quiet")
    with pytest.raises(StateError, match="has format 2"):
        sync_store(desktop)
    assert get_setting(desktop, "format") == 1


@pytest.mark.parametrize("how", ["unrelated", "rolled back", "emptied"])
def test_a_rewritten_remote_stops_the_sync_until_a_person_rejoins(laptop, stranger, remote, how):
    laptop.add("Tea", "Oolong.")
    tip = sync_store(laptop).commit
    if how == "unrelated":
        git(stranger.path, "push", "--quiet", "--force", remote, "main")
    elif how == "rolled back":
        git(remote, "update-ref", "refs/heads/main", f"{tip}^")
    else:
        git(remote, "update-ref", "-d", "refs/heads/main")
    there = git(remote, "for-each-ref")
    for options in ({}, {"remote": str(remote)}):
        with pytest.raises(Rewritten) as caught:
            sync_store(laptop, **options)
    assert "--rejoin" in caught.value.hint
    assert (git(laptop.path, "rev-parse", "main"), git(remote, "for-each-ref")) == (tip, there)
    sync_store(laptop, rejoin=True)
    assert "Oolong" in git(remote, "grep", "Oolong", "main")
    assert sync_store(laptop).sent == []


def test_a_plain_git_clone_knows_a_rewrite_too(laptop, stranger, remote, home, open_store):
    git(home, "clone", "--quiet", remote, "plain")
    git(stranger.path, "push", "--quiet", "--force", remote, "main")
    for _ in range(2):
        with pytest.raises(Rewritten):
            sync_store(open_store(home / "plain"))


def test_a_protected_main_is_named_and_what_came_stays(laptop, desktop, agent, remote):
    desktop.add("Shell", "Fish.")
    sync_store(desktop)
    install_hook(
        remote, "update", '[ "$1" != refs/heads/main ] || { echo main is locked; exit 1; }'
    )
    agent.add("Lint first", "Always.", kind="rule")
    agent.add("Tea", "Oolong.")
    with pytest.raises(Declined, match=r"hook declined.*main is locked"):
        sync_store(laptop)
    assert (titles(laptop), len(branches(remote))) == (["Shell", "Tea"], 1)


def test_a_push_that_loses_a_race_is_made_again(laptop, desktop, remote):
    desktop.add("Shell", "Fish.")
    laptop.add("Tea", "Oolong.")
    # The remote moves once the laptop has fetched, just before it hears of the push.
    rival = f"git -C '{desktop.path}' push -q 2>/dev/null </dev/null; git-receive-pack"
    git(laptop.path, "config", "remote.origin.receivepack", rival)
    report = sync_store(laptop)
    assert [item.title for item in (*report.received, *report.sent)] == ["Shell", "Tea"]
    assert git(remote, "rev-parse", "main") == report.commit


def test_a_remote_without_atomic_pushes_gets_main_first(laptop, agent, remote):
    git(remote, "config", "receive.advertiseAtomic", "false")
    agent.add("Lint first", "Always.", kind="rule")
    agent.add("Tea", "Oolong.")
    sync_store(laptop)
    assert git(remote, "for-each-ref") == git(laptop.path, "for-each-ref", "refs/heads")


def test_a_remote_that_is_gone_is_exit_2(laptop, remote, run):
    laptop.add("Tea", "Oolong.")
    assert probe_remote(laptop) == git(remote, "rev-parse", "main")
    remote.rename(remote.with_name("gone"))
    result = run("sync", "--json")
    assert (result.status, json.loads(result.err)["error"]) == (2, "remote")
    assert titles(laptop) == ["Tea"]


def test_without_a_remote_the_hint_says_how_to_set_one(store, run):
    result = run("sync")
    assert (result.status, "memkit sync --remote URL" in result.err) == (1, True)


def test_a_store_is_never_its_own_remote(laptop, remote):
    for url in (str(laptop.path), f"file://{laptop.path}/.git/"):
        with pytest.raises(InvalidInput, match="is this store itself"):
            clone_store(url, laptop.path)
    assert sync_state(laptop).remote == str(remote)


def test_an_address_is_never_an_option(store):
    with pytest.raises(InvalidInput, match="not the address"):
        sync_store(store, remote="--upload-pack=true")


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("https://ada:{}@example.com/m.git", "https://example.com/m.git"),
        ("https://{}@example.com/m.git", "https://example.com/m.git"),
        ("at 'http://ada:a@/{}@example.com/m': no", "at 'http://example.com/m': no"),
        ("https://example.com/m.git?token={}", "https://example.com/m.git"),
        ("ssh://git:{}@example.com:22/m.git", "ssh://git@example.com:22/m.git"),
        ("git@example.com:ada/m.git", "git@example.com:ada/m.git"),
    ],
)
def test_addresses_are_shown_without_credentials(given, shown):
    assert without_credentials(given.format("swordfish")) == shown


class TestClone:
    def test_it_is_fitted_out_whatever_the_remotes_head_says(self, laptop, remote, home, run):
        laptop.add("Tea", "Oolong.")
        sync_store(laptop)
        git(remote, "symbolic-ref", "HEAD", "refs/heads/master")
        (home / "new").mkdir()
        assert run.ok("clone", remote.name, "new") == (
            f"The store at {home / 'new'} has 1 entry, and syncs with {remote}\n"
        )
        assert git(home / "new", "status", "-sb") == "## main...origin/main"
        assert (home / "new/.git/hooks/pre-commit").exists()
        assert_sound(home / "new")

    def test_an_empty_remote_gets_a_new_store(self, remote, home, run):
        run.ok("clone", remote)
        assert git(remote, "rev-parse", "main") == git(home / ".memkit", "rev-parse", "main")

    def test_a_folder_with_other_files_is_refused(self, laptop, remote, home, run):
        write_files(home, {"notes/a.txt": "mine"})
        assert run("clone", remote, "notes").status == 1
        assert [path.name for path in (home / "notes").iterdir()] == ["a.txt"]

    def test_a_store_with_longer_ids_clones_and_syncs(self, home, open_store, monkeypatch):
        with monkeypatch.context() as patch:
            patch.setenv("GIT_DEFAULT_HASH", "sha256")
            remote = bare_remote(home / "long.git")
            clone_store(str(remote), home / "one")[0].close()
        clone_store(str(remote), home / "two")[0].close()
        stores = [open_store(home / name) for name in ("one", "two")]
        for store in stores:
            store.add(store.path.name, "Text.")
        assert len(sync_all(*stores)[0].commit) == 64


@pytest.mark.parametrize("is_empty", [True, False])
@pytest.mark.parametrize(("here", "there"), [("sha1", "sha256"), ("sha256", "sha1")])
def test_a_remote_with_the_other_hash_is_named_as_that(home, open_store, here, there, is_empty):
    git(home, "init", "--quiet", "--bare", f"--object-format={there}", "remote.git")
    for name, hash_name in (("ours", here), ("theirs", there)):
        git(home, "init", "--quiet", f"--object-format={hash_name}", name)
        Store.init(home / name).close()
    if not is_empty:
        sync_store(open_store(home / "theirs"), remote="remote.git")
    with pytest.raises(OtherHash, match=f"this store is a SHA-{here[3:]} repository") as error:
        sync_store(open_store(home / "ours"), remote="remote.git")
    assert f"--object-format={here}" in error.value.hint


def test_the_command_tells_what_came_went_and_needs_a_look(laptop, desktop, remote, run):
    tea = laptop.add("Tea", "Oolong.").id
    sync_all(laptop, desktop)
    desktop.edit(tea, body="Green.")
    sync_store(desktop)
    laptop.edit(tea, body="Black.")
    shell = laptop.add("Shell", "Fish.").id
    result = run("sync")
    [proposal] = waiting(laptop)
    assert result.out.splitlines() == [
        f"Synced with {remote}",
        "Received 1 change",
        f"  changed   note {tea}: Tea",
        "Sent 2 changes",
        f"  proposed  {proposal.id}: Other version of: Tea",
        f"  added     note {shell}: Shell",
        "Needs a look",
        f"  Other version of: Tea (both changed the same lines) waits in proposal {proposal.id}",
    ]
    assert run("sync") == (f"In step with {remote}\n", "", 0)
