"""Events as each client sends them. `tests/clients` has the same from those that can be run."""

import json

import pytest

from memkit.agents.hooks.events import read_event, unwrapped
from memkit.environment import Environment
from tests.support.agent_client import Sitting, commits, context_of
from tests.support.commands import spawn
from tests.support.room import make_repository

LONG = "This was found out the hard way. " * 8
PATCH = "*** Begin Patch\n*** Delete File: a\n*** Update File: b\n*** Move to: c\n*** End Patch"


@pytest.fixture
def cursor(run, shop, project):
    fields = {"cursor_version": "3", "workspace_roots": [str(project)], "cwd": None}
    return Sitting(run, project, client="cursor", **fields)


def shell(command, tool="Bash"):
    return {"tool_name": tool, "tool_input": {"command": command}}


@pytest.mark.parametrize(
    "prompt",
    [
        "<ide_opened_file>a.py is open.</ide_opened_file>\nAdd a CSV export",
        "<ide_selection>\n##note: pasted\n</ide_selection><ide_diagnostics></ide_diagnostics>"
        "Add a CSV export",
        "<hook_context>&lt;memkit-memory&gt;\n\nx</hook_context>\n\nAdd a CSV export",
        '<memkit-memory project="shop">\n- x\n</memkit-memory>\n\nAdd a CSV export',
        "Add a CSV export\n\n<system-reminder>\nBe brief.\n</system-reminder>",
        "/memkit Add a CSV export",
    ],
    ids=range(6),
)
def test_what_a_client_wraps_round_a_prompt_is_taken_off(shop, claude, prompt):
    claude.prompt("/memkit resume")
    claude.prompt(prompt)
    assert "- Task: Add a CSV export\n" in claude.start("compact")
    assert shop.list() == []


def test_what_codexs_editor_puts_before_a_prompt_is_taken_off(run, shop, project):
    codex = Sitting(run, project, client="codex")
    context = "# Context from my IDE setup:\r\n\r\n##note: pasted\r\n## My request for Codex:"
    codex.prompt(f"{context}\r\nAdd a CSV export\r\n")
    assert "- Task: Add a CSV export\n" in codex.start("compact")
    assert shop.list() == []


@pytest.mark.parametrize(
    "prompt",
    ["Why is <ide_selection>x</ide_selection> here?", "<b>Bold</b> is off", "<hook_context> opens"],
)
def test_a_tag_that_the_person_typed_stays(prompt):
    assert unwrapped(prompt) == prompt


@pytest.mark.parametrize(
    ("fields", "read", "written"),
    [
        ({"tool_name": "NotebookEdit", "tool_input": {"notebook_path": "a"}}, [], ["a"]),
        ({"tool_name": "apply_patch", "tool_input": {"patchText": PATCH}}, [], ["a", "b", "c"]),
        ({"toolName": "apply_patch", "toolArgs": PATCH}, [], ["a", "b", "c"]),
        (shell(f"apply_patch <<'EOF'\n{PATCH}\nEOF"), [], ["a", "b", "c"]),
        ({"toolName": "edit", "toolArgs": '{"path": "a"}'}, [], ["a"]),
        (
            {"toolName": "str_replace_editor", "toolArgs": {"command": "view", "path": "a"}},
            ["a"],
            [],
        ),
        ({"tool_name": "Grep", "tool_input": {"path": "a"}}, [], []),
    ],
    ids=range(7),
)
def test_a_call_names_its_files(fields, read, written):
    event = read_event("before-tool", "copilot", json.dumps(fields).encode(), Environment({}, "."))
    assert (event.read_files, event.written_files) == (read, written)


def test_cursor_is_denied_before_a_call_and_told_after_it(shop, cursor):
    shop.add("No publishing", "Ask first.", kind="rule", commands=["publish"], enforce="ask")
    shop.add("Reindexing", f"{LONG} It is slow.", commands=["reindex"])
    shop.add("ledgerd: cannot acquire journal lease", f"{LONG} Unlock it.", kind="failure")
    cursor.send("sessionStart")
    denied = cursor.send("preToolUse", **shell("publish", "Shell"))
    assert denied["permission"] == "deny"  # It takes "ask", and then does not ask.
    assert "Ask first." in denied["agent_message"]
    assert cursor.send("preToolUse", **shell("reindex", "Shell")) == {}
    told = cursor.send("postToolUse", **shell("reindex", "Shell"), tool_output='{"exitCode":0}')
    assert "It is slow." in told["additional_context"]
    output = json.dumps({"exitCode": 3, "stderr": "ledgerd: cannot acquire journal lease"})
    failed = cursor.send("postToolUse", **shell("ledger", "Shell"), tool_output=output)
    assert "Unlock it." in failed["additional_context"]


