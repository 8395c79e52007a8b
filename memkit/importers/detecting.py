"""Telling what a path holds."""

from pathlib import Path

from memkit.importers.files import is_markdown, walk
from memkit.importers.formats import markdown
from memkit.importers.records import Format, Skip, Source
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.names import nearest

# The first to recognise a path has it, so the more telling signs come first.
_TOOLS: tuple[Format, ...] = ()
FORMATS = {format.name: format for format in (markdown.FORMAT, *_TOOLS)}


def sources_at(path: Path, format: str | None = None) -> list[Source]:
    """The sources at a path: itself, or the tools' memory inside it and the notes round that."""
    if not path.exists():
        raise NotFound(
            f"there is nothing at {path}", hint="see what can be imported: memkit import"
        )
    if format is not None:
        chosen = _named(format)
        homes = [path / home for home in chosen.homes if (path / home).exists()]
        if chosen.recognises(path) or not homes:
            return [source_of(chosen, path)]
        return [source_of(chosen, home) for home in homes]
    if tool := _recognised(path):
        return [source_of(tool, path)]
    if not path.is_dir():
        return [source_of(_for_file(path), path)]
    homes_found = homes_in(path)
    files, passed = walk(path, homes_found)
    passed = [s for s in passed if not any(h.is_relative_to(path / s.key) for h in homes_found)]
    if homes_found and (path / ".git").exists() and not (path / ".obsidian").is_dir():
        files, passed = (
            [],
            [Skip("*", "the project's own files; name a folder to import its notes")],
        )
    rest = [Source(markdown.FORMAT, path, files, passed)] if files or passed else []
    return [*(source_of(tool, home) for home, tool in homes_found.items()), *rest]


def homes_in(folder: Path) -> dict[Path, Format]:
    """The usual places in a project's or a user's folder where a tool has left memory."""
    found: dict[Path, Format] = {}
    for tool in _TOOLS:
        for home in (path for pattern in tool.homes for path in sorted(folder.glob(pattern))):
            if not home.is_symlink() and tool.recognises(home):
                found.setdefault(home, tool)
    return found


def source_of(format: Format, path: Path) -> Source:
    if path.is_dir():
        return Source(format, path, *walk(path))
    if not path.is_file():
        raise InvalidInput(f"{path} is neither a file nor a folder", hint="save it to a file first")
    return Source(format, path.parent, [path.name])


def _recognised(path: Path) -> Format | None:
    return next((tool for tool in _TOOLS if tool.recognises(path)), None)


def _for_file(path: Path) -> Format:
    """One file is read as it would be with its folder."""
    if tool := _recognised(path.parent):
        return tool
    if is_markdown(path.name):
        return markdown.FORMAT
    raise InvalidInput(
        f"{path.name} is in no format that memkit recognises",
        hint=f"if it is one of these, name it with --format: {', '.join(FORMATS)}",
    )


def _named(name: str) -> Format:
    word = name.strip().lower().replace("obsidian", "markdown")
    if word not in FORMATS:
        guess = nearest(word, FORMATS)
        raise InvalidInput(
            f"unknown format '{name}'" + (f" (did you mean {guess}?)" if guess else ""),
            hint=f"use one of: {', '.join(FORMATS)}",
        )
    return FORMATS[word]
