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
        (".github/instructions/a.instructions.md", "applyTo: 'a/**,*.go'", ["a/**", "/*.go"]),
        (".cursor/rules/a.mdc", "globs:web/**\nalwaysApply:false", ["web/**"]),
        (".cursor/rules/a.mdc", "description: Casts\nglobs:*.ts,*.js", ["*.ts", "*.js"]),
        (".cursor/rules/a.mdc", "globs: *.{ts,js},!*.test.*", ["*.ts", "*.js", "!*.test.*"]),
        (".cursor/rules/a.mdc", "globs: !./a/gen/**,@(a|b)/**", ["a/**", "b/**", "!a/gen/**"]),
        (".cursor/rules/a.mdc", "globs: ./*.ts,(shop)/**", ["/*.ts", "(shop)/**"]),
        ("web/.cursor/rules/a.mdc", "globs: **,!gen/**", ["web/**", "!web/gen/**"]),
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


@pytest.mark.parametrize(("globs", "lost"), [("**,!gen/**", "!gen/**"), ("!(a)/**", "!(a)/**")])
def test_a_scope_that_paths_cannot_express_is_reported_and_kept(store, shop, globs, lost):
    report = bring(store, shop, {".cursor/rules/a.mdc": f"---\nglobs: '{globs}'\n---\nBe kind."})
    rule = proposed(store)["A"]
    assert (rule.kind, rule.paths, rule.fields["globs"]) == ("rule", [], globs)
    assert report.outcomes[0].notes == (f"paths cannot express {lost}, so it applies more widely",)


def test_an_exception_stays_with_its_own_copy(store, shop):
    rule = "---\nglobs: {}\n---\nSame.".format
    globs = {"a": "a/**,!*.md", "b": "b/**,!*.md", "c": "c/**"}
    bring(store, shop, {f".cursor/rules/{name}.mdc": rule(one) for name, one in globs.items()})
    paths = {title: entry.paths for title, entry in proposed(store).items()}
    assert paths == {"A": ["a/**", "b/**", "!*.md"], "C": ["c/**"]}


@pytest.mark.parametrize(
    ("name", "header", "kind"),
    [
        (".github/instructions/a.instructions.md", "description: Upgrades", "skill"),
        (".cursor/rules/a.mdc", "description: Upgrades", "skill"),
        (".cursor/rules/a.mdc", "globs:", "skill"),
        (".cursor/rules/a.mdc", "alwaysApply:true", "rule"),
        (".claude/rules/a.md", "description: Upgrades", "rule"),
    ],
)
def test_a_rule_is_always_on_only_if_its_client_has_it_so(store, shop, name, header, kind):
    bring(store, shop, {name: f"---\n{header}\n---\nGo slowly."})
    assert proposed(store)["A"].kind == kind


def test_the_first_of_several_sections_is_no_title(store, shop):
    files = {
        ".claude/rules/load-tests.md": "# Persona\n\nYou test.\n\n# Steps\n\nStart small.",
        ".claude/rules/b.md": "# Shell\n\nQuote it.\n\n```sh\n# A comment\n```",
    }
    bring(store, shop, files)
    assert set(proposed(store)) == {"Load tests", "Shell"}


