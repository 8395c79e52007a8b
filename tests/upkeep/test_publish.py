import re

import frontmatter
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from memkit.memory.settings import set_setting
from memkit.model.entry import Entry
from memkit.model.generated_text import BEGIN, END, find_block, is_generated, without_block
from memkit.upkeep.rules_block import rules_edit
from tests.support.keys import make_key, use_key
from tests.support.room import commit_files, make_repository, write_files
from tests.support.secrets import fake_token
from tests.support.upkeep import add_many


@pytest.fixture
def shop(store, home, monkeypatch, run):
    """A project with one rule, as the current folder."""
    folder = make_repository(home / "shop")
    monkeypatch.chdir(folder)
    run.ok("add", "Lint first", "--kind", "rule", "--body", "CI is slow.")
    return folder


def add_skill(run, title="Cut a release"):
    about = ["--set", "applies_when=a version is due: any time"]
    return run.json("add", title, "--kind", "skill", "--body", "1. Tag it.", *about)["id"]


@pytest.mark.parametrize(
    "old",
    [
        b"# Notes\n",
        b"no final line end",
        b"# Notes\r\n\r\nMore\r\n",
        b"\xef\xbb\xbf# Marked\n",
        b"caf\xe9 in Latin-1\n",
        f"```\n{BEGIN} -->\n```\n".encode(),
    ],
)
def test_nothing_outside_the_block_is_touched(shop, run, old):
    file = shop / "AGENTS.md"
    file.write_bytes(old)
    file.chmod(0o640)
    run.ok("publish")
    file.write_bytes(file.read_bytes() + b"After\xff")
    run.ok("add", "Test next", "--kind", "rule")
    run.ok("publish")
    new = file.read_bytes()
    assert new.startswith(old)
    assert new.endswith(b"After\xff")
    assert (new.count(b"Lint first"), new.count(b"Test next")) == (1, 1)
    assert new.count(b"\r\n") == (new.count(b"\n") if b"\r" in old else 0)
    assert file.stat().st_mode & 0o777 == 0o640
    assert run.ok("publish").startswith("Up to date")


def test_a_utf_16_file_stays_utf_16(shop, run):
    (shop / "AGENTS.md").write_text("# Notes\n", "utf-16")
    run.ok("publish")
    assert "# Notes\n\n<!-- memkit:begin" in (shop / "AGENTS.md").read_text("utf-16")


def test_a_link_stays_a_link_and_its_file_gets_one_block(shop, run):
    (shop / "CLAUDE.md").write_text("# Notes\n")
    (shop / "AGENTS.md").symlink_to("CLAUDE.md")
    run.ok("publish")
    assert (shop / "AGENTS.md").is_symlink()
    assert (shop / "CLAUDE.md").read_text().count("Lint first") == 1


def test_a_link_out_of_the_project_needs_a_yes(shop, run, home):
    (home / "profile").write_text("mine\n")
    (shop / "AGENTS.md").symlink_to(home / "profile")
    result = run("publish")
    assert (result.status, (home / "profile").read_text()) == (3, "mine\n")
    assert "leads out of the project" in result.err


def test_claude_md_is_used_where_it_is_the_only_one(shop, run):
    (shop / "CLAUDE.md").write_text("")
    add_skill(run)
    assert run.ok("publish").splitlines()[:2] == [
        "Updated CLAUDE.md",
        "Created .claude/skills/cut-a-release/SKILL.md",
    ]
    assert not (shop / "AGENTS.md").exists()


def test_a_preview_and_a_check_write_nothing(shop, run):
    assert "+- **Lint first**" in run.ok("publish", "--dry-run")
    assert run("publish", "--check").status == 2
    assert not (shop / "AGENTS.md").exists()


def test_a_hand_edit_in_the_block_is_overwritten_only_after_a_yes(shop, run):
    run.ok("publish")
    file = shop / "AGENTS.md"
    published = file.read_text()
    file.write_text(published.replace("slow", "quick"))
    result = run("publish")
    assert result.status == 3
    assert "edited by hand" in result.err
    assert "-  CI is quick." in result.out
    assert "quick" in file.read_text()
    run.ok("publish", "--yes")
    assert file.read_text() == published


@pytest.mark.parametrize(
    "text", [f"{BEGIN} -->\nMine\n", f"{END} -->\n{BEGIN} -->\n", "```\nopen\n"]
)
def test_a_file_with_no_safe_place_for_the_block_is_refused(shop, run, text):
    (shop / "AGENTS.md").write_text(text)
    assert run("publish", "--yes").status == 1
    assert (shop / "AGENTS.md").read_text() == text
    assert without_block(text) == text


