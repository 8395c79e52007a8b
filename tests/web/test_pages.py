import re
import time
from datetime import date, timedelta

import pytest

from memkit import briefing, import_path
from memkit.memory.settings import set_setting
from memkit.repo.event_log import LAST_MESSAGE
from memkit.web.paging import SIZE
from memkit.work.costs.add import add_cost
from memkit.work.job_changes import park_job, start_job
from memkit.work.session_changes import end_session, start_session, update_session
from tests.support.room import commit_files, git, make_repository, write_files
from tests.support.secrets import fake_token
from tests.support.web import Client, last_message, titles


@pytest.fixture
def zone(monkeypatch):
    """The reader is in Tokyo."""
    if not hasattr(time, "tzset"):
        pytest.skip("the zone cannot be set here")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


def add_many(store, count):
    with store.transaction("add", "Add many") as tx:
        for number in range(count):
            tx.create({"title": f"Kettle {number}", "kind": "note"}, "It boils.")
    return tx.result


def test_empty_pages_say_what_to_do(client):
    for path, advice in {
        "/": "memkit setup",
        "/unreviewed": "Every entry has been reviewed",
        "/memory": "memkit add",
        "/timeline?actor=nobody": "show every commit",
        "/work": "memkit job start",
    }.items():
        assert advice in client.get(path).html, path


def test_any_query_gets_a_page(client, agent):
    agent.add("Kettle", "It boils.")
    names = (
        "page",
        "at",
        "q",
        "kind",
        "project",
        "tag",
        "since",
        "actor",
        "session",
        "days",
        "by",
        "until",
    )
    for path in ("/", "/unreviewed", "/memory", "/timeline", "/work", "/briefing", "/team"):
        for value in ("-1", "999999999", "%C2%B2", "%00%22*", "%FF"):
            reply = client.get(f"{path}?{'&'.join(f'{name}={value}' for name in names)}")
            assert reply.status in (200, 400), (path, value)
    for path in ("/entry/%00", "/entry/0/edit", "/commit/--all", "/inbox/nothing", "/jobs"):
        assert client.get(path).status == 404, path


@pytest.mark.parametrize("path", ["/memory?", "/memory?q=kettle&"])
def test_pages_of_entries_hold_each_once(client, store, path):
    add_many(store, SIZE + 3)
    first, second = client.get(path), client.get(path + "page=2")
    assert (len(titles(first)), len(titles(second))) == (SIZE, 3)
    assert len({*titles(first), *titles(second)}) == SIZE + 3
    assert ('rel="next"' in first.html, 'rel="next"' in second.html) == (True, False)
    assert "--limit" not in first.html


def test_the_inbox_and_a_large_commit_are_paged(client, store, agent):
    commit = add_many(store, SIZE + 3).commit
    for number in range(SIZE + 4):
        agent.add(f"Rule {number}", "Do so.", kind="rule")
    pages = [client.get(f"/?at={at}").html for at in (0, SIZE)]
    listed = [re.findall(r'<span class="name">(.*?)<', page) for page in pages]
    assert [len(names) for names in listed] == [SIZE, 4]
    assert len({*listed[0], *listed[1]}) == SIZE + 4
    assert client.get(f"/commit/{commit}?page=2").html.count("<article") == 3


def test_a_commit_too_large_to_read_whole_is_paged_to_its_end(client, store):
    commit = add_many(store, 8 * SIZE + 2).commit
    page = client.get(f"/commit/{commit}?page=9").html
    assert (page.count("<article"), "201–202 of 202" in page) == (2, True)


def test_the_inbox_follows_what_happens_outside_the_page(client, agent):
    assert "Nothing waits" in client.get("/").html
    agent.add("Lint first", "Run the linter.", kind="rule")
    assert "Add rule: Lint first" in client.get("/").html


def test_filters_narrow_the_list(client, store, agent, clock):
    store.archive(store.add("Old", "Gone.").id)
    store.add("Choice", "Made.", kind="decision", project="shop", tags=["db"])
    clock.advance(days=9)
    agent.add("Fresh", "New.", project="till")
    for query, expected in {
        "": ["Fresh", "Choice"],
        "project=shop": ["Choice"],
        "kind=decision": ["Choice"],
        "tag=db": ["Choice"],
        "since=7d": ["Fresh"],
        "unreviewed=1": ["Fresh"],
        "archived=1&kind=note": ["Fresh", "Old"],
        "archived=only": ["Old"],
        "archived=only&q=gone+made": ["Old"],
        "q=ch": ["Choice"],
    }.items():
        assert titles(client.get(f"/memory?{query}")) == expected, query


