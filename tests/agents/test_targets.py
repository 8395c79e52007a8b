"""A call is judged by the repository and the file that it acts on, however it names them."""

import json
import os
import unicodedata

import pytest

from memkit.calls.targets import ToolCall
from memkit.recall.quick import Quick
from tests.support.agent_client import Sitting
from tests.support.room import git, make_repository, write_files


@pytest.fixture
def denied(run, shop):
    """Each call is sent twice, since the second is answered without opening the store."""

    def denied(command=None, *, folder=shop.folder, client="claude-code", tool="Bash", **given):
        arguments = given | ({"command": command} if command else {})
        sitting = Sitting(run, folder, client=client)
        replies = [sitting.send("before-tool", tool_name=tool, tool_input=arguments) for _ in "12"]
        [is_denied] = {'"deny"' in json.dumps(reply) for reply in replies}
        return is_denied

    return denied


@pytest.fixture
def protect(shop):
    def protect(*paths, commands=()):
        shop.add("House rule", "Ask.", kind="rule", paths=paths, commands=commands, enforce="block")

    return protect


def test_each_repository_has_its_own_rules_from_any_folder(denied, protect, shop, home):
    protect("gen/**", commands=["npm install"])
    blog, name = home / "blog", shop.folder.name
    make_repository(blog)
    assert not denied("cd ../blog && npm install")
    assert not denied("npm install --prefix ../blog")
    assert not denied("touch ../blog/gen/a.ts")
    assert denied("cd .. && npm install")
    assert not denied("npm install", folder=home)
    for folder, way in ((home, name), (blog, f"../{name}")):
        assert denied(f"cd {way} && npm i", folder=folder)
        assert denied(f"echo $(cd {way} && npm i)", folder=folder)
        assert denied(folder=folder, tool="Write", file_path=f"{shop.folder}/gen/a.ts")


def test_a_file_is_protected_in_every_worktree(denied, protect, shop, home):
    protect("/gen/**", "/.claude/**")
    inner, outer = shop.folder / ".claude/worktrees/topic", home / "fix"
    for worktree in (inner, outer):
        git(shop.folder, "worktree", "add", "--quiet", str(worktree))
        assert denied(f"touch {worktree}/gen/a.ts")
        assert denied(f"touch {shop.folder}/gen/a.ts", folder=worktree)
        assert not denied(f"touch {worktree}/src/a.ts")


def test_a_repository_within_the_project_is_part_of_it(denied, protect, shop):
    protect("vendor/**")
    make_repository(shop.folder / "vendor/lib")
    assert denied("touch vendor/lib/a.c")


def test_the_team_option_reads_no_other_repository(run, shop, home):
    rule = "---\nkind: rule\ncommands: [make]\nenforce: block\n---\n# No make\n"
    for folder in (make_repository(home / "blog"), shop.folder):
        write_files(folder, {".memkit/rule/make.md": rule})
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "--message=Rule")
    sitting = Sitting(run, shop.folder, shared=True)

    def answer(line):
        return sitting.send("before-tool", tool_name="Bash", tool_input={"command": line})

    assert answer("make")
    assert not answer("cd ../blog && make")


@pytest.mark.parametrize(
    ("client", "tool", "key"),
    [
        ("gemini", "run_shell_command", "dir_path"),
        ("opencode", "bash", "workdir"),
        ("cursor", "Shell", "working_directory"),
    ],
)
def test_names_count_from_the_folder_that_a_shell_tool_is_given(denied, protect, client, tool, key):
    protect("/gen/**")
    assert denied("touch a.txt", client=client, tool=tool, **{key: "gen"})
    assert not denied("touch gen/a.txt", client=client, tool=tool, **{key: "web"})


