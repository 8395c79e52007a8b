import json
import shlex
import subprocess
import sysconfig
import tomllib
from pathlib import Path
from types import SimpleNamespace

import frontmatter
import pytest

from memkit.agents.setup.plan import apply_setup, plan_setup
from memkit.clients import connectable_clients
from memkit.clients.config.jsonc import read_json
from memkit.model.errors import Outdated
from tests.support.room import CHECKOUT, git, make_repository, write_files

THEIRS = {
    ".claude.json": '{\n  "starts": 7,\n  "mcpServers": {\n    "db": {"command": "db"}\n  }\n}',
    ".claude/settings.json": (
        '{\n\t"permissions": {"deny": ["Bash(rm:*)"]},\n\t"hooks": {\n\t\t"Stop": [\n'
        '\t\t\t{"hooks": [{"type": "command", "command": "chime"}]}\n\t\t]\n\t}\n}\n'
    ),
    ".codex/config.toml": '# mine\nmodel = "x"  # best\n\n[mcp_servers.db]\ncommand = "db"\n',
    ".cursor/cli-config.json": '{"version": 1, "permissions": {"allow": [], "deny": []}}',
    ".cursor/hooks.json": '{"version": 1, "hooks": {"stop": [{"command": "chime"}]}}\n',
    ".gemini/settings.json": '{\r\n  // dark\r\n  "ui": {"theme": "night"}\r\n}\r\n',
    ".config/opencode/opencode.jsonc": (
        '{\n  "permission": {\n    "bash": {\n      "*": "allow", // careful\n    },\n  },\n}\n'
    ),
}


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes().decode()
        for path in paths
        if not {".memkit", ".git"} & set(path.parts)
    }


def read(path):
    return read_json(path.read_text())


@pytest.mark.parametrize("client", connectable_clients())
@pytest.mark.parametrize("theirs", [{}, THEIRS], ids=["new", "used"])
def test_setup_can_be_repeated_and_undone_to_the_byte(run, store, home, client, theirs):
    write_files(home, theirs)
    run.ok("setup", client, "--yes")
    once = files_in(home)
    assert once != theirs
    assert "set up already" in run.ok("setup", client)
    assert files_in(home) == once
    run.ok("setup", client, "--remove", "--yes")
    assert files_in(home) == theirs
    assert "is not set up" in run.ok("setup", client, "--remove")


@pytest.mark.parametrize("client", connectable_clients())
def test_here_writes_only_at_the_projects_top(run, store, home, monkeypatch, client):
    project = make_repository(home.parent / "shop")
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    assert "before you commit" in run("setup", client, "--here", "--yes").err
    assert files_in(home) == files_in(project / "src") == {}
    assert any(name.endswith("skills/memkit/SKILL.md") for name in files_in(project))
    run.ok("setup", client, "--here", "--remove", "--yes")
    assert git(project, "status", "--porcelain") == ""


def test_without_a_yes_it_only_previews(run, home):
    result = run("setup", "claude-code", "--diff")
    assert result.status == 3
    assert f"create {home}/.claude/settings.json: hooks" in result.err
    assert "hook session-start" in result.err
    assert list(home.iterdir()) == []


def test_the_installed_hook_names_memkit_by_its_path_and_runs(run, home):
    run.ok("setup", "claude-code", "--yes")
    run.ok("add", "Labels print at 300 dpi")
    [group] = read(home / ".claude/settings.json")["hooks"]["SessionStart"]
    command = group["hooks"][0]["command"]
    assert Path(shlex.split(command)[0]).is_absolute()
    done = subprocess.run(command, shell=True, input="{}", capture_output=True, text=True)
    assert "300 dpi" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_every_client_is_forbidden_to_approve_and_review(run, store, home):
    write_files(home, THEIRS)
    for client in connectable_clients():
        run.ok("setup", client, "--yes")
    claude = read(home / ".claude/settings.json")["permissions"]["deny"]
    cursor = read(home / ".cursor/cli-config.json")["permissions"]["deny"]
    [gemini] = tomllib.loads((home / ".gemini/policies/memkit.toml").read_text())["rule"]
    opencode = read(home / ".config/opencode/opencode.jsonc")["permission"]["bash"]
    for word in ("approve", "review"):
        assert f"Bash(memkit {word}:*)" in claude
        assert f"Shell(memkit:{word}*)" in cursor
        assert f"memkit {word}" in gemini["commandPrefix"]
        assert opencode[f"memkit {word}*"] == "deny"
    assert gemini["decision"] == "deny"
    assert next(iter(opencode)) == "*"  # The last match wins there.
    assert '["memkit", ["approve", "review"]]' in (home / ".codex/rules/memkit.rules").read_text()


