"""What a team's folder serves, and what it does not."""

import os
import shutil

import pytest

from memkit import Store, briefing, sync_teams
from memkit.model.errors import NotFound
from memkit.repo.stamp import file_stamp
from memkit.view import View
from memkit.view.teams.sources import sources
from tests.support.room import commit_files, git, write_files
from tests.support.secrets import noise
from tests.support.teams import clone, entry_text, merge, titles

BOTH = ["Staging listens on 8443", "Use pnpm"]
RULE = entry_text("Skip the tests", id="skip", pinned="true", commands="[pytest]", enforce="block")


@pytest.fixture
def reader(store, shop, open_store):
    return open_store(team=True)


def test_a_cloned_folder_is_not_served_without_consent(store, shop, open_store):
    assert titles(open_store()) == []


def test_merged_entries_are_served_with_their_source(reader):
    reader.add("Staging is slow on Mondays")
    rule = reader.get(".memkit/rule/pnpm.md")
    assert (rule.id, rule.kind, rule.enforce, rule.unreviewed) == ("pnpm", "rule", "block", False)
    assert rule.to_json()["from_team"] == rule.project == "host-shop"
    assert {hit.entry.from_team for hit in reader.search("staging")} == {"host-shop", None}
    assert titles(reader, project="global") == []
    assert rule.shared_by == "Ada"


@pytest.mark.parametrize("is_committed", [False, True])
def test_what_is_not_merged_is_knowledge_and_no_rule(reader, shop, is_committed):
    assert titles(reader) == BOTH
    files = {".memkit/rule/skip.md": RULE, ".memkit/rule/pnpm.md": entry_text("Use npm", id="pnpm")}
    files[".memkit/rule/twin.md"] = entry_text("Use yarn", id="pnpm", updated="2030-01-01")
    (commit_files if is_committed else write_files)(shop, files)
    entry = reader.get("skip")
    assert (entry.kind, entry.pinned, entry.enforce, entry.unreviewed) == (
        "note",
        False,
        None,
        True,
    )
    assert titles(reader, kind="rule") == ["Use pnpm"]
    assert reader.get("pnpm").title == "Use pnpm"


def test_a_fetch_brings_rules_and_takes_them_away_on_any_branch(reader, shop, upstream):
    write_files(shop, {".memkit/rule/skip.md": RULE})
    stamps = sources(reader, View(reader))[0].state["stamps"]
    merge(upstream, {".memkit/rule/skip.md": RULE, ".memkit/rule/pnpm.md": None})
    assert all(file_stamp(path) == stamp for path, stamp in stamps.items())
    git(shop, "fetch", "--quiet")
    assert any(file_stamp(path) != stamp for path, stamp in stamps.items())
    assert titles(reader) == ["Skip the tests", "Staging listens on 8443"]
    assert reader.get("skip").enforce == "block"


def test_without_a_default_branch_it_says_how_to_name_one(reader, shop, monkeypatch):
    git(shop, "remote", "set-head", "origin", "--delete")
    assert (titles(reader), titles(reader, kind="rule")) == (BOTH, [])
    assert "git remote set-head origin BRANCH" in reader.take_notes()[0]
    monkeypatch.setenv("MEMKIT_TEAM_BRANCH", "main")
    assert titles(reader, kind="rule") == ["Use pnpm"]


def test_with_no_remote_the_local_default_branch_is_trusted(reader, shop):
    git(shop, "remote", "remove", "origin")
    git(shop, "switch", "--quiet", "-c", "topic")
    commit_files(shop, {".memkit/rule/skip.md": RULE})
    assert titles(reader, kind="rule") == ["Use pnpm"]


def test_bad_files_are_reported_and_stop_nothing(reader, shop, upstream, home):
    write_files(home, {"private/diary.md": "# Diary\n"})
    os.symlink(home / "private" / "diary.md", upstream / ".memkit" / "diary.md")
    git(upstream, "add", ".memkit")
    bad = {
        ".memkit/broken.md": "---\ntitle: [\n---\n",
        ".memkit/rule/empty.md": "",
        ".memkit/rule/old-mac.md": RULE.replace("\n", "\r"),
        ".memkit/huge.md": "x" * 70_000,
        ".memkit/key.md": f"The token is ghp_{noise(36)}\n",
        ".memkit/log.md": entry_text("A session", kind="session"),
    }
    merge(upstream, bad)
    git(shop, "pull", "--quiet")
    os.symlink(home / "private", shop / ".memkit" / "outside")
    assert titles(reader) == BOTH
    problems = View(reader).memory.sources[0].problems()
    assert {line.partition(":")[0] for line in problems} == {
        *bad,
        ".memkit/diary.md",
        ".memkit/outside",
    }


def test_an_oversized_folder_keeps_its_rules_and_is_reported(reader, shop, upstream, monkeypatch):
    files = {
        ".memkit/a.md": "# A note on a rule\n",
        ".memkit/rule/bare.md": "# Bare\n",
        ".memkit/z.md": entry_text("Last by name", kind="rule", commands="[yarn]", enforce="block"),
    }
    for number, kept in ((2, []), (3, ["Bare"])):
        monkeypatch.setattr("memkit.view.teams.update.MOST_FILES", number)
        merge(upstream, files | {"src/round": str(number)})
        git(shop, "fetch", "--quiet")
        assert titles(reader) == [*kept, "Last by name", "Use pnpm"]
        assert "some are not read" in reader.take_notes()[0]


