"""Checks in hooks: before an edit, before a commit, and as a turn ends."""

import time

import pytest

from memkit.conversations.told import use_of
from memkit.model.errors import InvalidInput
from tests.support.agent_client import Sitting, context_of
from tests.support.room import commit_files, git, write_files

NO_PRINT = {"forbid_code": "print($$$)", "in": ["src/**/*.py"]}
LINT = {"passed": "make lint", "before": "git commit", "in": ["src/**"]}
OLD = "import os\nprint('old')\n"


class Agent(Sitting):
    def rule(self, check, enforce="block", title="The rule"):
        self.store.add(title, "Do it right.", kind="rule", checks=[check], enforce=enforce)

    def asks(self, tool, **arguments):
        """Why the call is stopped; empty if it is not."""
        reply = self.send("before-tool", tool_name=tool, tool_input=arguments)
        return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")

    def runs(self, command):
        return self.asks("Bash", command=command)

    def edits(self, path, old, new):
        return self.asks("Edit", file_path=str(self.folder / path), old_string=old, new_string=new)

    def ran(self, command, **result):
        self.runs(command)
        response = {"stdout": "", **result}
        self.send("tool", tool_name="Bash", tool_input={"command": command}, tool_response=response)

    def change(self, files):
        """As a script would. A file's time comes from a clock that ticks more slowly than ours."""
        time.sleep(0.02)
        write_files(self.folder, files)

    def stop(self, **fields):
        return context_of(self.send("stop", **fields))


@pytest.fixture
def agent(run, shop, project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    commit_files(project, {"src/a.py": OLD, "src/b.py": "x = 1\n", "db/1.sql": "a\n"})
    agent = Agent(run, project)
    agent.store = shop
    agent.prompt("Go")
    return agent


def test_a_denial_gives_the_rule_the_line_and_what_to_do(agent):
    agent.rule(NO_PRINT)
    reason = agent.edits("src/a.py", "import os", "import os\nprint(total)")
    for part in ("The rule", "Do it right.", "src/a.py:2: print(total)"):
        assert part in reason


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("src/a.py", "import os", "import  os"),
        ("src/a.py", "import os", "# print(1)"),
        ("src/a.py", "print('old')", 'print("old")'),
        ("tools/a.py", "", "print(1)"),
    ],
)
def test_an_edit_that_adds_no_violation_passes(agent, path, old, new):
    agent.rule(NO_PRINT)
    assert agent.edits(path, old, new) == ""


def test_old_code_may_move_in_two_edits(agent):
    agent.rule(NO_PRINT)
    agent.change({"src/a.py": "import os\n"})
    assert agent.edits("src/b.py", "x = 1", "print('old')") == ""
    assert agent.edits("src/b.py", "x = 1", "print('new')")


def test_text_that_a_command_line_writes_is_checked(agent):
    agent.rule(NO_PRINT)
    assert "print(1)" in agent.runs("cat > src/c.py <<'EOF'\nprint(1)\nEOF")
    assert agent.runs("echo 'print(1)' > notes.txt") == ""


def test_a_patch_and_a_notebook_are_checked(agent):
    agent.rule({"forbid": "TODO"})
    patch = "*** Begin Patch\n*** Update File: src/b.py\n@@\n x = 1\n+# TODO\n*** End Patch"
    assert "src/b.py:2" in agent.asks("apply_patch", command=patch)
    notebook = str(agent.folder / "a.ipynb")
    assert "TODO" in agent.asks("NotebookEdit", notebook_path=notebook, new_source="x  # TODO")


def test_a_frozen_file_stays_and_a_new_one_is_free(agent):
    agent.rule({"frozen": ["db/**"]})
    assert "db/1.sql is frozen" in agent.edits("db/1.sql", "a", "b")
    assert agent.runs("git mv db/1.sql db/0.sql")
    agent.change({"db/2.sql": "a\n"})
    assert agent.edits("db/2.sql", "a", "b") == ""


