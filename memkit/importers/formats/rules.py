"""Rule folders and skills. Each file becomes one proposed entry, which keeps its scope."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from memkit.importers.agent_files import place_of, role_of, root_of
from memkit.importers.files import each_file
from memkit.importers.globs import at_top, globs_in, scope_of
from memkit.importers.items import SAME_AS, Format, Item, Record, Skip, Source
from memkit.importers.mapping import Foreign, title_of_slug
from memkit.importers.notes import Note, note_item
from memkit.importers.sections import says_something, sections_of
from memkit.model.patterns import check_path_pattern
from memkit.model.text import keyword_of

# Cursor and Copilot load a file of these kinds only on request, unless its header says when.
_NEEDS_SCOPE = re.compile(r"(?i)\.mdc$|\.instructions\.md$|(?:^|/)\.cursor/rules/")
_SCOPES = ("paths", "globs", "applyTo")


def folder_of(key: str) -> str:
    place = place_of(key)
    return place.folder if place else ""


def take_scope(header: Foreign, key: str) -> None:
    """Fill `paths` from a header's globs, and from the folder that the file speaks for."""
    names = () if _is_always(header) else _SCOPES
    given = {name: globs_in(header.get(name)) for name in names}
    globs = [*given.get("paths", ()), *given.get("globs", ())]
    for glob in given.get("applyTo", ()):
        globs.append(at_top(glob))
        if globs[-1] != glob:
            header.notes.append(f"applyTo: {glob} is for the top folder alone, as GitHub reads it")
    paths, lost = scope_of(globs, folder_of(key))
    for path in paths:
        check_path_pattern(path)
    header.fields["paths"] = paths or None
    if lost:  # The header's own keys are then kept.
        header.notes.append(f"paths cannot express {', '.join(lost)}, so it applies more widely")
    for name in () if lost else names:
        header.pop(name)


def _is_always(header: Foreign) -> bool:
    return _word(header, "alwaysApply") == "true" or _word(header, "trigger") == "always_on"


def _word(header: Foreign, name: str) -> str:
    return keyword_of(header.get(name) or "")


def _rule(note: Note) -> Item:
    header = note.header
    has_scope = _is_always(header) or any(header.get(name) for name in _SCOPES)
    needs_scope = _word(header, "alwaysApply") == "false" or _NEEDS_SCOPE.search(note.key)
    is_requested = _word(header, "trigger") in ("manual", "model_decision") or (
        needs_scope and not has_scope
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
    # Among several headings of the top level, the first names a section, such as "Persona".
    is_titled = sum(bool(one.heading) for one in sections_of(note.body, levels=(1,))) <= 1
    header.default("title", (is_titled and note.heading) or title_of_slug(name))
    header.take_description()
    return note.record()


def _read(convert: Callable[[Note], Item], wanted: str, source: Source) -> list[Item]:
    """Of a whole folder, only the files whose names end in the pattern `wanted` are read."""

    def read(key: str, path: str) -> Iterator[Item]:
        if source.is_whole and not re.search(f"(?i){wanted}$", key):
            yield Skip(key, f"not in the format {source.format.name}")
        else:
            yield note_item(key, path, convert)

    first: dict[tuple[object, ...], Record] = {}
    return [_unless_copy(item, first) for item in each_file(source, read)]


def _unless_copy(item: Item, first: dict[tuple[object, ...], Record]) -> Item:
    """Projects keep a copy of a rule for each client. The first gets the paths of them all."""
    if not isinstance(item, Record) or not item.body:
        return item
    paths = item.fields.get("paths", [])
    exceptions = tuple(path for path in paths if path.startswith("!"))
    earlier = first.setdefault((folder_of(item.key), item.body, bool(paths), exceptions), item)
    if earlier is item:
        return item
    if item.fields["kind"] == "rule":  # One client loads it unasked.
        earlier.fields["kind"] = "rule"
    own = earlier.fields.get("paths", [])
    at = own.index(exceptions[0]) if exceptions else len(own)
    own[at:at] = [path for path in paths if path not in own]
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
