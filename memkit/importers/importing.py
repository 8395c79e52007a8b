"""Importing a path: read it, plan each record, then write one commit and at most one proposal."""

import json
import os
import shlex
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Unpack

from memkit.importers.batch import ImportBatch
from memkit.importers.detecting import sources_at
from memkit.importers.files import key_of, other_encoding
from memkit.importers.items import Copy, ImportedCost, Item, Record, Skip, Source
from memkit.importers.repeats import Repeats
from memkit.importers.report import ImportReport
from memkit.importers.writing import write
from memkit.index.second_core import shared_map
from memkit.model.change import WriteOptions
from memkit.model.entry_text import parse_entry, render_entry
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.guards.secrets import find_secrets, redact
from memkit.model.layout import folder_for
from memkit.model.text import decode, some_of
from memkit.store import Store
from memkit.view.handle import require_person
from memkit.view.opt_out import refuse_if_opted_out
from memkit.write.gate import refuse_denied
from memkit.write.transaction import Transaction

Progress = Callable[[int, int], None]


def import_path(
    store: Store,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
    name: str | None = None,
    overwrite: bool = False,
    restore: bool = False,
    **options: Unpack[WriteOptions],
) -> ImportReport:
    """Bring in a file or a folder. Secrets are redacted, unless a person passes `allow_secret`.

    `name` overrides the origin under which it is known to later imports, and `overwrite` takes the
    source's version of entries that were edited in memkit. With `restore`, an export is the
    person's own: all of it comes back, and its rules need no approval.
    """
    sources = sources_at(store.folder / Path(path).expanduser(), format)
    return import_sources(
        store,
        sources,
        dry_run=dry_run,
        progress=progress,
        name=name,
        overwrite=overwrite,
        restore=restore,
        **options,
    )


def import_sources(
    store: Store,
    sources: Sequence[Source],
    *,
    dry_run: bool = False,
    progress: Progress | None = None,
    name: str | None = None,
    overwrite: bool = False,
    restore: bool = False,
    **options: Unpack[WriteOptions],
) -> ImportReport:
    """Bring in sources, such as those that `find_sources` gives, together."""
    for source in sources:
        _refuse_store(store, source)
    if options.get("allow_secret"):
        require_person(store, "allow a secret", "import --allow-secret")
    if restore:
        require_person(store, "restore an export", "import --restore")
    options["redact"] = not options.get("allow_secret")
    steps = _Steps(progress, sources)
    repeats = Repeats()
    read = [_read(source, steps, repeats, redacting=options["redact"]) for source in sources]
    for source, items in zip(sources, read, strict=True):
        _note_encodings(store, source, items)
    with store.writing() as view:
        refuse_denied(view)
        refuse_if_opted_out(view)
        probe = Transaction(view, "import", "", options)
        batch = ImportBatch(probe, name=name, overwrite=overwrite, restore=restore)
        outcomes = []
        for source, prefix in zip(sources, _prefixes(sources), strict=True):
            for outcome in batch.add(source, read.pop(0)):
                outcomes.append(
                    outcome._replace(source=prefix + outcome.source) if prefix else outcome
                )
                steps.advance()
        formats = list(dict.fromkeys(source.format.name for source in sources if source.files))
        held = (
            o
            for o, outcome in zip(batch.came_from, outcomes, strict=True)
            if outcome.id or outcome.result != "skipped"
        )
        named = list(dict.fromkeys(held) or dict.fromkeys(batch.came_from))
        report = ImportReport(
            formats, list(batch.projects), outcomes, dry_run=dry_run, sources=named
        )
        if not dry_run:
            report = write(store, batch, report, options)
    steps.finish()
    if "memkit" in formats and report.counts["proposed"] and not (restore or store.is_agent):
        store.note(
            "caution",
            "an export may be anybody's, so its rules wait; for your own, add --restore",
        )
    return report