def test_cursors_cloud_agent_has_no_start_and_is_briefed_at_its_prompt(shop, cursor):
    shop.add("Gift cards never expire", kind="rule")
    assert "never expire" in cursor.send("prompt", prompt="Hello")["additional_context"]
    cursor.send("stop")
    assert cursor.send("prompt", prompt="Hello again") == {}


def test_a_prompt_that_overtakes_the_start_takes_its_briefing(run, shop, project):
    shop.add("Gift cards never expire", kind="rule")
    copilot = Sitting(run, project, client="copilot")
    assert "never expire" in copilot.send("prompt", prompt="Hello")["additionalContext"]
    assert copilot.send("session-start", source="new") == {}
    assert "never expire" in copilot.send("session-start", source="resume")["additionalContext"]


def test_a_person_at_claude_code_is_asked_and_a_script_is_denied(shop, claude, monkeypatch):
    shop.add("Refunds", "", kind="rule", commands=["refund"], enforce="ask")
    for entry, decision in {"cli": "ask", "sdk-cli": "deny"}.items():
        monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry)
        reply = claude.send("before-tool", **shell("refund 7"))
        assert reply["hookSpecificOutput"]["permissionDecision"] == decision


def test_an_event_that_comes_through_two_sets_of_hooks_counts_once(run, shop, project, cursor):
    shop.add("Gift cards never expire", kind="rule")
    borrowed = Sitting(run, project, cursor_version="3")  # Cursor, running Claude Code's hooks.
    assert [bool(one.send("session-start")) for one in (borrowed, cursor)] == [True, False]
    for one in (cursor, borrowed):
        one.send("prompt", prompt="##decision: Exports are CSV")
    assert sum("Exports are CSV" in subject for subject in commits(shop)) == 1


def test_with_two_sets_of_hooks_a_reminder_still_stops_one_call_and_a_block_all(
    run, shop, project, cursor
):
    shop.add("Wiping", "", kind="rule", commands=["wipe"], enforce="remind")
    shop.add("Publishing", "", kind="rule", commands=["publish"], enforce="block")
    both = [cursor, Sitting(run, project, cursor_version="3")]

    def denials(command):
        both.reverse()  # They run side by side, so either may be first.
        return sum(bool(one.send("before-tool", **shell(command))) for one in both)

    assert [denials("wipe") for _ in range(2)] == [1, 0]
    assert [denials("publish") for _ in range(3)] == [1, 1, 1]


def test_gemini_announcing_a_compression_before_each_request_commits_nothing(run, shop, project):
    gemini = Sitting(run, project, client="gemini")
    gemini.write("a.py")
    gemini.send("PreCompress", trigger="auto")
    assert commits(shop) == []
    gemini.send("PreCompress", trigger="manual")
    assert len(commits(shop)) == 1


def test_a_write_that_gemini_could_not_make_uses_up_no_entry(run, shop, project):
    shop.add("Migrations", "Each needs a down step.", paths=["migrations/**"])
    gemini = Sitting(run, project, client="gemini")
    gemini.start()
    call = {"tool_name": "replace", "tool_input": {"file_path": "migrations/1.sql"}}
    assert gemini.send("AfterTool", **call, tool_response={"error": {"message": "No match"}}) == {}
    assert "down step" in context_of(gemini.send("AfterTool", **call, tool_response={}))


def test_codex_is_reminded_with_a_tools_result_and_never_at_its_stop(run, shop, project):
    codex = Sitting(run, project, client="codex")
    told = [context_of(codex.write(f"{number}.py")) for number in range(5)]
    assert ["memory_add" in text for text in told] == [False, False, False, True, False]
    assert codex.send("stop") == {}


def test_a_call_that_sets_off_nothing_imports_next_to_nothing(shop, project, claude, monkeypatch):
    shop.add("Publishing", "", kind="rule", commands=["publish"], enforce="block")
    claude.send("before-tool", **shell("ls"))
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = spawn("hook", "before-tool", input=json.dumps(shell("ls") | {"cwd": str(project)}))
    imported = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert "memkit.recall.quick" in imported
    assert not imported & {"typing", "pathlib", "threading", "memkit.store"}


