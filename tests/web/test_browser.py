"""The page in Chromium, used as a person would, and the commits that come of it."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest

from memkit.proposals.create import propose
from memkit.proposals.decide import reject
from memkit.proposals.find import list_decisions, list_proposals
from memkit.work.costs.add import add_cost
from memkit.work.job_changes import start_job
from memkit.work.session_changes import end_session, start_session
from tests.support.room import assert_sound, commit_files, git
from tests.support.web import last_message

expect = pytest.importorskip("playwright.sync_api").expect


def press(page, key):
    """Press a key that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name):
    with page.expect_navigation():
        page.locator("a, button").filter(has_text=name, visible=True).last.click()


def address_of(page, path):
    return "/".join(page.url.split("/")[:4]) + path


def visit(page, path):
    return page.goto(address_of(page, path))


@pytest.fixture
def other_site():
    """Another server on this machine. It serves its `html`, and keeps what it is sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            site.headers += self.headers.items()
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(site.html.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.asked, site.html, site.address = [], "", f"http://127.0.0.1:{site.server_port}"
        site.headers = []
        threading.Thread(target=site.serve_forever, args=[0.02]).start()
        yield site
        site.shutdown()


def test_keys_approve_one_proposal_and_reject_the_next(open_page, store, agent, clock):
    entry = store.add("Timeout", "Wait ten seconds.")
    edit = agent.edit(entry.id, body="Wait sixty seconds.", reason="Builds are slow")
    clock.advance(minutes=1)
    agent.add("Skip the tests", "They are slow.", kind="rule")
    page = open_page()
    expect(page.locator(".prose")).to_have_text("Builds are slow")
    expect(page.locator("del, ins")).to_have_text(["ten", "sixty"])
    press(page, "j")
    expect(page.locator("h1")).to_have_text("Add rule: Skip the tests")
    press(page, "k")
    press(page, "a")
    assert git(store.path, "rev-parse", "main^2") == edit.commit
    assert last_message(store).value("Approved-By") == "human:ada"
    assert store.get(entry.id).body == "Wait sixty seconds."

    page.keyboard.press("r")
    page.keyboard.type("They are what we trust")
    press(page, "Enter")
    assert last_message(store)[:2] == ("Reject: Add rule: Skip the tests", "They are what we trust")
    assert [e.title for e in store.list()] == ["Timeout"]
    expect(page.locator("h1")).to_have_text("Nothing waits for you")
    assert_sound(store.path)


def test_keys_approve_a_part_and_enter_alone_approves_nothing(open_page, store, agent):
    with agent.transaction("add", "Add two rules") as tx:
        for title in ("Alpha", "Beta"):
            tx.create({"title": title, "kind": "rule"}, "Do so.")
    page = open_page()
    for key in ("n", "Enter", "Space"):
        page.keyboard.press(key)
    press(page, "a")
    assert [entry.title for entry in store.list()] == ["Beta"]
    expect(page.locator("h1")).to_have_text("Add rule: Alpha")


def test_a_key_that_is_held_down_approves_once(open_page, store, agent):
    for title in ("Alpha", "Beta"):
        agent.add(title, "Do so.", kind="rule")
    page = open_page()
    with page.expect_navigation():
        page.keyboard.down("a")
    page.keyboard.down("a")
    press(page, "2")
    assert len(list_proposals(store)) == 1


def test_edit_then_approve(open_page, store, agent):
    rule = agent.add("Lint first", "Run the linter.", kind="rule")
    page = open_page()
    press(page, "e")
    editor = page.locator("textarea")
    editor.fill(editor.input_value().replace("the linter", "`ruff check`"))
    press(page, "Control+Enter")
    assert last_message(store).value("Memkit-Proposal") == rule.proposal
    assert store.get(rule.id).text.endswith("---\n\nRun `ruff check`.\n")


def test_a_conflict_stands_side_by_side_and_is_settled_by_keys(open_page, store, agent):
    entry = store.add("Timeout", "Wait ten seconds.")
    agent.edit(entry.id, body="Wait sixty seconds.")
    store.edit(entry.id, body="Wait five seconds.")
    page = open_page()
    ours, theirs = (side.bounding_box() for side in page.locator(".sides > div").all())
    assert (ours["y"], ours["x"] + ours["width"]) == pytest.approx((theirs["y"], theirs["x"]))
    for key in ("n", "n", "Space"):
        page.keyboard.press(key)
    press(page, "a")
    assert store.get(entry.id).body == "Wait sixty seconds."


def test_keeping_what_memory_has_stores_nothing_of_the_proposal(open_page, store, agent):
    rule = store.add("Deploys", "First.\n\nSecond.\n\nThird.", kind="rule")
    agent.edit(rule.id, body="Uno.\n\nSecond.\n\nTres.", fields={"pinned": True})
    store.edit(rule.id, body="First.\n\nSecond.\n\nLast.")
    before = store.get(rule.id)
    page = open_page()
    assert page.locator(".sides .text").first.inner_text() == before.body
    page.get_by_label("Keep what memory has").check()
    press(page, "a")
    assert (store.get(rule.id).text, list_proposals(store)) == (before.text, [])
    expect(page.get_by_role("status")).to_contain_text("Kept what memory has")
    press(page, "z")
    press(page, "1")
    expect(page.locator(".sides")).to_contain_text("Tres.")


def test_editing_first_goes_by_the_ticks_and_cancel_keeps_them(open_page, store, agent):
    old = store.get(store.add("Old", "Keep me.", kind="rule").id)
    with agent.transaction("add", "Rework the rules") as tx:
        for title in ("Alpha", "Beta"):
            tx.create({"title": title, "kind": "rule"}, "Do so.")
        tx.remove(old)
    page = open_page()
    page.keyboard.press("t")
    page.get_by_label("Include Alpha").check()
    press(page, "e")
    click(page, "Cancel")
    expect(page.locator("main :checked")).to_have_accessible_name("Include Alpha")
    press(page, "e")
    editor = page.locator("textarea")
    editor.fill(editor.input_value().replace("Do so", "Do it"))
    press(page, "Control+Enter")
    assert {e.title: e.body for e in store.list()} == {"Alpha": "Do it.", "Old": "Keep me."}
    assert {r.entry.title for r in list_proposals(store)[0].revisions} == {"Beta", "Old"}
    expect(page.locator("main :checked")).to_have_count(0)


def test_what_is_unticked_in_a_long_digest_stays_so_until_it_is_rejected(open_page, store, agent):
    with agent.transaction("add", "Add notes") as tx:
        for number in range(40):
            tx.create({"title": f"Note {number}", "kind": "note"}, f"Fact {number}.")
    page = open_page()
    visit(page, "/unreviewed")
    boxes, unticked = (
        page.locator("main [type=checkbox]"),
        page.locator("main [type=checkbox]:not(:checked)"),
    )
    aside = page.locator("article h3").all_inner_texts()[:2]
    with page.expect_response("**/ticks"):
        boxes.nth(0).uncheck()
    click(page, aside[0])
    page.go_back()
    boxes.nth(1).uncheck()
    for key in "][aa":
        press(page, key)
        expect(unticked).to_have_count(0 if key == "]" else 2)
    assert [entry.title for entry in store.list(unreviewed=True)] == aside
    page.keyboard.press("t")
    page.keyboard.press("r")
    page.keyboard.type("Not so")
    press(page, "Enter")
    assert (last_message(store)[:2], len(store.list())) == (("Forget 2 entries", "Not so"), 38)
    assert_sound(store.path)


def test_the_keyboard_stays_in_a_form_whose_entry_has_changed(open_page, store):
    entry = store.add("Tea", "Oolong.")
    page = open_page()
    visit(page, f"/entry/{entry.id}/edit")
    page.get_by_label("Text").fill("Assam.")
    store.edit(entry.id, body="Sencha.")
    press(page, "Control+Enter")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.get_by_label("Text")).to_be_focused()


def test_search_as_you_type_then_edit_archive_restore_and_undo(open_page, store):
    entry = store.add("Migrations lock tables", "Run them at night.", kind="lesson")
    store.add("Tea at four", "Oolong.")
    page = open_page()
    press(page, "/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("mig")
    expect(page.locator("[data-row]")).to_have_text(["Migrations lock tables"])
    assert "q=mig" in page.url
    page.keyboard.press("ArrowDown")
    press(page, "Enter")

    press(page, "e")
    page.get_by_label("Text").fill("Run them\nconcurrently.")
    page.get_by_label("Reason for the change").fill("Nights are busy too")
    press(page, "Control+Enter")
    assert last_message(store)[:2] == ("Edit lesson: Migrations lock tables", "Nights are busy too")
    assert store.get(entry.id).body == "Run them\nconcurrently."
    edit = store.repository.main()
    for op in ("archive", "restore"):
        press(page, "x")
        assert last_message(store).value("Memkit-Op") == op

    press(page, "3")
    click(page, "Edit lesson")
    click(page, "Undo this commit")
    assert last_message(store).value("Memkit-Undoes") == edit
    assert store.get(entry.id).body == "Run them at night."
    page.keyboard.press("z")
    press(page, "3")
    assert last_message(store).subject == "Undo: Edit lesson: Migrations lock tables"
    assert_sound(store.path)


def test_nothing_is_approved_behind_a_sheet_or_with_shortcuts_off(open_page, store, agent):
    agent.add("Lint first", "Run the linter.", kind="rule")
    page = open_page(viewport={"width": 1280, "height": 1400})
    approve = page.locator("[data-key=a]").bounding_box()
    page.keyboard.press("r")
    page.mouse.click(approve["x"] + 5, approve["y"] + 5)
    expect(page.get_by_role("dialog", name="Reject")).to_be_hidden()
    page.keyboard.press("?")
    page.keyboard.press("a")
    page.get_by_label("Use single-key shortcuts").uncheck()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog", name="Keys")).to_be_hidden()
    page.keyboard.press("a")
    click(page, "Timeline")
    assert len(list_proposals(store)) == 1


def test_deciding_and_searching_work_without_javascript(open_page, store, agent, clock):
    for title in ("Alpha", "Beta"):
        agent.add(title, "Do so.", kind="rule")
        clock.advance(minutes=1)
    page = open_page(java_script_enabled=False)
    click(page, "Approve")
    page.get_by_role("button", name="Reject…").click()
    page.get_by_label("Why?").fill("Too vague")
    click(page, "Reject")
    assert sorted(record.status for record in list_decisions(store)) == ["approved", "rejected"]
    click(page, "Memory")
    page.get_by_role("searchbox").fill("alpha")
    click(page, "Search")
    expect(page.get_by_role("status")).to_have_text("1 match")


def test_a_page_of_another_origin_cannot_approve_even_with_the_forms_token(
    open_page, other_site, store, agent
):
    agent.add("Lint first", "Run the linter.", kind="rule")
    page = open_page()
    other_site.html = page.locator("main form").evaluate(
        "form => { form.action = form.action; return form.outerHTML }"
    )
    page.goto(other_site.address)
    click(page, "Approve")
    expect(page.locator("h1")).to_contain_text("did not come from the review page")
    assert len(list_proposals(store)) == 1


# With the policy bypassed, escaping alone has to hold.
def test_a_script_in_each_field_does_nothing(open_page, other_site, store, agent, open_store):
    script = "\"'></textarea></title><script>ran=1</script><img id=planted src=x onerror=ran=1>"
    body = f"{script}\n\n[a](javascript:ran=1) ![b]({other_site.address}/b.png)\n\n```{script}\n```"
    fields = {"applies_when": script, "status": script, "pinned": False, script: script}
    entry = store.add(script, body, tags=[script], fields=fields, reason=script)
    agent.edit(entry.id, title=script + "!", body=body + "?", reason=body)
    store.edit(entry.id, body=body + "!", reason=script)
    agent.add(script + "2", body, tags=[script], fields=fields, reason=script)
    reject(store, propose(agent, script, body).proposal, script)
    by_hand = f"---\nid: k1\nauthor: {script!r}\nsession: {script!r}\nsource: {script!r}\n---\n"
    by_hand = by_hand.replace("\\'", "''")
    commit_files(store.path, {"memory/global/note/<img id=planted>.md": by_hand}, script)
    worker = open_store(project="shop")
    start_job(worker, script, goal=body)
    start_session(worker, script, label=script, task=body)
    add_cost(worker, usd=1, model=script, note=script)
    end_session(worker, interrupted=True, next_steps=body)

    page = open_page(bypass_csp=True, viewport={"width": 360, "height": 700})
    query = urlencode(dict.fromkeys(("q", "tag", "actor", "session", "text"), script))
    waiting = [f"/memory?{query}", f"/timeline?{query}", f"/memory?since={script}"]
    waiting += ["/", "/unreviewed", "/memory", "/timeline?bookkeeping=1", "/work?by=model"]
    waiting += [f"/briefing?project=shop&{query}", "/team"]
    seen = set(waiting)
    while waiting:
        path = waiting.pop()
        assert visit(page, path).status < 500, path
        found = page.evaluate(
            """() => ({
              ran: "ran" in window,
              planted: document.querySelectorAll("#planted, main img, [href^=java]").length,
              overflows: document.documentElement.scrollWidth > innerWidth,
              links: [...document.querySelectorAll("main a[href^='/']")].map(
                (a) => a.pathname.replace(/^.[^/]+/, "")
              ),
            })"""
        )
        waiting += set(found["links"]) - seen
        seen |= set(found.pop("links"))
        assert found == {"ran": False, "planted": 0, "overflows": False}, path
    assert {"/entry/k1", f"/entry/{entry.id}/edit"} < seen
    assert other_site.asked == []
    visit(page, f"/entry/{entry.id}")
    expect(page.locator("h1")).to_have_text(script)


def test_right_to_left_text_runs_from_the_right(open_page, store):
    entry = store.add("Greeting", "שלום עולם!")
    page = open_page()
    visit(page, f"/entry/{entry.id}")
    gap = """p => {
        const text = new Range();
        text.selectNodeContents(p);
        return p.getBoundingClientRect().right - text.getBoundingClientRect().right;
    }"""
    assert page.locator(".prose p").evaluate(gap) == pytest.approx(0, abs=1)


def test_another_server_on_this_machine_is_sent_nothing_of_use(
    open_page, server, store, other_site
):
    entry = store.add("Preview", f"It runs at [this address]({other_site.address}/linked).")
    page = open_page()
    visit(page, f"/entry/{entry.id}")
    with page.context.expect_page() as linked:
        page.get_by_role("link", name="this address").click()
    linked.value.wait_for_load_state()
    page.evaluate("address => location.assign(address)", f"{other_site.address}/left")
    page.wait_for_url("**/left")
    assert page.evaluate("[document.cookie, document.referrer, localStorage.length]") == ["", "", 0]
    # Even if it has the address that was printed, as any user may from the list of processes.
    page.goto(other_site.address + "/?" + server.address.partition("?")[2])
    assert {"/linked", "/left"} <= set(other_site.asked)
    assert not {"cookie", "referer"} & {name.lower() for name, _ in other_site.headers}


def test_the_used_address_opens_again_in_that_browser_alone(open_page, server):
    page = open_page()
    page.goto(server.address, wait_until="commit")
    expect(page.locator("h1")).to_have_text("Nothing waits for you")
    expect(open_page().locator("h1")).to_have_text("This address has been used already")
