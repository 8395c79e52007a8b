import csv
import sys

import pytest

from tests.support.commands import Terminal, Transcript

on_posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")


def test_the_session_list_has_outcome_times_cost_and_a_total(store, run, clock):
    id_ = run.json("session", "start", "Retry webhooks", "--label", "SPEC-12")["id"]
    run.ok("cost", "add", "--input", "1200", "--usd", "1.5")
    clock.advance(minutes=75)
    run.ok("session", "end", "--outcome", "pass", "--next-steps", "-", input="Ship it\n")
    assert run("session", "list") == Transcript(
        "ID          STARTED (UTC)       TOOK  STATUS     OUTCOME   COST  TITLE\n"
        f"{id_}  2026-06-02 09:00  1h 15m  completed  pass     $1.50  [SPEC-12] Retry webhooks\n"
    )
    run.ok("session", "start", "Ship it")
    run.ok("cost", "add", "--usd", "1")
    assert run.ok("session", "list").splitlines()[-1].split() == ["total:", "$2.50"]
    assert "Retry webhooks (2026-06-02)" in run.ok("cost", "--by", "session")
    shown = run.json("session", "show", "SPEC-12")
    assert (shown["next_steps"], shown["cost"]["input"]) == ("Ship it", 1200)


def test_a_job_is_shown_as_projects_against_state(store, run, clock):
    run.ok("job", "start", "audit", "--project", "blog")
    run.ok("job", "park", "audit", "--project", "blog", "--reason", "no time")
    clock.advance(days=2)
    run.ok("job", "start", "audit", "--project", "shop")
    assert run.ok("job", "show", "audit") == (
        "audit\n\n"
        "PROJECT  STATUS     STARTED     PARKED      ACTIVE      NOTE\n"
        "shop     in flight  2026-06-04              just now\n"
        "blog     parked     2026-06-02  2026-06-02  2 days ago  no time\n"
    )
    run.ok("job", "start", "fix", "--project", "blog")
    assert "audit → fix, 1 of 1" in run.ok("job", "list", "--all-projects")
    assert run.json("job", "focus", "--project", "blog")["current"]["name"] == "fix"


def test_cost_takes_a_ref_or_options_in_any_order(store, run):
    run.ok("job", "start", "audit")
    run.ok("session", "start", "=SUM(A1)")
    run.ok("cost", "--project", "global", "add", "--usd", "2", "--model", "@m")
    run.ok("cost", "add", "--input", "5", "--model", "acme-9")
    assert run.json("cost", "--by", "model", "audit")["total"]["usd"] == 2
    assert run.json("cost")["kind"] == "session"
    assert list(csv.reader(run.ok("cost", "--csv", "--by", "model").splitlines()))[1:] == [
        ["'@m", "0", "0", "0", "0", "0", "2.000000", ""],
        ["acme-9", "5", "0", "0", "0", "0", "", "acme-9"],
    ]
    assert ",'=SUM(A1)," in run.ok("cost", "--by", "session", "--csv")
    assert "█" not in run.ok("cost", "--by", "day")
    assert run("cost", "--by", "week").status == 1
    assert run("cost", "--check").status == 0
    run.ok("config", "budgets.month", "1")
    over = run("cost", "--check")
    assert (over.status, over.out, over.err.count("over its budget")) == (3, "", 1)


def test_nobodys_text_reaches_the_terminal_raw(store, run):
    evil = "x\x1b[2Jy"
    run.ok("job", "start", evil, "--goal", evil)
    run.ok("session", "start", evil, "--label", evil, "--context", evil)
    run.ok("cost", "add", "--usd", "1", "--model", evil, "--note", evil)
    views = ["status", "session list", "session show", "job list", "job focus", "resume", "cost"]
    for view in [*map(str.split, views), ["job", "show", evil], ["resume", evil]]:
        assert "x\\x1b[2" in run.ok(*view), view


def test_opt_out_refuses_with_status_3_until_undone(store, run):
    run.ok("opt-out")
    assert run("add", "Secret plan") == Transcript(
        err="error: opt-out engaged on this machine\n"
        "hint: to record again: memkit opt-out --undo\n",
        status=3,
    )
    assert run.ok("opt-out", "--undo") == "Opt-out lifted on this machine\n"


@on_posix
def test_a_person_picks_what_to_resume_on_a_terminal(store, run, clock):
    run.ok("session", "start", "Older", "--next-steps", "Finish the parser")
    clock.advance(hours=6)
    run.ok("job", "start", "newer")
    assert run("resume").status == 0
    terminal = Terminal("resume")
    terminal.answer("Resume which?", "7")
    terminal.answer("from 1 to 2", "2")
    terminal.expect("Finish the parser")
    assert terminal.finish() == 0
    assert run.json("session", "list")[0]["continues"]


@on_posix
def test_costs_have_bars_on_a_terminal(store, run):
    run.ok("cost", "add", "--usd", "4", "--model", "a")
    run.ok("cost", "add", "--usd", "1", "--model", "b")
    terminal = Terminal("cost", "--by", "model")
    assert terminal.finish() == 0
    assert [line.count("█") for line in terminal.screen.splitlines()] == [0, 12, 3, 0]


def test_the_list_to_resume_from_says_why_a_job_is_parked(run, store):
    run.ok("session", "start", "Tide tables", "--job", "tides")
    run.ok("session", "end", "--interrupted")
    run.ok("job", "park", "tides", "--reason", "no data yet")
    assert "parked: no data yet" in run.ok("resume")