def test_an_entry_shows_its_provenance_links_and_history(client, store, agent):
    old = agent.add("Use cron", "It is there.", reason="Asked in review")
    new = store.add("Use timers", "They log.", fields={"supersedes": old.id})
    page = client.get(f"/entry/{old.id}").html
    assert f'<a href="/entry/{new.id}">Use timers</a> (supersedes this)' in page
    assert all(text in page for text in ("scout", "Asked in review", f"/commit/{old.commit}"))
    assert f'<a href="/entry/{old.id}">Use cron</a>' in client.get(f"/entry/{new.id}").html


def test_an_entry_whose_file_changed_is_shown_as_stale(serve, open_store, store, home):
    project = make_repository(home / "shop")
    entry = open_store(folder=project).add("Read me", "First.", files=["README.md"])
    client = Client(serve(folder=project).address).enter()
    assert "out of date" not in client.get(f"/entry/{entry.id}").html
    write_files(project, {"README.md": "Other.\n"})
    assert "README.md has changed" in client.get(f"/entry/{entry.id}").html
    assert ">stale<" in client.get("/memory").html


def test_an_edit_changes_only_what_was_changed(client, store):
    text = '---\nid: k1\ntitle: Tea # mine\ntags: ["a, b"]\nflavour: smoky\n---\n\n  x\u200b\n'
    commit_files(store.path, {"memory/global/note/tea.md": text})
    page = client.get("/entry/k1/edit")
    assert "Nothing changed" in client.submit(page, "/edit").html
    client.submit(page, "/edit", {"pinned": "true"})
    lines = git(store.path, "show", "--format=", "--unified=0").split("\n")[5:]
    assert [line.partition(":")[0] for line in lines if line[0] in "+-"] == ["+pinned", "+updated"]


def test_an_edit_does_not_overwrite_a_change_made_meanwhile(client, store):
    entry = store.add("Tea", "Oolong.")
    page = client.get(f"/entry/{entry.id}/edit")
    store.edit(entry.id, body="Sencha.")
    reply = client.submit(page, "/edit", {"body": "Assam."})
    assert (reply.status, store.get(entry.id).body) == (409, "Sencha.")
    assert "Sencha" in reply.html
    client.submit(reply, "/edit")
    assert store.get(entry.id).body == "Assam."


def test_a_refused_edit_keeps_what_was_typed(client, store):
    entry = store.add("Tea", "Oolong.")
    body = f"The key is {fake_token()}"
    reply = client.submit(client.get(f"/entry/{entry.id}/edit"), "/edit", {"body": body})
    assert (reply.status, reply.form("/edit")[1]["body"]) == (403, [body])
    assert store.repository.main() == entry.commit


def test_a_long_text_in_another_script_can_be_saved(client, store):
    entry = store.add("Tea", "Oolong.")
    body = "чай " * 100_000 + "."
    client.submit(client.get(f"/entry/{entry.id}/edit"), "/edit", {"body": body})
    assert store.get(entry.id).body == body


def test_an_undo_that_clashes_says_why(client, store):
    entry = store.add("Tea", "Oolong.")
    first = store.edit(entry.id, body="Sencha.")
    store.edit(entry.id, body="Assam.")
    reply = client.submit(client.get(f"/commit/{first.commit}"), "/undo")
    later = f'first: <a href="/commit/{store.repository.main()}">Edit note: Tea</a>'
    assert (reply.status, later in reply.html) == (409, True)
    assert "'Tea' has changed since" in reply.text
    assert last_message(store).value("Memkit-Op") == "edit"


def test_the_timeline_groups_by_day_and_actor(client, store, agent, clock):
    store.add("One", "1")
    clock.advance(days=1)
    for writer, title in ((agent, "Two"), (agent, "Three"), (store, "Four")):
        writer.add(title, title)
    text = " ".join(re.sub("<.*?>", " ", client.get("/timeline").html).split())
    assert (
        "Today ada Add note: Four global 09:00 agent scout Add note: Three global 09:00 "
        "Add note: Two global 09:00 Yesterday ada Add note: One global 09:00"
    ) in text
    assert "Four" not in client.get("/timeline?actor=agent:scout").html


