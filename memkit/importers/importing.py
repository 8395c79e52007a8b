"""Importing a path: read it, plan each record, then write one commit and at most one proposal."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from memkit.importers.content import fields_hash, text_hash, without_secrets
from memkit.importers.detecting import sources_at
from memkit.importers.links import Links
from memkit.importers.origins import Origins
from memkit.importers.planning import Plan
from memkit.importers.records import Item, Record, Skip, Source
from memkit.importers.report import ImportReport, Outcome
from memkit.model.change import FileChange
from memkit.model.errors import InvalidInput
from memkit.model.ids import derived_id
from memkit.model.secrets import redact
from memkit.model.text import counted
from memkit.store import gate, optout
from memkit.store.caller import Written
from memkit.store.transaction import Transaction, WriteOptions

if TYPE_CHECKING:
    from memkit.store.store import Store

Progress = Callable[[int, int], None]


def import_path(
    store: "Store",
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
    name: str | None = None,
    overwrite: bool = False,
    **options: Unpack[WriteOptions],
) -> ImportReport:
    """Bring in a file or a folder. Secrets are redacted, unless a person passes `allow_secret`.

    `name` overrides the origin under which it is known to later imports, and `overwrite` takes the
    source's version of entries that were edited in memkit.
    """
    top = (store.folder / Path(path).expanduser()).resolve()
    if top.is_relative_to(store.path.resolve()):
        raise InvalidInput(f"{path} is in the store itself", hint="take in edits with: memkit save")
    sources = sources_at(top, format)
    options["redact"] = not options.get("allow_secret")
    items = [_read(source, redacting=options["redact"]) for source in sources]
    if not any(not isinstance(item, Skip) or item.failed for read in items for item in read):
        raise InvalidInput(f"found nothing to import in {path}", hint="see: memkit import --help")
    with store.writing() as snapshot:
        gate.refuse_denied(store, snapshot)
        probe = Transaction(store, snapshot, "import", "", options)
        project = probe.caller.project
        optout.refuse_if_engaged(store, snapshot, [project])
        plan = Plan(probe, overwrite=overwrite)
        origins = Origins(store, snapshot, project, (entry for entry, _ in plan.waiting.values()))
        outcomes, names = [], []
        total = sum(map(len, items))
        for source, read in zip(sources, items, strict=True):
            records = [item for item in read if isinstance(item, Record)]
            hashes = {record.key: text_hash(record.fields, record.body) for record in records}
            names.append(origins.choose(source, hashes, name))
            for outcome in _plan(plan, source, read, project, names[-1], top):
                outcomes.append(outcome)
                if progress:
                    progress(len(outcomes), total)
        report = ImportReport(
            [s.format.name for s in sources], [project], outcomes, dry_run=dry_run
        )
        if dry_run:
            return report
        counts = report.counts
        where = ", ".join(names)
        subject = f"Import {counted(counts['imported'] + counts['updated'], 'entry')} from {where}"
        written = _write(store, subject, plan.direct, options | {"propose": False})
        subject = f"Import {counted(counts['proposed'], 'entry')} from {where}"
        proposed = _write(store, subject, plan.held, options, list(plan.reasons))
        origins.remember()
    return report._replace(commit=written.commit, proposal=proposed.proposal)


def _read(source: Source, *, redacting: bool) -> list[Item]:
    items: list[Item] = []
    for item in (*source.format.read(source), *source.passed):
        try:
            items.append(without_secrets(item) if redacting and isinstance(item, Record) else item)
        except InvalidInput as error:
            items.append(Skip(item.key, error.message, failed=True))
    return items


def _plan(
    plan: Plan, source: Source, items: Sequence[Item], project: str, origin: str, top: Path
) -> Iterator[Outcome]:
    links = Links([item for item in items if isinstance(item, Record)])
    for item in items:
        if isinstance(item, Skip):
            yield Outcome(item.key, "skipped", reason=redact(item.reason), failed=item.failed)
        elif isinstance(item, Record):
            fields = {"kind": "note", "project": project} | item.fields
            fields["id"] = derived_id("import", project, origin, item.key)
            if keys := links.keys(item, item.related):
                fields["related"] = [derived_id("import", project, origin, key) for key in keys]
            fields["source"] = {
                "origin": origin,
                "key": item.key,
                "hash": text_hash(fields, item.body),
                "fields": fields_hash(fields),
            }
            yield plan.add(item.key, item._replace(fields=fields))


def _write(
    store: "Store",
    subject: str,
    changes: Sequence[FileChange],
    options: WriteOptions,
    held: Sequence[str] = (),
) -> Written:
    if not changes:
        return Written("import")
    with store.transaction("import", subject, **options) as tx:
        tx.note_project()
        for change in changes:
            tx.put(change.path, change.new)
        if held:
            tx.record = {"held": list(held)}
    return tx.result
