"""A tool call, divided by the checkouts that it acts on."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from memkit.calls.edits import FileEdit
from memkit.calls.paths import Paths, paths_from
from memkit.model.shell.command import Command, succeeded
from memkit.model.shell.line import Line, read_line

_MOST_CHECKOUTS = 16


class Target:
    """The part of a call that acts on one checkout. Its paths are absolute, in every spelling.

    root      The checkout's top. Outside of any, it is the folder of the session.
    commands  Those that run there.
    edits     What is done to each file that is written, by its real path.
    """

    def __init__(self, root: str) -> None:
        self.root = root
        self.commands: list[Command] = []
        self.read: list[str] = []
        self.written: list[str] = []
        self.edits: dict[str, FileEdit] = {}


class ToolCall:
    """A command line, or the files that a tool reads or edits.

    `folder` is the session's. Names count from `start`, where the tool has a folder of its own.
    `variables` are those that the client's shell inherits.
    """

    def __init__(
        self,
        folder: str,
        command: str = "",
        read: Sequence[str] = (),
        edits: Sequence[FileEdit] = (),
        *,
        start: str = "",
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.folder = folder
        self.command = command
        self.read = read
        self.edits = edits
        self.paths = Paths(Paths(folder).absolute(start))
        self._variables = variables or {}

    @cached_property
    def own_root(self) -> str:
        folder = self.paths.real_folder(self.folder)
        return self.paths.root_of(folder) or folder

    @cached_property
    def line(self) -> Line:
        return read_line(self.command)

    @cached_property
    def targets(self) -> list[Target]:
        """The session's own comes first, and also takes what lies in no checkout."""
        line, targets = self.line, {self.own_root: Target(self.own_root)}

        def target_at(root: str | None) -> Target:
            if root and root not in targets and len(targets) < _MOST_CHECKOUTS:
                targets[root] = Target(root)
            return targets.get(root or "") or targets[self.own_root]

        for command in line.commands:
            target_at(self.paths.root_of(self.folder_of(command))).commands.append(command)
        for name in (*self.read, *map(self._expanded, line.read)):
            for path in self.paths.spellings(name):
                target_at(self._roots_of(path)[0]).read.append(path)
        for edit in self._all_edits(line):
            real, *others = self.paths.spellings(edit.path, follows_link=not edit.removes)
            for path in (real, *others):
                for target in map(target_at, self._roots_of(path)):
                    target.written.append(path)
                    target.edits |= {path: edit} if path == real else {}
        return list(targets.values())

    def folder_of(self, command: Command) -> str:
        return self.paths.real_folder(self.paths.absolute(self._expanded(command.folder)))

    def written_by(self, command: Command, root: str) -> list[str]:
        """The files that one command writes in a checkout, from its top."""
        writes = (write.renamed(self._expanded) for write in command.writes)
        names = (name for write in writes for name in self.paths.changed_by(write))
        return paths_from(root, (self.paths.spellings(name)[0] for name in names))

    def passed_in(self, target: Target) -> list[Command]:
        """If the whole line succeeded, the commands that did, with no file written after them."""
        passed, found = set(succeeded(self.line.passed)), []
        for command in reversed(target.commands):
            found += [command] if command in passed else []
            if restores_edits(command) or self.written_by(command, target.root):
                break
        return found

    def _all_edits(self, line: Line) -> Iterable[FileEdit]:
        seen = set()
        for write in (write for command in line.commands for write in command.writes):
            if (key := tuple(vars(write).values())) not in seen:
                seen.add(key)
                text = line.files.get(os.path.normpath(write.path).replace(os.sep, "/"))
                for name in self.paths.changed_by(write.renamed(self._expanded)):
                    yield FileEdit(name, text, removes=write.removes)
        yield from self.edits

    def _roots_of(self, path: str) -> list[str | None]:
        """A repository within the session's is part of that too, but a worktree is not."""
        root = self.paths.root_of(os.path.dirname(path.rstrip(os.sep)))
        is_nested = root and root.startswith(os.path.join(self.own_root, ""))
        is_own = self.paths.root_of(self.own_root) == self.own_root
        return [root, None] if root and is_nested and is_own and not _is_worktree(root) else [root]

    def _expanded(self, name: str) -> str:
        """With the variables that the line itself does not set."""

        def value(match: re.Match[str]) -> str:
            return self._variables.get(match[1] or match[2], match[0])

        return re.sub(r"\$(?:(\w+)|\{(\w+)\})", value, name) if "$" in name else name


def restores_edits(command: Command) -> bool:
    """Whether it edits files that it does not name, as in `git stash && lint && git stash pop`."""
    restoring = (["stash", "pop"], ["stash", "apply"], ["apply"])
    return command.program == "git" and command.subcommand in restoring and not command.is_dry


def _is_worktree(root: str) -> bool:
    try:
        with open(os.path.join(root, ".git"), "rb") as file:
            return b"/worktrees/" in file.read(4096)
    except OSError:
        return False