def test_a_commit_waits_until_the_lint_has_passed_since_the_last_edit(agent):
    agent.rule(LINT)
    assert agent.runs("git commit -m x") == ""
    agent.change({"src/b.py": "x = 2\n"})
    assert "`make lint` has not passed since src/b.py" in agent.runs("git commit -am x")
    assert agent.runs("make lint && git commit -am x") == ""
    agent.ran("make -j2 lint")
    agent.change({"README.md": "Hello\n"})
    assert agent.runs("git commit -am x") == ""
    agent.change({"src/b.py": "x = 3\n"})
    assert agent.runs("git commit -am x")


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("make lint | tail", {}),
        ("make lint || true", {}),
        ("make lint; echo done", {}),
        ("make -n lint", {}),
        ("echo make lint", {}),
        ("make lint && echo y >> src/b.py", {}),
        ("git stash && make lint && git stash pop", {}),
        ("make lint", {"backgroundTaskId": "b1"}),
        ("make lint", {"interrupted": True}),
    ],
)
def test_a_run_that_may_have_failed_is_no_pass(agent, command, result):
    agent.rule(LINT)
    agent.change({"src/b.py": "x = 2\n"})
    agent.ran(command, **result)
    assert agent.runs("git commit -am x")
    assert agent.runs(f"{command}; git commit -am x")


def test_a_pass_counts_through_a_runner_and_with_no_note_from_an_earlier_hook(agent):
    agent.rule({"passed": "pytest", "before": "git push"})
    agent.change({"src/b.py": "x = 2\n"})
    git(agent.folder, "commit", "-qam", "Two")
    call = {"tool_name": "Bash", "tool_response": {"stdout": ""}}
    agent.send("tool", tool_input={"command": "uv run pytest -q"}, **call)
    assert agent.runs("git push") == ""
    agent.change({"src/b.py": "x = 3\n"})
    git(agent.folder, "commit", "-qam", "Three")
    assert agent.runs("git push")


def test_a_commit_is_held_for_what_a_script_wrote(agent):
    agent.rule(NO_PRINT)
    agent.change({"src/c.py": "print(1)\n"})
    assert "src/c.py:1" in agent.runs("git add . && git commit -m x")


def test_two_kinds_of_file_change_together(agent):
    agent.rule({"in": ["src/**"], "also": ["CHANGELOG.md"]})
    assert agent.edits("src/b.py", "1", "2") == ""
    agent.change({"src/b.py": "x = 2\n"})
    assert "CHANGELOG.md must change too" in agent.runs("git commit -am x")
    agent.change({"CHANGELOG.md": "Two\n"})
    assert agent.runs("git commit -am x") == ""


def test_a_command_is_judged_on_the_branch_that_it_would_run_on(agent):
    agent.rule({"command": "git commit", "branch": "main"})
    assert "on the branch main" in agent.runs("git commit -m x")
    assert agent.runs("git switch -c fix && git commit -m x") == ""
    assert agent.runs("git switch -c fix && git switch - && git commit -m x")
    assert agent.runs("git worktree add ../fix && cd ../fix && git commit -m x") == ""
    assert agent.runs("git worktree add ../fix && git commit -m x")
    git(agent.folder, "switch", "-qc", "fix")
    assert "on the branch main" in agent.runs("git checkout - && git commit -m x")
    assert agent.runs("git worktree add ../w main && git -C ../w commit -m x")


def test_a_message_is_read_from_the_line(agent):
    agent.rule({"message": r"\Afix: "})
    assert agent.runs("git commit -m 'Tidy up'")
    assert agent.runs("""git commit -m "$(cat <<'EOF'\nTidy up\nEOF\n)\"""")
    assert agent.runs("""git commit -m "$(cat <<'EOF'\nfix: it\nEOF\n)\"""") == ""


def test_a_trailer_that_waives_a_rule_is_put_to_the_person(agent):
    agent.rule(NO_PRINT)
    agent.change({"src/c.py": "print(1)\n"})
    trailer = f"Memkit-Allow: {agent.store.get('The rule').id} a demo"
    assert "wants your consent" in agent.runs(f"git commit -m x -m '{trailer}'")


def test_a_reminder_comes_once_and_going_past_it_is_counted(agent):
    agent.rule(NO_PRINT, "remind")
    assert agent.edits("src/b.py", "x = 1", "print(1)")
    assert agent.edits("src/b.py", "x = 1", "print(1)") == ""
    agent.change({"src/b.py": "print(1)\n"})
    assert agent.stop() == ""
    assert use_of(agent.store)[agent.store.get("The rule").id].repeated == 1


def test_a_turn_is_handed_back_once_and_then_the_person_is_told(agent):
    agent.rule(NO_PRINT)
    agent.change({"src/c.py": "print(1)\n"})
    handed = agent.stop()
    assert "src/c.py:1: print(1)" in handed
    assert agent.send("stop") == {"systemMessage": "memkit: the changes break the rule: The rule"}
    agent.prompt(handed)
    agent.change({"src/c.py": "print(2)\n"})
    assert agent.stop() == ""
    agent.prompt("Explain it")
    assert agent.stop() == ""
    agent.prompt("Go on")
    agent.change({"src/c.py": "print(3)\n"})
    assert "print(3)" in agent.stop()


