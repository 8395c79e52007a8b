"""What a command line says of the commit that it would make."""

import os
from collections.abc import Iterable
from pathlib import Path

from memkit.calls.targets import ToolCall
from memkit.git.locate import Checkout
from memkit.git.refs import current_branch
from memkit.git.runner import Git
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


def branch_at(call: ToolCall, later: Command, earlier: Iterable[Command], top: Checkout) -> str:
    """The branch that a command runs on after the earlier ones; empty on a detached head."""
    git = Git(top.root)
    branches = [current_branch(git, top.git_dir) or ""]
    for command in (one for one in earlier if one.program == "git"):
        names = command.operands if "--" not in command.words else []
        created = command.values(_NEW_BRANCH)
        if command.subcommand == ["worktree", "add"] and names:
            folder = Path(os.path.realpath(Path(call.folder_of(command), names[0])))
            if Path(call.folder_of(later)).is_relative_to(folder):
                named = [*created, *names[1:], folder.name]
                branches.append("" if "--detach" in command.options else named[0])
        elif command.subcommand not in (["switch"], ["checkout"]):
            continue
        elif created or "--detach" in command.options:
            branches.append(created[-1] if created else "")
        elif names in (["-"], ["@{-1}"]):
            last = ("rev-parse", "--symbolic-full-name", "@{-1}")
            branches.append(branches[-2] if branches[1:] else git.text(*last, ok=(0, 128)))
        elif len(names) == 1 and (
            command.subcommand == ["switch"] or not os.path.lexists(top.root / names[0])
        ):
            branches.append(names[0])
    return branches[-1].removeprefix("refs/heads/")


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
