"""Who is calling: a person or an agent."""

from collections.abc import Mapping
from typing import NamedTuple

from memkit.model.errors import InvalidInput

UNKNOWN_AGENT = "agent:unknown"
_AGENT_VARIABLES = {
    "CLAUDE_CODE_CHILD_SESSION": "claude-code",
    "CODEX_SANDBOX": "codex",
    "CODEX_THREAD_ID": "codex",
    "GEMINI_CLI": "gemini",
    "CURSOR_AGENT": "cursor",
    "OPENCODE": "opencode",
    "COPILOT_CLI": "copilot",
    "COPILOT_AGENT_SESSION_ID": "copilot",
    "COPILOT_AGENT": "copilot",  # In VS Code.
    "QWEN_CODE": "qwen-code",
    "CLINE_ACTIVE": "cline",
    "ROO_ACTIVE": "roo-code",
    "GOOSE_TERMINAL": "goose",
    "AI_AGENT": "",  # Crush, Pi and others put their name in it.
}
_CLIENT_SESSIONS = {
    "CLAUDE_CODE_SESSION_ID": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "COPILOT_AGENT_SESSION_ID": "copilot",
    "OPENCODE_SESSION_ID": "opencode",  # Set by memkit's plugin.
    "PI_SESSION_ID": "pi",
}


class Actor(NamedTuple):
    """`name` is `human:NAME` or `agent:NAME`; `basis` says how memkit knows."""

    name: str
    basis: str

    @property
    def is_agent(self) -> bool:
        return self.name.startswith("agent:")

    def __str__(self) -> str:
        return f"{self.name} ({self.basis})"


def named_actor(text: str, basis: str) -> Actor:
    role, _, name = text.strip().partition(":")
    if role.lower() not in ("human", "agent") or not _handle(name):
        # Whoever reads this may be an agent, so it is not shown how a person is named.
        raise InvalidInput(
            f"'{text}' is not an actor", hint="write a role and a name, such as agent:scout"
        )
    return Actor(f"{role.lower()}:{_handle(name)}", basis)


def person(git_name: str) -> str:
    return f"human:{_handle(git_name) or 'unknown'}"


def actor_in(environ: Mapping[str, str], *, on_terminal: bool) -> Actor | None:
    """The actor that the environment names or gives away; None means the git user."""
    text = environ.get("MEMKIT_ACTOR")
    named = named_actor(text, "from MEMKIT_ACTOR") if text else None
    if named and named.is_agent:
        return named
    # A client's own variable outranks a person's name, which it inherits from their shell.
    for variable, name in _AGENT_VARIABLES.items():
        if value := environ.get(variable):
            name = name or (_handle(value.partition("_")[0]) if len(value) > 4 else "")
            return Actor(f"agent:{name}" if name else UNKNOWN_AGENT, f"{variable} is set")
    if on_terminal:
        return named
    if environ.get("CLAUDECODE"):  # Editors set this one in people's terminals too.
        return Actor("agent:claude-code", "CLAUDECODE is set and there is no terminal")
    return named or Actor(UNKNOWN_AGENT, "there is no terminal")


def client_session_in(environ: Mapping[str, str]) -> str | None:
    """The agent client's own session, as `CLIENT:ID`."""
    for variable, client in _CLIENT_SESSIONS.items():
        if environ.get(variable):
            return f"{client}:{environ[variable]}"
    return None


def outside_agents(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables, less those that tie a process to an agent, its session or its project."""
    tied = {*_AGENT_VARIABLES, *_CLIENT_SESSIONS, "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT"}
    tied |= {"MEMKIT_ACTOR", "MEMKIT_SESSION", "MEMKIT_PROJECT", "CLAUDE_PROJECT_DIR"}
    return {name: value for name, value in environ.items() if name not in tied}


def _handle(name: str) -> str:
    words = "".join(char if char.isalnum() or char in "._@" else " " for char in name.lower())
    return "-".join(words.split())[:60]
