"""What a client's module can say of it. It overrides only what differs from these defaults."""

from __future__ import annotations

import os
import re

from memkit.calls.edits import text_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence
    from pathlib import Path
    from typing import Any

    from memkit.clients.config.target import ClientSetup, Obstacle, Target
    from memkit.clients.reader import Reader, Record
    from memkit.environment import Environment
    from memkit.model.transcript import Output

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
CONTEXT_FIELDS = {"context": "hookSpecificOutput.additionalContext", "message": "systemMessage"}
PERMISSION_FIELDS = {
    "decision": "hookSpecificOutput.permissionDecision",
    "reason": "hookSpecificOutput.permissionDecisionReason",
}

_READ_BYTES = 1 << 20


class Dialect:
    """How a client's hooks speak. The defaults are Claude Code's, which the others follow."""

    events: Mapping[str, str] = EVENTS
    # Where the parts of a `Reply` go. A dot leads into an object, and a space parts two places.
    fields: Mapping[str, str] = CONTEXT_FIELDS | PERMISSION_FIELDS
    shell_tools: Collection[str] = ("Bash", "PowerShell", "Monitor")
    folder_arguments: Sequence[str] = ()  # Those by which a shell tool takes a folder to start in.
    reading_tools: Collection[str] = ("Read",)
    writing_tools: Collection[str] = ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch")
    removing_tools: Collection[str] = ()  # These are among the writing tools too.
    # With no event for a subagent, the tool whose prompt takes its rules.
    subagent_tool = ""
    # Its events, or `EVENT:SOURCE`, whose context never reaches the model.
    without_context: Collection[str] = ()
    can_ask = False  # It can hand a call to the person.
    bare_subagents: Collection[str] = ()  # The types that load none of the client's own files.
    briefs_late = False  # A context may begin with no event that can brief, so the next one does.
    exit_code = ""  # How a command's output tells its status.
    end_seconds = 8.0  # The time that a session's end may take.
    longest = 9500  # Beyond so many characters it swaps a text for the name of a file.

    def sender(self, payload: Mapping[str, Any], environment: Environment) -> str | None:
        """The name of another client, if that one is running this client's hooks."""
        return None

    def folder(self, environment: Environment) -> str:
        """The project's folder, for an event that names none."""
        return environment.get("CLAUDE_PROJECT_DIR")

    def plugin(self, environment: Environment) -> str:
        """The folder of the plugin that the running hook belongs to, if any."""
        return environment.get("CLAUDE_PLUGIN_ROOT")

    def is_empty(self, event: str, payload: Mapping[str, Any]) -> bool:
        """Whether an event reports something that did not happen."""
        return False

    def typed(self, prompt: str) -> str:
        """A prompt without what this client alone puts round it."""
        return prompt

    def shell_folder(self, arguments: object, transcript: str) -> str:
        """Where a shell tool's command starts, if that is not the session's folder."""
        return text_in(arguments, *self.folder_arguments)

    def exit_status(self, output: str, payload: Mapping[str, Any]) -> int | None:
        """Of a command that its `tool` event reports; None if it has not ended, or is not known."""
        codes = re.findall(self.exit_code, output) if self.exit_code else []
        return int(codes[-1][:9]) if codes else None

    def is_hurried(self, environment: Environment) -> bool:
        """Whether it may kill a session's last hook before that has read the costs."""
        return False

    def handing_back(self, text: str) -> dict[str, Any]:
        """The answer to `stop` that makes the agent go on, with this text."""
        return {"decision": "block", "reason": text}

    def is_attended(self, transcript: str, environment: Environment) -> bool | None:
        """Whether a person sits at the prompt; None where the client does not say."""
        return None

    def latest_refusal(self, transcript: str) -> str:
        """A digest of the last call that the person refused, if its turn can go on after that."""
        return ""

    def latest_summary(self, transcript: str) -> str:
        """A digest of the last summary of its history, if no event tells that it compacted."""
        return ""


class PluginDialect(Dialect):
    """What memkit's own plugins speak, in clients that have no command hooks."""

    fields = {name: name for name in ("context", "message", "decision", "reason")}
    reading_tools = (*Dialect.reading_tools, "read")
    longest = 20_000

    def exit_status(self, output: str, payload: Mapping[str, Any]) -> int | None:
        """They send `tool` only for a command that succeeded."""
        return 0

    def is_attended(self, transcript: str, environment: Environment) -> bool | None:
        return {"true": True, "false": False}.get(environment.get("MEMKIT_ATTENDED"))