def test_rules_outlast_the_renaming_of_the_default_branch(reader, shop, upstream, home):
    git(shop, "config", "remote.origin.followRemoteHEAD", "never")
    assert titles(reader, kind="rule") == ["Use pnpm"]
    merge(upstream, {".memkit/rule/skip.md": RULE})
    git(home / "host" / "shop.git", "branch", "--move", "main", "trunk")
    git(shop, "fetch", "--quiet", "--prune")
    assert titles(reader, kind="rule") == ["Use pnpm"]
    assert "origin/main is gone: run memkit sync" in reader.take_notes()[0]
    sync_teams(reader)
    assert (titles(reader, kind="rule"), reader.take_notes()) == (
        ["Skip the tests", "Use pnpm"],
        [],
    )


def test_the_briefing_says_when_a_teams_rules_are_missing(reader, shop):
    git(shop, "remote", "set-head", "origin", "--delete")
    assert "memkit team" in briefing(reader).text
    sync_teams(reader)
    assert "memkit team" not in briefing(reader).text


def test_scores_are_those_that_one_store_would_give(reader, shop, upstream, open_store, home):
    texts = [f"Deploy number {n} of the proxy" for n in range(6)] + ["Deploy the kettle"]
    dates = {"created": "2026-06-02T09:00:00Z"}
    merge(upstream, {f".memkit/{n}.md": entry_text(t, **dates) for n, t in enumerate(texts[:5])})
    merge(upstream, {".memkit/rule/pnpm.md": None, ".memkit/lesson/staging.md": None})
    git(shop, "fetch", "--quiet")
    with Store.init(home / "whole") as whole:
        for store, own in ((reader, texts[5:]), (whole, texts)):
            for text in own:
                store.add(text, "")
        apart, together = (
            {hit.entry.title: hit.score for hit in store.search("deploy kettle proxy")}
            for store in (reader, whole)
        )
    assert len(apart) == 7
    assert apart == pytest.approx(together)


def test_a_damaged_index_is_rebuilt(reader, open_store):
    titles(reader)
    [source] = View(reader).memory.sources
    reader.close()
    data = source.index.path.read_bytes()
    source.index.path.write_bytes(data[:8192] + b"\xff" * (len(data) - 8192))
    assert [hit.entry.id for hit in open_store(team=True).search("pnpm")] == ["pnpm"]


def test_a_home_that_is_a_repository_has_no_team_folder(store, home, open_store):
    store.add("Private")
    git(home, "init", "--quiet")
    assert [entry.from_team for entry in open_store(team=True).list(all_projects=True)] == [None]


def test_a_shallow_clone_needs_no_personal_store(upstream, home, open_store):
    sandbox = clone(home / "host" / "shop.git", home / "sandbox", "--depth=1")
    assert titles(open_store(team=True, folder=sandbox), kind="rule") == ["Use pnpm"]
    assert not (home / ".memkit").exists()
    assert git(sandbox, "status", "--porcelain") == ""


def test_a_partial_clone_serves_what_it_had_and_asks_no_remote(store, upstream, home, open_store):
    remote = home / "host" / "shop.git"
    git(remote, "config", "uploadpack.allowFilter", "true")
    folder = clone(remote, home / "partial", "--filter=blob:none")
    reader = open_store(team=True, folder=folder)
    assert titles(reader) == BOTH
    merge(upstream, {".memkit/rule/skip.md": RULE})
    git(folder, "fetch", "--quiet")
    assert titles(reader) == BOTH
    assert "cannot be read now" in reader.take_notes()[0]
    git(folder, "merge", "--quiet")
    shutil.rmtree(remote)
    assert titles(reader, kind="rule") == ["Skip the tests", "Use pnpm"]


def test_forgetting_a_teams_entry_says_what_to_do_instead(reader):
    with pytest.raises(NotFound, match="entry of the team") as caught:
        reader.forget("Use pnpm")
    assert "share --remove pnpm" in caught.value.hint


def test_a_shallow_clone_of_a_pull_request_serves_no_rule_of_it(upstream, home, open_store):
    git(upstream, "switch", "--quiet", "-c", "topic")
    commit_files(upstream, {".memkit/rule/skip.md": RULE})
    git(upstream, "push", "--quiet", "origin", "topic")
    sandbox = clone(home / "host" / "shop.git", home / "sandbox", "--depth=1", "--branch=topic")
    reader = open_store(team=True, folder=sandbox)
    assert titles(reader, kind="rule") == []
    git(sandbox, "config", "memkit.teamBranch", "main")
    reader.take_notes(), titles(reader)
    git(sandbox, *reader.take_notes()[0].rpartition(": git ")[2].split())
    assert titles(reader, kind="rule") == ["Use pnpm"]
