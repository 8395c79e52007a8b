"""CLAUDE.md and AGENTS.md. Each section becomes a rule, and an imported rule is only proposed."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from memkit.importers.agent_files import place_of, role_of, root_of
from memkit.importers.files import each_file, is_markdown, read_text
from memkit.importers.formats.rules import folder_of, take_scope
from memkit.importers.headers import split_note
from memkit.importers.items import SAME_AS, Format, Item, Skip, Source
from memkit.importers.mapping import Foreign, title_from, words_of
from memkit.importers.notes import is_critical
from memkit.importers.sections import Keys, plain_text, says_something, sections_of
from memkit.model.generated_text import without_block

# What Claude Code's /init opens a file with, and the log that claude-mem keeps in one.
_GENERATED = re.compile(
    r"^This file provides guidance to .{0,80} when working with code in this repository\.$"
    r"|(?s:<claude-mem-context>.*?</claude-mem-context>)",
    re.MULTILINE,
)
_LONGEST_HEADING = 120
_INCLUDE = re.compile(r"^@\S+[ \t]*$", re.MULTILINE)


def recognises(path: Path) -> bool:
    return role_of(path) == "instructions"


def read(source: Source) -> Iterator[Item]:
    return each_file(source, partial(_rules, source.is_whole, {}))


def _rules(
    is_folder: bool, said: dict[tuple[str, str, str], str], file: str, path: str
) -> Iterator[Item]:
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
    for heading, body in sections_of(text, levels=(1, 2)):
        if not heading and not says_something(body):
            continue
        key = keys.of(heading or "top")
        if not says_something(_INCLUDE.sub("", body)):
            included = ", ".join(line.strip("@ \t") for line in _INCLUDE.findall(body))
            yield Skip(key, f"it only includes {included}" if included else "only a heading")
        elif (first := said.setdefault((folder, heading, body), key)) != key:
            yield Skip(key, f"{SAME_AS} {first}")
        else:
            rule = Foreign(header)
            rule.fields["kind"] = "rule"
            rule.default("title", _title(heading, body) + (f" ({folder})" if folder else ""))
            rule.default("severity", "critical" if is_critical(heading) else None)
            take_scope(rule, file)
            yield rule.record(key, body)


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
