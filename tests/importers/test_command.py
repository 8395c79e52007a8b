"""`memkit import`, as a person sees it."""

import json
import re

import pytest

from memkit.importers.detecting import FORMATS
from memkit.importers.importing import import_path
from memkit.view import View
from tests.support.commands import Transcript
from tests.support.import_fixtures import (
    ADR,
    CLAUDE_MEMORY,
    CLINE,
    INSTRUCTIONS,
    MARKDOWN,
    MINDRIAN,
    SERENA,
)
from tests.support.importing import entries, source
from tests.support.room import git, make_repository


def test_a_folder_is_one_commit_in_a_new_store(run, home):
    assert run.ok("import", source(home / "notes", MARKDOWN)) == (
        "From notes (markdown) into global: 4 imported\n"
        "An agent now starts with 4 in full; see: memkit context\n"
    )
    log = git(home / ".memkit", "log", "--format=%s|%(trailers:key=Memkit-Op,separator=)")
    assert log.split("\n")[:-1] == ["Import 4 entries from notes|Memkit-Op: import"]


def test_what_was_left_out_is_named_and_sets_the_status(store, run, home):
    folder = source(home / "n", {"a.md": "Fine", "b\x1b.md": "---\nx: [\n---\n"})
    result = run("import", folder)
    assert result.status == 1
    assert result.out.startswith("skipped    b\\x1b.md: line 3: not valid YAML")
    assert "1 record left out" in result.err
    report = json.loads(run("import", folder, "--json").out)
    assert (report["unchanged"], report["failed"], report["commit"]) == (1, 1, None)


def test_a_dry_run_writes_nothing_not_even_a_store(run, home):
    assert run("import", "--dry-run", "-v", source(home / "n", {"a.md": "Text"})) == Transcript(
        "imported   a.md\nFrom n (markdown) into global: would import 1\n"
        "This was a dry run; nothing was written.\n"
    )
    assert not (home / ".memkit").exists()


def test_mistakes_get_a_hint(store, run, home):
    folder = source(home / "n", {"data.csv": "a,b"})
    other = source(home / "other", {"memkit.yaml": "format: 1", "memory/global/a.md": "Text"})
    for arguments, message in (
        (["missing"], "there is nothing at"),
        ([folder], "holds no Markdown"),
        ([folder / "data.csv"], "no format that memkit recognises"),
        ([folder, "--format", "serina"], "did you mean serena?"),
        ([store.path], "the store itself"),
        ([folder, "--format", "mindrian"], "holds no files of the format mindrian"),
        ([""], "the path is empty"),
        ([other], f"memkit export --store {other} --output store.json"),
    ):
        result = run("import", *arguments)
        assert (result.status, message in result.err, "hint:" in result.err) == (1, True, True)


def test_the_help_names_every_format(run):
    assert set(FORMATS) <= set(re.findall(r"[\w-]+", re.sub(r"-\n +", "-", run.ok("import", "-h"))))


def test_with_no_path_it_lists_what_it_finds_and_asks(store, run, home, monkeypatch):
    project = source(make_repository(home / "kiosk"), CLINE | INSTRUCTIONS)
    source(home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)), CLAUDE_MEMORY)
    source(home, {".serena/memories/global/tone.md": "Be plain."})
    monkeypatch.chdir(project)
    asked = run("import")
    listed = [line.split()[0] for line in asked.out.splitlines()[1:]]
    assert listed == ["instructions", "cline", "claude-memory", "serena"]
    assert (asked.status, entries(store)) == (3, [])
    assert run.json("import", "--yes")["imported"] == 8
    assert [entry.title for entry in entries(store) if entry.project != "kiosk"] == ["Tone"]


def test_a_commit_and_a_proposal_name_only_their_own_sources(store, home):
    import_path(store, source(home / "p", CLINE | INSTRUCTIONS))
    assert set(git(store.path, "log", "--all", "--format=%s").split("\n")) > {
        "Import 3 entries from cline",
        "Propose: Import 3 entries from CLAUDE.md, AGENTS.md",
    }


