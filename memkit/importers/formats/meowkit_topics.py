"""The Markdown forms of MeowKit's memory, in which one file holds many entries."""

import re
from collections.abc import Iterator

from memkit.importers.files import guarded
from memkit.importers.headers import split_note
from memkit.importers.items import Item, Record
from memkit.importers.mapping import Foreign, date_in, title_from
from memkit.importers.sections import Keys, lines_of, says_something, sections_of

KINDS = {
    **dict.fromkeys(("fixes", "security-findings"), "failure"),
    **dict.fromkeys(("architecture-decisions", "decisions"), "decision"),
    **dict.fromkeys(("lessons", "lessons-archive", "security-notes"), "lesson"),
    **dict.fromkeys(("quick-notes", "security-log"), "note"),
    "review-patterns": "pattern",
}
_ID = re.compile(r"<!--\s*migrated-id:\s*(\S+)\s*-->")
_DATED_LINE = re.compile(r"(?:[-*]\s+)?\[(\d[^][]{7,30})\]\s+(?:\[(\w+)\]\s+)?(\S.*)")
_OWN_HEADER = re.compile(r"^(?=---[ \t]*\nid:)", re.MULTILINE | re.IGNORECASE)
_MOMENT = r"\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[+-]\d\d:?\d\d)?)?"
_REMARK = re.compile(rf"\((?=severity:|status:|{_MOMENT}[,)])([^()]*)\)", re.IGNORECASE)


def topics(store: str, text: str) -> Iterator[Item]:
    keys = Keys(store)
    plain, *headed = _OWN_HEADER.split(text)
    if store in ("quick-notes", "security-log"):
        dated, plain = _split_dated(plain)
        yield from (_dated_line(keys, store, found, more) for found, more in dated)
    for record in _sections(keys, store, plain):
        # A log's headings and fenced examples only frame its lines.
        if store != "security-log" or _has_prose(record.body, "#"):
            yield record
    for number, block in enumerate(headed, 1):
        yield from guarded(f"{store}.md#{number}", _headed, keys, store, block)


def _split_dated(text: str) -> tuple[list[tuple[re.Match[str], list[str]]], str]:
    """The dated lines, each with the indented ones that continue it, and the rest of the text."""
    dated: list[tuple[re.Match[str], list[str]]] = []
    rest: list[str] = []
    is_open = False
    for line, is_prose in lines_of(text):
        if found := is_prose and _DATED_LINE.match(line):
            dated.append((found, []))
            is_open = True
        elif is_open := is_open and not line[:1].strip():
            dated[-1][1].append(line)
        else:
            rest.append(line)
    return dated, "\n".join(rest)


def _has_prose(text: str, *but: str) -> bool:
    """Whether a text says something outside fences, and outside lines that start with `but`."""
    own = (line for line, is_prose in lines_of(text) if is_prose and not line.startswith(but))
    return says_something("\n".join(own))


def _dated_line(keys: Keys, store: str, found: re.Match[str], more: list[str]) -> Record:
    date, level, text = found.groups()
    if store != "security-log" and level:
        level, text = None, f"[{level}] {text}"
    header = Foreign({"date": date, "level": level})
    return _record(keys.of(f"{date} {text}"), store, header, "", "\n".join([text, *more]).rstrip())


def _sections(keys: Keys, store: str, text: str) -> Iterator[Record]:
    (_, preamble), *sections = sections_of(text)
    preamble, id_ = _split_trailing_id(preamble)
    # MeowKit opens each file with a title and a quoted notice of what the file is for.
    if _has_prose(preamble, "# ", ">"):
        yield _record(keys.of("top"), store, Foreign({}), "", preamble)
    first = ""
    for number, (heading, rest) in enumerate(sections, 1):
        body, next_id = _split_trailing_id(rest)
        if not rest and not first and number < len(sections):
            first = heading  # One entry can have two headings in a row.
            continue
        if inside := _ID.match(body):
            id_, body = inside[1], body[inside.end() :].strip()
        whole = f"## {heading}\n\n{body}".strip() if first else body
        name = id_ or first or heading
        yield _record(keys.of(name), store, Foreign({}), first or heading, whole)
        first, id_ = "", next_id


def _split_trailing_id(text: str) -> tuple[str, str | None]:
    """An id on the last line belongs to the heading that follows."""
    rest, _, last = text.rpartition("\n")
    found = _ID.fullmatch(last.strip())
    return (rest.rstrip(), found[1]) if found else (text, None)


def _headed(keys: Keys, store: str, block: str) -> Iterator[Item]:
    values, text = split_note(block)
    header = Foreign(values)
    header.take("tags", "domain")
    if header.get("date") == "unknown":
        header.pop("date")
    heading, _, body = text.partition("\n") if text.startswith("#") else ("", "", text)
    yield _record(keys.of(header.text("id")), store, header, heading.lstrip("# "), body.strip("\n"))


def _record(key: str, store: str, header: Foreign, heading: str, body: str) -> Record:
    header.take_usual()
    heading = " ".join(heading.split())
    remarks = ",".join(_REMARK.findall(heading)).lower()
    header.take_from(dict(re.findall(r"(\w+): *([^,]+)", remarks)), "severity", "status")
    moment = re.search(_MOMENT, heading)
    header.default("created", moment[0] if moment else date_in(heading))
    named = _REMARK.sub(lambda remark: _unread(remark[1], header), heading)
    parts = [part.strip() for part in re.split(r" +[—–] +", named)]
    parts = [part for part in parts if part and not re.fullmatch(rf"{_MOMENT}|L\d+", part)]
    if store == "quick-notes" and len(parts) == 3:
        header.fields["agent"] = parts.pop(0)
        header.default("kind", parts[0])
        parts = parts[1:] if "kind" in header.fields else parts
    header.default("title", " — ".join(parts) or title_from(body.lstrip("# ")) or heading or store)
    header.default("kind", KINDS.get(store, "note"))
    if store.startswith("security"):
        header.default("severity", "security")
    if store == "lessons-archive":
        header.fields["archived"] = header.fields.get("created") or True
    return header.record(key, body)


def _unread(remark: str, header: Foreign) -> str:
    """The parts of a heading's brackets that became no field, and so stay in the title."""
    taken = tuple(f"{name}:" for name in ("severity", "status") if name in header.fields)
    parts = filter(None, map(str.strip, remark.split(",")))
    rest = [p for p in parts if not p.lower().startswith(taken) and not re.fullmatch(_MOMENT, p)]
    return f"({', '.join(rest)})" if rest else ""