@pytest.mark.parametrize(
    ("call", "is_denied"),
    [
        ({"type": "function_call", "arguments": '{"cmd": "touch a", "workdir": "gen"}'}, True),
        ({"type": "custom_tool_call", "input": "exec({cmd: 'touch a', workdir: 'gen'})"}, True),
        (
            {"type": "custom_tool_call", "input": "e({cmd: 'ls', workdir: 'gen'}, {cmd: 'x'})"},
            False,
        ),
    ],
)
def test_codex_has_that_folder_in_its_transcript(run, protect, shop, home, call, is_denied):
    protect("/gen/**")
    (home / "rollout").write_text(json.dumps({"type": "response_item", "payload": call}) + "\n")
    codex = Sitting(run, shop.folder, client="codex", transcript_path=str(home / "rollout"))
    reply = codex.send("before-tool", tool_name="Bash", tool_input={"command": "touch a"})
    assert bool(reply) == is_denied


def test_a_monitor_runs_a_command(denied, protect):
    protect(commands=["make deploy"])
    assert denied("make deploy | tail", tool="Monitor")


def test_globs_folders_and_copies_reach_the_files_in_them(denied, protect, shop, monkeypatch):
    protect("db/steps/*.sql", "*.lock")
    files = ["db/steps/1.sql", "new/steps/2.sql", "new/a.txt", "node_modules/x/yarn.lock"]
    write_files(shop.folder, dict.fromkeys(files, ""))
    monkeypatch.setenv("STEPS", "db/steps")
    stopped = """rm db/steps/*; rm -r db; mv db old; rm -rf ./*; git rm -r db; sed -i s/a/b/ db/*/*
        find . -name '1.*' -delete; cp new/steps/2.sql db/steps; cp new/steps/* db/steps/
        cp -r new/. db; cp -r new/steps db; rm $STEPS/1.sql; cd "$STEPS" && touch 3.sql"""
    passed = """rm -r new; cp -r db backup; cp new/a.txt db/steps; rm db/steps/*.txt
        rm -rf node_modules; find . -name '*.pyc' -delete; cat db/steps/*; cp -r new/. ."""
    lines = [line for text in (stopped, passed) for line in text.replace("\n", ";").split(";")]
    assert [line for line in lines if denied(line)] == stopped.replace("\n", ";").split(";")


def test_a_link_is_known_by_its_own_name_and_by_what_it_leads_to(denied, protect, shop, home):
    protect(".env", "/gen/**", "AGENTS.md")
    write_files(home, {"shared.env": "", "built/a.ts": ""})
    write_files(shop.folder, {"AGENTS.md": ""})
    for name, to in {".env": "../shared.env", "gen": "../built", "CLAUDE.md": "AGENTS.md"}.items():
        (shop.folder / name).symlink_to(to)
    (home / "work").symlink_to(shop.folder)
    for name in (".env", "gen/a.ts", "CLAUDE.md", "../work/.env", "../work/gen/a.ts"):
        assert denied(tool="Write", file_path=name), name
    assert not denied("rm CLAUDE.md")


@pytest.mark.parametrize(("rule", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_accent_matches_in_either_form(denied, protect, rule, typed):
    protect(unicodedata.normalize(rule, "résumés/**"))
    assert denied(tool="Write", file_path=unicodedata.normalize(typed, "résumés/a.md"))


def test_letter_case_counts_only_where_the_disk_minds_it(denied, protect, shop):
    protect("gen/**", "*.md", "!README.md", "Makefile")
    write_files(shop.folder, {"Makefile": "", "README.md": ""})
    lines = ["touch Gen/a.ts", "touch makefile", "touch NOTES.MD", "touch README.md"]
    if not os.path.exists(shop.folder / ".GIT"):
        assert not any(map(denied, lines))
        (shop.folder / ".GIT").symlink_to(".git")  # It is how such a disk is known.
    assert list(map(denied, lines)) == [True, True, True, False]


def test_a_write_to_the_store_leaves_other_calls_quick(denied, shop):
    def is_quiet(line):
        return Quick(None).is_quiet(ToolCall(str(shop.folder), line))

    shop.add("The first note")
    denied("ls")
    shop.add("No deploys", kind="rule", commands=["make deploy"], enforce="block")
    assert (is_quiet("ls"), is_quiet("make deploy")) == (True, False)
