import re
import time

import pytest

from memkit import briefing, opt_out, prune, recall_for, set_setting, start_job, use_of
from memkit.queries.meaning import ensure_server
from memkit.repo.local_state import MODEL_SERVER
from memkit.view import View
from memkit.work.session_changes import end_session, start_session
from tests.search.conftest import model  # noqa: F401
from tests.support.room import commit_files, git, write_files


def titles(recalled):
    return [entry.title for entry in recalled.entries]


def test_a_hundred_notes_are_named_whole_beside_rules_and_a_hand_off(shop):
    title = "Note {} on how the billing worker retries failed card payments"
    notes = {
        f"memory/shop/note/{n}.md": f"# {title.format(n)}\n\n{'Text. ' * 90}" for n in range(100)
    }
    rules = {f"memory/shop/rule/{n}.md": f"# Rule {n}\n\n{'Obey it. ' * 60}" for n in range(8)}
    commit_files(shop.path, notes | rules)
    start_session(shop, "Retry", next_steps=["Cap the retries"])
    result = briefing(shop)
    assert (len(result.entries), result.left_out, len(result.text) <= 9500) == (108, 0, True)
    assert "Cap the retries" in result.text
    assert result.text.count("Obey it. Obey it.") >= 8


def test_a_store_too_large_to_name_ends_in_topics(shop):
    names = [f"{'Billing' if n % 3 else 'Search'} fact {n}" for n in range(600)]
    commit_files(shop.path, {f"memory/shop/note/{n}.md": f"# {t}\n" for n, t in enumerate(names)})
    grave = shop.add("Never delete test data", "Move it aside.", severity="critical").id
    result = briefing(shop)
    assert f"## Critical\n- {grave} [note, critical] Never delete test data: Move it" in result.text
    assert f"Their topics: fact {result.left_out}, billing " in result.text


@pytest.mark.parametrize(
    ("when", "line"),
    [
        ("Seed last", "Seed last: Tables first."),
        ("When seed last", "Seed last: Tables first."),
        ("When deploying", "Seed last: Tables first. (When deploying)"),
        ("deploying", "Seed last: Tables first. (when deploying)"),
    ],
)
def test_a_line_says_nothing_twice(shop, when, line):
    shop.add("Seed last", "# Seed last\n\nTables first.", fields={"applies_when": when})
    assert briefing(shop).text.splitlines()[-2].endswith(f" {line}")


def test_an_entry_with_paths_is_named_at_the_start_and_told_at_its_files(shop, talk):
    shop.add("Web style", "Use tabs.", kind="rule", paths=["web/"])
    text = talk().start().text
    assert re.search(r"### rule, for web/\n- \w+ Web style\n", text)
    assert (
        "Use tabs."
        not in text + talk().start_subagent() + talk().before_tool(read=["api/a.py"]).context
    )
    assert "Use tabs." in talk().before_tool("cat web/a.ts").context
    assert talk().before_tool(read=["web/b.ts"]).context == ""


def test_a_folder_given_as_a_file_becomes_a_pattern(shop, home):
    write_files(home / "shop", {"web[1]/a.ts": ""})
    shop.add("Web style", "Use tabs.", files=["web[1]"])
    assert titles(recall_for(shop, path="web[1]/new.ts")) == ["Web style"]


def test_what_was_only_named_can_still_be_told(shop, talk):
    shop.add("Webhook retries", "They need an idempotency key. " * 20)
    assert talk().start().shown == []
    assert "idempotency key" in talk().on_prompt("why do webhook retries fail?")


def test_a_subagent_gets_rules_and_pins_alone(shop, talk):
    assert talk("sub").start_subagent() == ""
    shop.add("Lint first", "Always.", kind="rule"), shop.add("Other", "")
    lines = talk("sub").start_subagent().splitlines()
    assert [line.partition("] ")[2] for line in lines if line[:2] == "- "] == [
        "Lint first: Always."
    ]
    assert "rules are the user's standing wishes" in lines[1]


