"""The files that `publish` writes whole: skills, and scoped rules in each client's format."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import frontmatter
from frontmatter.default_handlers import YAMLHandler

from memkit.clients.base import Client
from memkit.clients.config.file_edits import FileEdit, line_end, read_text
from memkit.clients.loaded import plain_lines, says
from memkit.model.entry import Entry
from memkit.model.generated_text import GENERATED, seal, without_evidence
from memkit.model.names import is_reserved, slug
from memkit.model.patterns import path_patterns
from memkit.model.text import one_line, unix_lines
from memkit.repo.files import text_or_empty
from memkit.upkeep.markdown import embedded, without_empty_sections
from memkit.upkeep.rules_block import conditions

_NAME_LENGTH = 64
_DESCRIPTION_LENGTH = 1024
_MARKER = re.compile(rf"^{GENERATED} publish from ([\w-]+) (\w+); .*-->", re.MULTILINE)
# The keys of an imported skill that its copy needs too.
_SKILL_KEYS = ("license", "compatibility", "metadata", "allowed-tools", "disable-model-invocation")

IsOurs = Callable[[str], bool]


class _PlainHandler(YAMLHandler):
    """A header that only looks like YAML: each value is the rest of its line, unquoted."""

    def export(self, metadata: dict[str, object], **_: object) -> str:
        return "\n".join(f"{key}: {one_line(str(value))}" for key, value in metadata.items())


def skill_edits(folder: Path, skills: Sequence[Entry], is_ours: IsOurs) -> Iterator[FileEdit]:
    """The changes after which a folder has these skills, and no other from this store."""
    present = sorted(folder.glob("*/SKILL.md"))
    own = plain_lines("\n".join(map(own_text, present)))
    named = _by_name(skill for skill in skills if not says(own, skill))
    texts = {folder / name / "SKILL.md": _skill(name, skill) for name, skill in named.items()}
    return _edits(texts, present, is_ours)


def rule_edits(
    client: Client, root: Path, rules: Sequence[Entry], is_ours: IsOurs
) -> Iterator[FileEdit]:
    """The same for a client's folder of rules. The project's own rule files keep their names."""
    folders, suffix = [root / name for name in client.rules], client.suffix
    folder = next(filter(Path.is_dir, folders), folders[0])
    present = rule_files(client, root)
    taken = [file.name.lower().removesuffix(suffix) for file in present if own_text(file)]
    named = _by_name(rules, taken)
    texts = {folder / (name + suffix): _rule(client, root, rule) for name, rule in named.items()}
    return _edits(texts, present, is_ours)


def rule_files(client: Client, root: Path) -> list[Path]:
    folders, suffix = client.rules, client.suffix
    return sorted(file for name in folders for file in (root / name).rglob("*" + suffix))


def published_ids(text: str) -> set[str]:
    """The entries from which memkit generated the files with these texts."""
    return {marker[1] for marker in _MARKER.finditer(text)}


def own_text(file: Path) -> str:
    """A file's text, unless memkit generated it."""
    text = text_or_empty(file)
    return "" if _MARKER.search(text) else text


def _edits(texts: Mapping[Path, str], present: list[Path], is_ours: IsOurs) -> Iterator[FileEdit]:
    for file, text in texts.items():
        old = read_text(file)
        warning = None if old is None else _warning(old)
        is_current = old is not None and not warning and _content(old) == _content(text)
        new = old if is_current else text.replace("\n", line_end(old or ""))
        yield FileEdit(file, old, new, warning)
    for file in present:
        marker = _MARKER.search(text_or_empty(file))
        if marker and file not in texts and is_ours(marker[1]):
            old = read_text(file) or ""
            yield FileEdit(file, old, None, _warning(old))


def _by_name(entries: Iterable[Entry], taken: Sequence[str] = ()) -> dict[str, Entry]:
    named: dict[str, Entry] = {}
    for entry in entries:
        given = entry.fields.get("name") if entry.source else None
        name = slug(str(given or entry.title), _NAME_LENGTH)
        if not name or name in named or name in taken or is_reserved(name):
            name = f"{slug(entry.title) or entry.kind}-{slug(entry.id, 15)}"
        named[name] = entry
    return named


def _skill(name: str, skill: Entry) -> str:
    when = skill.applies_when
    # An imported skill's is its description already.
    if when and not skill.source:
        when = f"{skill.title.rstrip('.')}. Use when: {when}"
    about = str(skill.fields.get("description") or when or skill.title)
    header: dict[str, Any] = {"name": name, "description": one_line(about, _DESCRIPTION_LENGTH)}
    header |= {
        key: skill.fields[key] for key in _SKILL_KEYS if skill.source and key in skill.fields
    }
    header |= {"paths": skill.paths} if skill.paths else {}
    text = without_empty_sections(skill.kind, unix_lines(skill.body))
    title = "" if text.startswith("# ") else f"# {one_line(skill.title)}"
    return _sealed(skill, frontmatter.Post("", **header), [title, text])


def _rule(client: Client, root: Path, rule: Entry) -> str:
    globs = [glob for pattern in path_patterns(rule) for glob in _as_globs(root, pattern)]
    about = one_line(rule.applies_when or rule.title, _DESCRIPTION_LENGTH)
    handler = None if client.has_yaml_headers else _PlainHandler()
    header = frontmatter.Post("", handler, **client.rule_header(globs, about))
    parts = [*conditions(rule), without_empty_sections(rule.kind, without_evidence(rule))]
    title = "# " + embedded(one_line(rule.title))
    return _sealed(rule, header, [title, embedded("\n\n".join(filter(None, parts)))])


def _as_globs(root: Path, pattern: str) -> list[str]:
    """A .gitignore pattern as clients match it: from the top, and against files alone.

    Not every client knows exceptions, so those stand only in the rule's text.
    """
    if pattern.startswith("!"):
        return []
    name = pattern.strip("/")
    glob = name if "/" in pattern.rstrip("/") else f"**/{name}"
    if pattern.endswith("/") or os.path.isdir(root / name):
        return [f"{glob}/**"]
    is_file = re.search(r"\.[^/]*$|\*\*$", name) or os.path.isfile(root / name)
    return [glob] if is_file else [glob, f"{glob}/**"]


def _sealed(entry: Entry, header: frontmatter.Post, parts: Sequence[str]) -> str:
    top = frontmatter.dumps(header, sort_keys=False, width=1 << 20) + "\n\n"
    body = "\n\n".join(filter(None, parts))
    marker = f"{GENERATED} publish from {entry.id} {seal(top + body)}; change it in memkit -->"
    return f"{top}{marker}\n\n{body}\n"


def _content(text: str) -> list[str]:
    """What a generated file says, with either kind of quotes in its header."""
    header, body = YAMLHandler().split(unix_lines(_MARKER.sub(r"\1", text, 1)))
    return [re.sub(r"""["'\\]""", "", header), body]


def _warning(old: str) -> str | None:
    marker = _MARKER.search(old)
    if marker is None:
        return "memkit did not write this file"
    return None if marker[2] == seal(_MARKER.sub("", old, 1)) else "it was edited by hand"
