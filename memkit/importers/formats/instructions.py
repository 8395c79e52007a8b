"""CLAUDE.md and AGENTS.md. A section becomes a proposed rule, or a note if it only describes."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from memkit.importers.agent_files import place_of, role_of, root_of
from memkit.importers.description import is_description
from memkit.importers.files import each_file, is_markdown, read_text
from memkit.importers.formats.rules import folder_of, take_scope
from memkit.importers.headers import split_note
from memkit.importers.items import Format, Item, Skip, Source
from memkit.importers.mapping import Foreign, title_from, words_of
from memkit.importers.notes import is_critical
from memkit.importers.sections import Keys, plain_text, says_something, sections_of
from memkit.model.document import prose_lines
from memkit.model.generated_text import without_block

# What Claude Code's /init opens a file with, and the log that claude-mem keeps in one.
_GENERATED = re.compile(
    r"^This file provides guidance to .{0,80} when working with code in this repository\.$"
    r"|(?s:<claude-mem-context>.*?</claude-mem-context>)",
    re.MULTILINE,
)
_LONGEST_HEADING = 120
# About what an agent is told of one entry.
_LONGEST_SECTION = 1000
_DEEPEST = 4
_INCLUDE = re.compile(r"^@\S+[ \t]*$", re.MULTILINE)


def recognises(path: Path) -> bool:
    return role_of(path) == "instructions"


def read(source: Source) -> Iterator[Item]:
    return each_file(source, partial(_entries, source.is_whole))


def _entries(is_folder: bool, file: str, path: str) -> Iterator[Item]:
    if is_folder and not is_markdown(file):
        yield Skip(file, "not Markdown")
        return
    header, whole = split_note(read_text(path))
    text = without_block(whole)
    if has_block := text != whole:
        yield Skip(f"{file}#memkit", "memkit's own block")
    text = _GENERATED.sub("", text)
    if not has_block and not says_something(text):
        yield Skip(file, "it holds no instructions")
    keys, folder = Keys(file), folder_of(file)
    for parent, heading, body in _parts(text):
        if not heading and not says_something(body):
            continue
        name = f"{re.sub(r' [(].*[)]$', '', parent)}: {heading}" if parent else heading
        key = keys.of(name or "top")
        if not says_something(_INCLUDE.sub("", body)):
            included = ", ".join(line.strip("@ \t") for line in _INCLUDE.findall(body))
            yield Skip(key, f"it only includes {included}" if included else "only a heading")
            continue
        entry = Foreign(header)
        is_grave = is_critical(heading) or is_critical(parent)
        entry.fields["kind"] = "note" if not is_grave and is_description(name, body) else "rule"
        entry.default("title", _title(name, body) + (f" ({folder})" if folder else ""))
        entry.default("severity", "critical" if is_grave else None)
        take_scope(entry, file)
        if included := ", ".join(one for one in _included(body) if not place_of(one)):
            entry.notes.append(f"it includes {included}, which is not imported with it")
        yield entry.record(key, body)


def _parts(text: str, parent: str = "", level: int = 2) -> Iterator[tuple[str, str, str]]:
    """The parent's heading, the heading and the text of each section. A long one is cut further."""
    for heading, body in sections_of(text, levels=(1, 2) if level == 2 else (level,)):
        if len(body) <= _LONGEST_SECTION or level == _DEEPEST:
            yield parent, heading, body
            continue
        for inner in _parts(body, heading or parent, level + 1):
            if inner[1]:
                yield inner
            elif says_something(inner[2]):  # What stands before its first subsection.
                yield parent, heading, inner[2]


def _included(body: str) -> list[str]:
    prose = "".join(prose_lines(body))
    return list(dict.fromkeys(re.findall(r"(?<!\S)@([\w.~/-]+\.md)\b", prose)))


def _title(heading: str, body: str) -> str:
    """A heading that only names the file says nothing, so the first words stand in for it."""
    if heading and not place_of(heading.strip("`*")):
        return title_from(heading) if len(heading) > _LONGEST_HEADING else heading
    lines = (
        plain_text(line) for line in _INCLUDE.sub("", body).split("\n") if says_something(line)
    )
    return title_from(next(filter(words_of, lines), "Instructions"))


def _origin(root: Path) -> str:
    return root.name if root.name in (".claude", ".codex") else "instructions"


FORMAT = Format("instructions", recognises, read, origin=_origin, root=root_of)
