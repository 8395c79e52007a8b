"""The user's own git settings: those that memkit must follow, and those that must not hurt it."""

import subprocess

import pytest

from memkit import Store
from memkit.api import approve, set_setting, sync_store
from memkit.memory.hand_edits import save
from memkit.model.errors import GitError
from memkit.queries.unsaved import unsaved_paths
from tests.support.keys import make_key, use_key
from tests.support.room import assert_sound, git, wait_for_packing, write_files
from tests.support.secrets import fake_token


def set_globally(home, **settings):
    for name, value in settings.items():
        git(home, "config", "--global", name.replace("_", "."), str(value))


def test_packs_are_merged_although_bitmaps_are_asked_for(home, store, monkeypatch):
    set_globally(home, repack_writeBitmaps=True)
    monkeypatch.setattr("memkit.write.background._MOST_PACKS", 4)
    for number in range(4):
        store.add(f"Note {number}")
    wait_for_packing(store.path)
    assert len(list(store.path.glob(".git/objects/pack/*.pack"))) < 4


def test_a_global_ignore_file_hides_strays_but_no_entry(home, store):
    write_files(home, {"ignore": "memory/\n*.md\n*.bak\n"})
    set_globally(home, core_excludesFile=home / "ignore")
    files = {"memory/global/note/tea.md": "# Tea\n\nOolong.\n", "é.bak": "x", "kept.txt": "x"}
    write_files(store.path, files)
    assert unsaved_paths(store) == ["kept.txt", "memory/global/note/tea.md"]
    assert [entry.title for entry in save(store).entries] == ["Tea"]


@pytest.mark.parametrize("was_marked", [False, True])
def test_an_edit_is_saved_although_git_ignores_file_times(home, store, was_marked):
    set_globally(home, core_ignoreStat=True)
    entry = store.add("Tea", "Oolong.").entries[0]
    if was_marked:  # As a plain clone, pull or add leaves it.
        git(store.path, "update-index", "--assume-unchanged", entry.path)
    write_files(store.path, {entry.path: entry.text.replace("Oolong", "Sencha, mostly")})
    save(store)
    assert store.get(entry.id).body.strip() == "Sencha, mostly."


@pytest.mark.parametrize(
    ("settings", "emails"),
    [
        ({}, "env@x.test env@x.test"),
        ({"user_email": "u@x.test"}, "u@x.test u@x.test"),
        ({"user_email": "u@x.test", "author_email": "a@x.test"}, "a@x.test u@x.test"),
        ({"committer_email": "c@x.test"}, "env@x.test c@x.test"),
    ],
)
def test_addresses_are_found_as_git_finds_them(home, store, monkeypatch, settings, emails):
    monkeypatch.setenv("EMAIL", "env@x.test")
    set_globally(home, **settings)
    store.add("Tea")
    assert git(store.path, "log", "-1", "--format=%ae %ce") == emails


def verdicts(home, repository, key):
    write_files(home, {"signers": f"ada {key.with_suffix('.pub').read_text()}"})
    allowed = f"gpg.ssh.allowedSignersFile={home / 'signers'}"
    return git(repository, "-c", allowed, "log", "--all", "--format=%G?").split()


def test_every_commit_that_reaches_the_host_is_signed(home, open_store, monkeypatch):
    key = make_key(home, "machine")
    set_globally(home, memkit_signingKey="~/machine")
    git(home, "init", "--bare", "--initial-branch=main", "host.git")
    with Store.init() as store:
        git(store.path, "remote", "add", "origin", str(home / "host.git"))
        sync_store(store)
        git(home, "clone", "host.git", "other")
        with Store.init(home / "other") as other:
            other.add("Elsewhere")
            sync_store(other)
        agent = open_store(actor="agent:scout")
        approve(store, agent.add("Test first", "Always.", kind="rule").proposal)
        agent.add("Lint first", "Always.", kind="rule")
        # As if the scanner had not known this kind of secret when it was written.
        with monkeypatch.context() as patch:
            patch.setattr("memkit.write.pipeline.refuse_secrets", lambda _: None)
            store.add("Key", f"It is {fake_token()}")
        sync_store(store, redact=True)
    found = verdicts(home, home / "host.git", key)
    assert len(found) >= 7
    assert set(found) == {"G"}
    assert_sound(home / ".memkit")


def test_an_automatic_signature_approves_nothing(home, store, open_store):
    key = make_key(home, "ada")
    use_key(store.path, key)
    set_setting(store, "policy.approvers", {"ada": key.with_suffix(".pub").read_text()})
    set_globally(home, memkit_signingKey=key)
    agent, person = open_store(actor="agent:scout"), open_store()
    approve(person, agent.add("Test first", "Always.", kind="rule").proposal)
    agent.add("Skip the tests", "Always.", kind="rule")
    branch = git(store.path, "for-each-ref", "--format=%(refname)", "refs/heads/proposal")
    git(store.path, "merge", "--ff-only", branch)
    assert verdicts(home, store.path, key)[:3] == ["G"] * 3
    assert [rule.title for rule in open_store().list(kind="rule")] == ["Test first"]


def test_a_key_with_a_passphrase_fails_and_asks_nobody(home, store, open_store, monkeypatch):
    key = make_key(home, "machine")
    subprocess.run(["ssh-keygen", "-q", "-p", "-a1", "-N", "open sesame", "-f", key], check=True)
    write_files(home, {"ask": "#!/bin/sh\necho open sesame\n"})
    (home / "ask").chmod(0o755)
    monkeypatch.setenv("SSH_ASKPASS", str(home / "ask"))
    monkeypatch.setenv("DISPLAY", "none")
    set_globally(home, memkit_signingKey=key)
    with pytest.raises(GitError, match="signingKey could not sign"):
        open_store().add("Tea")
    assert store.list() == []
    assert_sound(store.path)
