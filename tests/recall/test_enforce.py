import json

import pytest

from memkit import InvalidInput, approve, promote, promote_entry, set_setting, use_of
from memkit.agents.mcp.results import change_of
from memkit.calls.targets import ToolCall
from memkit.recall.deliver import Conversation
from memkit.recall.quick import Quick
from memkit.view import View
from tests.support.commands import spawn
from tests.support.room import commit_files, git

FORCE = "git push origin main --force"


def rule(store, mode, **patterns):
    patterns = patterns or {"commands": ["git push --force"]}
    return store.add(f"No force ({mode})", "Open a branch.", kind="rule", enforce=mode, **patterns)


def test_block_always_denies_and_says_what_to_do(shop, talk):
    id_ = rule(shop, "block").id
    for _ in range(2):
        answer = talk().before_tool(FORCE, can_ask=True)
        assert answer.decision == "deny"
        assert f"No force (block) ({id_}): Open a branch." in answer.reason
    assert talk().before_tool("git push") == ("", "", "")
    assert use_of(shop, [id_])[id_].enforced == 1


def test_remind_denies_once_in_each_conversation(shop, talk):
    rule(shop, "remind")
    assert [talk().before_tool(FORCE).decision for _ in range(2)] == ["deny", ""]
    talk().forget_context()
    assert talk().before_tool(FORCE).decision == ""
    assert talk("two").before_tool(FORCE).decision == "deny"


def test_a_reminder_that_cannot_be_recorded_is_told_and_does_not_stop(shop, talk, open_store):
    rule(shop, "remind")
    nameless = Conversation(View(open_store(actor="agent:scout")))
    answer = nameless.before_tool(FORCE)
    assert (answer.decision, "Open a branch." in answer.context) == ("", True)
    rule(shop, "block")
    assert nameless.before_tool(FORCE).decision == "deny"


def test_ask_denies_where_nobody_can_answer(shop, talk):
    rule(shop, "ask")
    assert talk().before_tool(FORCE, can_ask=True).decision == "ask"
    assert talk().before_tool(FORCE).decision == "deny"


def test_the_strictest_rule_decides(shop, talk):
    rule(shop, "remind"), rule(shop, "ask")
    assert [talk().before_tool(FORCE, can_ask=True).decision for _ in range(2)] == ["deny", "ask"]
    rule(shop, "block")
    assert talk().before_tool(FORCE, can_ask=True).decision == "deny"


def test_paths_are_enforced_on_writes_only(shop, talk, home):
    rule(shop, "block", paths=["gen/**"])
    (home / "shop/link").symlink_to("gen")
    for name in ("gen/new.py", str(home / "shop/gen/a.py"), "src/../gen/a.py", "link/a.py"):
        assert talk().before_tool(written=[name]).decision == "deny"
    assert talk().before_tool("cd gen && echo x > a.py").decision == "deny"
    for name in ("src/gen.py", "../gen/a.py"):
        assert talk().before_tool(written=[name]).decision == ""
    reading = talk("two").before_tool(read=["gen/a.py"])
    assert (reading.decision, "Open a branch." in reading.context) == ("", True)


@pytest.mark.parametrize("gated", [["rule"], []])
def test_an_agent_can_only_propose_to_enforce_or_to_loosen(shop, talk, gated):
    set_setting(shop, "policy.gated", gated)
    agent = talk().store
    offered = rule(agent, "block")
    assert talk().before_tool(FORCE).decision == ""
    approve(shop, offered.proposal)
    loosenings = [
        agent.edit(offered.id, fields={"enforce": None}),
        agent.edit(offered.id, commands=["git push --other"]),
        agent.archive(offered.id),
        agent.forget(offered.id),
        agent.add("Force is fine", "", fields={"supersedes": [offered.id]}),
    ]
    assert all(written.proposal for written in loosenings)
    assert talk().before_tool(FORCE).decision == "deny"


def test_only_live_approved_rules_of_this_project_enforce(shop, talk):
    shop.archive(rule(shop, "block").id)
    rule(shop, "ask", commands=["git push"], project="blog")
    header = "---\ntitle: T\ncommands: [{}]\nenforce: block\n{}---\n"
    files = {
        "memory/shop/rule/a.md": header.format("git push", "unreviewed: true\n"),
        "memory/shop/note/b.md": header.format("git push", ""),
        "memory/shop/rule/c.md": header.format('"*"', ""),
    }
    commit_files(shop.path, files)
    assert talk().before_tool(FORCE).decision == ""


@pytest.mark.parametrize(
    "given",
    [
        {"kind": "rule", "enforce": "block"},
        {"kind": "rule", "enforce": "deny", "commands": ["rm"]},
        {"kind": "note", "enforce": "block", "commands": ["rm"]},
        {"commands": ["*"]},
        {"commands": [" "]},
        {"paths": ["**"]},
        {"kind": "rule", "commands": ["rm"], "fields": {"enforce": "blok"}},
        {"commands": ["*e*", "*s*", "*i*", "*a*"]},
    ],
)
def test_what_cannot_work_is_refused_when_it_is_written(shop, given):
    with pytest.raises(InvalidInput):
        shop.add("Careful", "", **given)
    assert shop.list() == []


