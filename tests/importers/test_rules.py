"""Rule folders, nested instructions and skills come in with their scope."""

import pytest

from memkit.importers.importing import import_path
from memkit.proposals.find import list_proposals
from tests.support.importing import bring, by_title, reasons, results, source
from tests.support.room import make_repository


@pytest.fixture
def shop(home):
    return make_repository(home / "shop")


def proposed(store):
    revisions = (new for one in list_proposals(store) for _, new in one.revisions)
    return {entry.title: entry for entry in revisions if entry.kind != "proposal"}


@pytest.mark.parametrize(
    ("name", "header", "paths"),
    [
        (".claude/rules/a.md", 'paths:\n  - "src/*.{ts,tsx}"', ["src/*.ts", "src/*.tsx"]),
        (".claude/rules/deep/a.md", "paths:\n  - **/*.py\n  - *.pyi", ["**/*.py", "*.pyi"]),
        (".Claude/Rules/A.MD", "Paths: ./src/**", ["src/**"]),
        (".cursor/rules/a.mdc", "globs: *.ts, *.{js,jsx}", ["*.ts", "*.js", "*.jsx"]),
        (".cursor/rules/a.mdc", "globs: [*.ts, 'a/**']", ["*.ts", "a/**"]),
        (".cursor/rules/a.mdc", 'globs: "*.ts", "*.js"', ["*.ts", "*.js"]),
        (".cursor/rules/a.mdc", "globs: {a,b}/**", ["a/**", "b/**"]),
        (".cursor/rules/a.mdc", "description:\nglobs: *.ts\nalwaysApply: true", []),
        ("web/.cursor/rules/a.mdc", "globs: *.ts,lib/**", ["web/**/*.ts", "web/lib/**"]),
        ("web/.cursor/rules/a.mdc", "alwaysApply: true", ["web/**"]),
        (".github/instructions/a.instructions.md", "applyTo: 'a/**,*.go'", ["a/**", "*.go"]),
        (".github/instructions/a.instructions.md", "applyTo: '**'", []),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: **/*.rs", ["**/*.rs"]),
        (".agents/rules/a.md", "trigger: always_on\nglobs: *.rs", []),
        (".clinerules/a.md", "paths: [docs/**]", ["docs/**"]),
        ("app/[id]/agents.md", "", ["app/\\[id\\]/**"]),
        ("Claude.md", "", []),
        (".github/copilot-instructions.md", "", []),
    ],
)
def test_each_clients_scope_becomes_paths(store, shop, name, header, paths):
    report = bring(store, shop, {name: f"---\n{header}\n---\n# Casts\n\nAvoid them."})
    [rule] = proposed(store).values()
    assert (rule.kind, rule.paths, rule.project, report.commit) == ("rule", paths, "shop", None)


def test_a_file_is_the_same_entry_however_it_is_reached(store, shop):
    files = {"web/AGENTS.md": "# Tests\n\nMock it.", "web/.cursor/rules/a.mdc": "Avoid casts."}
    bring(store, shop, files)
    assert set(proposed(store)) == {"Tests (web/)", "A"}
    for path in ("web", "web/.cursor", "web/.cursor/rules", *files):
        outcomes = set(results(import_path(store, shop / path)).values())
        assert outcomes - {"skipped"} == {"unchanged"}


def test_what_is_not_for_agents_is_left(store, shop):
    files = {
        ".gitignore": "build\nCLAUDE.local.md\n",
        "CLAUDE.local.md": "Call me Ada.",
        "build/AGENTS.md": "Built.",
        "node_modules/x/AGENTS.md": "Theirs.",
        "docs/agents.md": "A page.",
        "docs/setup.md": "Another.",
    }
    bring(store, shop, files)
    assert list(proposed(store)) == ["Call me Ada"]


def test_copies_for_several_clients_are_one_rule(store, shop):
    files = {
        ".claude/rules/a.md": "---\npaths: [a/**]\n---\nSame.",
        ".cursor/rules/a.mdc": "---\nglobs: b/**\nenforce: block\n---\nSame.",
        ".cursor/rules/b.mdc": "---\nglobs: b/**\nenforce: block\n---\nOther.",
        ".cursor/rules/c.mdc": "---\nglobs: *.{ts\n---\nThird.",
    }
    report = bring(store, shop, files)
    assert proposed(store)["A"].paths == ["a/**", "b/**"]
    assert (proposed(store)["B"].enforce, len(proposed(store))) == (None, 2)
    assert "braces" in reasons(report)[".cursor/rules/c.mdc"]


def test_skills_and_rules_that_are_loaded_on_request(store, shop, home):
    skill = "---\nname: cut-release\ndescription: A version is due\n---\nTag it."
    asked = "---\ndescription: For SQL\nglobs:\nalwaysApply: false\n---\nUse joins."
    files = {".claude/skills/cut/skill.md": skill, ".claude/skills/cut/notes.md": "More"}
    bring(store, shop, files | {".cursor/rules/sql.mdc": asked})
    bring(store, home / "mine", {"b/SKILL.md": skill.replace("cut-", "plan-"), "b/x.md": "More"})
    assert {title: (e.kind, e.applies_when) for title, e in proposed(store).items()} == {
        "Cut release": ("skill", "A version is due"),
        "Plan release": ("skill", "A version is due"),
        "Sql": ("skill", "For SQL"),
    }
    assert by_title(store) == {}


def test_a_heading_that_names_the_file_is_no_title(store, home):
    preface = (
        "This file provides guidance to Claude Code when working with code in this repository."
    )
    files = {"CLAUDE.md": f"# CLAUDE.md\n\n{preface}\n\n- **Use pnpm.** Not npm.\n\n## Tests\nAll."}
    bring(store, home / "p", files)
    assert set(proposed(store)) == {"Tests", "Use pnpm"}


def test_a_users_own_rules_are_global(store, run, shop, home, monkeypatch):
    source(home, {".claude/rules/tone.md": "Be plain."})
    monkeypatch.chdir(shop)
    assert run.json("import", "--yes")["projects"] == ["global"]


def test_what_a_memory_holds_important_stays_so(store, home):
    index = (
        "# Memory\n\n## CRITICAL RULES (always)\n- Never push to main.\n\n"
        "## Team (rules not in the plan)\n- [a](a.md) — CRITICAL\n- [b](b.md)\n"
    )
    note = "---\nname: feedback_{}\ndescription: {}\ntype: feedback\n---\nText".format
    long = "Before a merge, " + "read both sides, " * 6
    files = {
        "MEMORY.md": index,
        "a.md": note("a", "Ask first"),
        "b.md": note("keep_both", long),
        "c.md": note("c", "CRITICAL — never say flaky. Bisect."),
        "d.md": note("d", "Critical CSS is inlined"),
    }
    bring(store, home / "memory", files)
    [rule] = proposed(store).values()
    assert (rule.kind, rule.severity, rule.body) == ("rule", "critical", "- Never push to main.")
    assert {title: (e.severity, e.applies_when) for title, e in by_title(store).items()} == {
        "Memory": ("standard", None),
        "Ask first": ("critical", None),
        "Keep both": ("standard", long.strip()),
        "CRITICAL — never say flaky. Bisect.": ("critical", None),
        "Critical CSS is inlined": ("standard", None),
    }
