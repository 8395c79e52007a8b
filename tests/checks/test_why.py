"""Trying work on the rules with `why`, and what `status --since` says of them."""

import pytest

from memkit import api
from memkit.checks.unified_diff import edits_in_diff
from memkit.model.errors import InvalidInput
from memkit.recall.deliver import Conversation
from memkit.view import View
from tests.support.room import commit_files, git, make_repository, write_files

TEXT = '"""\n' + "prose\n" * 9 + '"""\nprint(1)\n'
CHECKS = {
    "Log": {"forbid_code": "print($$$)", "in": "src/**"},
    "Frozen": {"frozen": "db/**"},
    "Together": {"in": "db/**", "also": "docs/**"},
    "Lint": {"passed": "make lint", "before": "git commit"},
    "Branch": {"command": "git push", "branch": "release/*"},
    "Message": {"forbid_message": "WIP"},
}


@pytest.fixture
def shop(home, store, once, monkeypatch):
    def build():
        commit_files(make_repository(home / "shop"), {"src/a.py": TEXT, "db/é 1.sql": "a\n"})
        for title, check in CHECKS.items():
            store.add(title, kind="rule", checks=[check], project="global")
        store.add("Built", kind="rule", paths=["gen/**"], enforce="block", project="global")

    once(build)
    monkeypatch.chdir(home / "shop")
    return home / "shop"


@pytest.fixture
def stopped(shop, open_store):
    def stopped(**moment):
        found = api.why(open_store(), **moment).findings
        return {one.entry.title: one.reason for one in found if one.outcome in ("remind", "block")}

    return stopped


def test_what_is_allowed_is_said_to_be(shop, run):
    assert run("why", "--command", "ls").out.startswith("No rule stops this")


@pytest.mark.parametrize(
    ("moment", "titles"),
    [
        ({"path": "src/a.py", "text": "print(2)"}, ["Log"]),
        ({"path": "src/new.py", "text": "print(2)"}, ["Log"]),
        ({"path": "src/a.py", "text": "# print(2)"}, []),
        ({"path": "../src/a.py", "text": "print(2)"}, []),
        ({"path": "db/é 1.sql"}, ["Frozen"]),
        ({"path": "db/2.sql"}, []),
        ({"command": "git commit -m x"}, ["Lint"]),
        ({"command": "make lint && git commit -m x"}, []),
        ({"command": "git push"}, []),
        ({"message": "WIP"}, ["Message"]),
        ({"diff": ""}, []),
    ],
)
def test_what_a_moment_breaks(stopped, moment, titles):
    assert list(stopped(**moment)) == titles


def test_a_command_is_tried_on_the_current_branch(stopped, shop):
    git(shop, "switch", "--quiet", "-c", "release/2")
    assert list(stopped(command="git push")) == ["Branch"]


@pytest.mark.parametrize("state", ["applied", "not applied"])
def test_a_diff_is_read_together_with_the_file(stopped, shop, state):
    text = TEXT.replace("prose\n" * 5, "prose\n" * 5 + "print(doc)\n") + "print(2)\n"
    write_files(shop, {"src/a.py": text, "gen/a": "x"})
    git(shop, "mv", "db/é 1.sql", "db/2.sql")
    git(shop, "add", ".")
    diff = git(shop, "diff", "--cached", "-U1") + "\n"
    if state == "not applied":
        git(shop, "reset", "--quiet", "--hard")
    found = stopped(diff=diff.replace("\n", "\r\n"))
    assert found.keys() == {"Log", "Frozen", "Together", "Built"}
    assert found["Log"].endswith("(src/a.py:14: print(2))")
    assert found["Frozen"].endswith("(db/é 1.sql)")


@pytest.mark.parametrize("name", ["b/src/a.py ", "new/src/a.py", "b/a.py", "{}/src/a.py"])
def test_a_diffs_file_is_found_however_it_is_named(stopped, shop, monkeypatch, name):
    monkeypatch.chdir(shop / "src")
    found = stopped(diff=f"--- old\n+++ {name.format(shop)}\n@@ -12,0 +13 @@\n+print(2)\n")
    assert found["Log"].endswith("(src/a.py:13: print(2))")


def test_a_diff_of_another_version_keeps_its_line_numbers():
    [edit] = edits_in_diff("--- a/x\n+++ b/x\n@@ -3 +3,2 @@\n a\n+b\n", lambda _: "other")
    assert edit == ("x", b"\n\na", b"\n\na\nb")


@pytest.mark.parametrize(
    "diff", ["some words", "@@ -1 +1 @@\n-a\n+b\n", "--- a/x\r+++ b/x\r@@ -1 +1 @@\r-a\r+b\r"]
)
def test_what_is_no_diff_is_refused(stopped, diff):
    with pytest.raises(InvalidInput, match="no unified diff"):
        stopped(diff=diff)


def test_one_rule_says_that_it_is_not_broken(shop, run):
    said = run.ok("why", "Log", "--path=src/a.py", "--text=log(2)")
    assert said.splitlines()[-1] == "Not stopped: this breaks none of its checks"
    assert "add --path" in run("why", "--text=x").err


def test_a_rule_that_is_often_overridden_is_pointed_out(shop, open_store, run):
    agent = open_store(actor="agent:scout")
    log, lint, frozen = map(agent.get, ("Log", "Lint", "Frozen"))
    for n in range(7):
        talk = Conversation(View(agent), f"talk {n}")
        talk.record("command", "enforced", [lint, log] if n < 4 else [log])
        talk.record("command", "repeated", [lint, log] if n < 3 else [])
    for n in range(3):
        commit_files(shop, {"db/é 1.sql": str(n)}, f"Mend\n\nMemkit-Allow: {frozen.id} a typo")
    said = [" ".join(line.split()) for line in run.ok("status", "--since", "7d").splitlines()]
    start = said.index("stopped 11 tool calls on this machine")
    assert said[start + 1 : start + 5] == [
        f"{log.id} Log (7)",
        f"{lint.id} Lint (4)",
        f"rethink {lint.id} Lint: agents went ahead after 3 of its reminders",
        f"{frozen.id} Frozen: 3 commits overrode it",
    ]
