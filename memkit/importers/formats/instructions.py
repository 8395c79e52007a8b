"""CLAUDE.md and AGENTS.md. Each section becomes a rule, and an imported rule is only proposed."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from memkit.importers.files import each_file, is_markdown, read_text
from memkit.importers.headers import split_note
from memkit.importers.items import Format, Item, Skip, Source
from memkit.importers.mapping import Foreign
from memkit.importers.sections import Keys, says_something, sections_of
from memkit.model.generated_text import without_block

_NAMES = ("CLAUDE.md", "AGENTS.md", "CLAUDE.local.md", "GEMINI.md")
_INCLUDE = re.compile(r"^@\S+[ \t]*$", re.MULTILINE)


def recognises(path: Path) -> bool:
    # In a folder of notes, `agents.md` is a note about agents.
    return path.name in _NAMES and path.is_file()


def read(source: Source) -> Iterator[Item]:
    return each_file(source, partial(_rules, source.is_whole, {}))


def _rules(
    is_folder: bool, said: dict[tuple[str, str], str], file: str, path: str
) -> Iterator[Item]:
    if is_folder and not is_markdown(file):
        yield Skip(file, "not Markdown")
        return
    header, whole = split_note(read_text(path))
    text = without_block(whole)
    if text != whole:
        yield Skip(f"{file}#memkit", "memkit's own block")
    elif not says_something(text):
        yield Skip(file, "empty")
    keys = Keys(file)
    for heading, body in sections_of(text, levels=(1, 2)):
        if not heading and not says_something(body):
            continue
        key = keys.of(heading or "top")
        if not says_something(_INCLUDE.sub("", body)):
            included = ", ".join(line.strip("@ \t") for line in _INCLUDE.findall(body))
            yield Skip(key, f"it only includes {included}" if included else "only a heading")
        elif (first := said.setdefault((heading, body), key)) != key:
            yield Skip(key, f"the same as {first}")
        else:
            rule = Foreign(header)
            rule.fields["kind"] = "rule"
            rule.default("title", heading or f"Instructions of {file}")
            yield rule.record(key, body)


def _origin(root: Path) -> str:
    return root.name if root.name in (".claude", ".codex") else "instructions"


FORMAT = Format("instructions", recognises, read, (*_NAMES, ".claude/CLAUDE.md"), _origin)