def test_shared_settings_name_nothing_on_this_machine_and_make_no_store(run, home, monkeypatch):
    project = make_repository(home / "shop")
    monkeypatch.chdir(project)
    for client in connectable_clients():
        run.ok("setup", client, "--shared", "--yes")
    assert list(home.iterdir()) == [project]
    git(project, "rm", "--quiet", "README.md")
    assert not [name for name, text in files_in(project).items() if str(home.parent) in text]
    assert sysconfig.get_path("scripts") not in "".join(files_in(project).values())
    assert read(project / ".mcp.json")["mcpServers"]["memkit"]["args"][-1] == "--team"
    [group] = read(project / ".claude/settings.json")["hooks"]["PreToolUse"]
    without_memkit = subprocess.run(group["hooks"][0]["command"], shell=True, env={"PATH": "/none"})
    assert without_memkit.returncode == 0
    for client in connectable_clients():
        run.ok("setup", client, "--shared", "--remove", "--yes")
    assert [path.name for path in project.iterdir()] == [".git"]


def test_a_link_on_the_path_is_preferred_to_the_folder_of_one_version(run, home, monkeypatch):
    (home / "bin").mkdir()
    (home / "bin/memkit").symlink_to(Path(sysconfig.get_path("scripts"), "memkit"))
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=":")
    run.ok("setup", "claude-code", "--yes")
    assert read(home / ".claude.json")["mcpServers"]["memkit"]["command"] == f"{home}/bin/memkit"


@pytest.mark.parametrize(
    ("copy", "original"),
    [
        ("hooks/hooks.json", "plugin/hooks/gemini.json"),
        ("skills/memkit/SKILL.md", "plugin/skills/memkit/SKILL.md"),
    ],
)
def test_geminis_extension_has_the_plugins_files(copy, original):
    """It takes them only from these places, and links do not survive its install."""
    assert (CHECKOUT / copy).read_text() == (CHECKOUT / original).read_text()


def test_one_verdict_for_all_tools_still_holds_for_the_others(run, store, home):
    write_files(home, {".config/opencode/opencode.json": '{"permission": "ask"}'})
    run.ok("setup", "opencode", "--yes")
    permission = read(home / ".config/opencode/opencode.json")["permission"]
    assert list(permission) == ["*", "bash"]
    assert permission["*"] == "ask"
    run.ok("setup", "opencode", "--remove", "--yes")
    assert files_in(home) == {".config/opencode/opencode.json": '{"permission": "ask"}'}


def test_a_moved_memkit_replaces_its_old_lines_and_keeps_the_users(run, store, home):
    old = {"type": "command", "command": "/old/bin/memkit hook stop"}
    chime = {"type": "command", "command": "chime"}
    settings = {
        "hooks": {"Stop": [{"hooks": [old, chime]}]},
        "permissions": {"deny": ["Bash(/old/bin/memkit approve:*)"]},
    }
    server = {"mcpServers": {"memkit": {"command": "/old/bin/memkit", "env": {"TZ": "UTC"}}}}
    write_files(
        home, {".claude/settings.json": json.dumps(settings), ".claude.json": json.dumps(server)}
    )
    run.ok("setup", "claude-code", "--yes")
    assert "/old/" not in "".join(files_in(home).values())
    assert read(home / ".claude/settings.json")["hooks"]["Stop"][0] == {"hooks": [chime]}
    assert read(home / ".claude.json")["mcpServers"]["memkit"]["env"] == {"TZ": "UTC"}


@pytest.mark.parametrize(
    "content",
    ["{oops", "[]", '{"a": NaN}', '{"hooks": []}', '{"hooks": {"Stop": 3}}', b"\xff\xfe{"],
)
def test_a_file_that_cannot_be_edited_stops_everything(run, home, content):
    write_files(home, {".claude/settings.json": content})
    result = run("setup", "claude-code", "--yes")
    assert result.status == 1
    assert "settings.json" in result.err
    assert [path.name for path in home.iterdir()] == [".claude"]


def test_a_linked_private_file_stays_linked_and_private(run, store, home):
    write_files(home, {"dotfiles/claude.json": '{"theme": "dark"}'})
    (home / "dotfiles/claude.json").chmod(0o600)
    (home / ".claude.json").symlink_to("dotfiles/claude.json")
    run.ok("setup", "claude-code", "--yes")
    assert (home / ".claude.json").is_symlink()
    assert "memkit" in read(home / "dotfiles/claude.json")["mcpServers"]
    assert (home / "dotfiles/claude.json").stat().st_mode & 0o777 == 0o600