def test_work_shows_jobs_hand_offs_and_costs_of_all_projects(client, store, open_store):
    shop, till = open_store(project="shop"), open_store(project="till")
    set_setting(store, "budgets.day", 3)
    start_job(till, "receipts")
    park_job(till, "receipts", reason="No paper")
    add_cost(till, usd=1.25, model="small")
    start_session(shop, "Count stock", job="stocktake")
    add_cost(shop, usd=2.5, model="large")
    end_session(shop, interrupted=True, next_steps=["Count the **flour**"])
    page = client.get("/work").html
    assert page.index("In flight") < page.index("stocktake") < page.index("Parked")
    assert page.index("Parked") < page.index("No paper") < page.index("Completed")
    assert "Count the <strong>flour</strong>" in page
    assert "$3.75 <small>over $3.00" in page
    assert "Today, shop: $2.50" in page
    assert "Today, small: $1.25" in client.get("/work?by=model").html
    assert titles(client.get("/jobs/parked")) == ["receipts"]


def test_a_state_that_jobs_do_not_have_is_no_page(client):
    assert (client.get("/jobs/parked").status, client.get("/jobs/nope").status) == (200, 404)


def test_a_refused_form_gives_a_hint_that_suits_a_form(client, agent):
    rule = agent.add("Lint", "Run it.", kind="rule")
    page, name = client.get(f"/inbox/{rule.proposal}/edit"), f"file:{rule.path}"
    text = page.form("/edit")[1][name][0]
    broken = client.submit(page, "/edit", {name: text.replace("title: Lint", "title: [")})
    assert "<small>Correct it below, then try again</small>" in broken.html
    assert "<small>Take it out, " in client.submit(page, "/edit", {name: text + fake_token()}).html


def test_links_between_notes_lead_to_their_entries(client, store, home, run):
    links = "[pot](../kit/pot.md#the-lid), [[Deploy]], [[pot|a pot]] and [lost](lost.md)"
    notes = {
        "how/tea.md": f"# Tea\n\n{links}",
        "kit/pot.md": "# Teapot\n\nIron.",
        "d.md": "# Deploy\n\nGo.",
    }
    write_files(home / "notes", notes)
    run.ok("import", home / "notes", "--yes")
    pot, deploy, page = store.get("Teapot"), store.get("Deploy"), client.get("/entry/Tea").html
    assert (
        f'<p><a href="/entry/{pot.id}#at-the-lid">pot</a>, '
        f'<a href="/entry/{deploy.id}">Deploy</a>, '
        f'<a href="/entry/{pot.id}">a pot</a> and <span class="dangling"'
    ) in page
    assert "lost</span> (lost.md)" in page
    assert (page.count(">Tea</h"), "<dd>how/tea.md from " in page) == (1, True)


def test_a_short_word_is_ranked_as_the_command_ranks_it(client, store, run):
    with store.transaction("add", "Add many") as tx:
        for number in range(SIZE + 5):
            tx.create({"title": f"Project process {number}", "kind": "note"}, "Print prices.")
        tx.create({"title": "Reviews", "kind": "note"}, "Open a PR for each change.")
    found = [hit["title"] for hit in run.json("search", "PR")]
    assert titles(client.get("/memory?q=PR")) == found == ["Reviews"]


def test_all_projects_holds_on_the_next_page_of_one_started_for_a_project(serve, open_store, store):
    add_many(open_store(project="till"), SIZE + 3)
    client = Client(serve(project="shop").address).enter()
    link = re.search(r'rel="next".*?href="(.*?)"', client.get("/memory?project=").text)[1]
    assert len(titles(client.get(f"/memory{link}"))) == 3


def test_the_timeline_is_narrowed_by_project_and_by_the_readers_day(client, store, clock, zone):
    store.add("Early", "1", project="shop")
    clock.advance(hours=7)  # Past midnight in Tokyo.
    store.add("Late", "2", project="till")
    day = date.fromisoformat(clock.START[:10])
    for query, expected in {
        "project=shop": ["Early"],
        f"until={day}": ["Early"],
        f"since={day + timedelta(days=1)}": ["Late"],
    }.items():
        assert re.findall(r"Add note: (\w+)", client.get(f"/timeline?{query}").html) == expected