def test_each_link_is_imported_once_or_named(store, shop, home):
    skill = "---\nname: {}\ndescription: Due\n---\nRun {}.".format
    files = {
        "common/guide.md": "# Style\n\nKeep it short.",
        "common/offline.md": "# Offline\n\nUse no network.",
        "common/tidy/SKILL.md": skill("tidy", "tidy"),
        ".agents/skills/cut/SKILL.md": skill("cut", "cut"),
        ".env": "Private.",
    }
    source(shop, files)
    source(home, {"mine/rule.md": "Mine."})
    links = {
        "CLAUDE.md": "common/guide.md",
        "GEMINI.md": "CLAUDE.md",
        ".claude/rules/offline.md": "../../common/offline.md",
        ".claude/rules/env.md": "../../.env",
        ".claude/rules/gone.md": "nowhere.md",
        ".claude/rules/round": ".",
        ".claude/skills/tidy": "../../common/tidy",
        ".cursor/skills": "../.agents/skills",
        ".cursor/rules": "../../mine",
    }
    for name, target in links.items():
        (shop / name).parent.mkdir(parents=True, exist_ok=True)
        (shop / name).symlink_to(target)
    said = reasons(import_path(store, shop))
    assert set(proposed(store)) == {"Style", "Offline", "Tidy", "Cut"}
    assert said["GEMINI.md"] == "the same as common/guide.md"
    assert said[".cursor/skills/cut/SKILL.md"] == "the same as .agents/skills/cut/SKILL.md"
    assert "not Markdown" in said[".claude/rules/env.md"]
    assert "not there" in said[".claude/rules/gone.md"]
    assert "out of the project" in said[".cursor/rules"]


def test_an_included_file_is_named(store, shop):
    report = bring(store, shop, {"CLAUDE.md": "Follow @docs/style.md and @AGENTS.md."})
    assert report.outcomes[0].notes == ("it includes docs/style.md, which is not imported with it",)


@pytest.mark.parametrize(
    ("section", "kind"),
    [
        ("## Kiosk\nThis repository holds the till. It never prints.", "note"),
        ("## Stack\n- Build tool: make\n- Test runner: pytest", "note"),
        ("## Layout\n- `save()` - Create a receipt", "note"),
        ("## Tests\n```sh\nmake test\n```", "note"),
        ("## Layout\nThe till is in `till/`. Keep it free of SQL.", "rule"),
        ("## Layout\n- `gen/`: never edit these", "rule"),
        ("## Money\nThe amounts must be whole cents.", "rule"),
        ("## Money\nFor a refund, ask the owner.", "rule"),
        ("## Before a commit\n```sh\nmake lint\n```", "rule"),
        ("## Conventions\nThe names are plural.", "rule"),
        ("## Geld\nBeträge immer in Cent speichern.", "rule"),
    ],
)
def test_a_section_that_only_describes_is_a_note(store, shop, section, kind):
    bring(store, shop, {"AGENTS.md": section})
    assert [entry.kind for entry in (proposed(store) | by_title(store)).values()] == [kind]


def test_a_long_section_is_cut_at_its_subsections(store, shop):
    history = "The till is old. " * 80
    text = f"## Till (v2)\n### History\n{history}\n### Before a commit\nLint.\n#### Why\nCI."
    bring(store, shop, {"CLAUDE.md": text})
    assert list(by_title(store)) == ["Till: History"]
    assert proposed(store)["Till: Before a commit"].body == "Lint.\n#### Why\nCI."


def test_what_several_clients_files_repeat_comes_once(store, shop):
    money = "Keep every amount in whole cents, and round once."
    files = {
        "CLAUDE.md": f"## Money\n{money}\n## Layout\nThe till is here.\n\nThe shop is there.\n"
        "## Style\nDo not:\n- shout\n- mumble\n\nUse tabs.",
        "GEMINI.md": f"## Amounts\n* **{money}**\n## Layout\nThe till is here.\n\nIt is gone.\n"
        "## Style\nDo not:\n- shout\n- whisper\n\nUse tabs.",
        "web/AGENTS.md": f"## Money\n{money}",
        ".claude/rules/money.md": money,
    }
    said = reasons(bring(store, shop, files))
    assert list(by_title(store)) == ["Layout"]
    rules = proposed(store)
    assert set(rules) == {"Money", "Money (web/)", "Style", "Style (more in GEMINI.md)"}
    assert rules["Style (more in GEMINI.md)"].body == "Do not:\n- whisper"
    assert said[".claude/rules/money.md"] == "the same as CLAUDE.md#money"
    assert said["GEMINI.md#layout"].startswith("another version of CLAUDE.md#layout")
