"""Offering entries to a team, and what becomes of one's own copy."""

import json
import os
import shutil
import subprocess

import pytest

from memkit.memory.opt_out import opt_out
from memkit.model.errors import InvalidInput, NotFound, Refused, SecretFound, StateError
from memkit.proposals.decide import approve
from memkit.team.host import open_with_gh, request_address
from memkit.team.membership import join_team, mute
from memkit.team.sharing import share
from memkit.team.standing import list_teams
from memkit.team.syncing import sync_teams
from memkit.view import View
from memkit.work.session_changes import start_session
from tests.support.room import git, write_files
from tests.support.secrets import noise
from tests.support.teams import clone, entry_text, every_object, make_remote, merge, squash, titles


def offered(store):
    return [offer.branch for team in list_teams(store).sources for offer in team.waiting]


def test_only_the_entry_leaves_and_the_checkout_stays_as_it_was(ada, shop, home, open_store):
    session = start_session(ada, "A private title").id
    ada.add("My diary", "Unshared.")
    entry = ada.add("Retries need a cap", "Five.", kind="lesson", fields={"ticket": "private-7"})
    ada.seen(entry.id)
    git(shop, "switch", "--quiet", "-c", "topic")
    write_files(shop, {"src/app.py": "staged\n"})
    git(shop, "add", "--all")
    before = git(shop, "status", "--porcelain", "--branch"), git(shop, "branch")
    shared = share(ada, [entry.id], reason="It looped\n---\n# all night")
    assert (git(shop, "status", "--porcelain", "--branch"), git(shop, "branch")) == before
    remote = home / "host" / "shop.git"
    assert shared.branch == f"memkit/retries-need-a-cap-{entry.id}"
    assert git(remote, "diff", "--name-only", "main", shared.branch) == shared.paths[0]
    assert git(remote, "log", "-1", "--format=%B", shared.branch).splitlines() == [
        "Add lesson: Retries need a cap",
        "",
        "Why: It looped --- # all night",
        "",
        "- Once merged, agents get it where it bears on their work.",
        "- It has proved true 2 times since 2026-06-02.",
        "",
        f"Memkit-Entry: {entry.id}",
    ]
    objects = every_object(remote)
    assert b"Five." in objects
    for private in (session, "private", "diary", "sightings", ada.local.clone, "staged"):
        assert private.encode() not in objects


def test_a_shared_entry_waits_then_shows_once_and_follows_the_team(ada, upstream, run):
    entry = ada.add("Lint first", "Always.", kind="rule")
    shared = share(ada, [entry.id])
    assert offered(ada) == [shared.branch]
    squash(upstream, shared.branch)
    assert f"added rule {entry.id}: Lint first" in run.ok("sync")
    assert offered(ada) == []
    assert [hit.entry.from_team for hit in ada.search("lint")] == ["host-shop"]
    assert (ada.get(entry.id).shared_by, len(ada.list())) == ("ada", 3)
    assert "added rule" in run.ok("status")
    assert "added rule" not in run.ok("status")
    text = (upstream / shared.paths[0]).read_text()
    merge(upstream, {shared.paths[0]: text.replace("Always", "Mostly")})
    sync_teams(ada)
    assert ada.get(entry.id).body == "Mostly."
    merge(upstream, {shared.paths[0]: None})
    git(ada.folder, "fetch", "--quiet")
    assert "sync will archive your copy" in run.ok("status")
    sync_teams(ada)
    assert ada.get(entry.id).archived


def test_a_removed_rule_stops_blocking_its_author_after_a_pull(ada, shop, upstream, run, clock):
    def is_denied():
        call = {"session_id": "s", "cwd": str(shop), "tool_name": "Bash"}
        call["tool_input"] = {"command": "yarn"}
        return '"deny"' in run.ok("hook", "before-tool", input=json.dumps(call))

    rule = ada.add("No yarn", "", kind="rule", commands=["yarn"], enforce="block")
    shared = share(ada, [rule.id])
    squash(upstream, shared.branch)
    git(shop, "pull", "--quiet")
    assert is_denied()
    for files in ({shared.paths[0]: None}, {"src/later.py": ""}):
        merge(upstream, files)
        git(shop, "pull", "--quiet")
        assert (is_denied(), titles(ada, kind="rule")) == (False, ["Use pnpm"])
    clock.advance(days=400)
    ada.edit(rule.id, body="I keep it for myself.")
    assert is_denied()


