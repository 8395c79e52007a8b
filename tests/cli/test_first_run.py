"""`setup` as a new user meets it, on a real pseudo-terminal."""

import re
import shutil
import sys

import pytest

from memkit.importers.importing import import_path
from tests.support.commands import Terminal
from tests.support.room import make_repository, write_files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")


def test_setup_brings_in_memory_and_leaves_what_the_agent_loads(home, monkeypatch, open_store):
    shop = make_repository(home / "shop")
    monkeypatch.chdir(shop)
    write_files(shop, {"CLAUDE.md": "# Tone\n\nBe brief.\n"})
    memory = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(shop)) / "memory"
    write_files(memory, {"staging.md": "# Staging\n\nIt listens on 8443.\n"})
    terminal = Terminal("setup", "claude-code")
    terminal.answer("Set up claude-code?", "y")
    terminal.answer("Import this?", "y")
    terminal.answer("in each session", "n")
    assert terminal.finish() == 0
    assert "memkit context --client claude-code" in terminal.screen
    assert "memkit review" not in terminal.screen
    assert [entry.title for entry in open_store().list()] == ["Staging"]


def test_setup_takes_each_agent_that_is_installed(run, home, monkeypatch):
    which = shutil.which  # The machine that runs this may have agents of its own.
    monkeypatch.setattr("shutil.which", lambda name, **how: which(name, **how) if how else None)
    (home / ".codex").mkdir()
    assert "Set up codex" in run("setup", "--yes").out
    for name in (".cursor", ".gemini"):
        (home / name).mkdir()
    assert "Set up cursor, gemini" in run("setup", "--yes").out
    assert "codex, cursor, gemini are set up already" in run("setup").out
    assert "Disconnected codex, cursor, gemini" in run("setup", "--remove", "--yes").out


def test_review_sums_up_a_long_proposal_where_it_asks(store, home):
    write_files(home / "notes", {f"{n}.md": f"# Note {n}\n\nText {n}.\n" for n in range(6)})
    id_ = import_path(store, home / "notes", propose=True).proposal
    terminal = Terminal("review")
    terminal.press("[q]uit ?", "q")
    assert terminal.finish() == 0
    assert f"In all, proposal {id_}: 6 notes added\n\n[a]pprove" in terminal.screen


def test_review_ends_a_long_proposal_with_the_rules_that_stop_an_agent(store):
    with store.transaction("add", "Rules", propose=True) as tx:
        tx.create({"kind": "rule", "title": "Use uv", "commands": ["pip"], "enforce": "ask"}, "")
        for number in range(5):
            tx.create({"kind": "rule", "title": f"Advice {number}"}, "")
    terminal = Terminal("review")
    terminal.press("[q]uit ?", "q")
    assert terminal.finish() == 0
    assert "6 rules added\n  can stop an agent: Use uv\n\n[a]pprove" in terminal.screen


def test_a_client_that_shares_a_skill_is_not_taken_to_be_set_up(run):
    run.ok("setup", "copilot", "--yes")
    shown = run("doctor").out
    assert re.search(r"not set up: .*vscode", shown)
    assert "missing or changed" not in shown
