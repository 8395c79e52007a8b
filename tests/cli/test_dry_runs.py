import pytest

from tests.support.room import make_repository, write_files
from tests.support.transcripts import write_transcript

READS = (
    *("list", "search tea", "show tea", "status", "context", "log", "proposals", "diff", "doctor"),
    *("check", "config", "cost", "cost --check", "job", "session", "project", "team", "export"),
)
DRY_RUNS = (
    *("learn", "import", "import AGENTS.md", "check --fix", "consolidate", "promote", "prune"),
    *("publish", "purge tea", "resume", "sync --remote ../remote.git"),
)


@pytest.fixture
def shop(home, monkeypatch):
    folder = make_repository(home / "shop")
    write_files(folder, {"AGENTS.md": "# Tests\n\nNever use sleep in a test.\n"})
    write_transcript(home, "claude-code", "one", "Never edit generated files.", folder=folder)
    monkeypatch.chdir(folder)


@pytest.mark.usefixtures("shop")
def test_no_read_or_dry_run_leaves_anything_on_a_new_machine(run, home):
    before = sorted(home.rglob("*"))
    for line in (*READS, *(f"{line} --dry-run" for line in DRY_RUNS)):
        assert "Usage:" not in run(*line.split()).err, line
        assert sorted(home.rglob("*")) == before, line


@pytest.mark.usefixtures("shop")
def test_a_dry_run_of_learn_needs_no_store(run):
    assert "Never edit generated files" in run.ok("learn", "--dry-run")