def test_a_file_that_changed_after_the_preview_is_not_overwritten(store, home):
    plan = plan_setup("claude-code")
    write_files(home, {".claude.json": '{"numStartups": 8}'})
    with pytest.raises(Outdated):
        apply_setup(plan)
    assert files_in(home) == {".claude.json": '{"numStartups": 8}'}


def test_a_skill_that_the_user_made_their_own_is_left_alone(run, store, home):
    write_files(home, {".claude/skills/memkit/SKILL.md": "mine"})
    assert "kept" in run("setup", "claude-code", "--yes").err
    run.ok("setup", "claude-code", "--remove", "--yes")
    assert files_in(home) == {".claude/skills/memkit/SKILL.md": "mine"}


def test_the_skill_is_a_valid_one(run, store, home):
    run.ok("setup", "gemini", "--yes")
    skill = frontmatter.load(home / ".gemini/skills/memkit/SKILL.md")
    assert skill["name"] == "memkit"
    assert 0 < len(skill["description"]) <= 1024


def test_another_store_and_a_moved_settings_folder_are_followed(run, home, monkeypatch):
    run.ok("init", home / "my notes")
    monkeypatch.setenv("CODEX_HOME", str(home / "codex"))
    run.ok("setup", "codex", "--store", home / "my notes", "--yes")
    server = tomllib.loads((home / "codex/config.toml").read_text())["mcp_servers"]["memkit"]
    hook = read(home / "codex/hooks.json")["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert server["args"][-2:] == shlex.split(hook)[-2:] == ["--store", str(home / "my notes")]


def test_an_agent_cannot_lift_its_own_restrictions(run, store, home, monkeypatch):
    run.ok("setup", "claude-code", "--yes")
    before = files_in(home)
    monkeypatch.setenv("CODEX_SANDBOX", "seatbelt")
    assert run("setup", "claude-code", "--remove", "--yes").status == 3
    assert files_in(home) == before


def test_an_unknown_agent_gets_the_nearest(run):
    assert "did you mean gemini?" in run("setup", "gemeni").err


@pytest.mark.parametrize(
    "theirs",
    [
        'mcp_servers.db.command = "db"\nmodel = "x"\n',
        'mcp_servers = { db = { command = "db" } }\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nscale = 1.5\n[mcp_servers.b]\ncommand = "b"\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nscale = 1.5\n[mcp_servers.memkit]\ncommand = "b"\n',
    ],
    ids=["dotted", "inline", "parted", "parted and outdated"],
)
def test_no_layout_of_toml_changes_another_setting(run, store, home, theirs):
    file = home / ".codex/config.toml"
    write_files(home, {".codex/config.toml": theirs})
    others = tomllib.loads(theirs)
    others["mcp_servers"].pop("memkit", None)
    run.ok("setup", "codex", "--yes")
    settings = tomllib.loads(file.read_text())
    assert settings["mcp_servers"].pop("memkit")["args"][0] == "mcp"
    assert settings == others
    run.ok("setup", "codex", "--remove", "--yes")
    assert tomllib.loads(file.read_text()) == others


def test_a_projects_link_that_leads_out_of_it_is_pointed_out(run, store, home, monkeypatch):
    project = make_repository(home / "shop")
    (project / ".mcp.json").symlink_to(home / "private.json")
    monkeypatch.chdir(project)
    result = run("setup", "claude-code", "--here")
    assert f"it leads out of the project, to {home}/private.json" in result.err
    assert result.err.count("warning") == 1


def test_json_without_a_yes_gives_the_plan_as_data(run, home):
    result = run("setup", "gemini", "--json")
    assert {file["action"] for file in json.loads(result.out)["files"]} == {"create"}
    assert json.loads(result.err)
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    "command",
    [
        "./lint.sh && memkit hook stop --client cursor",
        "memkit hook stop --client cursor; ./notify.sh",
        "memkit hook stop\n./notify.sh",
        "memkit hook stop 2>>log",
        "notify memkit hook done",
        "echo 'memkit hook",
    ],
)
def test_a_hook_that_does_more_than_memkits_is_the_users(home, command):
    theirs = {"version": 1, "hooks": {"stop": [{"command": command}]}}
    write_files(home, {".cursor/hooks.json": json.dumps(theirs)})
    for remove in (False, True):
        apply_setup(plan_setup("cursor", remove=remove))
    assert read(home / ".cursor/hooks.json") == theirs


