"""Claude Code's auto memory: `MEMORY.md`, and a file for each memory in one of three shapes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from memkit.importers.files import is_markdown, names_in, opening_of, parse_json, read_text
from memkit.importers.items import Format, Item, Record, Source
from memkit.importers.mapping import Foreign, title_from, title_of_slug
from memkit.importers.notes import Note, each_note
from memkit.model.errors import BadFile

_INDEX = "MEMORY.md"
_HOMES = ("memory", "*/memory", "projects/*/memory", ".claude/projects/*/memory")
_KINDS = {"user": "preference", "feedback": "lesson"}
_TYPE = re.compile(r"^ *type: *['\"]?(?:user|feedback|project|reference)\b", re.I | re.MULTILINE)
_DESCRIPTION = re.compile(r"^description:", re.I | re.MULTILINE)


def recognises(path: Path) -> bool:
    names = [name for name in names_in(path) if is_markdown(name)]
    if (
        names
        and path.name == "memory"
        and (_INDEX in names or path.parent.parent.name == "projects")
    ):
        return True
    openings = [opening_of(path / name) for name in names[:10] if name != _INDEX]
    typed = sum(bool(_TYPE.search(text) and _DESCRIPTION.search(text)) for text in openings)
    return typed > 0 and (_INDEX in names or 2 * typed > len(openings))


def read(source: Source) -> Iterator[Item]:
    index = ""
    with suppress(OSError, BadFile):  # It is reported when its own turn comes.
        index = read_text(source.root / _INDEX) if (source.root / _INDEX).is_file() else ""
    titles = {file: title for title, file in re.findall(r"\[([^][\n]+)\]\(([^()\n]+)\)", index)}
    return each_note(source, partial(_record, titles))


def working_folder(memory: Path) -> Path | None:
    """The folder that a memory is about. Its own name cannot be reversed, but transcripts tell."""
    for transcript in sorted(memory.parent.glob("*.jsonl"))[:5]:
        with suppress(OSError, BadFile), transcript.open(errors="replace") as file:
            for row in (parse_json(line) for line in islice(file, 50) if '"cwd"' in line):
                if isinstance(row, dict) and isinstance(row.get("cwd"), str):
                    return Path(row["cwd"])
    return None


def _record(titles: dict[str, str], note: Note) -> Record:
    header = note.header
    nested = header.get("metadata")
    metadata = Foreign(nested if isinstance(nested, dict) else {})
    header.default("kind", _KINDS.get(str(header.get("type") or metadata.get("type")).lower()))
    header.default("updated", metadata.get("modified"))
    header.take("title", "title")
    # The description is what Claude Code itself goes by when it recalls a memory.
    header.take("applies_when", "description")
    name = str(header.get("name") or note.stem)
    if " " in name:
        header.take("title", "name")
    listed = titles.get(note.key, "")
    header.default("title", listed if " " in listed else note.heading)
    header.default("title", title_from(header.fields.get("applies_when") or ""))
    header.default("title", title_of_slug(name))
    return note.record()


FORMAT = Format("claude-memory", recognises, read, _HOMES)
