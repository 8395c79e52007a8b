import json
import subprocess
import sys

import pytest

from memkit.agents.hooks.failures import read_failures
from memkit.clients.base import EVENTS
from memkit.memory.settings import set_setting
from memkit.repo.files import file_lock
from memkit.work.job_changes import start_job
from memkit.work.jobs import list_jobs
from memkit.work.session_changes import update_session
from tests.support.agent_client import Sitting, commits, context_of
from tests.support.commands import spawn
from tests.support.room import assert_sound, commit_files, git, write_files

KEY = "gh" + "p_" + "Zr8Kq2Lm7Xw4Tn9Bv3Cy6Hd1Fj5Gs0Pa8UeQ"


def transcript(folder, output):
    usage = {"input_tokens": 1000, "output_tokens": output}
    line = {
        "type": "assistant",
        "sessionId": "s1",
        "timestamp": "2026-06-02T09:00:00Z",
        "cwd": str(folder),
        "message": {"id": f"m{output}", "model": "claude-sonnet-4-5", "usage": usage},
    }
    file = folder.parent / "s1.jsonl"
    with file.open("a") as opened:
        opened.write(json.dumps(line) + "\n")
    return str(file)


def test_a_day_with_a_compaction_and_a_kill_hands_off_in_few_commits(
    run, shop, project, claude, clock, open_store
):
    git(project, "switch", "-qc", "fix/vat-rounding")
    claude.start()
    claude.prompt("Round VAT per line, not per invoice")
    claude.write("billing/vat.py")
    claude.send("stop", transcript_path=transcript(project, 200))
    as_agent = open_store(actor="agent:claude-code", client_session="claude-code:s1")
    update_session(as_agent, completed=["Lines round half up"], next_steps=["Cover credit notes"])
    assert commits(shop) == []

    claude.send("pre-compact", trigger="auto")
    restored = claude.start("compact")
    assert "This session so far" in restored
    assert "Next steps: Cover credit notes" in restored
    clock.advance(minutes=30)
    claude.prompt("Go on")
    claude.write("billing/credit.py")
    claude.send("stop", transcript_path=transcript(project, 300))

    clock.advance(hours=15)
    morning = Sitting(run, project, "s2")
    briefing = morning.start()
    for line in [
        "(interrupted, 15 hours ago)",
        "- Task: Round VAT per line, not per invoice",
        "- Next steps: Cover credit notes",
        "- Completed: Lines round half up",
        "- Branch: fix/vat-rounding",
        "- Files touched: billing/vat.py, billing/credit.py",
    ]:
        assert line in briefing
    morning.send("session-end")
    assert len(commits(shop)) == 2
    assert_sound(shop.path)


def test_a_session_killed_minutes_ago_is_handed_off_too(run, project, claude, clock):
    claude.prompt("Port the importer to the new feed")
    claude.write("feed.py")
    clock.advance(minutes=3)
    briefing = Sitting(run, project, "s2").start()
    assert "Task: Port the importer to the new feed" in briefing
    assert "feed.py" in briefing


def test_an_ordinary_session_is_one_commit_with_its_costs(shop, project, claude):
    claude.start()
    for output in (100, 250):
        claude.prompt("Tidy the stock report")
        claude.write("report.py")
        claude.send("stop", transcript_path=transcript(project, output))
    claude.send("session-end", transcript_path=transcript(project, 50))
    assert commits(shop) == ["End session: Work on report.py"]
    [ledger] = (shop.path / "costs").rglob("*.jsonl")
    assert json.loads(ledger.read_text())["output"] == 400


def test_a_session_in_which_nothing_happened_leaves_no_commit(run, shop, project, claude, clock):
    for event in EVENTS:
        claude.send(event)
    Sitting(run, project, "killed").start()
    clock.advance(days=1)
    Sitting(run, project, "s3").start()
    assert commits(shop) == []


def test_with_no_store_hooks_say_and_create_nothing(run, home, project):
    sitting = Sitting(run, project)
    assert [sitting.send(event, prompt="Fix the build") for event in EVENTS] == [{}] * len(EVENTS)
    assert list(home.iterdir()) == [project]


@pytest.mark.parametrize("payload", ["", "{oops", "[1]", b"\xff\x00", "[" * 100_000], ids=range(5))
def test_broken_input_lets_the_prompt_through_and_is_logged(run, shop, payload):
    result = run("hook", "prompt", input=payload)
    assert (result.status, result.out) == (0, "")
    assert read_failures(shop.local)[0].message == "the input is not a JSON object"


