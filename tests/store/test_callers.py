"""Who memkit takes a caller for, and what one that it does not know may do."""

import os
import shlex
import subprocess
import sys

import pytest

import memkit
from memkit.model.actor import actor_in
from tests.support.commands import MEMKIT
from tests.support.room import git, write_files

needs_terminals = pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")


@pytest.mark.parametrize(
    ("environ", "on_terminal", "actor"),
    [
        ({}, True, None),
        ({}, False, "agent:unknown"),
        ({"MEMKIT_ACTOR": "Human:Ada L"}, False, "human:ada-l"),
        ({"CLAUDECODE": "1"}, True, None),
        ({"CLAUDECODE": "1"}, False, "agent:claude-code"),
        ({"CLAUDE_CODE_CHILD_SESSION": "1"}, True, "agent:claude-code"),
        ({"CODEX_SANDBOX": "seatbelt"}, True, "agent:codex"),
        ({"CLINE_ACTIVE": "true"}, True, "agent:cline"),
        ({"AI_AGENT": "crush"}, True, "agent:crush"),
        ({"AI_AGENT": "1"}, True, "agent:unknown"),
        ({"GEMINI_CLI": "1", "MEMKIT_ACTOR": "agent:scout"}, False, "agent:scout"),
        ({"GEMINI_CLI": "1", "MEMKIT_ACTOR": "human:ada"}, True, "agent:gemini"),
        ({"CLAUDECODE": "1", "MEMKIT_ACTOR": "human:ada"}, False, "agent:claude-code"),
    ],
)
def test_the_environment_says_who_calls(environ, on_terminal, actor):
    found = actor_in(environ, on_terminal=on_terminal)
    assert (found and found.name) == actor


def test_an_unknown_callers_note_goes_in_and_its_rule_waits(store, run, open_store, unnamed):
    unnamed()
    run.ok("add", "Staging restarts at night")
    rule = ["No tests", "--kind", "rule", "--command", "make test", "--enforce", "block"]
    assert run.json("add", *rule)["proposal"]
    library = open_store()
    waiting = library.add("Lint first", kind="rule").proposal
    with pytest.raises(memkit.Refused):
        memkit.approve(library, waiting)
    [note] = store.list()
    assert (note.author, note.unreviewed) == ("agent:unknown", True)
    run.ok("approve", "No tests", "--i-approve", "--actor", "human:ada")
    assert store.get("No tests").approved_by == "human:ada"


def test_an_unknown_caller_is_not_told_how_to_pass_for_a_person(store, agent, run, unnamed):
    agent.add("Lint first", kind="rule")
    unnamed()
    for_people = [
        ["approve", "Lint first", "--i-approve"],
        ["reject", "Lint first", "--reason", "No"],
        ["purge", "Lint", "--yes"],
        ["setup", "codex", "--yes"],
        ["sync", "--remote", "elsewhere"],
    ]
    refusals = [run(*words) for words in for_people]
    assert [refusal.status for refusal in refusals] == [3] * len(for_people)
    others = [["status"], ["doctor"], ["list", "--actor", "me"], ["--help"], ["approve", "--help"]]
    for out, err, _ in [*refusals, *(run(*words) for words in others)]:
        assert "human:" not in out + err
        assert "MEMKIT_ACTOR" not in out + err
    assert not any("--actor" in refusal.err for refusal in refusals)


def test_a_script_that_names_a_person_sets_up_as_that_person(run, open_store, unnamed):
    unnamed()
    run.ok("setup", "codex", "--yes", "--actor", "human:bo")
    assert "Memkit-Actor: human:bo" in git(open_store().path, "log")
    assert "you are human:bo" in run("doctor", "--actor", "human:bo").out


def typed(line, folder):
    """Have an interactive shell run a line, on a terminal of its own."""
    end, other = os.openpty()
    start = "import os, sys; os.login_tty(0); os.execvp('sh', ['sh', '-mc', sys.argv[1]])"
    script = line.replace("memkit", shlex.join(MEMKIT)) + "; exit $?"
    try:
        return subprocess.run([sys.executable, "-c", start, script], stdin=other, cwd=folder)
    finally:
        os.close(end)
        os.close(other)


@needs_terminals
@pytest.mark.parametrize(
    ("line", "author"),
    [
        ("echo Text | memkit add T --body - | cat", "human:ada"),
        ("memkit add T </dev/null 2>/dev/null", "human:ada"),
        ("memkit add T 2>&1 | cat", "human:ada"),
        # An agent that was started on a terminal, and captures what its commands print.
        ("sh -c 'said=$(memkit add T 2>&1); true'", "agent:unknown"),
    ],
)
def test_a_person_who_pipes_is_still_a_person(store, home, unnamed, line, author):
    unnamed()
    assert typed(line, home).returncode == 0
    assert store.get("T").author == author


@needs_terminals
def test_a_plain_commit_needs_a_terminal(store, unnamed):
    unnamed()
    write_files(store.path, {"memory/rule.md": "---\nkind: rule\n---\n# Obey\n"})
    git(store.path, "add", ".")
    commit = "git -c user.name=Ada -c user.email=ada@example.com commit -qm Add"
    refused = subprocess.run(commit.split(), cwd=store.path, capture_output=True, text=True)
    assert "memkit save" in refused.stderr
    assert store.list() == []
    assert typed(commit, store.path).returncode == 0
    assert store.get("Obey").kind == "rule"
