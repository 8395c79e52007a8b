import pytest

from memkit.team.membership import join_team
from tests.support.room import git, write_files
from tests.support.teams import clone, entry_text, make_remote
from tests.support.web import titles


@pytest.fixture
def shop(home, store, open_store):
    """The store in a project with a team. The page is started outside that project."""
    files = {".memkit/rule/pnpm.md": entry_text("Use pnpm", "Never npm.", id="pnpm")}
    there = open_store(folder=clone(make_remote(home, "shop", files)[0], home / "shop"))
    join_team(there)
    return there


def offered(home):
    return git(home / "host" / "shop.git", "branch", "--list", "memkit/*").split()


def test_a_teams_entry_is_listed_muted_and_edited_as_a_copy(client, shop):
    project = shop.get("pnpm").project
    for path in ("/memory", "/team"):
        page = client.get(f"{path}?project={project}")
        assert (titles(page), ">team<" in page.html) == (["Use pnpm"], True)
    muted = client.submit(client.get("/entry/pnpm"), "/mute")
    assert shop.list() == []
    client.submit(muted, "/unmute")
    client.submit(client.get("/entry/pnpm/edit"), "/edit", {"body": "Nor yarn."})
    assert [(entry.body, entry.from_team) for entry in shop.list()] == [("Nor yarn.", None)]
    assert "Your edits" in client.get(f"/team?project={project}").html


def test_sharing_shows_what_leaves_the_store_and_sends_only_that(client, shop, home):
    entry = shop.add("Staging", "It is on 8443.")
    preview = client.submit(client.get(f"/entry/{entry.id}"), "/share")
    assert ("It is on 8443." in preview.html, offered(home)) == (True, [])
    shop.edit(entry.id, body="It is on 9443.")
    again = client.submit(preview, "/share", {"send": "1"})
    assert (again.status, "9443" in again.html, offered(home)) == (409, True, [])
    done = client.submit(again, "/share", {"send": "1", "reason": "It moved"})
    (branch,) = offered(home)
    sent = git(home / "host" / "shop.git", "show", branch)
    assert ("+It is on 9443." in sent, "It moved" in sent, branch in done.html) == (True,) * 3
    assert branch in client.get(f"/team?project={shop.get(entry.id).project}").html


def test_what_a_team_has_not_merged_waits_in_no_review(client, shop, run, monkeypatch):
    write_files(shop.folder, {".memkit/note/draft.md": entry_text("Draft", id="draft")})
    monkeypatch.chdir(shop.folder)
    assert shop.get("draft").unreviewed
    assert run.json("review")["unreviewed"] == []
    assert ">Review<" not in client.get("/entry/draft").html