def test_cursors_sdk_reads_the_reason_from_the_users_message(shop, cursor):
    shop.add("No publishing", "Ask first.", kind="rule", commands=["publish"], enforce="block")
    denied = cursor.send("preToolUse", **shell("publish", "Shell"))
    assert "Ask first." in denied["user_message"] == denied["agent_message"]


def test_a_write_in_cursors_second_root_is_judged_by_that_roots_rules(run, shop, project, home):
    shop.add("Generated", kind="rule", paths=["/gen/**"], enforce="block")
    roots = [str(make_repository(home / "blog")), str(project)]
    cursor = Sitting(
        run, project, client="cursor", cursor_version="3", workspace_roots=roots, cwd=None
    )
    replies = [
        cursor.send("preToolUse", tool_name="Write", tool_input={"file_path": f"{root}/gen/a"})
        for root in roots
    ]
    assert [reply.get("permission") for reply in replies] == [None, "deny"]


def test_cursor_is_told_at_a_failure(shop, cursor):
    shop.add("ledgerd cannot acquire its journal lease", LONG + "Remove the lock.")
    error = "ledgerd: cannot acquire journal lease"
    told = cursor.send("postToolUseFailure", **shell("ledger", "Shell"), error_message=error)
    assert "Remove the lock." in told["additional_context"]


def vscode_through(run, project, hooks):
    fields = {"timestamp": "2026-03-02T09:00:00.000Z", "hook_event_name": "PreToolUse"}
    return Sitting(run, project, client=hooks, **fields)


@pytest.mark.parametrize("hooks", ["vscode", "copilot", "claude-code"])
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        (
            "run_in_terminal",
            {"command": "npm i left-pad", "explanation": "", "isBackground": False},
        ),
        ("create_file", {"filePath": "gen/a.txt", "content": "x"}),
        ("replace_string_in_file", {"filePath": "a.py", "oldString": "1", "newString": "print(2)"}),
        ("insert_edit_into_file", {"filePath": "a.py", "code": "print(2)"}),
        (
            "multi_replace_string_in_file",
            {
                "replacements": [
                    {"filePath": "a.py", "oldString": "1", "newString": "print(2)"},
                    {"filePath": "a.py", "oldString": "x", "newString": "y"},
                ]
            },
        ),
        ("apply_patch", {"input": "*** Begin Patch\n*** Add File: gen/b\n+x\n*** End Patch"}),
    ],
)
def test_vscode_is_held_through_whichever_hook_file_it_runs(
    run, shop, project, hooks, tool, arguments
):
    (project / "a.py").write_text("x = 1\n")
    rule = {"kind": "rule", "enforce": "block"}
    shop.add("No npm, no gen", commands=["npm install"], paths=["gen/"], **rule)
    shop.add("No print", checks=[{"forbid": "print", "bad": ["print"], "good": ["log"]}], **rule)
    reply = vscode_through(run, project, hooks).send(
        "before-tool", tool_name=tool, tool_input=arguments
    )
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    ("output", "status"),
    [("ok", 0), ("no\nCommand exited with code 2", 2), ("running in terminal with ID=4", None)],
)
def test_vscodes_terminal_names_only_a_failures_status(output, status):
    payload = shell("lint", "run_in_terminal") | {"tool_response": output}
    event = read_event("tool", "vscode", json.dumps(payload).encode(), Environment({}, "/"))
    assert event.exit_status == status


@pytest.mark.parametrize(("kind", "is_told"), [("Explore", True), ("general-purpose", False)])
def test_a_subagent_that_skips_claude_md_is_told_its_rules(shop, project, claude, kind, is_told):
    shop.add("Prices are whole groschen", kind="rule")
    (project / "CLAUDE.md").write_text("Prices are whole groschen\n")
    told = context_of(claude.send("subagent-start", agent_id="a1", agent_type=kind))
    assert ("groschen" in told) == is_told


def test_as_a_plugin_claude_codes_session_ends_before_its_costs_are_read(shop, claude, monkeypatch):
    seen = []
    monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", "/plugin")
    claude.start()
    claude.write("a.py")
    monkeypatch.setattr("memkit.work.costs.usage.read_usage", lambda *_: seen.extend(commits(shop)))
    claude.send("session-end")
    assert seen[-1].startswith("End session")


def test_pis_edits_are_read():
    arguments = {"path": "a.py", "edits": [{"oldText": "1", "newText": "2"}]}
    payload = json.dumps({"tool_name": "edit", "tool_input": arguments}).encode()
    [edit] = read_event("before-tool", "pi", payload, Environment({}, "/")).edits
    assert edit.applied_to("x = 1") == "x = 2"