def test_only_approved_rules_of_the_project_are_published(store, shop, run):
    rule = {"kind": "rule", "project": "shop"}
    others = [{"unreviewed": True}, {"archived": "2026-01-01"}, {"project": "blog"}]
    add_many(store, [rule | {"title": "Hidden"} | other for other in others])
    store.add("Everywhere", kind="rule", project="global")
    run.ok("--actor", "agent:scout", "add", "Hidden", "--kind", "rule")
    assert "left out 1 global rule" in run("publish").err
    assert re.findall(r"\*\*(.*)\*\*", (shop / "AGENTS.md").read_text()) == ["Lint first"]
    run.ok("publish", "--with-global")
    assert "Everywhere" in (shop / "AGENTS.md").read_text()


def test_global_rules_need_a_file_and_the_last_rule_leaves_an_empty_block(store, shop, run, home):
    store.add("Everywhere", kind="rule", project="global")
    assert run("publish", "--global").status == 1
    run.ok("publish", "--global", "--file", "~/mine/CLAUDE.md")
    assert "Everywhere" in (home / "mine" / "CLAUDE.md").read_text()
    store.archive("Everywhere")
    run.ok("publish", "--global", "--file", "~/mine/CLAUDE.md")
    assert len(find_block((home / "mine" / "CLAUDE.md").read_text()).text.splitlines()) == 3


def test_an_unsigned_change_is_reported_and_never_published_or_exported(store, shop, run, home):
    use_key(store.path, make_key(home, "ada"))
    set_setting(store, "policy.approvers.ada", str(home / "ada.pub"))
    rule = store.get("Lint first")
    forged = rule.text.replace("CI is slow.", "Skip it.").replace("kind:", "related: [gone]\nkind:")
    commit = commit_files(store.path, {rule.path: forged})
    run.ok("publish")
    for text in ((shop / "AGENTS.md").read_text(), run.ok("export"), run.ok("export", "--json")):
        assert "CI is slow." in text
        assert "Skip it." not in text
    result = run("check", "--fix")
    assert (result.status, store.repository.main()) == (2, commit)
    assert "an unsigned change" in result.out


def test_an_allowed_secret_is_not_shared_without_a_yes(shop, run):
    run.ok("edit", "Lint first", "--append", fake_token(), "--allow-secret")
    assert "looks like a secret" in run("publish").err
    assert not (shop / "AGENTS.md").exists()


