"""The files that a command reads and changes, as far as its words say."""

import posixpath
import re

from memkit.model.shell.command import Command, Glob, Write
from memkit.model.shell.programs import USAGES

_FILES = ("read", "written", "edited", "removed", "copied", "moved")
START = "$PWD"
"""Stands for the folder that the line starts in, where a word holds that as an absolute path."""


def may_touch_files(text: str, programs: set[str]) -> bool:
    """False only if no command of a line that names these programs reads or changes a file."""
    usages = (USAGES[program] for program in programs if program in USAGES)
    return (
        bool(re.search(r">(?!&\d| ?/dev/null)", text))
        or not programs.isdisjoint(("find", "dd"))
        or any(usage.output or usage.operands in _FILES for usage in usages)
    )


def path_in(folder: str, name: str) -> str:
    """A name in a folder. Both, and the result, count from where the line starts."""
    name = name.replace("\\", "/") if re.match(r"[\w.:~-]+\\[\w.*]", name) else name
    if name.startswith(START):
        return name.removeprefix(START).lstrip("/") or "."
    is_absolute = name[:1] in ("/", "~") or name[1:3] == ":/"
    return name if is_absolute or not folder else f"{folder.rstrip('/')}/{name}"


def written(folder: str, name: str, *, removes: bool = False, is_recursive: bool = False) -> Write:
    path, is_glob = path_in(folder, name), isinstance(name, Glob)
    return Write(path, removes=removes, is_glob=is_glob, is_recursive=is_recursive)


def files_of(command: Command) -> tuple[list[str], list[Write]]:
    """What it reads, and what it changes."""
    folder, options = command.folder, command.options
    kind, names = command.grammar.operands, [name for name in command.operands if name.strip("-")]
    is_recursive = "--recursive" in options or "-r" in options
    if kind == "edited":
        has_script = "--expression" in options or "--file" in options
        names = names if has_script else names[1:]
        kind = "written" if "--in-place" in options else "read" if command.program == "sed" else ""
    if kind == "read":
        return [path_in(folder, name) for name in names], []
    if kind in ("copied", "moved"):
        return [], _copies(command, names, kind == "moved", is_recursive)
    if kind == "removed" and "--cached" not in options:
        return [], [written(folder, one, removes=True, is_recursive=is_recursive) for one in names]
    if command.program == "find" and "-delete" in options:
        return [], [written(folder, name, removes=True) for name in found_by(command)]
    if command.program == "dd":
        names = [name[3:] for name in names if name.startswith("of=")]
    elif kind != "written":
        names = [name for name in command.values(command.grammar.output) if name != "-"]
    return [], [written(folder, name) for name in names]


def found_by(find: Command) -> list[str]:
    """Globs for what `find` may come upon."""
    first = next((n for n, word in enumerate(find.words) if word[:1] in ("-", "(", "!")), None)
    names = find.values({"-name", "-iname"})[:8] or ["*"]
    tops = find.words[1:first][:8] or ["."]
    return [Glob(f"{top.rstrip('/')}/**/{name}") for top in tops for name in names]


def _copies(command: Command, names: list[str], moves: bool, is_recursive: bool) -> list[Write]:
    folders = command.values({"--target-directory"})
    *sources, target = [*names, *folders[-1:]] or [""]
    is_folder = folders or len(sources) > 1 or target.endswith(("/", "/.")) or target in (".", "..")
    writes = []
    for source in sources:
        name = posixpath.basename(source.rstrip("/"))
        path = path_in(command.folder, posixpath.join(target, name) if is_folder else target)
        writes.append(
            Write(
                path,
                is_glob=isinstance(source, Glob),
                is_recursive=is_recursive or moves,
                source=path_in(command.folder, source),
                is_into_folder=bool(is_folder),
            )
        )
    removed = sources if moves else []
    return writes + [written(command.folder, s, removes=True, is_recursive=True) for s in removed]