@pytest.mark.parametrize("event", EVENTS)
def test_fields_of_any_type_are_read_leniently(claude, event):
    odd = {"session_id": 7, "prompt": ["x"], "tool_input": "x", "transcript_path": None, "cwd": {}}
    claude.send(event, **odd)
    claude.send(event, prompt="half a pair \ud83d here", session_id="../../x")


@pytest.mark.parametrize(
    "arguments", [["teatime"], ["prompt", "--loud"], ["prompt", "--store", "gone"], ["--client"]]
)
def test_the_real_process_exits_0_whatever_its_arguments(arguments):
    result = spawn("hook", *arguments, input="{}")
    assert (result.status, result.out) == (0, "")
    assert result.err.startswith("memkit hook")


def test_the_prompt_hook_imports_nothing_heavy(shop, project):
    shop.add("Stock counts are cached for an hour", "")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "memkit", "hook", "UserPromptSubmit"],
        input=json.dumps({"session_id": "s1", "prompt": "why are stock counts cached?"}),
        capture_output=True,
        text=True,
    )
    assert "for an hour" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"click", "ruamel.yaml", "git", "mcp", "subprocess", "dataclasses"}


def test_a_hook_that_waits_too_long_gives_up_and_still_briefs(shop, claude):
    claude.prompt("Rename the cart module")
    claude.write("cart.py")
    with file_lock(shop.local.folder / "write.lock", 0):
        result = spawn("hook", "session-start", input=json.dumps({"session_id": "s2"}))
    reply = json.loads(result.out)
    assert result.status == 0
    assert "Rename the cart module" in context_of(reply)
    assert "ran out of time" in reply["systemMessage"]
    assert "stopped after 8 seconds" in read_failures(shop.local)[0].message


def test_a_store_that_cannot_be_written_still_briefs_and_names_the_remedy(
    run, shop, project, monkeypatch
):
    shop.add("Prices are stored in cents", "")

    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("memkit.repo.local_state.replace_file", refuse)
    shop.event_log.path.unlink()
    shop.event_log.path.mkdir()  # Permissions would not bind root.
    result = run("hook", "session-start", input='{"session_id": "s1"}')
    assert "Prices are stored in cents" in result.out
    assert "read-only here" in result.err
    assert "writable" in result.err


def test_400_pinned_entries_fit_the_clients_cap(shop, claude):
    entry = "---\ntitle: Pinned fact {} 😀\npinned: true\n---\n\n" + "word " * 80
    commit_files(shop.path, {f"memory/shop/note/{n}.md": entry.format(n) for n in range(400)})
    set_setting(shop, "context.budget", 50_000)
    briefing = claude.start()
    assert len(briefing.encode("utf-16-le")) // 2 < 10_000
    left = 400 - briefing.count("Pinned fact")
    assert f"Left out: {left} entries ({left} of them rules or pinned)" in briefing


def test_secrets_reach_neither_the_store_nor_the_agent(shop, claude):
    shop.add("Deploy token for staging", f"It is {KEY}", allow_secret=True)
    before = git(shop.path, "rev-parse", "main")
    replies = [claude.start(), claude.send("prompt", prompt=f"Try {KEY}\n##note: key is {KEY}")]
    claude.send("session-end")
    assert "REDACTED" in replies[0]
    assert len(commits(shop)) == 3
    assert KEY not in str(replies) + git(shop.path, "log", "-p", f"{before}..main")


def test_under_opt_out_nothing_is_recorded_and_the_person_is_told(shop, project, claude):
    write_files(project, {".memkit-opt-out": ""})
    assert "opt-out engaged" in claude.send("session-start")["systemMessage"]
    reply = claude.send("prompt", prompt="Merger plans\n##note: keep this")
    assert "did not save the note: opt-out engaged" in reply["systemMessage"]
    claude.write("plans.md")
    claude.send("session-end", transcript_path=transcript(project, 10))
    assert commits(shop) == []
    assert not any("Merger" in file.read_text() for file in shop.local.folder.rglob("*.json"))