def test_a_file_brings_a_skill_only_if_few_cover_it(shop):
    for title in ("Copy", "Move", "Find", "Delete"):
        shop.add(f"{title} assets", "Call the tool.", kind="skill", paths=["game/"])
    shop.add("No singletons", "Inject it.", kind="rule", paths=["game/"])
    shop.add("Write a migration", "Number it.", kind="skill", paths=["db/"])
    assert titles(recall_for(shop, path="game/a.cs")) == ["No singletons"]
    assert titles(recall_for(shop, path="db/1.sql")) == ["Write a migration"]


def test_of_a_note_in_many_sections_only_the_one_that_matches_is_told(shop):
    others = "".join(f"## Topic {n}\n\n{'Other matters. ' * 15}\n\n" for n in range(7))
    shop.add("Pitfalls", f"{others}## Resets\n\n**Never** run `make reset-db` here.\n")
    text = recall_for(shop, command="make reset-db").text
    assert "Pitfalls: … Resets: Never run `make reset-db` here." in text
    assert "memory_get has the rest" in text


def test_a_quoted_command_brings_the_passage_that_quotes_it(shop):
    filler = "A line on something else entirely.\n" * 80
    shop.add("Tooling", f"{filler}Never run `make reset-db` here: it is shared.\n{filler}")
    shop.add("Prose", "We make reset-db jokes, and run `git status` often.")
    recalled = recall_for(shop, command="cd api && make reset-db 2>&1")
    assert titles(recalled) == ["Tooling"]
    assert "it is shared." in recalled.text
    assert recall_for(shop, command="git status; make test").text == ""


def test_a_failure_is_matched_by_the_lines_that_name_its_cause(shop, talk):
    shop.add("Port 5432 is taken", "EADDRINUSE: address already in use. Stop the old container.")
    shop.add("Collected items", "The suite has a session, collected in a minute.")
    noise = "Exit code 1\ntest session starts\ncollected 3 items\n"
    told = talk().on_failure(noise + "Error: listen EADDRINUSE: address already in use :::5432")
    assert ("Stop the old container." in told, "Collected" in told) == (True, False)
    assert talk().on_failure(noise + "AssertionError: expected 3, got 4") == ""


def test_what_arrives_later_is_told_at_the_next_prompt_and_once(shop, talk, clock):
    old = shop.add("Lint first", "Always.", kind="rule").id
    talk().start()
    clock.advance(hours=1)
    shop.seen(old)
    assert talk().on_prompt("go on") == ""
    shop.add("No friday deploys", "Wait.", kind="rule"), shop.add("Far", "", project="blog")
    shop.edit(old, body="Unless it is a draft.")
    news = talk().on_prompt("go on")
    assert "No friday deploys: Wait." in news
    assert "Unless it is a draft." in news
    assert "Far" not in news
    assert talk().on_prompt("go on") == ""


def test_a_rule_is_told_however_much_arrives_with_it(shop, talk):
    talk().start()
    notes = {
        f"memory/{project}/note/{n}.md": f"# Note {n} on {project}\n"
        for project in ("blog", "shop")
        for n in range(210)
    }
    commit_files(shop.path, notes)
    shop.add("No friday deploys", "Wait.", kind="rule")
    news = talk().on_prompt("go on")
    assert "No friday deploys: Wait." in news
    assert "Left out: " in news


def test_a_hand_off_that_arrives_later_is_told(shop, talk):
    talk().start()
    start_session(shop, "Move the depot", next_steps=["Book the van"])
    end_session(shop, interrupted=True)
    assert "Next steps: Book the van" in talk().on_prompt("go on")


def test_a_prompt_that_names_a_job_gets_where_it_stands(shop, talk):
    start_job(shop, "dark-theme", goal="Every page at night")
    start_job(shop, "tests", goal="Cover the cart")
    assert "Every page at night" in talk().on_prompt("back to the dark theme please")
    assert talk().on_prompt("run the tests for the dark theme") == ""


