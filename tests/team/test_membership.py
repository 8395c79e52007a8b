"""Joining, leaving, muting, fetching and checking."""

import subprocess

import pytest

from memkit.memory.settings import set_setting
from memkit.model.errors import InvalidInput, NotFound, StateError
from memkit.recall.briefing import briefing
from memkit.recall.deliver import Conversation
from memkit.sync.clone import clone_store
from memkit.sync.run import sync_store
from memkit.team.background import start_fetch
from memkit.team.membership import join_team, leave_team, mute
from memkit.team.syncing import sync_teams
from memkit.view import View
from tests.support.room import assert_sound, commit_files, git, make_repository, write_files
from tests.support.secrets import noise
from tests.support.sync import bare_remote
from tests.support.teams import clone, entry_text, make_remote, merge, titles

HANDBOOK = {
    ".memkit/rule/english.md": "# Write in English\n",
    ".memkit/other.md": entry_text("Only for billing", project="billing"),
}


def test_status_says_that_a_folder_is_there_until_it_is_joined(store, shop, run):
    assert "memkit team join" in run.ok("status")
    assert run.ok("team", "join") == "Joined host-shop: 2 entries, with 1 rule\n"
    assert "memkit team join" not in run.ok("status")
    assert "[team host-shop] Use pnpm" in run.ok("list")
    run.ok("team", "leave")
    assert run.json("list") == []
    assert_sound(store.path)


def test_consent_covers_the_projects_other_checkouts_and_no_other_project(ada, home, open_store):
    second = clone(home / "host" / "shop.git", home / "second")
    fork = clone(home / "host" / "shop.git", home / "fork")
    git(fork, "remote", "set-url", "origin", "https://example.com/host/shop.git")
    assert len(titles(open_store(folder=second))) == 2
    assert (
        titles(open_store(folder=fork))
        == titles(open_store(folder=fork, project="host-shop"))
        == []
    )


def test_joining_learns_the_default_branch(store, shop, open_store):
    git(shop, "remote", "set-head", "origin", "--delete")
    ada = open_store()
    join_team(ada)
    assert titles(ada, kind="rule") == ["Use pnpm"]


def test_init_leaves_files_to_commit(run, home, monkeypatch):
    monkeypatch.chdir(make_repository(home / "new"))
    assert run("team", "join").status == 1
    run.ok("team", "init", "--ci")
    assert git(".", "status", "--porcelain") == "?? .github/\n?? .memkit/"
    assert run.ok("check", "--team") == "Checked 0 entries: no problems\n"
    assert run.json("team")["sources"][0]["branch"] == "main"


def test_a_teams_rule_is_told_and_enforced_until_it_is_muted(ada, open_store):
    agent = open_store(actor="agent:scout")
    ada.add("Use npm", "Not pnpm.", kind="rule")
    text = briefing(agent).text
    assert "[rule, team host-shop] Use pnpm" in text
    assert "Use npm" in text
    assert Conversation(View(agent), "one").before_tool(command="npm install x").decision == "deny"
    mute(ada, "pnpm")
    assert "Use pnpm" not in briefing(agent).text
    assert Conversation(View(agent), "one").before_tool(command="npm install x").decision == ""
    mute(ada, "pnpm", False)
    assert "Use pnpm" in titles(ada)


def test_a_muted_entry_and_its_copy_are_one_to_their_title(ada):
    ada.edit("Use pnpm", body="Nor yarn.")
    mute(ada, "Use pnpm")
    mute(ada, "Use pnpm", False)
    assert [entry.body for entry in ada.list() if entry.title == "Use pnpm"] == ["Nor yarn."]


def test_a_repository_spans_projects_and_serves_what_was_last_fetched(store, home, run):
    remote, upstream = make_remote(home, "handbook", HANDBOOK)
    join_team(store, str(remote))
    assert titles(store) == ["Write in English"]
    assert store.get("Write in English").shared_by == "Ada"
    assert "host-handbook: 2 added" in run.ok("status", "--since", "7d")
    assert titles(store, project="billing") == ["Only for billing", "Write in English"]
    merge(upstream, {".memkit/new.md": "# New\n"})
    assert "New" not in titles(store)
    sync_teams(store)
    remote.rename(home / "gone.git")
    assert "Team host-handbook stays as last fetched" in run.ok("sync")
    assert titles(store) == ["New", "Write in English"]
    leave_team(store, "host-handbook")
    assert (titles(store), list(store.path.glob(".git/memkit/teams/*"))) == ([], [])