def _refuse_store(store: Store, source: Source) -> None:
    root = source.root
    if root.is_relative_to(store.path.resolve()):
        raise InvalidInput("that is the store itself", hint="take in edits with: memkit save")
    # Read as notes, its entries would lose their ids, projects and states.
    is_notes = source.is_whole and source.format.name == "markdown"
    if is_notes and (root / "memkit.yaml").is_file() and (root / "memory").is_dir():
        export = f"memkit export --store {shlex.quote(str(root))} --output store.json"
        raise InvalidInput(f"{root} is a memkit store", hint=f"import the file of: {export}")


class _Steps:
    """Progress in three equal parts: reading, planning, and the commit, which is one step."""

    def __init__(self, progress: Progress | None, sources: Sequence[Source]) -> None:
        self._progress = progress
        self._files = sum(len(source.files) + len(source.passed) for source in sources)
        self._done = 0

    def advance(self) -> None:
        self._done += 1
        if self._progress:
            self._progress(min(self._done, 2 * self._files), 3 * self._files)

    def finish(self) -> None:
        if self._progress:
            self._progress(3 * self._files, 3 * self._files)


def _read(source: Source, steps: _Steps, repeats: Repeats, *, redacting: bool) -> deque[Item]:
    read: Iterable[Item] = chain(source.format.read(source), source.passed)
    if source.format.root:  # It is one of the clients' files.
        read = (repeats.without(source.root, item) for item in read)
    items: deque[Item] = deque()
    for item in shared_map(_redacted, read, 0.9) if redacting else read:
        items.append(item)
        steps.advance()
    return items


def _redacted(item: Item) -> Item:
    try:
        return without_secrets(item)
    except InvalidInput as error:
        return without_secrets(Skip(item.key, error.message, failed=True))


def _note_encodings(store: Store, source: Source, items: Iterable[Item]) -> None:
    used = {item.key.partition("#")[0] for item in items if not isinstance(item, Skip)}
    by_encoding: dict[str, list[str]] = {}
    for name in source.files:
        if key_of(name) in used and (encoding := other_encoding(f"{source.root}/{name}")):
            by_encoding.setdefault(encoding, []).append(key_of(name))
    for encoding, names in by_encoding.items():
        store.note("encoding", f"not UTF-8, and read as {encoding}: {some_of(names)}")


def _prefixes(sources: Sequence[Source]) -> list[str]:
    """What sets the files of several sources apart in one report."""
    try:
        common = Path(os.path.commonpath([source.root for source in sources]))
    except ValueError:  # They lie on two drives.
        return [f"{source.root.as_posix()}/" for source in sources]
    return [
        (f"{s.root.relative_to(common).as_posix()}/" if s.root != common else "") for s in sources
    ]


def without_secrets(item: Item) -> Item:
    """The item without its secrets, and with a note of their kinds."""
    if isinstance(item, Skip):
        return item._replace(key=redact(item.key), reason=redact(item.reason))
    if isinstance(item, Record) and not find_secrets(_roughly(item)):
        return item
    text = _text_of(item)
    if not (secrets := find_secrets(f"{item.key}\n{text}")):
        return item
    kinds = ", ".join(sorted({secret.kind for secret in secrets}))
    notes = (*map(redact, item.notes), f"redacted: {kinds}")
    item = item._replace(key=redact(item.key), notes=notes)
    if isinstance(item, Copy):
        return item._replace(data=redact(text).encode())
    if isinstance(item, ImportedCost):
        return item._replace(row=json.loads(redact(text)))
    folder = folder_for(item.fields.get("kind", "note"), "global", "2000-01")
    entry = parse_entry(f"{folder}/redacted.md", redact(text))
    fields = {name: value for name, value in entry.fields.items() if name in item.fields}
    return item._replace(fields=fields, body=entry.body)


def _roughly(record: Record) -> str:
    """All of a record's text. Rendering it exactly is slow, and few records hold a secret."""
    return f"{record.key}\n{json.dumps(record.fields, ensure_ascii=False)}\n{record.body}"


def _text_of(item: Record | ImportedCost | Copy) -> str:
    """The item as it would be stored, which is what the write path will scan."""
    if isinstance(item, Record):
        return render_entry(item.fields, item.body)
    if isinstance(item, ImportedCost):
        return json.dumps(item.row, ensure_ascii=False)
    try:
        return decode(item.data)
    except BadFile:
        return item.data.decode("latin-1")
