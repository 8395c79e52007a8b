"""The agent in VS Code. It is built from its documentation and source, and has not been run."""

from __future__ import annotations

import re
import sys

from memkit.clients.base import Client, Dialect, copilot_or_vscode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path
    from typing import Any

    from memkit.clients.config.target import ClientSetup, Target
    from memkit.environment import Environment

_NOT_ENDED = r"(?i)running in terminal with ID|(?:moved to|continues in) the background|timed out"


class _Hooks(Dialect):
    shell_tools = ("run_in_terminal", "send_to_terminal")
    reading_tools = ("read_file",)
    writing_tools = (
        *("create_file", "replace_string_in_file", "multi_replace_string_in_file"),
        *("insert_edit_into_file", "edit_notebook_file", "apply_patch"),
    )
    can_ask = briefs_late = True
    exit_code = r"Command exited with code (\d+)"

    def sender(self, payload: Mapping[str, Any], environment: Environment) -> str | None:
        return copilot_or_vscode(payload, environment)

    def exit_status(self, output: str, payload: Mapping[str, Any]) -> int | None:
        """Its terminal names a status only if that is not 0."""
        if payload.get("tool_name") != self.shell_tools[0] or re.search(_NOT_ENDED, output):
            return None
        return super().exit_status(output, payload) or 0

    def handing_back(self, text: str) -> dict[str, Any]:
        return {"hookSpecificOutput": super().handing_back(text)}


class VSCode(Client):
    name = "vscode"
    title = "VS Code"
    program = "code"
    folder = ".vscode"
    dialect = _Hooks()

    instructions = ("AGENTS.md", ".github/copilot-instructions.md")
    skills = (".agents/skills", ".claude/skills", ".github/skills")

    def home(self, environment: Environment) -> Path:
        if sys.platform == "darwin":
            return environment.home / "Library/Application Support/Code/User"
        variable = "APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME"
        return environment.folder_in(variable, ".config") / "Code/User"

    def mcp_caller(self, meta: Mapping[str, Any]) -> tuple[str, str] | None:
        id_ = meta.get("vscode.conversationId")
        return (f"vscode:{id_}", f"vscode:{id_}") if id_ else None

    def set_up(self, target: Target) -> ClientSetup:
        from memkit.clients.config.target import ClientSetup

        settings = target.root / self.folder if target.root else self.home(target.environment)
        shared = target.root / ".github" if target.root else target.environment.home / ".copilot"
        return ClientSetup(
            target.server(settings / "mcp.json", "servers", type="stdio"),
            [target.hooks(shared / "hooks" / "memkit-vscode.json"), target.skill(shared)],
        )


CLIENT = VSCode()
