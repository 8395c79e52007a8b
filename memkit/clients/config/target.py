"""What each client needs in order to use memkit, and where it keeps that."""

import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memkit.clients.config.edits import (
    HARMLESS,
    MARK,
    ConfigEdit,
    Denials,
    Hooks,
    OwnFile,
    Permissions,
    Server,
    TrustRecords,
)
from memkit.repo.files import bundled

_FOR_PEOPLE = ("approve", "review")
_WHY = "Only a person decides on proposals. Ask the user to run: memkit review"
_DENIAL = "forbids approve and review"
_SERVER = "MCP server"
# How a set-up may have named memkit: bare, or by an absolute path of its own or of Python.
_SPELLING = r"(?:memkit|'?(?:/|\w:/).*memkit(?:\.exe)?'?)"


class Target(NamedTuple):
    """`program` starts memkit. `root` is the project's top, or None for the user's own settings.

    `shared` settings are to be committed, and read the project's team folder.
    """

    client: str
    program: Sequence[str]
    store: str | None = None
    root: Path | None = None
    shared: bool = False

    @property
    def server(self) -> list[str]:
        return [*self.program, "mcp", "--actor", f"agent:{self.client}", *self.store_option]

    @property
    def store_option(self) -> list[str]:
        return ["--team"] if self.shared else ["--store", self.store] if self.store else []

    @property
    def hook_options(self) -> list[str]:
        """`--via` tells these hooks from others that are given the same events."""
        via = "shared" if self.shared else "project" if self.root else "user"
        return ["--via", via, *self.store_option]

    @property
    def spellings(self) -> list[str]:
        """How an agent might call memkit in a shell."""
        return list(dict.fromkeys(["memkit", shlex.join(self.program)]))

    def folder(self, name: str, variable: str = "") -> Path:
        """The client's folder of settings, which for the user a variable may move."""
        if self.root:
            return self.root / name
        return Path(os.environ.get(variable) or Path.home() / name).expanduser()


class ClientSetup(NamedTuple):
    """`notes` say what the user has still to do, or what this client cannot."""

    server: Server
    others: Sequence[ConfigEdit]
    notes: Sequence[str] = ()

    @property
    def parts(self) -> list[ConfigEdit]:
        return [self.server, *self.others]


def _claude_code(target: Target) -> ClientSetup:
    folder = target.folder(".claude", "CLAUDE_CONFIG_DIR")
    is_private = target.root and not target.shared
    settings = folder / ("settings.local.json" if is_private else "settings.json")
    servers = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    denied = [f"Bash({name} {word}:*)" for name in target.spellings for word in _FOR_PEOPLE]
    ours = rf"Bash\({_SPELLING} (approve|review):\*\)"
    tools = "mcp__memkit"
    return ClientSetup(
        _server(target, target.root / ".mcp.json" if target.root else servers, "mcpServers"),
        [
            _hooks(target, settings),
            Permissions("allows its tools", settings, ["permissions", "allow"], [tools], tools),
            Permissions(_DENIAL, settings, ["permissions", "deny"], denied, ours),
            _skill(folder),
        ],
    )


def _codex(target: Target) -> ClientSetup:
    folder = target.folder(".codex", "CODEX_HOME")
    rules = [
        f"prefix_rule(\n    pattern = {json.dumps([*name, _FOR_PEOPLE], ensure_ascii=False)},\n"
        f'    decision = "forbidden",\n    justification = "{_WHY}",\n)\n'
        for name in map(shlex.split, target.spellings)
    ]
    trust = ", and reads a project's settings only if you trust the project" if target.root else ""
    config, hooks = folder / "config.toml", folder / "hooks.json"
    users_config = target._replace(root=None).folder(".codex", "CODEX_HOME") / "config.toml"
    return ClientSetup(
        _server(target, config, "mcp_servers", default_tools_approval_mode="approve"),
        [
            TrustRecords("trust in its hooks", users_config, ["hooks", "state"], hooks),
            _hooks(target, hooks),
            OwnFile(_DENIAL, folder / "rules" / "memkit.rules", f"# {MARK}.\n" + "".join(rules)),
            _skill(target.folder(".agents")),
        ],
        [f"Codex runs new hooks once you have accepted them with /hooks{trust}"],
    )


def _copilot(target: Target) -> ClientSetup:
    folder = target.folder(".github" if target.root else ".copilot", "COPILOT_HOME")
    servers = folder / ("mcp.json" if target.root else "mcp-config.json")
    return ClientSetup(
        _server(target, servers, "mcpServers"),
        [_hooks(target, folder / "hooks" / "memkit.json"), _skill(folder)],
    )