def test_a_dead_rule_is_refused_as_a_hand_edit_and_found_after_plain_git(shop, run):
    file = shop.path / rule(shop, "block").path
    file.write_text(file.read_text().replace("enforce: block", "enforce: blok"))
    assert "'blok' is not one of" in run("save").err
    git(shop.path, "commit", "--no-verify", "-am", "By hand")
    assert "'blok' is not one of" in run("check").out


def test_an_export_brings_a_dead_rule_whole_and_says_so(shop, run, home):
    text = "---\nid: old\ntitle: Old\nkind: rule\ncommands: ^npm\nenforce: block\n---\n"
    files = [{"path": "memory/global/rule/old.md", "text": text}]
    (home / "all.json").write_text(json.dumps({"memkit_export": 1, "files": files}))
    done = run("import", str(home / "all.json"), "--yes")
    assert (done.status, "not a regular expression" in done.err) == (0, True)


def test_the_index_finds_a_rule_by_any_spelling_and_keeps_its_exceptions(shop, talk):
    rule(shop, "block", commands=["pip install", "!pip install -e .", "* --no-verify"])
    for line in ("python3 -m pip install rich", "echo $(git commit -n)"):
        assert talk().before_tool(line).decision == "deny"
    assert talk().before_tool("pip install --editable .").decision == ""


def test_a_field_of_the_users_own_with_such_a_name_stays_theirs(shop):
    own = {"paths": {"a": 1}, "commands": 3, "enforce": "by review"}
    entry = shop.get(shop.add("Mine", "", fields=own).id)
    assert (entry.paths, entry.commands, entry.enforce) == ([], [], None)
    assert {name: entry.fields[name] for name in own} == own


def test_the_quick_check_is_quiet_only_when_nothing_can_match(shop, talk, home):
    def quiet(command="", files=(), project=None):
        return Quick(str(shop.path), project).is_quiet(ToolCall(str(home / "shop"), command, files))

    rule(shop, "block"), rule(shop, "remind", paths=["*.sql"])
    shop.add("Seeding", "Run `make seed` twice.", files=["README.md"])
    assert not quiet(command="ls")
    talk().before_tool("ls")
    assert quiet(command="ls && git push && make test", files=["a.py", "/elsewhere/a.sql"])
    assert quiet(command="echo $(date)")
    for line in (FORCE, "make seed", "cat README.md", "echo > db/1.sql", "g=git; $g push -f"):
        assert not quiet(command=line)
        assert not quiet(command=f"echo $( {line} )")
    assert not quiet(files=["db/1.sql"])
    assert not quiet(command="ls", project="blog")
    rule(shop, "ask", commands=["ls"])
    assert not quiet(command="ls")


def test_promoting_carries_patterns_and_enforces_what_was_ignored(shop, talk):
    lesson = shop.add("Use uv", "pip breaks it.", kind="lesson", commands=["pip install"]).id
    for name in ("one", "two"):
        assert promote(shop) == []
        assert "pip breaks it." in talk(name).before_tool("pip install a").context
        assert talk(name).before_tool("pip install b").context == ""
    [promotion] = promote(shop)
    assert [source.id for source in promotion.sources] == [lesson]
    approve(shop, promotion.proposal)
    assert talk("three").before_tool("pip install c").decision == "deny"
    plain = promote_entry(shop, shop.add("Generated", "Yes.", kind="lesson", paths=["gen"]).id)
    approve(shop, plain.proposal)
    assert (shop.get(plain.rule).paths, shop.get(plain.rule).enforce) == (["gen"], None)


def test_why_tries_a_command_and_says_what_a_rule_stops(run, shop):
    id_ = rule(shop, "block").id
    assert run.ok("why", "--command", FORCE) == (
        f"Block {id_} No force (block): one of its commands matches\n"
    )
    assert run.ok("why", id_, "--command", "git push") == (
        "No force (block)\n"
        "Briefing: in full\n"
        "Enforced: Stops the agent whenever it runs `git push --force` "
        "(also as `git push -f` and `git push origin +main`)\n"
        "Used: not yet\n"
        "Not told: none of its commands matches: git push --force\n"
    )
    assert run("why").status == 1


@pytest.mark.parametrize("pattern", ["gen/**", "gen/", "/gen"])
def test_a_command_that_writes_the_folder_itself_is_stopped(shop, talk, home, pattern):
    rule(shop, "block", paths=[pattern])
    (home / "shop/gen").mkdir()
    for line in ("rm -rf gen", "cp a.py gen", "mv gen old"):
        assert talk().before_tool(line).decision == "deny"
    assert talk().before_tool("cp -r gen old").decision == ""


def test_an_agent_hears_what_its_rule_would_stop(shop, open_store):
    summary = change_of(rule(open_store(actor="agent:scout"), "block"), "Added").summary
    assert "Once approved: Stops the agent whenever it runs `git push --force` (also" in summary


@pytest.mark.parametrize(("tool", "is_denied"), [("PowerShell", True), ("Bash", False)])
def test_a_line_is_read_as_the_tools_shell_would(shop, home, tool, is_denied):
    rule(shop, "block", paths=["gen/**"])
    call = {"tool_name": tool, "tool_input": {"command": "Remove-Item gen/api.ts"}}
    event = json.dumps({"session_id": "one", "cwd": str(home / "shop"), **call})
    assert ('"deny"' in spawn("hook", "before-tool", input=event).out) == is_denied