def test_a_violation_that_was_committed_in_the_turn_is_handed_back(agent):
    agent.rule(NO_PRINT)
    agent.prompt("Commit it too")
    agent.change({"src/b.py": "print(1)\n"})
    git(agent.folder, "commit", "-qam", "By a script")
    assert "src/b.py:1" in agent.stop()


@pytest.fixture
def diverged(agent):
    """The branch `theirs` has violations of its own, and a conflict with the agent's."""
    agent.rule(NO_PRINT)
    agent.rule({"frozen": ["db/**"]}, title="Frozen")
    agent.stop()
    git(agent.folder, "switch", "-qc", "theirs")
    theirs = {"src/a.py": f"print('theirs')\n{OLD}", "src/t.py": "print(0)\n", "db/1.sql": "b\n"}
    commit_files(agent.folder, theirs | {"n.txt": "theirs\n"})
    git(agent.folder, "switch", "-qc", "work", "main")
    commit_files(agent.folder, {"n.txt": "ours\n"})
    agent.prompt("Go on")
    time.sleep(0.02)


@pytest.mark.parametrize("command", ["merge", "merge --squash", "cherry-pick"])
@pytest.mark.parametrize("path", ["src/a.py", "src/b.py"])
def test_in_a_merge_only_what_the_agent_adds_is_held(agent, diverged, command, path):
    git(agent.folder, *command.split(), "theirs", check=False)
    agent.change({"n.txt": "both\n"})
    assert agent.runs("git commit -am x") == ""
    agent.change({path: (agent.folder / path).read_text() + "print(9)\n"})
    for said in (agent.runs("git commit -am x"), agent.stop()):
        assert (said.count("print("), "print(9)" in said, "Frozen" in said) == (1, True, False)


@pytest.mark.parametrize(
    "commands",
    [
        ["commit -qam x", "rebase -Xours theirs"],
        ["switch -qc side", "commit -qam x", "switch -q work", "merge side"],
        [
            "stash -q",
            "merge --no-commit -Xours theirs",
            "checkout stash -- src/b.py",
            "commit -m x",
        ],
    ],
    ids=["rebased", "fast-forwarded", "in a merge"],
)
def test_a_turns_commit_is_handed_back_wherever_head_went_since(agent, diverged, commands):
    agent.change({"src/b.py": "print(9)\n"})
    for command in commands:
        git(agent.folder, *command.split())
    said = agent.stop()
    assert (said.count("print("), "src/b.py:1" in said, "Frozen" in said) == (1, True, False)


@pytest.mark.parametrize("command", ["merge", "cherry-pick", "rebase"])
def test_to_continue_is_to_commit(agent, diverged, command):
    agent.stop()
    commit_files(agent.folder, {"src/a.py": f"{OLD}print('theirs')\n", "n.txt": "more\n"})
    git(agent.folder, "reset", "-q", "--soft", "main")
    git(agent.folder, "commit", "-qm", "One commit, which git can merge in src/a.py")
    agent.rule({"in": "src/a.py", "also": "docs/**"}, title="Together")
    agent.prompt("Go on")
    time.sleep(0.02)
    assert "CONFLICT" in git(agent.folder, command, "theirs", check=False)
    agent.change({"n.txt": "both\n"})
    assert agent.runs(f"git {command} --continue") == ""
    agent.change({"src/b.py": "print(9)\n"})
    assert "src/b.py:1" in agent.runs(f"git {command} --continue")


def test_a_commit_on_a_branch_that_the_turn_left_is_handed_back(agent, diverged):
    agent.stop()
    agent.change({"src/b.py": "print('mine')\n"})
    agent.prompt("Go on")
    agent.change({"src/b.py": "print('mine')\nprint(9)\n"})
    git(agent.folder, "commit", "-qam", "x")
    git(agent.folder, "switch", "-q", "theirs")
    said = agent.stop()
    assert (said.count("print("), "work:src/b.py:2: print(9)" in said) == (1, True)


def test_what_was_taken_back_is_not_found_on_a_spare_branch(agent, diverged):
    commit_files(agent.folder, {"src/b.py": "print(9)\n"})
    git(agent.folder, "branch", "spare")
    git(agent.folder, "reset", "-q", "--hard", "HEAD~")
    assert agent.stop() == ""


