"""Claude Code's auto memory: `MEMORY.md`, and a file for each memory in one of three shapes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from memkit.clients.claude_code import MEMORY_INDEX, MEMORY_ORIGIN
from memkit.importers.files import is_markdown, names_in, opening_of, parse_json, read_text
from memkit.importers.items import Format, Item, Record, Source
from memkit.importers.mapping import Foreign, title_of_slug
from memkit.importers.notes import Note, each_note
from memkit.importers.sections import Keys, says_something, sections_of
from memkit.model.errors import BadFile
from memkit.model.text import keyword_of

_HOMES = ("memory", "*/memory", "projects/*/memory", ".claude/projects/*/memory")
_KINDS = {"user": "preference", "feedback": "lesson"}
_TYPE = re.compile(r"^ *type: *['\"]?(?:user|feedback|project|reference)\b", re.I | re.MULTILINE)
_DESCRIPTION = re.compile(r"^description:", re.I | re.MULTILINE)
_LINK = re.compile(r"\[([^][\n]+)\]\(([^()\n]+)\)")
_LISTED = re.compile(r"^\s*[-*] \**\[.*\]\(.*\.md\).*", re.MULTILINE)
_RULES = re.compile(r"\b(?:rules?|must|never|always)\b|^\W*(?:critical|important)\W*$", re.I)
_LEVELS = (1, 2, 3)
_LONGEST_TITLE = 100


def recognises(path: Path) -> bool:
    names = [name for name in names_in(path) if is_markdown(name)]
    if (
        names
        and path.name == "memory"
        and (MEMORY_INDEX in names or path.parent.parent.name == "projects")
    ):
        return True
    openings = [opening_of(path / name) for name in names[:10] if name != MEMORY_INDEX]
    typed = sum(bool(_TYPE.search(text) and _DESCRIPTION.search(text)) for text in openings)
    return typed > 0 and (MEMORY_INDEX in names or 2 * typed > len(openings))


def read(source: Source) -> Iterator[Item]:
    index = ""
    with suppress(OSError, BadFile):  # It is reported when its own turn comes.
        index = (
            read_text(source.root / MEMORY_INDEX) if (source.root / MEMORY_INDEX).is_file() else ""
        )
    titles = {file: title for title, file in _LINK.findall(index)}
    for item in each_note(source, partial(_record, titles, _marked_critical(index))):
        yield item
        if isinstance(item, Record) and item.key == MEMORY_INDEX:
            yield from _rules(item.body)


def working_folder(memory: Path) -> Path | None:
    """The folder that a memory is about. Its own name cannot be reversed, but transcripts tell."""
    for transcript in sorted(memory.parent.glob("*.jsonl"))[:5]:
        with suppress(OSError, BadFile), transcript.open(errors="replace") as file:
            for row in (parse_json(line) for line in islice(file, 50) if '"cwd"' in line):
                if isinstance(row, dict) and isinstance(row.get("cwd"), str):
                    return Path(row["cwd"])
    return None


def _marked_critical(index: str) -> set[str]:
    """The files that the index lists under a critical heading, or with that mark on their line."""
    return {
        file
        for heading, text in sections_of(index, _LEVELS)
        for line in text.split("\n")
        if _is_grave(heading) or re.search(r"\bCRITICAL\b", line)
        for _, file in _LINK.findall(line)
    }


def _rules(index: str) -> Iterator[Record]:
    """The sections in which the index gives rules of its own. The client loads those every time."""
    keys = Keys(MEMORY_INDEX)
    for heading, text in sections_of(index, _LEVELS):
        is_listing = not says_something(_LISTED.sub("", text))
        if _RULES.search(re.sub(r"\(.*\)", "", heading)) and not is_listing:
            rule = Foreign({})
            rule.fields["kind"] = "rule"
            rule.default("title", heading)
            rule.default("severity", "critical" if _is_grave(heading) else None)
            yield rule.record(keys.of(heading), text)


def _is_grave(heading: str) -> bool:
    return bool(re.search(r"(?i)\bcritical\b(?! (?:path|section|css))", heading))


def _record(titles: dict[str, str], critical: set[str], note: Note) -> Record:
    header = note.header
    nested = header.get("metadata")
    metadata = Foreign(nested if isinstance(nested, dict) else {})
    kind = keyword_of(header.get("type") or metadata.get("type"))
    header.default("kind", _KINDS.get(kind))
    header.default("updated", metadata.get("modified"))
    header.take("title", "title")
    name = str(header.get("name") or note.stem)
    if " " in name:
        header.take("title", "name")
    listed = titles.get(note.key, "")
    header.default("title", listed if " " in listed else note.heading)
    description = " ".join(str(header.get("description") or "").split())
    header.default("title", description if len(description) <= _LONGEST_TITLE else None)
    header.default("title", title_of_slug(name.removeprefix(f"{kind}_").removeprefix(f"{kind}-")))
    # The description is what Claude Code itself goes by when it recalls a memory.
    header.take_description()
    header.take_usual().default("severity", "critical" if note.key in critical else None)
    return note.record()


FORMAT = Format(MEMORY_ORIGIN, recognises, read, _HOMES)