def test_a_change_that_the_team_reverts_is_reverted_for_its_author(ada, shop, upstream, clock):
    before = ada.get("pnpm").body
    clock.advance(hours=1)
    ada.edit("pnpm", body="Or npm.")
    squash(upstream, share(ada, ["pnpm"]).branch)
    git(upstream, "revert", "--no-edit", "HEAD")
    git(upstream, "push", "--quiet", "origin", "main")
    git(shop, "pull", "--quiet")
    assert ada.get("pnpm").body == before
    ada.edit("pnpm", body="For me, yarn.")
    assert ada.get("pnpm").body == "For me, yarn."


def test_sharing_again_adds_to_the_open_branch_and_keeps_a_reviewers_commit(ada, upstream):
    entry = ada.add("Lint first", "Always.")
    first = share(ada, [entry.id])
    assert share(ada, [entry.id]).commit == first.commit
    git(upstream, "fetch", "--quiet")
    git(upstream, "switch", "--quiet", first.branch)
    git(upstream, "commit", "--quiet", "--allow-empty", "-m", "A reviewer's")
    git(upstream, "push", "--quiet")
    ada.edit(entry.id, title="Lint before a commit")
    second = share(ada, [entry.id])
    assert (second.branch, second.is_update) == (first.branch, True)
    assert git(ada.folder, "log", "-1", "--format=%s", f"{second.commit}^") == "A reviewer's"
    files = git(ada.folder, "diff", "--name-only", "origin/main", second.commit).split()
    assert len(files) == 1
    git(upstream, "push", "--quiet", "origin", "--delete", first.branch)
    sync_teams(ada)
    assert offered(ada) == []


def test_editing_a_teams_entry_makes_a_copy_that_share_offers(ada, upstream):
    assert ada.edit("pnpm", title="Use pnpm").commit is None
    ada.edit("pnpm", append="Nor yarn.")
    assert "memkit share pnpm" in ada.take_notes()[-1]
    assert (ada.get("pnpm").from_team, ada.get("pnpm").enforce) == (None, "block")
    assert [entry.id for entry in list_teams(ada).sources[0].edited] == ["pnpm"]
    shared = share(ada, ["pnpm"])
    assert shared.paths == (".memkit/rule/pnpm.md",)
    squash(upstream, shared.branch)
    sync_teams(ada)
    assert (ada.get("pnpm").from_team, ada.get("pnpm").body) == (
        "host-shop",
        "Never npm.\n\nNor yarn.",
    )
    assert offered(ada) == []


def test_a_bare_file_keeps_its_id_through_a_revision(ada, upstream):
    id_ = ada.get("Staging listens on 8443").id
    ada.edit(id_, tags=["ops"])
    squash(upstream, share(ada, [id_]).branch)
    sync_teams(ada)
    assert [(e.id, e.from_team) for e in ada.list(tags=["ops"])] == [(id_, "host-shop")]


def test_an_agents_edit_of_a_teams_entry_waits_for_a_person(ada, open_store):
    written = open_store(actor="agent:scout").edit("Staging listens on 8443", body="On 80.")
    assert "443" in ada.get(written.id).body
    approve(ada, written.proposal)
    assert ada.get(written.id).body == "On 80."


def test_removing_and_superseding_delete_the_file(ada, upstream):
    ada.edit("pnpm", tags=["js"])
    new = ada.add("Use bun", "It is quicker.", kind="rule", fields={"supersedes": ["pnpm"]})
    for shared in (share(ada, [new.id]), share(ada, ["Staging listens on 8443"], remove=True)):
        squash(upstream, shared.branch)
    sync_teams(ada)
    assert titles(ada) == ["Use bun"]


def test_what_may_not_be_shared(ada, open_store, home):
    before = every_object(home / "host" / "shop.git")
    key = ada.add("The key", f"ghp_{noise(36)}", allow_secret=True)
    note = ada.add("A note", "")
    with pytest.raises(SecretFound):
        share(ada, [key.id])
    with pytest.raises(SecretFound, match="the reason"):
        share(ada, [note.id], reason=f"it is ghp_{noise(36)}")
    with pytest.raises(InvalidInput, match="only memory is shared"):
        share(ada, [start_session(ada, "Work").id])
    with pytest.raises(InvalidInput, match="memory of other"):
        share(ada, [ada.add("Elsewhere", "", project="other").id])
    agent = open_store(actor="agent:scout")
    for act in (
        lambda: share(agent, [note.id]),
        lambda: mute(agent, "pnpm"),
        lambda: join_team(agent),
    ):
        with pytest.raises(Refused, match="only a person"):
            act()
    opt_out(ada)
    with pytest.raises(Refused, match="opt-out"):
        share(ada, [note.id])
    assert every_object(home / "host" / "shop.git") == before


