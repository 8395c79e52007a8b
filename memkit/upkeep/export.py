"""Generated views of a store: a digest to read, and the data whole."""

import base64
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from memkit.branches.pending import pending_proposals
from memkit.git.objects import blob_id, list_tree, read_blobs
from memkit.index import catalog
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.generated_text import GENERATED
from memkit.model.layout import area_of
from memkit.model.names import GLOBAL
from memkit.model.text import counted, one_line
from memkit.store import Store
from memkit.upkeep.markdown import embedded, without_empty_sections
from memkit.upkeep.scope import covered
from memkit.view import View

FORMATS = ("markdown", "json", "jsonl")

_NO_LIMIT = 1 << 40

Record = dict[str, Any]


def export(store: Store, format: str = "markdown") -> str:
    """The whole store, or the project that the caller named. The same store gives the same text."""
    if format not in FORMATS:
        raise InvalidInput(f"'{format}' is not one of {', '.join(FORMATS)}")
    view = View(store)
    if view.unsigned:
        store.note("skipped", f"left out {counted(len(view.unsigned), 'unsigned change')}")
    if format == "markdown":
        return "\n\n".join(_digest(view)) + "\n"
    records = sorted(_records(view), key=lambda record: record["path"])
    if waiting := len(pending_proposals(view)):
        store.note(
            "skipped", f"left out {counted(waiting, 'pending proposal')}, which only git carries"
        )
    head = {
        "memkit_export": view.settings.get("format"),
        "commit": view.commit,
        "count": len(records),
    }
    if format == "json":
        return json.dumps(head | {"files": records}, indent=2) + "\n"
    return "".join(json.dumps(line) + "\n" for line in (head, *records))


def _records(view: View) -> Iterator[Record]:
    entries = view.query(catalog.every_entry)
    files = view.files("")
    if view.store.named_project:
        project = view.project.name
        entries = [e for e in entries if e.project in view.projects.names_of(project)]
        record = view.projects.named(project)
        files = {record.path: files[record.path]} if record else {}
    plain = {path for path, blob in list_tree(view.git, view.commit).items() if blob.is_plain}
    for path in sorted(files.keys() - plain - view.unsigned.keys()):
        view.note("encoding", f"left out {path}: it is a link, or its name is not UTF-8")
        del files[path]
    by_path = {entry.path: entry for entry in entries}
    for entry in entries:
        if blob_id(entry.text.encode(), view.commit) == entry.version:
            yield _record(entry.path, entry.text.encode(), entry)
        else:  # The index has its text, but the file is in another encoding.
            files[entry.path] = entry.version
    contents = read_blobs(view.git, ((version, _NO_LIMIT) for version in files.values()))
    for path, data in zip(files, contents, strict=True):
        yield _record(path, data or b"", by_path.get(path))


def _record(path: str, data: bytes, entry: Entry | None) -> Record:
    record: Record = {"path": path, "area": area_of(path)}
    try:
        record["text"] = data.decode()
    except UnicodeDecodeError:
        record["base64"] = base64.b64encode(data).decode()
    return record | ({"entry": entry.to_json()} if entry else {})


def _digest(view: View) -> Iterator[str]:
    """By project, then by topic: an entry's first tag, or else its kind."""
    where = covered(view)
    if where.excluded_projects:
        view.note("opt_out", f"left out what is opted out: {', '.join(where.excluded_projects)}")
    if problems := view.problems():
        view.note(
            "skipped", f"the store has {counted(len(problems), 'problem')}", "see: memkit check"
        )
    projects: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in view.select(where, order="path"):
        topic = one_line(next(iter(entry.tags), entry.kind)).casefold()
        projects[view.projects.canonical(entry.project)][topic].append(entry)
    yield f"{GENERATED} export. Change the entries in memkit, not this file. -->"
    yield "# Memory"
    for project in sorted(projects, key=lambda name: (name != GLOBAL, name)):
        yield f"## {project}"
        for topic, entries in sorted(projects[project].items()):
            yield f"### {_inline(topic)}"
            for entry in sorted(entries, key=lambda e: (-e.frequency, e.title.casefold(), e.id)):
                yield from filter(None, _article(entry))


def _article(entry: Entry) -> Iterator[str]:
    facts = [
        f"{entry.kind} {entry.id}",
        entry.severity if entry.severity != "standard" else None,
        "pinned" if entry.pinned else None,
        "unreviewed" if entry.unreviewed else None,
        f"seen {entry.frequency:,} times" if entry.frequency > 1 else None,
        (entry.last_active or "")[:10],
        entry.tags[1:] and f"also under {', '.join(entry.tags[1:])}",
        entry.applies_when and f"applies when {entry.applies_when}",
        entry.files and f"about {', '.join(entry.files)}",
    ]
    yield f"#### {_inline(entry.title)}"
    yield _inline(" · ".join(str(fact) for fact in facts if fact))
    yield embedded(without_empty_sections(entry.kind, entry.body))


def _inline(text: str) -> str:
    return embedded(one_line(text))
