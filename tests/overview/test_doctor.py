import json
import os
import re
import shutil

import pytest

from memkit.clients import connectable_clients
from memkit.repo import journal
from tests.support.room import commit_files, git, make_repository, write_files


def complaints(run, check):
    findings = [f for f in json.loads(run("doctor", "--json").out) if f["level"] != "ok"]
    assert all(finding["fix"] for finding in findings)
    return [f"{f['level']}: {f['message']}; {f['fix']}" for f in findings if f["check"] == check]


def test_a_fresh_machine_is_told_how_to_start_and_is_left_as_it_is(run, home):
    out = run.ok("doctor")
    assert "memkit add" in out
    assert "memkit setup AGENT" in out
    assert list(home.iterdir()) == []


def test_a_sound_set_up_has_only_good_news(run, store, home, monkeypatch):
    git(home, "init", "--quiet", "--bare", "remote.git")
    run.ok("sync", "--remote", home / "remote.git")
    monkeypatch.chdir(make_repository(home / "shop"))
    for client in connectable_clients():
        run.ok("setup", client, "--yes")
        run.ok("setup", client, "--here", "--yes")
    trust_codex_hooks(home, home, home / "shop")
    write_files(home, {".gemini/trustedFolders.json": json.dumps({str(home): "TRUST_FOLDER"})})
    findings = run.json("doctor")
    assert {finding["level"] for finding in findings} == {"ok"}
    assert [finding["message"] for finding in findings if finding["check"] == "codex"] == [
        "set up for this user",
        "set up for this project",
        "no hook has run yet",
    ]


def trust_codex_hooks(home, *folders):
    keys = [
        f"{folder}/.codex/hooks.json:{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:0:0"
        for folder in folders
        for event in json.loads((folder / ".codex/hooks.json").read_text())["hooks"]
    ]
    with (home / ".codex/config.toml").open("a") as file:
        file.writelines(f'\n[hooks.state."{key}"]\ntrusted_hash = "sha256:1"\n' for key in keys)


def test_codex_has_to_trust_the_hooks_and_removing_takes_that_back(run, store, home):
    run.ok("setup", "codex", "--yes")
    assert "untrusted" in complaints(run, "codex")[0]
    assert "set up for" not in run.ok("doctor")
    trust_codex_hooks(home, home)
    assert complaints(run, "codex") == []
    run.ok("setup", "codex", "--remove", "--yes")
    assert [path.name for path in home.iterdir()] == [".memkit"]


@pytest.mark.parametrize(
    ("client", "name", "settings", "expected"),
    [
        ("claude-code", ".claude/settings.json", {"disableAllHooks": True}, "hooks are disabled"),
        ("claude-code", "shop/.claude/settings.local.json", {"disableAllHooks": True}, "disabled"),
        ("copilot", "shop/.github/copilot/settings.json", {"disableAllHooks": True}, "disabled"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}, "disabled"),
        ("gemini", ".gemini/trustedFolders.json", {"/else": "TRUST_FOLDER"}, "untrusted"),
        (
            "opencode",
            ".config/opencode/opencode.json",
            {"permission": {"bash": {"rm *": "ask"}, "*": "allow"}},
            "overridden",
        ),
    ],
)
def test_a_setting_that_keeps_memkit_from_running_is_named(
    run, store, home, monkeypatch, client, name, settings, expected
):
    monkeypatch.chdir(make_repository(home / "shop"))
    write_files(home, {name: json.dumps(settings)})
    run.ok("setup", client, "--yes")
    assert expected in complaints(run, client)[0]


def test_a_plugin_counts_as_set_up_if_it_can_find_memkit(run, store, home, monkeypatch):
    write_files(home, {".claude/settings.json": '{"enabledPlugins": {"memkit@memkit": true}}'})
    (home / "bin").mkdir()
    (home / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(home / "bin"))
    assert "cannot find memkit" in complaints(run, "claude-code")[0]
    (home / "bin/memkit").touch(0o755)
    assert "installed as a plugin" in run.ok("doctor")