class Client:
    """An agent client. Relative paths start at a project's top, and the first is the usual one."""

    name: str
    title: str
    program = ""
    folder = ""  # Of its settings: in a project, and in the home unless `variable` moves it.
    variable = ""
    dialect: Dialect | None = None
    reader: type[Reader] | None = None
    versions: Sequence[str] = ()  # Those that the hooks were run in, one of each major version.
    dialog_lines: int | None = None  # What it shows of an MCP server's question, if not all.

    # The files that it loads by itself.
    instructions: Sequence[str] = ("AGENTS.md",)
    rules: Sequence[str] = ()
    suffix = ".md"
    skills: Sequence[str] = (".agents/skills",)
    signs: Sequence[str] = ()  # What shows that a project uses it, beside its folder of rules.
    limit: int | None = None  # The bytes that it reads of a project's instruction files in all.
    override = ""  # A file that it reads in place of a folder's other instructions.
    loads_from_home = False  # It has instructions, rules and skills of the user's own, too.
    loads_nested = False  # It is known to load a folder's files when it works there.
    follows_includes = False
    has_yaml_headers = True
    memory_origin = ""  # The import format of the memory that it keeps by itself.

    # To run it on standard input with no hooks, and no tools of its own or over MCP.
    headless: Sequence[str] = ()
    headless_variables: Mapping[str, str] = {}
    headless_files: Mapping[str, str] = {}  # Written into the folder that it runs in.

    def home(self, environment: Environment) -> Path:
        """The folder of its files for the user."""
        return environment.folder_in(self.variable, self.folder)

    def installed_version(self, environment: Environment) -> str | None:
        """None if its program is not on the PATH, or does not say."""
        import shutil
        import subprocess

        if not (program := shutil.which(self.program, path=environment.get("PATH"))):
            return None
        try:
            done = subprocess.run(
                [program, "--version"], input=b"", capture_output=True, timeout=20
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        found = re.search(rb"\d+\.\d+\.\d+", done.stdout)
        return found[0].decode() if found else None

    def loaded_instructions(self, folders: Sequence[Path], environment: Environment) -> list[Path]:
        """The files that it reads, if they are there, in the folders from a project's top down."""
        return [file for folder in folders for file in self._in(folder, self.instructions)]

    def personal_instructions(self, home: Path) -> list[Path]:
        return self._in(home, self.instructions[:1])

    def _in(self, folder: Path, names: Sequence[str]) -> list[Path]:
        is_overridden = self.override and (folder / self.override).is_file()
        return [folder / name for name in ([self.override] if is_overridden else names)]

    def rule_header(self, globs: list[str], about: str) -> dict[str, Any]:
        """The header of a file in `rules`."""
        return {"paths": globs}

    def cautions(self, file: Path, name: str, text: str) -> Iterable[str]:
        """Why it would not read all of a published file. `name` is from the project's top."""
        return ()

    def memory_folders(self, folder: Path, environment: Environment) -> list[Path]:
        """Where it keeps its own memory of the project round a folder."""
        return []

    def memory_indexes(self, folder: Path, environment: Environment) -> dict[Path, str]:
        """By its file, the part of each index of that memory which it loads."""
        return {}

    def transcript_places(self, environment: Environment) -> Iterable[Path]:
        return ()

    def transcripts_of(self, session: str, environment: Environment) -> Iterable[Path]:
        """Where a session is kept, if its hooks need not say."""
        return ()

    def headless_options(self, environment: Environment) -> list[str]:
        """What the user's settings make it necessary to add to `headless`."""
        return []

    def headless_output(self, records: list[Record], environment: Environment) -> Output:
        """From the JSON that a headless run prints. It may raise if that has another shape."""
        raise NotImplementedError

    def mcp_caller(self, meta: Mapping[str, Any]) -> tuple[str, str] | None:
        """The session and the conversation, if this is how its MCP requests name them."""
        return None

    def mcp_folder(self, environment: Environment) -> str:
        """The project's folder, where it starts a server somewhere else."""
        return ""

    def set_up(self, target: Target) -> ClientSetup:
        """What connects it to memkit. A client with a `dialect` has this."""
        raise NotImplementedError

    def has_plugin(self, root: Path, environment: Environment) -> bool:
        """Whether memkit is installed and enabled as its plugin or extension."""
        return False

    def obstacles(
        self, root: Path, environment: Environment, setups: list[ClientSetup]
    ) -> Iterable[Obstacle]:
        """What in its settings keeps memkit from running. A plugin alone has no `setups`."""
        return ()


def copilot_or_vscode(payload: Mapping[str, Any], environment: Environment) -> str | None:
    """Each runs the other's hook files, and Claude Code's, which sends no time with an event."""
    if "COPILOT_PROJECT_DIR" in environment.variables:
        return "copilot"
    is_dated = "hook_event_name" in payload and isinstance(payload.get("timestamp"), str)
    return "vscode" if is_dated else None


def comma_list(globs: list[str]) -> str:
    return ",".join(glob.replace(",", "?") for glob in globs)


def part_of(transcript: str, *, last: bool) -> bytes:
    """The start or the end of a transcript, which is all that a hook has time for."""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - _READ_BYTES, 0) if last else 0)
            return file.read(_READ_BYTES)
    except (OSError, ValueError):
        return b""
