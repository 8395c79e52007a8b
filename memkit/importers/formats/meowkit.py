"""MeowKit: pattern stores and findings in JSON, topic files in Markdown, and a cost log."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from memkit.importers.files import each_file, guarded, is_markdown, names_in, read_json, read_text
from memkit.importers.formats.meowkit_costs import costs, log_rows
from memkit.importers.formats.meowkit_topics import KINDS, topics
from memkit.importers.items import SAME_AS, Format, Item, Record, Skip, Source
from memkit.importers.mapping import Foreign, title_from
from memkit.importers.sections import Keys
from memkit.model.errors import BadFile

_SIGNS = {
    *("fixes.json", "review-patterns.json", "architecture-decisions.json"),
    *("security-findings.json", "cost-log.json"),
}


def recognises(path: Path) -> bool:
    if path.is_file():
        return path.name in _SIGNS
    names = set(names_in(path))
    if path.match(".claude/memory") or path.match(".meowkit/memory"):
        # Once the newer folder exists, the older one is only what was left behind.
        is_stale = path.parent.name == ".claude" and (path.parents[1] / ".meowkit/memory").is_dir()
        return not is_stale and any(f"{topic}.md" in names for topic in KINDS) | bool(
            names & _SIGNS
        )
    return bool(names & _SIGNS) or (path.name == ".meowkit" and bool(names))


def read(source: Source) -> Iterator[Item]:
    # JSON first: where both have an entry, it is the canonical one.
    files = sorted(source.files, key=is_markdown)
    if source.is_whole and source.root.match(".meowkit/memory"):
        beside = names_in(source.root.parent / "telemetry")
        files += [f"../telemetry/{name}" for name in beside if name.startswith("cost-log")]
    rows: list[tuple[str, Any]] = []
    yield from each_file(source._replace(files=files), partial(_file, {}, rows))
    yield from costs(rows)


def _file(
    stored: dict[str, Record], rows: list[tuple[str, Any]], file: str, path: str
) -> Iterator[Item]:
    name = file.rpartition("/")[2].lower()
    store = name.rpartition(".")[0]
    if "views" in file.split("/"):
        yield Skip(file, "generated from the JSON stores")
    elif name.startswith("cost-log") and name.endswith(".json"):
        rows += log_rows(name, read_json(path))
    elif name.endswith(".json"):
        for item in _store(file, store, read_json(path)):
            stored |= {item.key: item} if isinstance(item, Record) else {}
            yield item
    elif is_markdown(name):
        items = [_beside_json(item, stored) for item in topics(store, read_text(path))]
        yield from items or [Skip(file, "it holds no entries")]
    else:
        yield Skip(file, "not one of MeowKit's files")


def _store(file: str, store: str, data: Any) -> Iterator[Item]:
    top = Foreign({"patterns": data} if isinstance(data, list) else data)
    rows = top.rows("patterns") + top.rows("findings")
    if not rows:
        yield Skip(file, "it holds no entries")
    for about_the_file in ("version", "scope", "metadata"):
        top.pop(about_the_file)
    keys = Keys(store)
    for number, row in enumerate(rows, 1):
        yield from guarded(f"{file}#{number}", _pattern, keys, store, row, top.rest)


def _pattern(keys: Keys, store: str, values: Any, shared: dict[str, Any]) -> Iterator[Item]:
    row = Foreign(values, shared)
    id_ = row.text("id")
    lesson = row.text("pattern") or row.text("finding")
    body = "\n\n".join(filter(None, (lesson, row.text("context"), row.text("evidence"))))
    if not id_ and not body:
        raise BadFile("it has neither an id nor any text")
    row.take("tags", "domain")
    if row.fields.get("tags") == ["uncategorized"]:
        row.fields["tags"] = None
    row.take_usual().default("kind", row.get("category"))
    row.default("kind", KINDS.get(store, "lesson"))
    row.default("title", title_from(body) or id_)
    for state in ("promoted", "rejected"):
        if "status" not in row.fields and str(row.get(state)).lower() == "true":
            row.pop(state)
            row.fields["status"] = state
    if store.startswith("security"):
        row.default("severity", "security")
    yield row.record(keys.of(id_ or body), body)


def _beside_json(item: Item, stored: dict[str, Record]) -> Item:
    """A topic file's entry is left out only where a JSON store has all of its text."""
    if not isinstance(item, Record):
        return item
    store = item.key.partition("#")[0]
    words = " ".join(re.sub(r"(?m)^## .*", "", item.body).split())
    for key, record in stored.items():
        is_copy = key == item.key or (key.startswith(store) and item.fields["title"] in record.body)
        if is_copy and words in " ".join(record.body.split()):
            return Skip(item.key.replace("#", ".md#", 1), f"{SAME_AS} {key}")
    return item._replace(key=item.key.replace("#", ".md#", 1)) if item.key in stored else item


FORMAT = Format("meowkit", recognises, read, (".meowkit", ".claude/memory", "memory"))
