"""What a client's own settings say about memkit: that it is a plugin, or is kept from running."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from memkit.clients.config.edits import Denials, TrustRecords, value_at
from memkit.clients.config.file_edits import read_text
from memkit.clients.config.jsonc import read_json
from memkit.clients.config.target import ClientSetup, Target
from memkit.clients.config.toml import read_toml


class Obstacle(NamedTuple):
    message: str
    fix: str


def has_plugin(client: str, root: Path) -> bool:
    """Whether memkit is installed and enabled as a plugin or an extension of the client."""
    if client == "gemini":
        return (Path.home() / ".gemini/extensions/memkit/gemini-extension.json").exists()
    key = "plugins" if client == "codex" else "enabledPlugins"
    states = {
        name: state
        for file in _settings_files(client, root)
        for name, state in _mapping(_read(file), key).items()
        if name.startswith("memkit@")
    }
    return any(state is True or value_at(state, ["enabled"]) for state in states.values())


def obstacles(client: str, root: Path, setups: list[ClientSetup]) -> Iterator[Obstacle]:
    """`root` is the project, and `setups` those that are in place; none for a plugin alone."""
    files = _settings_files(client, root)
    if client == "copilot":  # It runs its hook files whatever the user's own settings say.
        files = files[1:]
    for keys, value, what in _SWITCHES.get(client, ()):
        found = [(file, value_at(_read(file), keys)) for file in files]
        given = [(file, one) for file, one in found if one is not None]
        if given and given[-1][1] is value:
            yield Obstacle(f"{what} disabled", f"take {'.'.join(keys)} out of {given[-1][0]}")
    if client in _FURTHER:
        yield from _FURTHER[client](root, setups)


def _codex(root: Path, setups: list[ClientSetup]) -> Iterator[Obstacle]:
    records = _mapping(_read(_settings_files("codex", root)[0]), "hooks", "state")
    parts = (part for setup in setups for part in setup.parts if isinstance(part, TrustRecords))
    keys = [key for part in parts for key in part.keys_of_hooks()]
    if not setups:
        keys = [key for key in records if key.startswith("memkit@")] or [""]
    if not all(value_at(records, [key, "trusted_hash"]) for key in keys):
        yield Obstacle(
            "its hooks are untrusted, so they do not run", "accept them in Codex: /hooks"
        )
    if any(value_at(records, [key, "enabled"]) is False for key in keys):
        yield Obstacle("some of its hooks are disabled", "enable them in Codex: /hooks")


def _gemini(root: Path, _: list[ClientSetup]) -> Iterator[Obstacle]:
    files = _settings_files("gemini", root)
    for file in files:
        if "memkit" in str(value_at(_read(file), ["hooksConfig", "disabled"])):
            yield Obstacle("some of its hooks are disabled", f"see hooksConfig.disabled in {file}")
    is_checked = value_at(_read(files[0]), ["security", "folderTrust", "enabled"]) is not False
    if not is_checked or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return
    verdicts = sorted(
        (len(name), verdict != "DO_NOT_TRUST")
        for name, verdict in _mapping(_read(files[0].with_name("trustedFolders.json"))).items()
        if root.is_relative_to(Path(name).parent if verdict == "TRUST_PARENT" else name)
    )
    if not verdicts or not verdicts[-1][1]:
        message = "this folder is untrusted, so Gemini does not start memkit in it"
        yield Obstacle(message, "start Gemini here, and trust the folder")


def _opencode(_: Path, setups: list[ClientSetup]) -> Iterator[Obstacle]:
    for part in (part for setup in setups for part in setup.parts if isinstance(part, Denials)):
        # The last rule that matches decides.
        verdicts = [
            verdict
            for tool, rules in _mapping(_read(part.file), "permission").items()
            for command, verdict in (rules if isinstance(rules, dict) else {"*": rules}).items()
            if fnmatchcase("bash", tool) and fnmatchcase("memkit approve ID", command)
        ]
        if "deny" in verdicts and verdicts[-1] != "deny":
            message = "the rule that forbids memkit approve is overridden by a later one"
            yield Obstacle(message, f'under "permission" in {part.file}, put "*" first')


def _settings_files(client: str, root: Path) -> list[Path]:
    """The user's first, and the one that has the last word last."""
    if client not in _SETTINGS:
        return []
    name, variable, own, projects = _SETTINGS[client]
    return [Target(client, ()).folder(name, variable) / own, *(root / one for one in projects)]


def _read(file: Path) -> Any:
    with suppress(ValueError):
        text = read_text(file) or ""
        return read_toml(text) if file.suffix == ".toml" else read_json(text)
    return None


def _mapping(data: Any, *keys: str) -> dict[str, Any]:
    found = value_at(data, keys)
    return found if isinstance(found, dict) else {}


_LAYERS = ("settings.json", "settings.local.json")
_SETTINGS = {
    "claude-code": (".claude", "CLAUDE_CONFIG_DIR", _LAYERS[0], [f".claude/{n}" for n in _LAYERS]),
    "codex": (".codex", "CODEX_HOME", "config.toml", [".codex/config.toml"]),
    "copilot": (".copilot", "COPILOT_HOME", _LAYERS[0], [f".github/copilot/{n}" for n in _LAYERS]),
    "gemini": (".gemini", "", _LAYERS[0], [".gemini/settings.json"]),
}
# The keys of a setting, the value that turns something off, and what that is.
_SWITCHES = {
    "claude-code": [(["disableAllHooks"], True, "all hooks are")],
    "codex": [
        (["features", "hooks"], False, "all hooks are"),
        (["mcp_servers", "memkit", "enabled"], False, "the MCP server is"),
    ],
    "copilot": [(["disableAllHooks"], True, "all hooks are")],
    "gemini": [(["hooksConfig", "enabled"], False, "all hooks are")],
}
_FURTHER: dict[str, Callable[[Path, list[ClientSetup]], Iterator[Obstacle]]] = {
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
}
