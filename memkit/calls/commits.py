"""What a command line says of the commit that it would make."""

import os
from collections.abc import Iterable

from memkit.calls.targets import ToolCall
from memkit.model.shell.command import Command
from memkit.model.shell.pattern import Pattern
from memkit.model.shell.words import UNKNOWN

COMMIT = Pattern(["git", "commit"])
_NEW_BRANCH = {"-b", "-B", "--orphan", "--create", "--force-create"}
_LONGEST_MESSAGE = 1 << 20


def is_commit(command: Command) -> bool:
    return COMMIT.matches(command)


def message_of(call: ToolCall, commit: Command) -> str | None:
    """None where the line does not hold it: git reuses one, or a program's output is in it."""
    parts = commit.values({"--message"})
    for name in commit.values({"--file"}):
        parts.append(commit.input or UNKNOWN if name == "-" else _text_of(call, commit, name))
    if not parts or any(part.startswith(UNKNOWN) for part in parts[:1]):
        return None
    trailers = (one if ": " in one else one.replace("=", ": ", 1) for one in _trailers(commit))
    return "\n\n".join(part for part in [*parts, "\n".join(trailers)] if part)


def branch_at(earlier: Iterable[Command], branch: str, root: str) -> str:
    """The branch that is checked out after these commands; empty on a detached head."""
    for command in earlier:
        if command.program != "git" or command.subcommand not in (["switch"], ["checkout"]):
            continue
        names = command.operands if "--" not in command.words else []
        if created := command.values(_NEW_BRANCH):
            branch = created[-1]
        elif "--detach" in command.options:
            branch = ""
        elif len(names) == 1 and (
            command.subcommand == ["switch"] or not os.path.lexists(os.path.join(root, names[0]))
        ):
            branch = names[0]
    return branch


def _trailers(commit: Command) -> list[str]:
    return commit.values({"--trailer"}) + ["Signed-off-by: "] * ("--signoff" in commit.options)


def _text_of(call: ToolCall, command: Command, name: str) -> str:
    path = os.path.normpath(os.path.join(command.folder, name))
    if (written := call.line.files.get(path.replace(os.sep, "/"))) is not None:
        return written
    if not os.path.isfile(path := call.paths.absolute(path)):
        return UNKNOWN
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(_LONGEST_MESSAGE)
