"""The demo's fortnight, through the command line, the hooks and the MCP server."""

import json
import re
import shlex
import subprocess

import pytest

from scripts import demo
from scripts.demo_story import CORRECTION, CUSTOMER, LESSON, LOGGER, RULE, SHOP, SHORTCUT
from tests.support.room import assert_sound, git, write_files


def test_a_fortnight_on_two_machines(home, tmp_path, capsys, monkeypatch, run):
    monkeypatch.setenv("MEMKIT_STORE", str(home / "mine"))
    monkeypatch.setenv("AI_AGENT", "scout")
    story = demo.main([str(tmp_path / "demo")])
    narration = capsys.readouterr().out

    for chapter in (
        _notes_reach_the_agent,
        _a_mistake_is_learned_and_stopped,
        _rules_wait_for_a_person,
        _a_job_moves_between_machines,
        _a_correction_holds_for_edits_and_commits,
        _a_conflict_loses_neither_text,
        _approved_rules_are_published,
        _a_team_is_read_beside_the_store,
        _upkeep_keeps_the_words,
        _costs_add_up_across_machines,
        _a_purge_reaches_both_machines,
        _the_week_is_summed_up,
        _history_is_about_memory,
        _both_machines_end_alike,
    ):
        chapter(story)
    assert list(home.iterdir()) == []
    _the_invitation_can_be_pasted(narration, monkeypatch, run)


def _notes_reach_the_agent(story):
    assert re.search(r"ok +claude-code +set up", story.seen["doctor"])
    assert "3 imported" in story.seen["import"]
    assert "Floats lose a cent on big orders." in story.seen["briefing"]
    assert "Job: spring-sale (in flight)" in story.seen["briefing"]
    assert re.search(r"saved decision \w+: Discounts apply before tax", story.seen["marked"])


def _a_mistake_is_learned_and_stopped(story):
    assert f"{CORRECTION} (rule, wren-kite-shop, 1 session)" in story.seen["learn"]
    assert story.seen["try"].startswith("Block ")
    assert story.seen["stopped"].startswith("deny: ")
    assert CORRECTION in story.seen["stopped"]
    assert not story.seen["let through"].startswith("deny: ")
    assert re.search(rf"command +enforced +\w+ +{CORRECTION}", story.seen["told"])
    assert "enforced in 2 sessions" in story.seen["why"]


def _rules_wait_for_a_person(story):
    before, after = story.seen["before review"], story.seen["last briefing"]
    assert re.search(rf"### lesson, unreviewed\n(- .*\n)*- \w+ {LESSON}", before)
    assert re.search(r"### decision\n(- .*\n)*- \w+ Discounts apply before tax", before)
    assert RULE not in before
    assert re.search(r"pending +wren-kite-shop +agent:claude-code", story.seen["proposals"])
    # Claude Code reads AGENTS.md by itself here, and so is not told the rule twice.
    assert (RULE in story.laptop.memkit("context --client gemini"), RULE in after) == (True, False)
    assert f"[rule] {SHORTCUT}" not in after
    assert re.search(rf"{SHORTCUT}.*Reason: they find real bugs", after)
    assert ", unreviewed" not in after


def _a_job_moves_between_machines(story):
    assert "9 entries" in story.seen["clone"]
    for handed_over in ("no box kites in stock", "Discount the box kites", "prices.py"):
        assert handed_over in story.seen["resume"]
    (job,) = json.loads(story.laptop.memkit("job list --json"))
    assert (job["name"], job["status"]) == ("spring-sale", "completed")


def _a_correction_holds_for_edits_and_commits(story):
    assert "it stops `print(x)`" in story.seen["trial"]
    assert story.seen["edit stopped"].startswith("deny: ")
    for turn in ("edit stopped", "commit stopped"):
        assert LOGGER in story.seen[turn]
        assert "cart.py:1: print(total)" in story.seen[turn]
    assert "Refund damaged goods" in story.seen["cue"]