def test_a_persons_commit_stays_theirs_when_a_switch_writes_it_again(agent):
    git(agent.folder, "switch", "-qc", "work")
    agent.stop()
    agent.rule({"in": "src/**", "also": "docs/**"}, title="Together")
    time.sleep(0.02)
    commit_files(agent.folder, {"src/b.py": "x = 2\n"})
    agent.prompt("Go on")
    time.sleep(0.02)
    for branch in ("main", "work"):
        git(agent.folder, "switch", "-q", branch)
    assert agent.runs("git commit -m x") == ""


@pytest.mark.parametrize("is_own", [False, True])
def test_a_squash_is_the_work_of_whoever_made_its_commits(agent, diverged, is_own):
    git(agent.folder, "switch", "-q", "main")
    if is_own:
        git(agent.folder, "switch", "-qc", "own")
        commit_files(agent.folder, {"src/b.py": "print(9)\n"})
        git(agent.folder, "switch", "-q", "main")
    git(agent.folder, "merge", "--squash", "own" if is_own else "theirs")
    assert agent.runs("git commit -m x") == ""
    git(agent.folder, "commit", "-qm", "x")
    said = agent.stop()
    assert "print(9)" in said if is_own else said == ""


def test_a_revert_is_the_agents_work(agent, diverged):
    git(agent.folder, "switch", "-q", "main")
    git(agent.folder, "revert", "--no-edit", "HEAD")
    assert "db/1.sql is frozen" in agent.stop()


def test_a_frozen_file_may_be_put_back_as_the_default_branch_has_it(agent, diverged):
    git(agent.folder, "switch", "-q", "theirs")
    assert agent.edits("db/1.sql", "b", "a") == ""
    assert "is frozen" in agent.edits("db/1.sql", "b", "c")
    agent.change({"db/1.sql": "a\n"})
    assert (agent.runs("git commit -am x"), agent.stop()) == ("", "")


def test_what_was_mended_after_a_rebase_is_not_handed_back(agent, diverged):
    agent.change({"src/b.py": "print(9)\n"})
    git(agent.folder, "commit", "-qam", "x")
    git(agent.folder, "rebase", "-Xours", "theirs")
    agent.change({"src/b.py": "log(9)\n"})
    assert agent.stop() == ""


def test_a_frozen_file_that_the_branch_added_can_still_be_mended(agent, diverged):
    commit_files(agent.folder, {"db/2.sql": "a\n"})
    agent.prompt("Mend it")
    assert agent.edits("db/2.sql", "a", "b") == ""
    agent.change({"db/2.sql": "b\n"})
    assert (agent.runs("git commit -am x"), agent.stop()) == ("", "")
    assert "db/1.sql is frozen" in agent.edits("db/1.sql", "a", "b")


def test_a_persons_lines_stay_theirs_when_moved_or_committed(agent):
    agent.rule(NO_PRINT)
    agent.stop()
    commit_files(agent.folder, {"src/c.py": "print('committed')\n"})
    agent.change({"src/b.py": "print('mine')\n"})
    agent.prompt("Go on")
    agent.change({"src/c.py": "print('committed')\ny = 1\n"})
    git(agent.folder, "mv", "src/b.py", "src/d.py")
    assert (agent.runs("git commit -am x"), agent.stop()) == ("", "")


def test_a_turn_waits_for_a_command_to_pass(agent):
    agent.rule({"passed": "npm test", "before": "stop"})
    agent.change({"src/b.py": "x = 2\n"})
    assert "`npm test` has not passed" in agent.stop()
    agent.prompt("Again")
    agent.change({"src/b.py": "x = 3\n"})
    agent.ran("npm t")
    assert agent.stop() == ""


def test_a_turn_that_only_switches_branches_waits_for_no_command(agent, diverged):
    agent.rule({"passed": "npm test", "before": "stop"}, title="Test")
    commit_files(agent.folder, {"src/b.py": "x = 2\n"})
    assert "`npm test` has not passed" in agent.stop()
    agent.prompt("Look at the other branch")
    time.sleep(0.02)
    git(agent.folder, "switch", "-q", "theirs")
    assert agent.stop() == ""