@pytest.mark.parametrize(
    ("script", "expected"),
    [("#!/bin/sh\necho git version 2.30.1\n", "2.30.1 is too old"), (None, "not on the PATH")],
)
def test_an_old_or_missing_git_is_a_problem(run, home, monkeypatch, script, expected):
    if script:
        write_files(home, {"bin/git": script})
        (home / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"))
    assert run("doctor").status == 2
    assert expected in complaints(run, "git")[0]


def test_what_is_amiss_in_the_store_is_named(run, store):
    commit_files(store.path, {"memory/global/note/bad.md": "---\ntitle: [x\n---\n"})
    git(store.path, "switch", "-qc", "draft")
    git(store.path, "config", "merge.memkit.driver", "/gone/python -m memkit")
    bad, branch, driver = complaints(run, "store")
    assert "bad.md" in bad
    assert "switch main" in branch
    assert "memkit init" in driver


def test_a_read_only_store_gets_the_sandboxs_remedy(run, store, monkeypatch):
    # Permissions would not hold back root, whom these tests may run as.
    allowed = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK and allowed(path, mode))
    assert "writable_roots" in complaints(run, "store")[0]


def test_a_remote_that_is_gone_is_a_problem(run, store, home):
    git(home, "init", "--quiet", "--bare", "remote.git")
    run.ok("sync", "--remote", home / "remote.git")
    shutil.rmtree(home / "remote.git")
    assert complaints(run, "remote")[0].startswith("problem")


def test_a_broken_set_up_is_named_with_the_command_that_mends_it(run, store, home):
    run.ok("setup", "claude-code", "--yes")
    write_files(home, {".claude/settings.json": "{}", ".cursor/mcp.json": "{oops"})
    assert "hooks, allows its tools, forbids" in complaints(run, "claude-code")[0]
    assert "mcp.json" in complaints(run, "cursor")[0]
    server = {"mcpServers": {"memkit": {"command": "/gone/memkit", "args": ["mcp"]}}}
    write_files(home, {".claude.json": json.dumps(server)})
    assert complaints(run, "claude-code") == [
        "problem: it starts /gone/memkit, which is not there; run: memkit setup claude-code"
    ]
    run.ok("setup", "claude-code", "--yes")
    assert complaints(run, "claude-code") == []


def test_hook_failures_are_shown_for_a_week(run, store, clock):
    for _ in range(2):
        run("hook", "teatime", input="{}")
    [complaint] = complaints(run, "hooks")
    assert "teatime failed 2 times, last just now: unknown event" in complaint
    clock.advance(days=8)
    assert complaints(run, "hooks") == []


def test_only_a_lock_that_would_stop_a_write_is_reported(run, store, monkeypatch):
    monkeypatch.setattr(journal, "GIT_LOCK_WAIT_SECONDS", 0.05)
    repository = store.repository
    with journal.write_lock(repository):
        repository.journal.write_bytes(journal.JOURNAL_START + b', "moves": []}')
        journal.lock_index(repository)
        assert complaints(run, "store") == []
        journal.release(repository)
    (repository.git_dir / "index.lock").touch()
    [complaint] = complaints(run, "store")
    assert "index.lock keeps writes out" in complaint


@pytest.mark.parametrize(
    ("version", "complaint"),
    [
        ("1.19.5", None),
        ("opencode v2.9.0", None),
        ("1.2.0", "version 1.2.0 may lack hooks that 1.19.5 has"),
        ("3.0.1", "this is version 3.0.1, and memkit's hooks were made for 1.19.5 and 2.2.5"),
    ],
)
def test_a_version_that_the_hooks_do_not_fit_is_named(run, home, monkeypatch, version, complaint):
    write_files(home, {"bin/opencode": f"#!/bin/sh\necho {version}\n"})
    (home / "bin/opencode").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    run.ok("setup", "opencode", "--yes")
    said = [one.removeprefix("warning: ").partition(";")[0] for one in complaints(run, "opencode")]
    assert said == [complaint] * bool(complaint)