def _a_conflict_loses_neither_text(story):
    assert "Other version of: Shipping days" in story.seen["conflict"]
    assert "Parcels leave on Tuesdays." in story.seen["during conflict"]
    assert "[-Tuesdays-]{+Fridays+}" in story.seen["other version"]
    assert "Parcels leave on Fridays." in story.seen["after conflict"]


def _approved_rules_are_published(story):
    published = (story.laptop.folder / "AGENTS.md").read_text()
    assert published.startswith(SHOP["AGENTS.md"])
    assert sorted(re.findall(r"(?m)^- \*\*(.+)\*\*", published)) == [LOGGER, RULE, CORRECTION]
    story.laptop.memkit("publish --check")


def _a_team_is_read_beside_the_store(story):
    assert "[team laptop-handbook] No releases on Fridays" in story.seen["team search"]
    assert "[rule, team laptop-handbook] No releases on Fridays" in story.seen["last briefing"]


def _upkeep_keeps_the_words(story):
    assert "No duplicates to merge" in story.seen["consolidate"]
    assert "1 pair on one subject" in story.seen["consolidate"]
    assert "takes orders by fax" in story.seen["prune"]
    assert "takes orders by fax" not in story.seen["last briefing"]
    assert "takes orders by fax" in story.desktop.memkit("search fax --archived")


def _costs_add_up_across_machines(story):
    assert re.findall(r"\$[\d.]+", story.seen["cost"]) == ["$0.60", "$0.10", "$0.70"]


def _a_purge_reaches_both_machines(story):
    for repository in (story.laptop.store, story.desktop.store, story.remote):
        history = git(repository, "log", "--all", "--patch").lower()
        assert re.search(r"purged-\w+ pays late", history)
        assert not any(word in history for word in CUSTOMER.lower().split())


def _the_week_is_summed_up(story):
    for line in (r"stopped +1 tool call", "waiting +1 proposal", "completed: spring-sale"):
        assert re.search(line, story.seen["week"])
    assert re.search(r"cost +\$0\.25", story.seen["week"])


def _history_is_about_memory(story):
    history = git(story.laptop.store, "log", "--format=%s", "memory/")
    assert "Add decision: Discounts apply before tax" in history
    assert history.count("Import 3 entries") == 1
    assert not re.search(r"(?<!from 1 )session|job|cost", history, re.IGNORECASE)


def _both_machines_end_alike(story):
    laptop, desktop = story.laptop, story.desktop
    assert git(laptop.store, "rev-parse", "main") == git(desktop.store, "rev-parse", "main")
    assert re.search(r"proposals +1 pending", laptop.memkit("status"))
    assert desktop.memkit("proposals") == laptop.memkit("proposals")
    for machine in (laptop, desktop):
        assert "no problems" in machine.memkit("check")
        assert_sound(machine.store)


def _the_invitation_can_be_pasted(narration, monkeypatch, run):
    monkeypatch.delenv("AI_AGENT")
    lines = narration.partition("Look round with:")[2].strip().splitlines()
    change_folder, review, search, _page, log = map(shlex.split, lines)
    monkeypatch.chdir(change_folder[1])
    assert "List the string with every kite" in run(*review[review.index("--store") :]).out
    assert "Keep prices in whole cents" in subprocess.check_output(search, text=True)
    assert "Red kites sell first" in subprocess.check_output(log, text=True)


@pytest.mark.parametrize("target", ["papers", "papers/thesis.txt"])
def test_the_demo_leaves_what_it_did_not_make(home, capsys, target):
    write_files(home, {"papers/thesis.txt": "Chapter one"})
    with pytest.raises(SystemExit):
        demo.main([target])
    assert "was not made by this demo" in capsys.readouterr().err
    assert [path.read_text() for path in (home / "papers").iterdir()] == ["Chapter one"]


def test_the_demo_replaces_its_own_folder(home):
    folder = home / "demo"
    demo.clear(folder)
    write_files(folder, {"laptop/old.txt": "From the last demo"})
    assert demo.is_replaceable(folder)
    demo.clear(folder)
    assert [path.name for path in folder.iterdir()] == [demo.MARKER]