def test_a_bad_address_joins_nothing(store, home):
    head = store.repository.main()
    with pytest.raises(StateError, match="could not reach"):
        join_team(store, str(home / "nowhere"))
    with pytest.raises(StateError, match="no default branch"):
        join_team(store, str(bare_remote(home / "empty.git")))
    with pytest.raises(InvalidInput, match="holds a login"):
        join_team(store, "https://ada:word@example.com/a/b.git")
    with pytest.raises(NotFound):
        leave_team(store, "nobody")
    assert (store.repository.main(), list(store.path.glob(".git/memkit/teams/*"))) == (head, [])


def test_the_choice_reaches_another_machine(store, home, open_store):
    join_team(store, str(make_remote(home, "handbook", HANDBOOK)[0]))
    mute(store, "Only for billing")
    private = bare_remote(home / "private.git")
    sync_store(store, remote=str(private))
    clone_store(str(private), home / "desktop")
    desktop = open_store(home / "desktop")
    assert titles(desktop) == []
    assert "memkit sync" in desktop.take_notes()[-1]
    sync_teams(desktop)
    assert titles(desktop, all_projects=True) == ["Write in English"]


def test_a_background_fetch_needs_sync_auto_and_pauses(ada, upstream, monkeypatch):
    started = []
    monkeypatch.setattr("memkit.write.background.start_detached", lambda *_: None)
    monkeypatch.setattr("memkit.team.background.start_detached", lambda *args: started.append(args))
    merge(upstream, {".memkit/new.md": "# New\n"})
    start_fetch(ada)
    assert started == []
    set_setting(ada, "sync.auto", True)
    start_fetch(ada)
    start_fetch(ada)
    [(command, env)] = started
    subprocess.run(command, env=env, check=True)
    assert "New" in titles(ada)


def test_check_needs_no_store_and_names_each_fault(shop, run, home):
    assert run.ok("check", "--team") == "Checked 2 entries: no problems\n"
    files = {
        "a.md": "---\ntitle: [\n---\n",
        "b.md": f"ghp_{noise(36)}\n",
        "rule/c.md": entry_text("Typo", commands="[make]", enforce="blok"),
        "rule/d.md": entry_text("Pipe", commands='["a | b"]'),
        "e.md": entry_text("Copied from a store", session="abc"),
        "rule/fenced.md": f"```markdown\n{entry_text('Pasted from a chat')}```\n",
        "rule/twin.md": entry_text("Twin", id="pnpm"),
    }
    write_files(shop / ".memkit", files)
    result = run("check", "--team")
    assert result.status == 2
    named = [line.partition(":")[0] for line in result.out.splitlines()[:-1]]
    assert named == sorted(f".memkit/{name}" for name in files)
    assert not (home / ".memkit").exists()


def test_two_sources_may_each_have_a_file_of_one_name(ada, home, run):
    files = {".memkit/lesson/staging.md": "# Staging is reset at night\n"}
    files[".memkit/yarn.md"] = entry_text("Use yarn", id="pnpm")
    join_team(ada, str(make_remote(home, "handbook", files)[0]))
    assert titles(ada) == ["Staging is reset at night", "Staging listens on 8443", "Use pnpm"]
    assert "host-shop has pnpm too, and its version is served" in run.ok("team")


def test_sync_follows_a_default_branch_that_was_renamed(ada, upstream, home):
    merge(upstream, {".memkit/rule/new.md": "# New\n"})
    git(home / "host" / "shop.git", "branch", "--move", "main", "trunk")
    assert sync_teams(ada)[0].failure is None
    assert titles(ada, kind="rule") == ["New", "Use pnpm"]


def test_each_work_tree_has_its_own_files_and_leaves_no_index_behind(ada, shop, home, open_store):
    write_files(shop, {".memkit/own.md": "# In the main one\n"})
    assert len(titles(ada)) == 3
    for name in ("first", "second"):
        git(shop, "worktree", "add", "--quiet", str(home / name))
        write_files(home / name, {".memkit/here.md": f"# In the {name}\n"})
        assert titles(open_store(folder=home / name), unreviewed=True) == [f"In the {name}"]
        git(shop, "worktree", "remove", "--force", str(home / name))
    assert titles(ada, unreviewed=True) == ["In the main one"]
    assert len(list(ada.path.glob(".git/memkit/teams/*"))) == 2


@pytest.mark.parametrize("text", ["name: [\n", "url: /srv/handbook.git\n"])
def test_a_joined_teams_file_that_cannot_be_read_is_named(store, run, text):
    commit_files(store.path, {"teams/joined/abc.yaml": text})
    assert "teams/joined/abc.yaml: its team is not read" in run("team").err
    assert "teams/joined/abc.yaml: its team is not read" in run("check").out
