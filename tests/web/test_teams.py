import pytest

from memkit import briefing, why
from memkit.conversations.told import record_told
from memkit.index.told import Told
from memkit.team.membership import join_team, mute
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


def test_muting_what_you_shared_mutes_your_copy_too(client, shop):
    shop.edit("pnpm", commands=["npm install"], enforce="block")
    assert "Stops the agent" in client.get("/entry/pnpm").html
    mute(shop, "pnpm")
    page = client.get("/entry/pnpm")
    assert ("Stops the agent" in page.html, ">blocks<" in page.html) == (False, False)
    assert (why(shop, command="npm install").findings, briefing(shop).entries) == ([], [])
    client.submit(page, "/unmute")
    assert why(shop, command="npm install").findings[0].outcome == "block"


def test_all_projects_has_each_teams_entries_and_stale_marks(client, shop):
    write_files(shop.folder, {"pool.py": "old\n"})
    shop.add("Close the pool", files=["pool.py"])
    write_files(shop.folder, {"pool.py": "new\n"})
    page = client.get("/memory?project=")
    assert (sorted(titles(page)), ">stale<" in page.html) == (["Close the pool", "Use pnpm"], True)


def test_a_sessions_page_knows_the_teams_entries(client, shop):
    told = Told("", "prompt", "pnpm", shop.get("pnpm").version[:12], "shown")
    record_told(shop.event_log, [told], "s1", "c")
    page = client.get("/session/s1")
    assert ("Use pnpm" in page.html, "gone since" in page.html) == (True, False)


def test_sharing_again_says_that_nothing_was_sent(client, shop):
    id_ = shop.add("Staging", "It is on 8443.").id
    for said in ("Offered to", "offers this already"):
        preview = client.submit(client.get(f"/entry/{id_}"), "/share")
        assert said in client.submit(preview, "/share", {"send": "1"}).html


def test_an_archived_copy_of_a_teams_entry_can_be_found_and_restored(client, shop, clock):
    clock.advance(days=1)
    shop.edit("pnpm", body="Nor yarn.")
    shop.archive("pnpm")
    assert titles(client.get("/memory?project=&archived=only")) == ["Use pnpm"]
    client.submit(client.get("/entry/pnpm"), "/restore")
    assert shop.get("pnpm").body == "Nor yarn."