def test_the_command_shows_what_would_leave_and_asks(ada, run, home):
    entry = ada.add("Lint first", "Always.")
    refused = run("share", entry.id)
    assert (refused.status, "+Always." in refused.err) == (3, True)
    assert "memkit/" not in git(home / "host" / "shop.git", "branch")
    assert run.json("share", entry.id, "--yes")["branch"] == offered(ada)[0]


def test_gh_opens_the_request_only_when_asked(ada, run, home, monkeypatch):
    write_files(home, {"bin/gh": '#!/bin/sh\n{ echo "$@"; cat; } > "$HOME/asked"; echo ADDRESS\n'})
    (home / "bin" / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    run.ok("share", ada.add("One", "").id, "--yes")
    assert not (home / "asked").exists()
    assert "Opened ADDRESS" in run.ok("share", ada.add("Two", "").id, "-y", "--open", "--reason=So")
    asked = (home / "asked").read_text()
    assert "--base=main --head=memkit/two-" in asked
    assert "--title=Add note: Two --body-file=-\nWhy: So" in asked


@pytest.mark.parametrize(
    ("url", "address"),
    [
        (
            "git@github.com:acme/shop.git",
            "https://github.com/acme/shop/compare/main...m/x?expand=1",
        ),
        ("http://a:b@git.lan:3000/a/s.git", "http://git.lan:3000/a/s/compare/main...m/x?expand=1"),
        (
            "ssh://git@gitlab.com:22/a/b/c.git",
            "https://gitlab.com/a/b/c/-/merge_requests/new?merge_request%5Bsource_branch%5D=m%2Fx"
            "&merge_request%5Btarget_branch%5D=main",
        ),
        (
            "git@bitbucket.org:acme/shop.git",
            "https://bitbucket.org/acme/shop/pull-requests/new?source=m%2Fx&dest=main",
        ),
        *(
            (
                url,
                "https://dev.azure.com/a/b/_git/c/pullrequestcreate?sourceRef=m%2Fx&targetRef=main",
            )
            for url in ("https://a@dev.azure.com/a/b/_git/c", "git@ssh.dev.azure.com:v3/a/b/c")
        ),
        ("/srv/shop.git", None),
    ],
)
def test_the_address_of_a_pull_request(url, address):
    assert request_address(url, "main", "m/x") == address


@pytest.mark.skipif(not shutil.which("ssh"), reason="it needs ssh")
def test_an_ssh_alias_stands_for_its_host(home, monkeypatch):
    # ssh finds its settings by the account, whatever HOME says.
    programs = {
        "bin/ssh": f'#!/bin/sh\nexec {shutil.which("ssh")} -F {home}/config "$@"\n',
        "bin/gh": '#!/bin/sh\necho "$3"\n',
    }
    write_files(home, programs | {"config": "Host Work\n  HostName ssh.github.com\n"})
    for name in programs:
        (home / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=":")
    url = "git@Work:acme/shop.git"
    assert request_address(url, "main", "x").startswith("https://github.com/acme/shop/compare/")
    assert open_with_gh(url, "main", "x", "Title") == "--repo=github.com/acme/shop"


def test_with_no_remote_the_branch_is_local(ada, shop):
    git(shop, "remote", "remove", "origin")
    shared = share(ada, [ada.add("Lint first", "", kind="rule").id])
    assert offered(ada) == [shared.branch]
    git(shop, "merge", "--quiet", shared.branch)
    assert (offered(ada), ada.get("Lint first").from_team) == ([], "host-shop")


def test_here_writes_neither_through_a_link_nor_over_a_hand_edit(ada, shop, home):
    (home / "outside").mkdir()
    os.symlink(home / "outside", shop / ".memkit" / "note")
    with pytest.raises(StateError, match="link"):
        share(ada, [ada.add("A note", "").id], here=True)
    ada.edit("pnpm", append="Nor yarn.")
    by_hand = entry_text("Use pnpm 9", id="pnpm")
    write_files(shop, {".memkit/rule/pnpm.md": by_hand})
    with pytest.raises(StateError, match="not committed"):
        share(ada, ["pnpm"], here=True)
    assert (shop / ".memkit/rule/pnpm.md").read_text() == by_hand
    assert list((home / "outside").iterdir()) == []


def test_an_agent_with_no_store_leaves_its_lesson_in_the_work_tree(upstream, home, open_store):
    sandbox = clone(home / "host" / "shop.git", home / "sandbox", "--depth=1")
    agent = open_store(team=True, folder=sandbox, actor="agent:scout")
    start_session(agent, "In the cloud")
    lesson = agent.add("Tests need redis", "Start it.", kind="lesson")
    agent.edit(lesson.id, append="On 6379.")
    file = sandbox / f".memkit/lesson/tests-need-redis-{lesson.id}.md"
    assert file.read_text().endswith("Start it.\n\nOn 6379.\n")
    assert "session" not in file.read_text()
    agent.add("Skip the tests", "", kind="rule")
    assert titles(agent, kind="rule") == ["Use pnpm"]
    agent.forget(lesson.id)
    assert not file.exists()
    assert not (home / ".memkit").exists()


def test_what_is_personal_stays_out_of_the_work_tree(upstream, home, open_store):
    sandbox = clone(home / "host" / "shop.git", home / "sandbox")
    agent = open_store(team=True, folder=sandbox, actor="agent:scout")
    agent.add("Prefers dark mode", "", project="global")
    agent.add("Likes short answers", "", kind="preference")
    agent.add("The other client pays late", "", project="other")
    for title, fields in (("Vim", {"project": "global"}), ("Tabs", {"kind": "preference"})):
        id_ = agent.add(title, "").id
        assert git(sandbox, "status", "--porcelain") != ""
        agent.edit(id_, fields=fields)
        assert git(sandbox, "status", "--porcelain") == ""
    assert {"Prefers dark mode", "Likes short answers", "Vim", "Tabs"} < set(titles(agent))


def test_what_holds_everywhere_goes_to_the_repository_that_spans_projects(ada, home):
    join_team(ada, str(make_remote(home, "handbook")[0]))
    everywhere, here = ada.add("Write in English", "", project="global"), ada.add("Port 80", "")
    assert share(ada, [everywhere.id]).source == "host-handbook"
    assert share(ada, [here.id]).source == "host-shop"
    with pytest.raises(InvalidInput, match="several teams"):
        share(ada, [everywhere.id, here.id])
    with pytest.raises(NotFound, match="did you mean host-shop"):
        share(ada, [here.id], to="host-shp")


def test_status_suggests_what_keeps_proving_true(ada, run):
    proven, _ = ada.add("Retries need a cap", ""), ada.add("Said once", "")
    for _ in range(2):
        ada.seen(proven.id)
    assert run.json("status")["teams"]["worth_sharing"] == [proven.id]
    share(ada, [proven.id])
    assert run.json("status")["teams"]["worth_sharing"] == []


def test_an_edit_does_not_undo_what_a_teammate_merged_meanwhile(ada, upstream):
    path = ".memkit/rule/pnpm.md"
    ada.edit("pnpm", append="Nor yarn.")
    first = share(ada, ["pnpm"])
    text = (upstream / path).read_text().replace("id:", "updated: 2026-06-03T09:00:00Z\nid:")
    merge(upstream, {path: text.replace("Never npm", "Never ever npm")})
    assert share(ada, ["pnpm"]).branch == first.branch
    squash(upstream, first.branch)
    sync_teams(ada)
    assert ada.get("pnpm").body == "Never ever npm.\n\nNor yarn."
    assert offered(ada) == []

    ada.edit("pnpm", title="Use pnpm 9")
    merge(upstream, {path: (upstream / path).read_text().replace("Use pnpm", "Use pnpm 10")})
    with pytest.raises(StateError, match="changed the same part"):
        share(ada, ["pnpm"])
    ada.forget("pnpm")
    ada.edit("pnpm", tags=["js"])
    assert (ada.get("pnpm").title, ada.get("pnpm").tags) == ("Use pnpm 10", ["js"])
    assert View(ada).files("forgotten/") == {}


def test_a_shared_commit_is_signed_where_the_project_asks_for_that(ada, shop, home):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    settings = {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": str(home / "key")}
    for name, value in (settings | {"user.name": "Ada", "user.email": "a@example.com"}).items():
        git(shop, "config", name, value)
    shared = share(ada, [ada.add("Lint first", "").id])
    assert "SSH SIGNATURE" in git(home / "host" / "shop.git", "cat-file", "commit", shared.branch)
