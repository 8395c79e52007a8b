"""Start-up is most of a command's time, so the frequent ones load only what they use."""

import json
from importlib.util import find_spec

import pytest

from tests.support.commands import spawn
from tests.support.room import git

HEAVY = {
    *("anyio", "asyncio", "frontmatter", "genai_prices", "git", "jinja2", "markdown_it", "mcp"),
    *("numpy", "onnxruntime", "pydantic", "rich", "ruamel", "starlette", "tomlkit", "yaml"),
    *("memkit.importers", "memkit.merge", "memkit.web"),
}
# Without `subprocess`, no git can have run.
WRITING = {"subprocess", "hashlib", "memkit.model.yaml.write", "memkit.write.transaction"}
PROMPT = json.dumps({"session_id": "one", "prompt": "Why is the kettle slow to boil?"})


@pytest.mark.parametrize("name", sorted((HEAVY | WRITING) - {"numpy", "onnxruntime"}))
def test_what_must_not_be_loaded_exists(name):
    assert find_spec(name)


@pytest.fixture
def loaded_by(store, open_store, home, monkeypatch):
    """Runs a command in a project that the store knows, and gives the modules it imported."""
    project = home / "kitchen"
    project.mkdir()
    git(project, "init")
    git(project, "remote", "add", "origin", "https://example.com/ada/kitchen.git")
    monkeypatch.chdir(project)
    open_store().add("The kettle is slow to boil", "Descale it.", kind="lesson")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")

    def loaded_by(*args, input=""):
        done = spawn(*args, input=input)
        assert done.status == 0
        assert "slow to boil" in done.out
        modules = {line.rpartition("|")[2].strip() for line in done.err.split("\n")}
        assert "memkit.store" in modules
        return modules

    return loaded_by


@pytest.mark.parametrize(
    "args", [["search", "kettle"], ["show", "The kettle is slow to boil"], ["list"]], ids=str
)
def test_a_read_runs_no_git_and_loads_nothing_heavy(loaded_by, args):
    assert loaded_by(*args) & (HEAVY | WRITING) == set()


def test_the_prompt_hook_goes_without_the_command_line_too(loaded_by):
    assert loaded_by("hook", "prompt", input=PROMPT) & (HEAVY | WRITING | {"click"}) == set()


def test_the_session_start_hook_loads_nothing_heavy(loaded_by):
    assert loaded_by("hook", "session-start", input=PROMPT) & (HEAVY | {"click"}) == set()


@pytest.mark.parametrize(
    "args",
    [
        ["add", "Milk is slow to boil", "--body", "Stay with it.", "--tag", "stove"],
        ["edit", "The kettle is slow to boil", "--append", "Use vinegar."],
        ["context"],
        ["log", "The kettle is slow to boil"],
    ],
    ids=lambda args: args[0],
)
def test_an_everyday_command_loads_nothing_heavy(loaded_by, args):
    assert loaded_by(*args) & HEAVY == set()


def test_the_parser_loads_only_for_a_line_that_nests_and_may_match(loaded_by, open_store):
    open_store().add("No force", "Branch.", kind="rule", commands=["git push -f"], enforce="block")

    def parses(line):
        event = {"session_id": "one", "tool_name": "Bash", "tool_input": {"command": line}}
        return "tree_sitter" in spawn("hook", "before-tool", input=json.dumps(event)).err

    lines = ["git push -f", "echo $(date)", "echo $(git status)"]
    assert [parses(line) for line in lines] == [False, False, True]
