"""What a client is to be connected to, and the parts of a set-up that all clients have."""

import json
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memkit.clients.config.edits import HARMLESS, ConfigEdit, Hooks, OwnFile, Server, value_at
from memkit.clients.config.file_edits import read_text
from memkit.clients.config.jsonc import read_json
from memkit.clients.config.toml import read_toml
from memkit.environment import Environment
from memkit.repo.files import bundled

FOR_PEOPLE = ("approve", "review")
DENIAL = "forbids approve and review"
SERVER = "MCP server"
# How a set-up may have named memkit: bare, or by an absolute path of its own or of Python.
SPELLING = r"(?:memkit|'?(?:/|\w:/).*memkit(?:\.exe)?'?)"


class Target(NamedTuple):
    """What a client is to be connected to.

    `program` starts memkit. `root` is the project's top, or None for the user's own settings.
    `shared` settings are to be committed, and read the project's team folder.
    """

    client: str
    environment: Environment
    program: Sequence[str]
    store: str | None = None
    root: Path | None = None
    shared: bool = False

    @property
    def server_command(self) -> list[str]:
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

    def server(self, file: Path, key: str, **defaults: Any) -> Server:
        command, *arguments = self.server_command
        fields = {"command": command, "args": arguments}
        return Server(SERVER, file, [key, "memkit"], fields, defaults=defaults)

    def hooks(self, file: Path, *, always_bash: bool = False) -> Hooks:
        """Those of the client's plugin, made to start this memkit."""

        def located(hook: dict[str, Any]) -> dict[str, Any]:
            if hook.get("command", "").startswith("memkit "):
                arguments = hook["command"].removesuffix(HARMLESS).split()[1:]
                # Other clients run a project's hooks too, and may deny a call if one fails.
                end = HARMLESS if self.root or hook["command"].endswith(HARMLESS) else ""
                words = [*self.program, *arguments, *self.hook_options]
                hook["command"] = _command_line(words, always_bash) + end
            return hook

        text = bundled(f"plugin/hooks/{self.client}.json").read_bytes()
        settings = json.loads(text, object_hook=located)
        events = settings.pop("hooks")
        return Hooks("hooks", file, ["hooks"], events, skeleton=settings)

    def plugin(self, file: Path) -> OwnFile:
        """For a client that has plugins in JavaScript, and no command hooks."""
        parts = (bundled(f"plugin/hooks/{name}.js") for name in ("runner", self.client))
        text = "".join(part.read_text("utf-8") for part in parts)
        options = json.dumps(["--client", self.client, *self.hook_options])
        text = text.replace("OPTIONS = []", f"OPTIONS = {options}", 1)
        return OwnFile("plugin", file, text.replace('["memkit"]', json.dumps([*self.program]), 1))

    def skill(self, folder: Path) -> OwnFile:
        text = bundled("plugin/skills/memkit/SKILL.md").read_text("utf-8")
        return OwnFile("skill", folder / "skills" / "memkit" / "SKILL.md", text)


class ClientSetup(NamedTuple):
    """The edits that connect one client.

    `notes` say what the user has still to do, or what this client cannot.
    """

    server: Server
    others: Sequence[ConfigEdit]
    notes: Sequence[str] = ()

    @property
    def parts(self) -> list[ConfigEdit]:
        return [self.server, *self.others]


def _command_line(words: list[str], always_bash: bool) -> str:
    """On Windows, most clients run hooks in PowerShell."""
    if sys.platform != "win32" or always_bash:
        return shlex.join(words)
    quoted = [
        word
        if re.fullmatch(r"[\w:/.-]+", word)
        else "'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'"
        for word in words
    ]
    # Without `&`, PowerShell takes a quoted program for a string to print.
    return ("" if quoted[0] == words[0] else "& ") + " ".join(quoted)


class Obstacle(NamedTuple):
    message: str
    fix: str


def enables_plugin(files: list[Path], key: str) -> bool:
    """`files` are a client's settings, with the one that has the last word last."""
    states = {
        name: state
        for file in files
        for name, state in table_in(file, key).items()
        if name.startswith("memkit@")
    }
    return any(state is True or value_at(state, ["enabled"]) for state in states.values())


def switched_off(
    files: list[Path], setting: str, off: bool, what: str = "all hooks are"
) -> Iterator[Obstacle]:
    """The obstacle, if the last of the files that has a setting gives it the value `off`."""
    found = [(file, value_at(table_in(file), setting.split("."))) for file in files]
    given = [(file, value) for file, value in found if value is not None]
    if given and given[-1][1] is off:
        yield Obstacle(f"{what} disabled", f"take {setting} out of {given[-1][0]}")


def table_in(file: Path, *keys: str) -> dict[str, Any]:
    """What a file of settings has under these keys; empty if that is no table or is unreadable."""
    with suppress(ValueError):
        text = read_text(file) or ""
        found = value_at(read_toml(text) if file.suffix == ".toml" else read_json(text), keys)
        if isinstance(found, dict):
            return found
    return {}
