"""The MCP reference memory server's graph. An entity is an entry, with the relations it starts."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from memkit.importers.files import each_file, guarded, opening_of, parse_json, read_text
from memkit.importers.items import Format, Item, Record, Skip, Source
from memkit.importers.mapping import Foreign
from memkit.model.errors import BadFile
from memkit.model.text import keyword_of


class _Entity:
    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.observations: list[str] = []
        self.relations: list[tuple[str, str]] = []


def recognises(path: Path) -> bool:
    is_json = path.suffix.lower() in (".json", ".jsonl")
    return is_json and bool(re.search(r'"(?:entity|relation)_?type"\s*:', opening_of(path), re.I))


def read(source: Source) -> Iterator[Item]:
    return each_file(source, _graph)


def _graph(file: str, path: str) -> Iterator[Item]:
    entities: dict[str, _Entity] = {}
    for number, line in enumerate(_lines(read_text(path)), 1):
        if line.strip():
            yield from guarded(f"{file}:{number}", _take_line, f"{file}:{number}", line, entities)
    yield from (_record(name, entity) for name, entity in entities.items())


def _lines(text: str) -> list[str]:
    """A line for each entity and relation, also of a graph that was saved as one document."""
    with suppress(BadFile):
        graph = parse_json(text)
        if isinstance(graph, list):
            return [json.dumps(row) for row in graph]
        lists = Foreign(graph)
        kinds = (("entity", lists.rows("entities")), ("relation", lists.rows("relations")))
        rows = [{"type": kind, **Foreign(row).rest} for kind, rows in kinds for row in rows]
        if rows:
            return [json.dumps(row) for row in rows]
    return text.split("\n")


def _take_line(place: str, line: str, entities: dict[str, _Entity]) -> Iterator[Item]:
    try:
        row = Foreign(parse_json(line))
    except BadFile as error:
        raise BadFile(error.cause) from None
    kind = keyword_of(row.text("type"))
    if kind not in ("entity", "relation"):
        is_memory = bool(row.get("observations") or row.get("relationType"))
        yield Skip(place, "neither an entity nor a relation", failed=is_memory)
        return
    name = row.text("name" if kind == "entity" else "from")
    target = row.text("to") if kind == "relation" else None
    if not name or target == "":
        raise BadFile("an entity needs a name, and a relation both its ends")
    entity = entities.setdefault(name, _Entity())
    if target:
        relation = row.text("relationType") or "relates to"
        rest = "".join(f" ({key}: {value})" for key, value in row.rest.items())
        entity.relations.append((f"{relation} [[{target}]]{rest}", target))
        return
    observations = row.pop("observations") or []
    entity.observations += map(str, observations if type(observations) is list else [observations])
    entity.values |= row.rest


def _record(name: str, entity: _Entity) -> Record:
    header = Foreign(entity.values)
    header.default("title", name)
    header.default("kind", header.get("entityType"))
    header.take("tags", "entityType")
    parts = (entity.observations, [line for line, _ in entity.relations])
    lists = ("\n".join(f"- {line}" for line in dict.fromkeys(part)) for part in parts if part)
    # The name alone is the key, since the server renames memory.json to memory.jsonl.
    targets = [target for _, target in entity.relations]
    return header.take_usual().record(name, "\n\n".join(lists), related=targets)


FORMAT = Format("mcp-memory", recognises, read, ("memory.jsonl", "memory.json"))