def test_the_record_replays_and_travels_in_the_sessions_one_commit(run, shop, talk):
    note = shop.add("Seeding", "Twice. " * 99, commands=["make seed"]).id
    agent = talk()
    session = start_session(agent.store, "Seed").id
    before = git(shop.path, "rev-parse", "main")
    agent.start(), agent.before_tool("make seed")
    run.ok("show", note, "--actor", "agent:scout")
    assert git(shop.path, "rev-parse", "main") == before
    told = run.json("session", "show", session, "--told")
    steps = [("briefing", "named"), ("command", "shown"), ("shell", "fetched")]
    assert [(row["moment"], row["how"]) for row in told] == steps
    end_session(agent.store)
    assert use_of(shop)[note][:3] == (1, 1, 0)
    shop.event_log.path.write_bytes(b"damaged" * 999)
    assert use_of(shop)[note][:3] == (1, 1, 0)
    assert "fetched" in run.ok("session", "show", session, "--told")
    assert "shown in 1 session, fetched in 1 session" in run.ok("show", note)


def test_use_orders_lists_and_the_briefing_and_keeps_from_pruning(run, shop, talk, clock):
    used, idle = (shop.add(title, "", commands=[title.lower()]).id for title in ("Used", "Idle"))
    shop.add("Standing", "", kind="decision", fields={"status": "accepted"})
    clock.advance(days=100)
    talk().start(), talk("two").before_tool("used")
    assert run.json("list", "--sort", "used")[0]["use"]["shown"] == 1
    assert {entry["title"] for entry in run.json("list", "--unused")} == {"Idle", "Standing"}
    assert briefing(shop).entries[0] == used
    assert [entry.id for entry in prune(shop).entries] == [idle]


def test_under_opt_out_nothing_is_repeated_or_counted(shop, talk):
    shop.add("Seeding", "Twice.", commands=["make seed"])
    opt_out(shop)
    assert [bool(talk().before_tool("make seed").context) for _ in range(2)] == [True, False]
    assert use_of(shop) == {}


def test_meaning_reaches_a_hook_through_the_models_server(shop, talk, model, monkeypatch):  # noqa: F811
    (too_long_for_a_socket := shop.path.parent / ("t" * 120)).mkdir()
    monkeypatch.setenv("TMPDIR", str(too_long_for_a_socket))
    shop.add("The automobile needs new tyres", "Replace the vehicle's worn rubber before winter.")
    prompt = "should I change my car tires for the snow?"
    set_setting(shop, "search.semantic", False)
    assert talk().on_prompt(prompt) == ""
    set_setting(shop, "search.semantic", None)
    assert "new tyres" in recall_for(shop, prompt=prompt).text
    talk("two").start()
    try:
        told, deadline = "", time.monotonic() + 60
        while not told and time.monotonic() < deadline:
            time.sleep(0.2)
            told = talk().on_prompt(prompt) if shop.local.read(MODEL_SERVER) else ""
        assert "new tyres" in told
        assert ensure_server(View(shop))
    finally:
        shop.local.write(MODEL_SERVER, {})  # That ends it.


@pytest.mark.parametrize("lesson", ["", "Use uv.\n\n"])
def test_the_evidence_for_a_learned_rule_is_for_its_reviewer_alone(run, shop, talk, home, lesson):
    header = "---\ntitle: No pip\nsource: memkit learn\ncommands: [pip]\nenforce: block\n---\n\n"
    commit_files(
        shop.path, {"memory/shop/rule/a.md": f"{header}{lesson}## Evidence\n\n- Said twice\n"}
    )
    run.ok("publish", "--yes")
    published = (home / "shop/AGENTS.md").read_text()
    for text in (briefing(shop).text, talk().before_tool("pip install a").reason, published):
        assert ("No pip" in text, lesson.strip() in text, "twice" in text) == (True, True, False)