def test_what_a_person_changed_is_not_the_agents(agent):
    agent.rule(NO_PRINT)
    agent.stop()
    agent.change({"src/b.py": "print('mine')\n", "src/c.py": "print('mine too')\n"})
    agent.prompt("Go on")
    agent.change({"src/b.py": "y = 1\nprint('mine')\n"})
    assert agent.runs("git commit -am x") == ""
    agent.change({"src/b.py": "print('mine')\nprint('its')\n"})
    handed = agent.stop()
    assert "print('its')" in handed
    assert "mine" not in handed


def test_what_a_person_changed_after_interrupting_is_not_the_agents(agent):
    agent.rule(NO_PRINT)
    agent.change({"src/c.py": "print('its')\n"})
    agent.ran("./generate")
    agent.change({"src/b.py": "print('mine')\n"})
    agent.prompt("Go on")
    reason = agent.runs("git add . && git commit -m x")
    assert ("print('its')" in reason, "mine" in reason) == (True, False)


@pytest.mark.parametrize(
    ("client", "key"),
    [
        ("codex", "reason"),
        ("gemini", "reason"),
        ("copilot", "reason"),
        ("cursor", "followup_message"),
    ],
)
def test_each_client_gets_the_turn_back_in_its_own_form(agent, run, client, key):
    agent.rule(NO_PRINT)
    other = Sitting(run, agent.folder, client=client)
    other.prompt("Go")
    agent.change({"src/c.py": "print(1)\n"})
    assert "src/c.py:1" in other.send("stop")[key]


def test_a_rule_that_waits_for_approval_checks_nothing(agent, open_store):
    check = NO_PRINT | {"bad": ["print(1)"], "good": ["log(1)"]}
    assert open_store(actor="agent:x").add("No", kind="rule", checks=[check]).proposal
    assert agent.edits("src/b.py", "x = 1", "print(1)") == ""


def test_any_of_several_commands_may_pass(agent):
    agent.rule(LINT | {"passed": "make lint || tox"})
    agent.change({"src/b.py": "x = 2\n"})
    assert agent.runs("git commit -am x")
    assert agent.runs("tox && git commit -am x") == ""
    agent.ran("tox -q")
    assert agent.runs("git commit -am x") == ""


def test_a_new_file_must_have_what_is_required(agent):
    agent.rule({"require": r"\A# Copyright", "in": ["*.py"]})
    new = str(agent.folder / "src/c.py")
    assert "src/c.py is new" in agent.asks("Write", file_path=new, content="x = 1\n")
    assert agent.asks("Write", file_path=new, content="# Copyright\nx = 1\n") == ""
    assert agent.edits("src/b.py", "1", "2") == ""
    agent.change({"src/__init__.py": ""})
    git(agent.folder, "mv", "src/b.py", "src/d.py")
    assert agent.runs("git commit -am x") == ""
    agent.change({"src/c.py": "y = 1\n"})
    assert "src/c.py is new" in agent.stop()


@pytest.mark.parametrize(
    ("text", "is_spared"),
    [
        ("eval(a)  # Safe: ours", True),
        ("# Safe: it is\n# all ours.\neval(a)", True),
        ("# Safe: ours\nb = 1\neval(a)", False),
    ],
)
@pytest.mark.parametrize("check", [{"forbid": "eval"}, {"forbid_code": "eval($A)"}])
def test_a_match_is_spared_by_its_line_or_the_comment_above_it(agent, check, text, is_spared):
    agent.rule(check | {"unless": "Safe:"})
    assert (agent.edits("src/b.py", "x = 1", text) == "") == is_spared


@pytest.mark.parametrize(
    ("trigger", "cause"),
    [
        ({"commands": ["bun test !bd"]}, "has an exception within it"),
        ({"checks": [LINT | {"passed": "make lint, make test"}]}, "must be one command"),
        ({"checks": [LINT | {"passed": "make lint && make test"}]}, "must be one command"),
        ({"checks": [{"forbid": "a", "unless": "("}]}, "is not valid"),
    ],
)
def test_what_would_not_do_what_it_says_is_refused(shop, trigger, cause):
    with pytest.raises(InvalidInput, match=cause):
        shop.add("The rule", kind="rule", enforce="block", **trigger)


def test_an_option_that_a_pattern_repeats_must_be_repeated(agent):
    twice = "uv lock --upgrade-package * --upgrade-package *"
    agent.store.add("One at a time", kind="rule", commands=[twice], enforce="block")
    assert agent.runs("uv lock --upgrade-package httpx") == ""
    assert agent.runs("uv lock --upgrade-package httpx --upgrade-package=rich")