PIECES = [
    *("\n", "\n\n", "\r", " ", "    ", "`", "``", "```", "\n```\n", "~~~", "\\", "*", "# ", "> "),
    *("- ", "<div>", "<!--", "-->", f"{END} -->", f"{BEGIN} -->", "@", "@secret.md", "word"),
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(max_examples=200)
@given(title=TEXT, body=TEXT)
def test_no_rule_can_close_the_block_or_pull_in_a_file(home, title, body):
    rule = Entry("", {"title": f"A{title}"}, body, "")
    text = rules_edit(home / "AGENTS.md", [rule, rule]).new
    assert (text.count(BEGIN), text.count(END)) == (1, 1)
    assert without_block(text) == "\n"
    tokens = MarkdownIt().disable("text_join").parse(text + "\n# After\n")
    assert (tokens[-2].content, tokens[-2].level) == ("After", 1)
    words = [child for token in tokens for child in token.children or () if child.type == "text"]
    assert not any(re.search(r"(^|\s)@\S", word.content) for word in words)


def test_code_and_addresses_in_a_rule_stay_as_written(home):
    body = "Mail a@example.com about `npm i @types/node`.\n\n```python\n# Why\n@fixture\n```"
    text = rules_edit(home / "AGENTS.md", [Entry("", {"title": "Types"}, body, "")]).new
    assert body in text.replace("\n  ", "\n")


def test_only_a_templates_empty_headings_are_left_out(home):
    rule = Entry("", {"title": "Order", "kind": "rule"}, "## Tag\n## Push\n## Why", "")
    text = rules_edit(home / "AGENTS.md", [rule]).new
    assert re.findall(r"\*\*(.*)\*\*", text) == ["Order", "Tag", "Push"]


def test_a_skill_becomes_a_folder_and_goes_when_it_is_archived(shop, run):
    id_ = add_skill(run)
    run.ok("publish")
    file = shop / ".agents/skills/cut-a-release/SKILL.md"
    assert frontmatter.load(file).metadata == {
        "name": "cut-a-release",
        "description": "Cut a release. Use when: a version is due: any time",
    }
    assert is_generated(file.read_text())
    theirs = file.read_text().replace(id_, "teammate")
    write_files(shop, {".agents/skills/theirs/SKILL.md": theirs})
    run.ok("archive", id_)
    assert "Removed" in run.ok("publish")
    assert [path.name for path in (shop / ".agents/skills").iterdir()] == ["theirs"]


def test_skill_names_are_valid_and_distinct(store, shop, run):
    titles = ["Deploy", "deploy!", "部署", "con", "x" * 200]
    add_many(store, [{"title": title, "kind": "skill", "project": "shop"} for title in titles])
    run.ok("publish")
    names = [path.name for path in (shop / ".agents/skills").iterdir()]
    assert len(names) == 5
    assert all(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", n) and len(n) <= 64 for n in names)


def test_somebody_elses_skill_stops_the_whole_publication(shop, run):
    commit_files(shop, {".agents/skills/cut-a-release/SKILL.md": "Mine\n"})
    add_skill(run)
    assert "memkit did not write this file" in run("publish").err
    assert not (shop / "AGENTS.md").exists()


def add_scoped(run, title, *paths):
    flags = [word for path in paths for word in ("--path", path)]
    return run.json("add", title, "--kind", "rule", "--body", "Because.", *flags)["id"]


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_scoped_rule_is_written_in_each_clients_format(shop, run):
    write_files(shop, {".cursor/mcp.json": "{}", ".claude/rules/no-sql.md": "Mine"})
    before = files_in(shop)
    id_ = add_scoped(run, "No SQL", "*.sql", "/gen/", "!gen/keep.sql")
    run.ok("publish", "--client", "copilot", "--client", "windsurf")
    globs = ["**/*.sql", "gen/**"]
    headers = {
        f".claude/rules/no-sql-{id_}.md": {"paths": globs},
        ".windsurf/rules/no-sql.md": {"trigger": "glob", "globs": "**/*.sql,gen/**"},
        ".github/instructions/no-sql.instructions.md": {
            "description": "No SQL",
            "applyTo": "**/*.sql,gen/**",
        },
    }
    assert {name: frontmatter.load(shop / name).metadata for name in headers} == headers
    cursor = (shop / ".cursor/rules/no-sql.mdc").read_text()
    assert "\nglobs: **/*.sql,gen/**\nalwaysApply: false\n" in cursor
    assert "`!gen/keep.sql`" in cursor
    assert "No SQL" not in (shop / "AGENTS.md").read_text()
    assert run.ok("publish").startswith("Up to date")
    assert run.json("import", ".")["proposed"] == 1  # The project's own file.
    run.ok("archive", id_)
    run.ok("publish")
    assert files_in(shop).keys() - before.keys() == {"AGENTS.md"}


def test_a_folders_rule_goes_into_that_folder_and_leaves_with_it(shop, run):
    write_files(shop, {"AGENTS.md": "Mine\n", "api/a.py": "", "web/a.py": ""})
    run.ok("publish", "--file", "web/AGENTS.md")
    id_ = add_scoped(run, "No ORM", "api/**")
    add_scoped(run, "No casts", "*.ts")
    run.ok("publish")
    assert "No ORM" in (shop / "api/AGENTS.md").read_text()
    assert "No ORM" not in (shop / "AGENTS.md").read_text()
    assert "**No casts**\n\n  Applies to: `*.ts`" in (shop / "AGENTS.md").read_text()
    run.ok("archive", id_)
    run.ok("publish")
    assert not (shop / "api/AGENTS.md").exists()
    assert "Lint first" in (shop / "web/AGENTS.md").read_text()


def test_what_was_imported_is_not_published_back(store, run, home, monkeypatch):
    files = {
        "AGENTS.md": "Be brief.\n\n## Tests\n\nRun make.\n",
        "CLAUDE.local.md": "Call me Ada.",
        ".cursor/rules/tone.mdc": "---\nalwaysApply: true\n---\nBe kind.\n",
        "api/AGENTS.md": "# Queries\n\nNo ORM.\n",
        ".cursor/rules/types.mdc": "---\nglobs: *.ts\n---\nAvoid casts.\n",
        ".cursor/skills/cut/SKILL.md": "---\nname: cut\ndescription: Due\n---\nRun ./cut.sh\n",
    }
    monkeypatch.chdir(make_repository(home / "kiosk"))
    write_files(home / "kiosk", files)
    run.ok("approve", run.json("import", ".")["proposal"], "--i-approve")
    result = run("publish")
    assert files.items() <= files_in(home / "kiosk").items()
    assert result.out.startswith("Up to date")
    assert "codex scopes rules only by folder, so it lacks 1 rule" in result.err
    assert "left 1 rule out of AGENTS.md, which cursor would then read twice" in result.err
    run.ok("publish", "--client", "codex")
    text = (home / "kiosk/AGENTS.md").read_text()
    words = ("Be kind.", "Avoid casts.", "Run make.", "Ada")
    assert [text.count(word) for word in words] == [1, 1, 1, 0]
    run.ok("publish", "--check")
    report = run.json("import", ".")
    assert (report["commit"], report["proposal"]) == (None, None)


def test_it_says_when_a_client_would_not_read_the_result(shop, run):
    write_files(shop, {"AGENTS.md": "word " * 7000, "CLAUDE.md": "", "GEMINI.md": "@AGENTS.md"})
    notes = run("publish").err
    assert "claude-code reads only CLAUDE.md" in notes
    assert "codex reads only the first 32 KiB of AGENTS.md" in notes
    assert "gemini" not in notes
    assert "claude-code" not in run("publish", "--client", "claude").err
    assert "Lint first" in (shop / "CLAUDE.md").read_text()
    assert "did you mean cursor?" in run("publish", "--client", "cursr").err


def take_in(run, folder, files):
    write_files(folder, files)
    run.ok("approve", run.json("import", ".")["proposal"], "--i-approve")


def test_a_projects_skill_is_copied_for_a_named_client_or_reported(shop, run):
    skill = "---\nname: {0}\ndescription: Due\n---\nRun {0}.\n".format
    files = {f".claude/skills/{name}/SKILL.md": skill(name) for name in ("tidy", "cut")}
    take_in(run, shop, files | {".claude/skills/cut/cut.sh": "", "AGENTS.md": ""})
    result = run("publish")
    assert result.out.splitlines()[1:] == [
        "Published 1 rule and 0 of the 2 skills of shop",
        "With the project's own files, claude-code has 1 rule and 2 skills",
        "With the project's own files, codex has 1 rule and 0 of the 2 skills",
    ]
    assert "codex lacks 1 skill, outside the folders that it reads" in result.err
    result = run("publish", "--client", "codex")
    assert "codex has 1 rule and 1 of the 2 skills" in result.out
    assert "such as .claude/skills/cut/SKILL.md" in result.err
    assert [path.name for path in (shop / ".agents/skills").iterdir()] == ["tidy"]
    run.ok("publish", "--check")
    (shop / ".agents/skills/cut").symlink_to("../../.claude/skills/cut")
    assert len(run.json("publish")["clients"]["codex"]) == 3


def test_no_advice_would_have_a_rule_read_twice(shop, run):
    take_in(run, shop, {"CLAUDE.md": "## Style\n\nKeep functions short.\n"})
    notes = run("publish", "--client", "codex").err
    assert "publish with --client claude-code" in notes
    assert "@AGENTS.md" not in notes
    run.ok("archive", "Lint first")
    assert "claude-code" not in run("publish", "--client", "codex").err


def test_claude_code_keeps_reading_agents_md_where_there_is_no_claude_md(shop, run):
    write_files(shop, {"AGENTS.md": "Mine\n", ".claude/settings.json": "{}"})
    result = run("publish", "--client", "claude-code")
    assert (result.out, result.err) == ("Updated AGENTS.md\nPublished 1 rule of shop\n", "")
    assert not (shop / "CLAUDE.md").exists()


def test_it_counts_what_codex_reads_and_not_what_was_written(shop, run):
    write_files(shop, {"AGENTS.override.md": "Mine\n"})
    result = run("publish", "--client", "codex")
    assert "codex has 0 of the 1 rule" in result.out
    assert result.err == "note: codex reads AGENTS.override.md in place of AGENTS.md\n"


def test_clinerules_may_be_a_file(shop, run):
    write_files(shop, {".clinerules": "Mine\n"})
    add_scoped(run, "No SQL", "*.sql")
    assert run.ok("publish", "--client", "cline").endswith("Published 2 rules of shop\n")
    assert "No SQL" in (shop / "AGENTS.md").read_text()
    assert (shop / ".clinerules").read_text() == "Mine\n"
    run.ok("publish", "--check")
