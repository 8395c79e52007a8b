"""How the clients' hooks differ. Every tool call loads this module, so it imports nothing."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

# memkit's events, and what most clients call them.
EVENTS = {
    "session-start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "before-tool": "PreToolUse",
    "tool": "PostToolUse",
    "tool-failed": "PostToolUseFailure",
    "subagent-start": "SubagentStart",
    "stop": "Stop",
    "pre-compact": "PreCompact",
    "session-end": "SessionEnd",
}
# No two clients mean different things by one name.
SHELL_TOOLS = ("Bash", "PowerShell", "Shell", "bash", "powershell", "run_shell_command")
READING_TOOLS = ("Read", "read", "read_file", "view")
WRITING_TOOLS = (
    *("Edit", "Write", "MultiEdit", "NotebookEdit", "StrReplace", "Delete", "apply_patch"),
    *("edit", "write", "create", "str_replace_editor", "write_file", "replace"),
)


class Dialect:
    """One client's ways. The defaults are Claude Code's, which the others more or less follow.

    | Field | Says |
    |---|---|
    | `events` | Its own names for events, where they differ |
    | `fields` | Where an answer's parts go; a dot leads into an object |
    | `without_context` | Its events, or `EVENT:SOURCE`, whose context never reaches the model |
    | `can_ask` | It can hand a call to the person. Gemini, when headless, would wait for ever. |
    | `exit_code` | How a command's output tells that it failed, if no event does |
    | `briefs_late` | A context may begin with no event that can brief, so the next one does |
    | `subagent_tool` | With no event for a subagent, the tool whose prompt takes its rules |
    | `end_seconds` | The time that a session's end may take |
    | `longest` | Beyond so many characters it swaps a text for the name of a file |
    """

    def __init__(
        self,
        *,
        events: "Mapping[str, str] | None" = None,
        fields: "Mapping[str, str]",
        without_context: "Collection[str]" = (),
        can_ask: bool = False,
        exit_code: str = "",
        briefs_late: bool = False,
        subagent_tool: str = "",
        end_seconds: float = 8,
        longest: int = 9500,
    ) -> None:
        self.events = {**EVENTS, **(events or {})}
        self.fields = fields
        self.without_context = without_context
        self.can_ask = can_ask
        self.exit_code = exit_code
        self.briefs_late = briefs_late
        self.subagent_tool = subagent_tool
        self.end_seconds = end_seconds
        self.longest = longest


_CONTEXT = {"context": "hookSpecificOutput.additionalContext", "message": "systemMessage"}
_PERMISSION = {
    "decision": "hookSpecificOutput.permissionDecision",
    "reason": "hookSpecificOutput.permissionDecisionReason",
}

# Codex shows a follow-up as a failure that hides the answer, and in a script it would take the
# place of the result. So only clients that are known to take one well have that field.
DIALECTS = {
    "claude-code": Dialect(
        fields=_CONTEXT | _PERMISSION | {"follow_up": _CONTEXT["context"]},
        can_ask=True,
    ),
    "codex": Dialect(fields=_CONTEXT | _PERMISSION, end_seconds=2.5),
    "copilot": Dialect(
        events={"prompt": "userPromptSubmitted", "stop": "agentStop"},
        fields={
            "context": "additionalContext",
            "decision": "permissionDecision",
            "reason": "permissionDecisionReason",
        },
        can_ask=True,
        exit_code=r"completed with exit code (\d+)>\s*\Z",
        briefs_late=True,
    ),
    "cursor": Dialect(
        events={"prompt": "beforeSubmitPrompt"},
        fields={
            "context": "additional_context",
            "follow_up": "followup_message",
            "decision": "permission",
            "reason": "agent_message",
        },
        without_context=("PreToolUse", "PostToolUseFailure", "SubagentStart"),
        exit_code=r'"exitCode":\s*(\d+)',
        briefs_late=True,
    ),
    "gemini": Dialect(
        events={
            "prompt": "BeforeAgent",
            "before-tool": "BeforeTool",
            "tool": "AfterTool",
            "stop": "AfterAgent",
            "pre-compact": "PreCompress",
        },
        fields=_CONTEXT
        | {
            "decision": "decision",
            "reason": "reason",
            "arguments": "hookSpecificOutput.tool_input",
        },
        without_context=("BeforeTool", "SessionStart:clear"),
        exit_code=r"(?m)^Exit Code: (\d+)$",
        briefs_late=True,
        subagent_tool="invoke_agent",
        longest=20_000,
    ),
    # It has no command hooks; memkit's plugin for it speaks this.
    "opencode": Dialect(
        fields={name: name for name in ("context", "message", "decision", "reason")},
        longest=20_000,
    ),
}
