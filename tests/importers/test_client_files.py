"""What a client loads by itself is not told again, for as long as the file says the same."""

import re

import pytest

from memkit import approve
from memkit.clients.loaded import loaded_by_client
from memkit.importers.importing import import_path
from memkit.upkeep.publish import plan_publication, publish
from tests.support.importing import entries
from tests.support.room import make_repository, write_files


@pytest.fixture
def shop(store, home, monkeypatch):
    folder = make_repository(home / "shop")
    monkeypatch.chdir(folder)
    return folder


def loaded(store, client, **options):
    ids = loaded_by_client(store.folder, store.environment, entries(store), client, **options)
    return {entry.title for entry in entries(store) if entry.id in ids}


def test_each_client_loads_its_own_files_while_they_say_the_same(shop, open_store):
    store = open_store()
    write_files(shop, {"AGENTS.md": "# Tests\n\nRun make.\n", "CLAUDE.md": "# Tone\n\nBe brief.\n"})
    store.add("Tests", "Run make.", kind="rule")
    store.add("Tone", "Be brief.", kind="rule")
    store.add("Builds", "Run make.", kind="rule")
    clients = ("codex", "claude-code", "gemini", None, "my-own-agent")
    assert [loaded(store, client) for client in clients] == [
        *({"Tests"}, {"Tone"}, set(), {"Tests", "Tone"}, set())
    ]
    write_files(shop, {"CLAUDE.md": "See @AGENTS.md.\n\n# Tone\n\nBe thorough.\n"})
    assert loaded(store, "claude-code") == {"Tests"}
    (shop / "AGENTS.md").unlink()
    assert loaded(store, "claude-code") == set()


def test_published_rules_count_until_they_change(shop, open_store):
    store = open_store()
    store.add("Ask @ada", "## Why\n\nShe wrote <!-- it -->.\n\n- Always\n\n## Example", kind="rule")
    store.add("Lint first", kind="rule")
    publish(plan_publication(store))
    assert loaded(store, "codex", whole=True) == {"Ask @ada", "Lint first"}
    store.edit("Lint first", body="And last.")
    assert loaded(store, "codex") == {"Ask @ada"}


def test_of_claude_codes_memory_only_what_its_index_names(shop, open_store, home, monkeypatch):
    folder = home / ".claude/projects" / re.sub(r"\W|_", "-", str(shop)) / "memory"
    files = {"MEMORY.md": "# Index\n- [a](a.md)\n- [c](c.md)"}
    write_files(folder, files | {f"{name}.md": f"# {name}\n\nOn {name}." for name in "abc"})
    store = open_store()
    import_path(store, folder)
    write_files(folder, {"c.md": "# c\n\nSomething else."})
    assert loaded(store, "claude-code") == {"Index", "a"}
    assert loaded(store, "claude-code", whole=True) == {"Index"}
    assert loaded(store, "codex") == set()
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
    assert loaded(store, "claude-code") == set()


def test_claude_code_finds_a_folders_skills_by_itself(shop, open_store):
    store = open_store()
    skill = "---\nname: copy\ndescription: To copy assets\n---\n# Copy\n\nCall the tool.\n"
    write_files(shop, {"game/.claude/skills/copy/SKILL.md": skill})
    approve(store, import_path(store, shop).proposal)
    assert loaded(store, "claude-code") == {"Copy"}
    assert loaded(store, "codex") == set()
    (shop / "game/.claude/skills/copy/SKILL.md").unlink()
    assert loaded(store, "claude-code") == set()


def test_codex_reads_an_override_in_place_of_agents_md_and_32_kib_in_all(shop, open_store):
    store = open_store()
    for title in ("Top", "Inner"):
        store.add(title, kind="rule")
    write_files(shop, {"AGENTS.md": "Top\n", "api/AGENTS.md": "ü" * 9000 + "\nInner\n"})
    inside = open_store(folder=shop / "api")
    assert loaded(inside, "codex") == {"Top", "Inner"}
    write_files(shop, {"AGENTS.md": "Top\n" + "ü" * 9000})
    assert loaded(inside, "codex") == {"Top"}
    write_files(shop, {"AGENTS.override.md": "Mine\n"})
    assert loaded(inside, "codex") == {"Inner"}


@pytest.mark.parametrize("own", ["CLAUDE.md", "CLAUDE.local.md", "../CLAUDE.md"])
def test_claude_code_reads_agents_md_only_without_a_file_of_its_own(shop, open_store, own):
    store = open_store()
    store.add("Lint first", kind="rule")
    write_files(shop, {"AGENTS.md": "Lint first\n", "../.claude/CLAUDE.md": "For every project."})
    assert loaded(store, "claude-code") == {"Lint first"}
    write_files(shop, {own: ""})
    assert loaded(store, "claude-code") == set()


def test_a_note_from_an_instruction_file_is_not_told_to_the_client_that_loads_it(shop, open_store):
    store = open_store()
    write_files(shop, {"CLAUDE.md": "## Layout\n\nThe till is in the first folder.\n"})
    import_path(store, shop)
    assert (loaded(store, "claude-code"), loaded(store, "codex")) == ({"Layout"}, set())
