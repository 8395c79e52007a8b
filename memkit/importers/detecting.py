"""Telling what a path holds."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from memkit.environment import Environment
from memkit.importers.agent_files import agent_files, is_collection, passed_link
from memkit.importers.files import has_transcript, is_markdown, walk
from memkit.importers.formats import (
    adr,
    basic_memory,
    claude_memory,
    cline,
    export,
    instructions,
    markdown,
    mcp_memory,
    meowkit,
    mindrian,
    opencode,
    rules,
    serena,
    specsafe,
)
from memkit.importers.items import Format, Skip, Source
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.names import did_you_mean

# The first to recognise a path has it, so the more telling signs come first.
_TOOLS = (
    *(export.FORMAT, instructions.FORMAT, rules.RULES, rules.SKILLS),
    *(module.FORMAT for module in (mcp_memory, specsafe, mindrian, meowkit, serena)),
    *(module.FORMAT for module in (cline, opencode, claude_memory, adr, basic_memory)),
)
FORMATS = {format.name: format for format in (markdown.FORMAT, *_TOOLS)}
# A link that is only named in the report.
_LINK = Format("link", lambda path: False, lambda source: ())


def sources_at(path: Path, format: str | None = None) -> list[Source]:
    """The sources at a path: itself, or the tools' memory inside it and the notes round that."""
    path = located(path.expanduser())
    if not path.exists():
        raise NotFound(
            f"there is nothing at {path}", hint="see what can be imported: memkit import"
        )
    if format is not None:
        chosen = format_named(format)
        homes = [] if chosen.recognises(path) else [*homes_in(path, [chosen])]
        sources = sources_of(dict.fromkeys(homes or [path], chosen))
        if not any(source.files or source.passed for source in sources):
            raise InvalidInput(
                f"{path} holds no files of the format {chosen.name}",
                hint="check the path, or leave out --format",
            )
        return sources
    if not path.is_dir():
        return sources_of({path: _recognised(path) or _for_file(path)})
    if not is_collection(path) and (tool := _recognised(path)):
        return sources_of({path: tool})
    found = homes_in(path)
    notes = _notes_round(path, found)
    if not found and not any(
        any(map(is_markdown, s.files)) or any(p.failed for p in s.passed) for s in notes
    ):
        files = (name for source in notes for name in source.files)
        raise _unknown(
            path, files, f"{path} holds no Markdown, and no memory that memkit recognises"
        )
    return [*sources_of(found), *notes]


def sources_of(found: Mapping[Path, Format]) -> list[Source]:
    """A source for each folder, and one for the files of a format that share a root."""
    sources: dict[tuple[Path, str], Source] = {}
    for path, format in found.items():
        if format is _LINK:
            sources[path, format.name] = Source(format, path.parent, [], [passed_link(path)])
        elif path.is_dir() and format.files:
            files = [name for name in format.files if (path / name).is_file()]
            sources[path, format.name] = Source(format, path, files)
        elif path.is_dir():
            sources[path, format.name] = Source(format, path, *walk(path))
        elif path.is_file():
            root = format.root(path) if format.root else path.parent
            known = sources.get((root, format.name))
            files = [*(known.files if known else ()), path.relative_to(root).as_posix()]
            sources[root, format.name] = Source(format, root, files, is_whole=False)
        else:
            raise InvalidInput(f"{path} is neither a file nor a folder", hint="save it to a file")
    return list(sources.values())


def located(path: Path) -> Path:
    """The real path. A link to a file counts where it stands, as its name and place tell."""
    return path.parent.resolve() / path.name if path.is_file() else Path(os.path.realpath(path))


def homes_in(folder: Path, tools: Sequence[Format] = _TOOLS) -> dict[Path, Format]:
    """The usual places in a project's or a user's folder where a tool has left memory."""
    roles = agent_files(folder) if folder.is_dir() and any(tool.root for tool in tools) else {}
    formats = {file: FORMATS.get(role, _LINK) for file, role in roles.items()}
    found = {file: format for file, format in formats.items() if format in (*tools, _LINK)}
    for tool in tools:
        for home in (path for pattern in tool.homes for path in sorted(folder.glob(pattern))):
            is_taken = any(home.is_relative_to(other) for other in found)
            if not is_taken and not home.is_symlink() and tool.recognises(home):
                found[home] = tool
    return found


def _notes_round(folder: Path, homes: Mapping[Path, Format]) -> list[Source]:
    """What else a folder holds. Beside a tool's memory, a project's own documents are no notes."""
    is_project = (folder / ".git").exists() and not (folder / ".obsidian").is_dir()
    skills = [home.parent for home, format in homes.items() if format is rules.SKILLS]
    is_tools = folder.name.startswith(".") or is_collection(folder) or folder in skills
    if homes and (is_project or is_tools or folder == Environment.of_process().home.resolve()):
        rest = Skip("everything else", "no tool's memory; --format markdown takes it for notes")
        return [Source(markdown.FORMAT, folder, [], [rest])]
    targets = [Path(os.path.realpath(home)) for home, kind in homes.items() if kind is not _LINK]
    files, passed = walk(folder, [*homes, *skills, *targets])
    passed = [s for s in passed if not any(h.is_relative_to(folder / s.key) for h in homes)]
    return [Source(markdown.FORMAT, folder, files, passed)] if files or passed else []


def _recognised(path: Path) -> Format | None:
    return next((tool for tool in _TOOLS if tool.recognises(path)), None)


def _for_file(path: Path) -> Format:
    """One file is read as it would be with its folder."""
    if is_markdown(path.name):
        return _recognised(path.parent) or markdown.FORMAT
    if meowkit.recognises(path.parent):
        return meowkit.FORMAT
    raise _unknown(path, [path.name], f"{path.name} is in no format that memkit recognises")


def _unknown(path: Path, files: Iterable[str], message: str) -> InvalidInput:
    if has_transcript(path if path.is_dir() else path.parent, files):
        return InvalidInput(
            f"{path} holds an agent's conversations, not its memory",
            hint=f"to record what they cost: memkit cost import {shlex.quote(str(path))}",
        )
    return InvalidInput(
        message, hint=f"if it is one of these, name it with --format: {', '.join(FORMATS)}"
    )


def format_named(name: str) -> Format:
    word = name.strip().lower().replace("obsidian", "markdown")
    if word not in FORMATS:
        guess = did_you_mean(word, FORMATS)
        raise InvalidInput(
            f"unknown format '{name}'{guess}",
            hint=f"use one of: {', '.join(FORMATS)}",
        )
    return FORMATS[word]
