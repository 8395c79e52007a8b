"""Rule folders and skills. Each file becomes one proposed entry, which keeps its scope."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from memkit.importers.agent_files import place_of, role_of, root_of
from memkit.importers.files import each_file
from memkit.importers.items import SAME_AS, Format, Item, Record, Skip, Source
from memkit.importers.mapping import Foreign, title_of_slug
from memkit.importers.notes import Note, note_item
from memkit.importers.sections import says_something
from memkit.model.errors import BadFile
from memkit.model.patterns import check_path_pattern
from memkit.model.text import keyword_of

_EVERYTHING = ("*", "**", "**/*", "**/**", "*.*", "**/*.*")
_CHOICES = re.compile(r"\{([^{}]*)\}")
_MOST_PATTERNS = 200


def folder_of(key: str) -> str:
    place = place_of(key)
    return place.folder if place else ""


def take_scope(header: Foreign, key: str) -> None:
    """Fill `paths` from a header's globs, and from the folder that the file speaks for."""
    is_always = _word(header, "alwaysApply") == "true" or _word(header, "trigger") == "always_on"
    names = () if is_always else ("paths", "globs", "applyTo")
    globs = [glob for name in names for glob in _globs(header.pop(name))]
    folder = re.sub(r"([][*?\\]|^[!#])", r"\\\1", folder_of(key))
    if not globs or any(glob in _EVERYTHING for glob in globs):
        globs = [folder + "**"] if folder else []
    elif folder:
        globs = [_under(folder, glob) for glob in globs]
    for glob in globs:
        check_path_pattern(glob)
    header.fields["paths"] = list(dict.fromkeys(globs)) or None


def _globs(value: Any) -> list[str]:
    """Patterns as .gitignore takes them, from a list or from a text with commas and braces."""
    if isinstance(value, list):
        return [glob for item in value for glob in _globs(item)]
    if isinstance(value, dict):
        raise BadFile("expected a list of globs, or a text with commas")
    text = re.sub(r"^\[(.*)\]$", r"\1", str(value or "").strip())
    # A list with commas is itself a set of choices.
    globs = ["{" + text.replace("\n", ",") + "}"]
    while any(map(_CHOICES.search, globs)):
        globs = list(dict.fromkeys(one for glob in globs for one in _first_choices(glob)))
        if len(globs) > _MOST_PATTERNS:
            raise BadFile(f"its globs come to more than {_MOST_PATTERNS} patterns")
    if any("{" in glob or "}" in glob for glob in globs):
        raise BadFile(f"the braces of '{text}' do not pair up")
    return [glob.removeprefix("./") for glob in globs if glob]


def _first_choices(glob: str) -> list[str]:
    if not (found := _CHOICES.search(glob)):
        return [glob]
    choices = (choice.strip().strip("'\"") for choice in found[1].split(","))
    return [glob[: found.start()] + choice + glob[found.end() :] for choice in choices]


def _under(folder: str, glob: str) -> str:
    sign, pattern = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    if pattern.startswith(folder):  # People write them from the project's top too.
        return glob
    depth = "" if "/" in pattern.rstrip("/") else "**/"
    return sign + folder + depth + pattern.lstrip("/")


def _word(header: Foreign, name: str) -> str:
    return keyword_of(header.get(name) or "")


def _rule(note: Note) -> Item:
    header = note.header
    is_requested = _word(header, "trigger") in ("manual", "model_decision") or (
        _word(header, "alwaysApply") == "false" and not (header.get("globs") or header.get("paths"))
    )
    take_scope(header, note.key)
    # A rule that the client loads only on request is a skill by another name.
    return _instruction(note, "skill" if is_requested else "rule", note.stem.partition(".")[0])


def _skill(note: Note) -> Item:
    take_scope(note.header, note.key)
    return _instruction(note, "skill", str(note.header.get("name") or note.key.split("/")[-2:][0]))


def _instruction(note: Note, kind: str, name: str) -> Item:
    if not says_something(note.body) and not note.header.get("description"):
        return Skip(note.key, "empty")
    header = note.header
    header.fields["kind"] = kind
    header.take("title", "title")
    header.default("title", note.heading or title_of_slug(name))
    header.take_description()
    return note.record()


def _read(convert: Callable[[Note], Item], wanted: str, source: Source) -> list[Item]:
    """Of a whole folder, only the files whose names end in the pattern `wanted` are read."""

    def read(key: str, path: str) -> Iterator[Item]:
        if source.is_whole and not re.search(f"(?i){wanted}$", key):
            yield Skip(key, f"not in the format {source.format.name}")
        else:
            yield note_item(key, path, convert)

    first: dict[tuple[str, str, bool], Record] = {}
    return [_unless_copy(item, first) for item in each_file(source, read)]


def _unless_copy(item: Item, first: dict[tuple[str, str, bool], Record]) -> Item:
    """Projects keep a copy of a rule for each client. The first gets the paths of them all."""
    if not isinstance(item, Record) or not item.body:
        return item
    paths = item.fields.get("paths")
    earlier = first.setdefault((folder_of(item.key), item.body, bool(paths)), item)
    if earlier is item:
        return item
    if paths:
        earlier.fields["paths"] = list(dict.fromkeys([*earlier.fields["paths"], *paths]))
    return Skip(item.key, f"{SAME_AS} {earlier.key}")


RULES = Format(
    "rules", lambda path: role_of(path) == "rules", partial(_read, _rule, r"\.mdc?"), root=root_of
)
SKILLS = Format(
    "skills",
    lambda path: role_of(path) == "skills",
    partial(_read, _skill, r"(^|/)skill\.md"),
    root=root_of,
)
