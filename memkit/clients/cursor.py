"""Cursor, the editor and its command line."""

from __future__ import annotations

from memkit.clients.base import EVENTS, Client, Dialect, comma_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memkit.clients.config.target import ClientSetup, Target
    from memkit.environment import Environment


class _Hooks(Dialect):
    events = EVENTS | {"prompt": "beforeSubmitPrompt"}
    fields = {
        "context": "additional_context",
        "follow_up": "followup_message",
        "decision": "permission",
        "reason": "agent_message user_message",  # Its SDK gives the agent only the second.
    }
    shell_tools = (*Dialect.shell_tools, "Shell")
    writing_tools = (*Dialect.writing_tools, "StrReplace", "Delete", "EditNotebook")
    removing_tools = ("Delete",)
    folder_arguments = ("working_directory", "cwd")
    # Its SDK takes context before a call too, but only that after one is documented.
    without_context = ("PreToolUse", "SubagentStart")
    briefs_late = True
    exit_code = r'"exitCode":\s*(\d+)'

    def handing_back(self, text: str) -> dict[str, Any]:
        return {"followup_message": text}


class Cursor(Client):
    name = program = "cursor"
    title = "Cursor"
    folder = ".cursor"
    dialect = _Hooks()

    instructions = ("AGENTS.md", ".cursorrules")
    rules = (".cursor/rules",)
    suffix = ".mdc"
    skills = (".agents/skills", ".cursor/skills")
    signs = (".cursor", ".cursorrules")
    # It takes the rest of a line for its value, so quotes would be part of a glob.
    has_yaml_headers = False

    def rule_header(self, globs: list[str], about: str) -> dict[str, Any]:
        return {"description": about, "globs": comma_list(globs), "alwaysApply": "false"}

    def mcp_folder(self, environment: Environment) -> str:
        return environment.get("WORKSPACE_FOLDER_PATHS").partition(",")[0]

    def set_up(self, target: Target) -> ClientSetup:
        from memkit.clients.config.edits import Permissions
        from memkit.clients.config.target import DENIAL, FOR_PEOPLE, ClientSetup

        folder = target.root / self.folder if target.root else self.home(target.environment)
        permissions = folder / ("cli.json" if target.root else "cli-config.json")
        denials = Permissions(
            DENIAL,
            permissions,
            ["permissions", "deny"],
            [f"Shell(memkit:{word}*)" for word in FOR_PEOPLE],
            r"Shell\(memkit:(approve|review)\*\)",
            skeleton={"permissions": {"allow": [], "deny": []}},
        )
        # The user's file has more in it that is required, so it is Cursor's to create.
        forbidding = [denials] if target.root or permissions.exists() else []
        return ClientSetup(
            target.server(folder / "mcp.json", "mcpServers"),
            [target.hooks(folder / "hooks.json"), *forbidding, target.skill(folder)],
            ["only Cursor's command line can be forbidden memkit approve, not its editor"],
        )


CLIENT = Cursor()