def test_a_single_file_is_named_in_the_report_and_its_proposal(store, run, home):
    result = run("import", source(home / "p", {"CLAUDE.md": "# Tests\nRun them."}) / "CLAUDE.md")
    assert result.out.splitlines()[1] == "From CLAUDE.md (instructions) into global: 1 proposed"
    assert result.err == "note: decide with: memkit review\n"
    assert "Propose: Import 1 entry from CLAUDE.md" in git(store.path, "log", "--all")


def test_old_notes_keep_their_dates_and_are_said_to_be_due(store, run, home):
    assert run("import", source(home / "new", {"a.md": "Undated"})).err == ""
    result = run("import", source(home / "old", {"2019-03-04.md": "Dated"}))
    assert "1 old entry in global can now be archived; see: memkit prune" in result.err
    assert {entry.created for entry in entries(store)} == {None, "2019-03-04T00:00:00Z"}


def test_with_nothing_to_find_it_says_so(run):
    assert "Found no memory" in run.ok("import")


def test_a_projects_memory_goes_to_that_project_without_its_documents(store, home):
    project = source(make_repository(home / "kiosk"), SERENA | ADR)
    report = import_path(store, project)
    assert (report.formats, report.projects) == (["serena", "adr"], ["kiosk"])
    assert len(entries(store)) == 4
    assert View(store).projects.named("kiosk")


@pytest.mark.parametrize("folder", ["", ".claude", ".claude/projects"])
def test_auto_memory_goes_to_the_project_that_its_transcripts_name(store, home, folder):
    transcript = json.dumps({"cwd": str(make_repository(home / "kiosk"))})
    source(home / ".claude/projects/x", CLAUDE_MEMORY | {"s.jsonl": transcript})
    assert import_path(store, home / folder).projects == ["kiosk"]


def test_progress_only_moves_forward(store, home):
    calls = []
    import_path(store, source(home / "n", MARKDOWN), progress=lambda *call: calls.append(call))
    assert calls == sorted(calls)
    assert calls[-1][0] == calls[-1][1]


def test_a_users_own_instructions_are_global_even_through_a_link(store, open_store, home):
    dotfiles = source(make_repository(home / "dotfiles"), {"ai.md": "Be brief."})
    (home / ".claude").mkdir()
    (home / ".claude/CLAUDE.md").symlink_to(dotfiles / "ai.md")
    report = import_path(open_store(folder=dotfiles), "~/.claude/CLAUDE.md")
    assert (report.formats, report.projects) == (["instructions"], ["global"])


@pytest.mark.parametrize(
    "line",
    [
        '{"parentUuid":null,"sessionId":"s","type":"user"}',
        '{"timestamp":"2026-06-02T08:00:00Z","type":"session_meta","payload":{}}',
    ],
)
def test_transcripts_are_pointed_to_the_cost_import(store, run, home, line):
    folder = source(home / "t", {"2026/s.jsonl": line})
    for path in (folder, folder / "2026/s.jsonl"):
        result = run("import", path)
        assert (result.status, result.err.endswith(f"memkit cost import {path}\n")) == (1, True)
    assert run.ok("import", source(folder, {"memory/MEMORY.md": "Text"})) == (
        "skipped    2026/s.jsonl: a transcript; memkit cost import records what it cost\n"
        "From claude-memory into global: 1 imported, 1 skipped\n"
        "An agent now starts with 1 in full; see: memkit context\n"
    )


def test_a_named_file_is_read_in_the_named_format_whatever_its_name(store, home):
    folder = source(home / "n", {"todo.txt": "Buy ink.", ".cursorrules": "Be brief."})
    import_path(store, folder / "todo.txt", format="markdown")
    assert [(entry.title, entry.body) for entry in entries(store)] == [("todo", "Buy ink.")]
    report = import_path(store, folder / ".cursorrules", format="instructions")
    assert report.counts["proposed"] == 1


def test_a_home_is_not_taken_for_the_basic_memory_in_it(store, home):
    note = "---\ntitle: Tea\ntype: note\npermalink: tea\n---\nOolong."
    source(home, {"basic-memory/tea.md": note, "letters/bank.md": "Dear bank"})
    source(home / "MindrianRooms", MINDRIAN)
    assert import_path(store, home).formats == ["mindrian", "basic-memory"]
    assert [entry.title for entry in entries(store) if entry.kind == "note"] == ["Tea"]