@pytest.mark.parametrize("program", ["'/old (1)/memkit'", "/old/python -P -m memkit"])
def test_a_hook_of_an_earlier_install_is_replaced(home, program):
    old = {"version": 1, "hooks": {"stop": [{"command": f"{program} hook stop --store 'a&b'"}]}}
    write_files(home, {".cursor/hooks.json": json.dumps(old)})
    apply_setup(plan_setup("cursor"))
    assert "/old" not in (home / ".cursor/hooks.json").read_text()


def test_a_server_that_was_made_read_only_stays_so(home):
    config = home / ".codex/config.toml"
    write_files(home, {config: '[mcp_servers.memkit]\nargs = ["mcp", "--read-only"]\n'})
    apply_setup(plan_setup("codex"))
    arguments = tomllib.loads(config.read_text())["mcp_servers"]["memkit"]["args"]
    assert arguments[-3:] == ["--actor", "agent:codex", "--read-only"]
    assert plan_setup("codex").edits == []


@pytest.mark.parametrize(
    ("client", "name", "theirs"),
    [
        ("opencode", ".config/opencode/opencode.jsonc", '{\n  "mcp": {\n    // later\n  }\n}\n'),
        ("cursor", ".cursor/mcp.json", '{\n  "x": 1,\n  "mcpServers": { /* later */\n  }\n}\n'),
        (
            "claude-code",
            ".claude/settings.json",
            '{"permissions": {"deny": ["Bash(memkit approve:*)"]}}',
        ),
        (
            "opencode",
            ".config/opencode/opencode.json",
            '{"permission": {"bash": {"memkit review*": "ask"}}}',
        ),
    ],
)
def test_removing_leaves_the_users_comments_and_rules(run, store, home, client, name, theirs):
    write_files(home, {name: theirs})
    for more in (["--remove"], [], [], ["--remove"]):
        run.ok("setup", client, "--yes", *more)
    assert files_in(home) == {name: theirs}


def test_a_skill_that_two_clients_share_goes_with_the_last(run, store, home):
    skill = home / ".copilot/skills/memkit/SKILL.md"
    for client in ("copilot", "vscode"):
        run.ok("setup", client, "--yes")
    assert str(skill) in run("setup", "--remove", "--json").out
    run.ok("setup", "vscode", "--remove", "--yes")
    assert skill.exists()
    run.ok("setup", "copilot", "--remove", "--yes")
    assert files_in(home) == {}


def test_removing_leaves_what_the_user_wrote_in_and_after_memkits_entries(run, store, home):
    for client in ("codex", "cursor", "claude-code"):
        run.ok("setup", client, "--yes")
    toml, mcp = home / ".codex/config.toml", home / ".cursor/mcp.json"
    claude = home / ".claude/settings.json"
    toml.write_text(toml.read_text() + '\n# cheap\n[profiles.cheap]\nmodel = "small"\n')
    mcp.write_text(mcp.read_text().replace('"command"', '// mine\n"command"'))
    claude.write_text(
        claude.read_text().replace('"deny": [', '"deny": ["Bash(uvx memkit review:*)",')
    )
    for client in ("codex", "cursor", "claude-code"):
        run.ok("setup", client, "--remove", "--yes")
    assert toml.read_text() == '# cheap\n[profiles.cheap]\nmodel = "small"\n'
    assert mcp.read_text().split() == ["{", '"mcpServers":', "{", "//", "mine", "}", "}"]
    assert read(claude) == {"permissions": {"deny": ["Bash(uvx memkit review:*)"]}}


def test_on_windows_a_hook_is_quoted_for_powershell_and_still_known(run, store, home, monkeypatch):
    monkeypatch.setattr("memkit.clients.config.target.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("memkit.agents.setup.plan._program", lambda: ["C:/A O'Neil/memkit.exe"])
    run("setup", "codex", "--yes")
    hooks = home / ".codex" / "hooks.json"
    assert "\"& 'C:/A O''Neil/memkit.exe' hook session-start --client codex" in hooks.read_text()
    run("setup", "codex", "--remove", "--yes")
    assert not hooks.exists()


@pytest.mark.parametrize("end", ["", "\n", "\n\n\n", "\r\n"])
def test_a_toml_file_keeps_its_end(run, store, home, end):
    theirs = f'model = "x"{end}'.encode()
    write_files(home, {".codex/config.toml": theirs})
    run.ok("setup", "codex", "--yes")
    run.ok("setup", "codex", "--remove", "--yes")
    assert (home / ".codex/config.toml").read_bytes() == theirs