def test_what_is_undone_is_marked_and_not_offered_again(client, store):
    commit = store.add("Tea", "Oolong.").commit
    timeline = client.submit(client.get(f"/commit/{commit}"), "/undo")
    assert 'Add note: Tea</a> <span class="mark">undone' in timeline.html
    assert "Undo this commit" not in client.get(f"/commit/{commit}").html
    redone = client.submit(client.get(f"/commit/{store.repository.main()}"), "/undo")
    assert "Redone" in redone.html
    assert "Undo this commit" in client.get(f"/commit/{commit}").html


def test_a_job_and_its_session_stand_on_their_pages_as_on_the_board(
    client, store, open_store, clock
):
    shop = open_store(project="shop")
    set_setting(store, "budgets.session", 5)
    job = start_job(shop, "stocktake").id
    session = start_session(shop, "Count stock", job="stocktake").id
    add_cost(shop, usd=2.5, model="large")
    add_cost(shop, input=10, model="home-made")
    update_session(shop, next_steps=["Count the flour"])
    clock.advance(days=25)
    board = client.get("/work?by=model&days=30").html
    assert board.index("Parked") < board.index("stocktake") < board.index("Completed")
    assert '<td class="right">unpriced</td>' in board
    page = client.get(f"/entry/{job}").html
    for text in (">parked<", "Count the flour", f"/session/{session}", "$2.50 + unpriced"):
        assert text in page
    for html in (board, client.get(f"/entry/{session}").html):
        assert (">interrupted<" in html, ">active<" in html) == (True, False)


def test_the_latest_session_is_named_with_its_project(client, store, open_store):
    set_setting(store, "budgets.session", 5)
    session = start_session(open_store(project="shop"), "Count stock").id
    assert f'/session/{session}">Latest session</a> in shop' in client.get("/work").html


def test_a_session_without_a_record_shows_what_it_changed(client, store):
    text = "---\nid: k1\ntitle: Tea\nsession: gone\n---\n"
    commit_files(store.path, {"memory/global/note/tea.md": text}, "Add tea\n\nMemkit-Session: gone")
    assert 'href="/session/gone"' in client.get("/entry/k1").html
    page = client.get("/session/gone")
    assert (page.status, "left no record" in page.html, "Add tea" in page.html) == (200, True, True)


def test_times_in_a_difference_are_on_the_readers_clock(client, store, zone):
    commit = store.archive(store.add("Tea", "Oolong.").id).commit
    assert " 18:00 JST</ins>" in client.get(f"/commit/{commit}").html


def test_the_past_fourteen_days_are_those_of_the_command(
    client, store, open_store, clock, run, zone
):
    shop = open_store(project="shop")
    for usd, hours in (
        (1, 8),
        (2, 24),
        (4, 12 * 24),
    ):  # The first two are on either side of midnight.
        add_cost(shop, usd=usd, model="large")
        clock.advance(hours=hours)
    assert run.json("cost", "--since", "14d")["total"]["usd"] == 6
    assert "Past 14 days</dt><dd>$6.00" in client.get("/work").html


def test_what_was_just_imported_is_in_the_past_day(client, store, home, clock):
    notes = {f"{n}.md": f"---\ncreated: 2020-01-01\n---\n# Old {n}\n" for n in range(60)}
    write_files(home / "notes", notes)
    import_path(store, home / "notes")
    assert "60 entries" in client.get("/memory?since=1d").html
    clock.advance(days=2)
    assert "No entries" in client.get("/memory?since=1d").html


def test_a_jobs_hand_off_is_its_newest_and_sessions_show_last_words(client, store, clock):
    job = start_job(store, "billing").id
    start_session(store, "Old", job="billing", next_steps="Do the old thing")
    end_session(store, interrupted=True)
    clock.advance(days=5)
    newest = start_session(store, "New", job="billing").id
    end_session(store, completed="Did the new thing")
    store.event_log.put(LAST_MESSAGE, newest, "Over and out")
    clock.advance(days=1)
    handoff = client.get(f"/entry/{job}").html.partition('id="sessions"')[0]
    assert ("new thing" in handoff, "old thing" in handoff, "1 day ago" in handoff) == (1, 0, 1)
    assert "old thing" not in briefing(store).text
    assert all("Over and out" in client.get(p).html for p in ("/work", f"/session/{newest}"))
