"""Changing an entry."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from starlette.responses import Response

from memkit.model.entry import Entry
from memkit.model.errors import MemkitError, Outdated
from memkit.model.fields import SEVERITIES
from memkit.proposals.looks import entry_version
from memkit.store.kinds import memory_kinds
from memkit.store.past import diff_entry
from memkit.web.typed_text import as_sent, typed_over
from memkit.web.visit import Visit


def form(visit: Visit, error: MemkitError | None = None) -> Response:
    """After an error the form holds what was typed, and shows what has changed meanwhile."""
    entry = visit.store.get(visit.id)
    values = _form_values(entry)
    is_outdated = isinstance(error, Outdated)
    return visit.page(
        "edit.html",
        entry=entry,
        values={name: visit.typed(name) for name in values} if error else values,
        version=entry_version(entry),
        kinds=list(dict.fromkeys([*memory_kinds(visit.store.snapshot()), entry.kind])),
        severities=SEVERITIES,
        meanwhile=diff_entry(visit.store, entry.id) if is_outdated else [],
        error=error,
    )


def save(visit: Visit) -> Response:
    try:
        with entry_as_shown(visit) as entry:
            # What the person left alone keeps its bytes, whatever the browser made of them.
            fields: dict[str, Any] = {
                name: visit.typed(name)
                for name, shown in _form_values(entry).items()
                if visit.typed(name) != shown
            }
            body = typed_over(entry.body, fields.pop("body")) if "body" in fields else None
            written = visit.store.edit(entry.id, body=body, fields=fields, reason=visit.reason)
    except MemkitError as error:
        return form(visit, error)
    return visit.done("Saved", written, f"/entry/{entry.id}")


def archive(visit: Visit) -> Response:
    written = visit.store.archive(visit.id)
    return visit.done("Archived", written, f"/entry/{written.id}")


def restore(visit: Visit) -> Response:
    written = visit.store.restore(visit.id)
    return visit.done("Restored", written, f"/entry/{written.id}")


@contextmanager
def entry_as_shown(visit: Visit) -> Iterator[Entry]:
    """The entry, with the store locked, if it is still as the form's page showed it."""
    with visit.store.writing() as snapshot:
        entry = snapshot.resolve(visit.id)
        if entry_version(entry) != visit.typed("version"):
            raise Outdated(
                "this entry has changed since you opened it; nothing was written",
                hint="read what is new, then try again",
            )
        yield entry


def _form_values(entry: Entry) -> dict[str, str]:
    """The fields as a browser sends them back untouched: a one-line input drops line ends."""
    lines = {
        "title": entry.title,
        "kind": entry.kind,
        "severity": entry.severity,
        "tags": ", ".join(entry.tags),
        "applies_when": entry.applies_when or "",
        "pinned": "true" if entry.pinned else "",
    }
    values = {name: as_sent(" ".join(text.splitlines())) for name, text in lines.items()}
    return values | {"body": as_sent(entry.body)}