def _cursor(target: Target) -> ClientSetup:
    folder = target.folder(".cursor")
    permissions = folder / ("cli.json" if target.root else "cli-config.json")
    denials = Permissions(
        _DENIAL,
        permissions,
        ["permissions", "deny"],
        [f"Shell(memkit:{word}*)" for word in _FOR_PEOPLE],
        r"Shell\(memkit:(approve|review)\*\)",
        skeleton={"permissions": {"allow": [], "deny": []}},
    )
    # The user's file has more in it that is required, so it is Cursor's to create.
    forbids = bool(target.root) or permissions.exists()
    return ClientSetup(
        _server(target, folder / "mcp.json", "mcpServers"),
        [_hooks(target, folder / "hooks.json"), *([denials] if forbids else []), _skill(folder)],
        ["only Cursor's command line can be forbidden memkit approve, not its editor"],
    )


def _gemini(target: Target) -> ClientSetup:
    folder = target.folder(".gemini")
    prefixes = [f"{name} {word}" for name in target.spellings for word in _FOR_PEOPLE]
    policy = (
        f'# {MARK}.\n[[rule]]\ntoolName = "run_shell_command"\n'
        f"commandPrefix = {json.dumps(prefixes, ensure_ascii=False)}\n"
        'decision = "deny"\npriority = 900\n'
    )
    server = _server(target, folder / "settings.json", "mcpServers", trust=True)
    parts = [_hooks(target, folder / "settings.json"), _skill(folder)]
    if target.root:
        note = "Gemini ignores a project's policies; to forbid memkit approve: memkit setup gemini"
        return ClientSetup(server, parts, [note])
    return ClientSetup(
        server, [*parts, OwnFile(_DENIAL, folder / "policies" / "memkit.toml", policy)]
    )


def _opencode(target: Target) -> ClientSetup:
    folder = target.root or target.folder(".config", "XDG_CONFIG_HOME") / "opencode"
    commented = folder / "opencode.jsonc"
    settings = commented if commented.exists() else folder / "opencode.json"
    denied = [f"{name} {word}*" for name in target.spellings for word in _FOR_PEOPLE]
    ours = rf"{_SPELLING} (approve|review)\*"
    own = folder / ".opencode" if target.root else folder
    plugin = bundled("plugin/hooks/opencode.js").read_text("utf-8")
    plugin = plugin.replace('["memkit"]', json.dumps(list(target.program)), 1)
    options = json.dumps(["--client", target.client, *target.hook_options])
    plugin = plugin.replace('["--client", "opencode"]', options, 1)
    return ClientSetup(
        Server(_SERVER, settings, ["mcp", "memkit"], {"type": "local", "command": target.server}),
        [
            Denials(_DENIAL, settings, ["permission", "bash"], denied, ours),
            OwnFile("plugin", own / "plugins" / "memkit.js", plugin),
            _skill(own),
        ],
    )


def _server(target: Target, file: Path, key: str, **defaults: Any) -> Server:
    command, *arguments = target.server
    fields = {"command": command, "args": arguments}
    return Server(_SERVER, file, [key, "memkit"], fields, defaults=defaults)


def _hooks(target: Target, file: Path) -> Hooks:
    def located(hook: dict[str, Any]) -> dict[str, Any]:
        if hook.get("command", "").startswith("memkit "):
            arguments = hook["command"].removesuffix(HARMLESS).split()[1:]
            # Copilot also runs a project's hooks for Claude Code, and denies a call if one fails.
            end = HARMLESS if target.root or hook["command"].endswith(HARMLESS) else ""
            words = [*target.program, *arguments, *target.hook_options]
            hook["command"] = _command_line(target.client, words) + end
        return hook

    settings = json.loads(
        bundled(f"plugin/hooks/{target.client}.json").read_bytes(), object_hook=located
    )
    events = settings.pop("hooks")
    return Hooks("hooks", file, ["hooks"], events, skeleton=settings)


def _command_line(client: str, words: list[str]) -> str:
    """On Windows, Claude Code runs hooks in Git Bash and the others in PowerShell."""
    if sys.platform != "win32" or client == "claude-code":
        return shlex.join(words)
    quoted = [
        word
        if re.fullmatch(r"[\w:/.-]+", word)
        else "'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'"
        for word in words
    ]
    # Without `&`, PowerShell takes a quoted program for a string to print.
    return ("" if quoted[0] == words[0] else "& ") + " ".join(quoted)


def _skill(folder: Path) -> OwnFile:
    text = bundled("plugin/skills/memkit/SKILL.md").read_text("utf-8")
    return OwnFile("skill", folder / "skills" / "memkit" / "SKILL.md", text)


CLIENT_SETUPS: dict[str, Callable[[Target], ClientSetup]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "copilot": _copilot,
    "cursor": _cursor,
    "gemini": _gemini,
    "opencode": _opencode,
}
