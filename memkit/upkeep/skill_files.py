"""Skills as folders with a SKILL.md, in the Agent Skills format."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import frontmatter

from memkit.model.entry import Entry
from memkit.model.generated_text import GENERATED, seal
from memkit.model.names import is_reserved, slug
from memkit.model.text import one_line, unix_lines
from memkit.upkeep.file_edits import FileEdit, line_end, read_text
from memkit.upkeep.markdown import without_empty_sections

_NAME_LENGTH = 64
_DESCRIPTION_LENGTH = 1024
_MARKER = re.compile(rf"^{GENERATED} publish from ([\w-]+) (\w+); .*-->", re.MULTILINE)


def skill_edits(
    folder: Path, skills: Sequence[Entry], is_ours: Callable[[str], bool]
) -> Iterator[FileEdit]:
    """The changes after which a folder has these skills, and no other from this store."""
    named = _by_name(skills)
    for name, skill in named.items():
        file = folder / name / "SKILL.md"
        old = read_text(file)
        new = _render(name, skill).replace("\n", line_end(old or ""))
        warning = None if old is None else _warning(old)
        is_current = old is not None and not warning and _content(old) == _content(new)
        yield FileEdit(file, old, old if is_current else new, warning)
    for file in sorted(folder.glob("*/SKILL.md")):
        old = read_text(file) or ""
        marker = _MARKER.search(old)
        if marker and file.parent.name not in named and is_ours(marker[1]):
            yield FileEdit(file, old, None, _warning(old))


def _by_name(skills: Sequence[Entry]) -> dict[str, Entry]:
    named: dict[str, Entry] = {}
    for skill in skills:
        name = slug(skill.title, _NAME_LENGTH)
        if not name or name in named or is_reserved(name):
            name = f"{slug(skill.title) or 'skill'}-{slug(skill.id, 15)}"
        named[name] = skill
    return named


def _render(name: str, skill: Entry) -> str:
    when = skill.applies_when and f"{skill.title.rstrip('.')}. Use when: {skill.applies_when}"
    about = str(skill.fields.get("description") or when or skill.title)
    header = frontmatter.Post("", name=name, description=one_line(about, _DESCRIPTION_LENGTH))
    text = without_empty_sections(skill.kind, unix_lines(skill.body))
    title = "" if text.startswith("# ") else f"# {one_line(skill.title)}"
    top = frontmatter.dumps(header, sort_keys=False, width=1 << 20) + "\n\n"
    body = "\n\n".join(filter(None, [title, text]))
    marker = f"{GENERATED} publish from {skill.id} {seal(top + body)}; change it in memkit -->"
    return f"{top}{marker}\n\n{body}\n"


def _content(text: str) -> tuple[dict[str, object], str]:
    """What a generated file says, however its header is quoted."""
    return frontmatter.parse(_MARKER.sub(r"\1", text, 1))


def _warning(old: str) -> str | None:
    marker = _MARKER.search(old)
    if marker is None:
        return "memkit did not write this file"
    return None if marker[2] == seal(_MARKER.sub("", old, 1)) else "it was edited by hand"
