"""What holds for every client's module."""

import pytest

from memkit.agents.setup.plan import plan_setup
from memkit.clients import all_clients, find_client
from memkit.environment import Environment
from tests.support.room import write_files


@pytest.mark.parametrize("name", ["", "base", "config", "claude_code", "Codex", "codex.x", "vim"])
def test_only_a_clients_own_name_finds_it(name):
    assert find_client(name) is None


def test_every_client_is_found_by_its_name():
    assert len(all_clients()) >= 9
    assert all(find_client(name) is client for name, client in all_clients().items())


@pytest.mark.parametrize(
    ("name", "variable", "value", "folder", "transcript"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "~/moved", "moved", "projects"),
        ("claude-code", "CLAUDE_CONFIG_DIR", "~/moved, ~/other", "moved", "projects"),
        ("codex", "CODEX_HOME", "~/moved", "moved", "sessions"),
        ("copilot", "COPILOT_HOME", "~/moved", "moved", "session-state/a/events.jsonl"),
        ("gemini", "GEMINI_CLI_HOME", "~/moved", "moved/.gemini", "tmp/a/chats"),
    ],
)
def test_a_variable_moves_settings_and_transcripts_alike(
    home, monkeypatch, name, variable, value, folder, transcript
):
    write_files(home / folder, {transcript: ""})
    places = find_client(name).transcript_places(Environment({variable: value}, home))
    assert home / folder / transcript in places
    monkeypatch.setenv(variable, value)
    files = [edit.path for edit in plan_setup(name).edits if ".agents" not in edit.path.parts]
    assert files
    assert all(file.is_relative_to(home / folder) for file in files)
