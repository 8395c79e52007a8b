"""Architecture decision records: MADR's, adr-tools', and what projects make of those."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from memkit.importers.files import folder_name, is_markdown, names_in, opening_of
from memkit.importers.items import Format, Item, Record, Skip, Source
from memkit.importers.mapping import Foreign, date_in
from memkit.importers.notes import Note, each_note
from memkit.importers.sections import labelled_lines, plain_text, sections_of
from memkit.model.times import stamp

_NUMBERED = re.compile(r"(?!\d{4}[-_]\d\d[-_]\d\d)(?:adr[-_ ]?(\d{1,5})|(\d{3,5}))[-_. ]", re.I)
_TEMPLATE = re.compile(
    r"(?:^|/)(?:(?:0+[-_])?(?:m?adr[-_])?template[\w-]*|[^\d/]+[-_]template)\.md$", re.I
)
_SIGNS = re.compile(r"^(?:#+ +|[-*|] +)?\**(?:status|context|decision)\b", re.I | re.MULTILINE)
# A link counts by the number in its file's name.
_LINK = re.compile(r"\[[^][]*\]\((?:[^()]*/)?(?:adr[-_]?)?(\d+)[^()]*\)", re.I)
_REFERENCE = r"(?:adr\W?|#)?\d{1,5}\b(?!-\d)"
_REFERENCES = rf"\W{{0,4}}({_REFERENCE}(?:(?:,|,? and) {_REFERENCE})*+)"
# Only at the start of a clause: "Section 3 is superseded by ADR-7" leaves the rest in force.
_CLAUSE = r"(?im)(?:^|[.,;(—-] ?)(?:provisionally |now )?"
_WHOLLY = r"(?!['’]s|\W*(?:section|§|in part|part|only))"
_SUPERSEDED = re.compile(rf"{_CLAUSE}(?:super[sc]eded|replaced) by{_REFERENCES}{_WHOLLY}")
_SUPERSEDES = re.compile(rf"{_CLAUSE}(?:super[sc]edes|replaces){_REFERENCES}{_WHOLLY}")
_IN_FORCE = re.compile(r"accepted|approved|adopted|implemented|active|super[sc]eded")
_DATES = ("date", "decision date", "decided", "created")


class _Succession(NamedTuple):
    """The numbers of the records that one names as replacing it, and as replaced by it."""

    later: list[int]
    earlier: list[int]


def recognises(path: Path) -> bool:
    names = [name for name in names_in(path) if is_markdown(name)]
    numbered = [name for name in names if _NUMBERED.match(name)]
    has_signs = any(_SIGNS.search(opening_of(path / name)) for name in numbered[:5])
    return has_signs and len(names) - len(numbered) <= max(3, len(numbered))


def read(source: Source) -> Iterator[Item]:
    # A template's placeholders need not be valid YAML, so it is not even read.
    templates = [name for name in source.files if _TEMPLATE.search(name)]
    yield from (Skip(name, "a template") for name in templates)
    files = [name for name in source.files if name not in templates]
    said: dict[str, _Succession] = {}
    items = list(each_note(source._replace(files=files), partial(_item, said)))
    replaced = _replaced(said)
    retired = {key for keys in replaced.values() for key in keys}
    for item in items:
        if isinstance(item, Record) and item.key in said:
            status = item.fields.get("status", "")
            if item.key in retired or re.match(r"super[sc]eded(?! in part)", status):
                item.fields["archived"] = item.fields.get("created") or stamp()
            item = item._replace(supersedes=sorted(replaced[item.key]))
        yield item


def _replaced(said: dict[str, _Succession]) -> dict[str, set[str]]:
    """For each record, those that it replaces, whichever of the two says so."""
    keys: dict[int | None, list[str]] = defaultdict(list)
    for key in said:
        keys[_number(key)].append(key)

    def named(numbers: list[int], key: str) -> list[str]:
        """Of several files with a number, as a record and its review, the nearest is meant."""
        folder = posixpath.dirname(key)
        groups = (keys[number] for number in numbers if number != _number(key))
        nearest = (
            [k for k in group if posixpath.dirname(k) == folder] or group for group in groups
        )
        return [group[0] for group in nearest if len(group) == 1]

    replaced: dict[str, set[str]] = defaultdict(set)
    for key, (later, earlier) in said.items():
        for successor in named(later, key):
            replaced[successor].add(key)
        replaced[key].update(named(earlier, key))
    return replaced


def _item(said: dict[str, _Succession], note: Note) -> Item:
    if _number(note.key) is None:
        return note.record()
    note.header.fields["kind"] = "decision"
    header = note.header.take_usual()
    lines = labelled_lines(note.body)
    for heading, text in sections_of(note.body):
        if heading.lower() in ("metadata", "status"):
            lines = labelled_lines(text) | lines
        lines.setdefault(heading.lower().strip(" *:"), text)
    paragraphs = [" ".join(one.split()) for one in lines.get("status", "").split("\n\n")]
    header.default("status", next(filter(_successors, paragraphs), paragraphs[0]))
    if status := re.sub(r"^\W+|\*\*", "", header.fields.get("status", "")):
        first, gap, rest = status.partition(" ")
        header.fields["status"] = first.lower() + gap + rest
    header.take_from({"tags": lines["tags"]} if "tags" in lines else {}, "tags")
    _take_date(header, lines, status)
    labels = Foreign(lines)
    claims = [status, *paragraphs]
    for name in ("superseded by", "supersedes"):
        claims += [f"{name} {one}" for one in _texts(header.get(name) or labels.get(name))]
    text = _plain("\n".join(claims))
    # What a record that is only proposed would replace is still in force.
    is_in_force = _IN_FORCE.match(header.fields.get("status", "accepted"))
    earlier = _numbers(_SUPERSEDES, text) if is_in_force else []
    said[note.key] = _Succession(_successors(text), earlier)
    return note.record()


def _take_date(header: Foreign, lines: dict[str, str], status: str) -> None:
    for text in (lines[name] for name in _DATES if lines.get(name)):
        first_line = plain_text(text.partition("\n")[0])
        header.default("created", first_line)
        header.take_from({"date": date_in(first_line) or first_line}, "created")
    is_revision = re.search(r"(?i)revis|amend|updat|super[sc]eded", re.split(r"\d{4}", status)[0])
    header.default("updated" if is_revision else "created", date_in(status))


def _texts(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _plain(text: str) -> str:
    return _LINK.sub(r"ADR-\1", text).replace("**", "")


def _successors(text: str) -> list[int]:
    return _numbers(_SUPERSEDED, _plain(text))


def _numbers(pattern: re.Pattern[str], text: str) -> list[int]:
    return [int(n) for found in pattern.findall(text) for n in re.findall(r"\d+", found)]


def _number(key: str) -> int | None:
    found = _NUMBERED.match(key.rpartition("/")[2])
    return int(found[1] or found[2]) if found else None


_HOMES = tuple(
    f"{parent}{name}"
    for parent in ("docs/", "doc/", "docs/architecture/", "doc/architecture/", "")
    for name in ("adr", "adrs", "decisions")
)
FORMAT = Format("adr", recognises, read, _HOMES, origin=folder_name)
