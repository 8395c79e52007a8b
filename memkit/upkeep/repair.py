"""The repairs of `check --fix`. None of them loses a word that only one file holds."""

from itertools import count
from typing import TYPE_CHECKING

from memkit.branches.proposals import adds_nothing
from memkit.model.entry import Entry
from memkit.model.entry_text import revise, try_entry
from memkit.model.ids import derived_id
from memkit.model.layout import folder_for, is_entry_path, stem_for
from memkit.model.superseding import opened
from memkit.model.text import decode
from memkit.model.times import stamp
from memkit.upkeep.links import FIELDS, BrokenLink
from memkit.write.transaction import Transaction

if TYPE_CHECKING:
    from memkit.upkeep.inspection import Inspection


def repair(tx: Transaction, inspection: "Inspection") -> None:
    """Draft every repair. Text comes first, while each file is still where it was found."""
    if tx.options.get("redact"):
        _redact(tx, {problem.path for problem in inspection.problems if problem.fault == "secret"})
    for circle in inspection.circles:
        current = list(filter(None, (_current(tx, member.path) for member in circle)))
        for member in opened(current) if len(current) == len(circle) else ():
            tx.put(member.path, member.text)
    for link in inspection.links:
        if linking := _current(tx, link.entry.path):
            _relink(tx, linking, link)
    for copy, served in inspection.copies:
        if (copy.text == served.text or adds_nothing(copy, served)) and _current(tx, copy.path):
            tx.put(copy.path, None)
        elif entry := _current(tx, copy.path):
            _move(tx, revise(entry, {"id": derived_id("copy", copy.path, copy.text)}))
    for found in inspection.misnamed:
        if entry := _current(tx, found.path):
            _move(tx, entry)


def _current(tx: Transaction, path: str) -> Entry | None:
    """None for an unsigned change, which a repair must not sign on the way."""
    is_open = is_entry_path(path) and path not in tx.view.unsigned
    return try_entry(path, tx.read(path)) if is_open else None


def _redact(tx: Transaction, paths: set[str]) -> None:
    for path in sorted(paths - tx.view.unsigned.keys()):
        data = tx.read(path)
        if data and b"\0" not in data:  # Rewriting a binary file as text would ruin it.
            tx.put(path, tx.redacted(decode(data)))
    if paths:
        tx.store.note("caution", "history still holds each secret, so revoke it")


def _relink(tx: Transaction, entry: Entry, link: BrokenLink) -> None:
    if link.field in FIELDS:
        kept = [id_ for id_ in entry.fields.get(link.field, ()) if id_ != link.target]
        mended = revise(entry, {link.field: kept})
    else:
        mended = revise(entry, {}, body=entry.body.replace(f"]({link.target}", f"]({link.now}"))
    # Without a new date: a repair is no sign that the entry is still of use.
    tx.put(entry.path, mended.text)


def _move(tx: Transaction, entry: Entry) -> None:
    """Give an entry the name that memkit would have given it."""
    folder = folder_for(entry.kind, entry.project, entry.created or stamp())
    stem = stem_for(entry.title, entry.id.lower(), entry.path)
    names = (f"{folder}/{stem}-{n}.md" if n > 1 else f"{folder}/{stem}.md" for n in count(1))
    path = next(name for name in names if tx.read(name) is None)
    tx.put(entry.path, None)
    tx.put(path, revise(entry, {}, path=path).text)