def test_writing_the_awaited_file_completes_the_job(shop, claude):
    start_job(shop, "price-list", done_when="out/*.csv")
    assert claude.write("out/notes.txt") == {}
    patch = {"command": "*** Delete File: out/old.csv"}
    assert claude.send("tool", tool_name="apply_patch", tool_input=patch) == {}
    assert "completed the job price-list" in claude.write("out/prices.csv")["systemMessage"]
    assert list_jobs(shop)[0].status == "completed"


def test_a_budget_warns_the_person_once(shop, project, claude):
    set_setting(shop, "budgets.session", 1)
    claude.prompt("Reprice the catalogue")
    assert claude.send("stop", transcript_path=transcript(project, 10)) == {}
    reply = claude.send("stop", transcript_path=transcript(project, 900_000))
    assert "over its budget of $1.00" in reply["systemMessage"]
    assert claude.send("stop", transcript_path=transcript(project, 20)) == {}


def edit_much(sitting):
    for number in range(4):
        sitting.write(f"part{number}.py")


def test_a_substantial_session_that_saved_nothing_is_reminded_once(claude):
    claude.write("one.py")
    assert claude.send("stop") == {}
    edit_much(claude)
    assert claude.send("stop", stop_hook_active=True) == {}
    reply = claude.send("stop")
    assert list(reply) == ["hookSpecificOutput"]  # A `decision` would be shown as a failure.
    assert "memory_add" in context_of(reply)
    assert claude.send("stop") == {}


@pytest.mark.parametrize("kind", ["lesson", "rule"])
def test_no_reminder_after_saving_or_proposing(claude, open_store, clock, kind):
    edit_much(claude)
    clock.advance(seconds=1)
    open_store(actor="agent:claude-code", client_session="mcp:x").add("Seed first", kind=kind)
    assert context_of(claude.send("stop")) == ""


def test_what_was_saved_just_before_the_session_is_not_the_sessions(shop, claude):
    shop.add("Seed first", kind="lesson")
    edit_much(claude)
    assert "memory_add" in context_of(claude.send("stop"))


def test_no_reminder_takes_the_place_of_a_scripts_result(claude, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    edit_much(claude)
    assert claude.send("stop") == {}


def test_session_start_syncs_in_the_background_only_if_that_is_on(shop, claude, monkeypatch):
    started = []
    monkeypatch.setattr("memkit.write.background.start_detached", lambda *a: started.append(a[0]))
    claude.start()
    assert started == []
    commit_files(shop.path, {"memkit.yaml": "format: 1\nsync: {auto: true}\n"})
    claude.start()
    assert "memkit.sync.auto" in started[0]


def test_codex_patches_name_their_files(run, shop, project):
    patch = "*** Begin Patch\n*** Update File: a.py\n+x\n*** Add File: b c.py\n+y\n*** End Patch"
    codex = Sitting(run, project, client="codex")
    codex.send("PostToolUse", tool_name="apply_patch", tool_input={"command": patch})
    codex.send("PostToolUse", tool_name="Read", tool_input={"file_path": "c.py"})
    assert "Files touched: a.py, b c.py\n" in codex.start("resume")


def test_gemini_and_cursor_are_answered_in_their_own_forms(
    run, shop, project, home, clock, monkeypatch
):
    shop.add("Gift cards never expire", "")
    clock.advance(hours=1)
    monkeypatch.chdir(home)
    reply = Sitting(run, project, client="gemini").send("prompt", prompt="do gift cards expire?")
    assert reply["hookSpecificOutput"]["hookEventName"] == "BeforeAgent"
    assert "never expire" in context_of(reply)
    cursor = Sitting(run, project, cwd=None, workspace_roots=[str(project)], cursor_version="3")
    assert "never expire" in cursor.send("sessionStart")["additional_context"]
    for number in range(4):
        assert cursor.write(f"{number}.py") == {}
    assert list(cursor.send("stop", status="completed", loop_count=0)) == ["followup_message"]


def test_an_agent_that_may_not_write_is_briefed_and_leaves_nothing(
    shop, project, claude, monkeypatch
):
    start_job(shop, "price-list", done_when="*.csv")
    set_setting(shop, "policy.actors", {"agent:intern": "deny"})
    before = commits(shop)
    monkeypatch.setenv("MEMKIT_ACTOR", "agent:intern")
    assert "price-list" in claude.start()
    claude.prompt("Export the prices")
    claude.write("prices.csv")
    claude.send("session-end", transcript_path=transcript(project, 10))
    assert commits(shop) == before
