"""Changing an entry."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from starlette.responses import Response

from memkit.model.change import FileChange
from memkit.model.check_text import given_checks
from memkit.model.difference import describe
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, MemkitError, Outdated
from memkit.model.fields import SEVERITIES, patterns_in, read_list
from memkit.model.yaml.write import flow_yaml
from memkit.proposals.viewed import entry_version
from memkit.queries.entries import resolve_served
from memkit.queries.kinds import memory_kinds
from memkit.web.stamps import as_opened, stamped_page
from memkit.web.typed_text import as_sent, typed_over
from memkit.web.visit import Visit

_PATTERNS = ("paths", "commands", "cues")


def form(visit: Visit, error: MemkitError | None = None) -> Response:
    """After an error, what was typed is laid over the entry as it is now, and the news is shown."""
    entry = visit.store.get(visit.id)
    opened = as_opened(visit, entry)
    since = FileChange(entry.path, opened.text.encode(), entry.text.encode())
    return stamped_page(
        visit,
        "edit.html",
        entry_version(entry),
        entry.version,
        entry=entry,
        values=_form_values(entry) | (_changed(visit, opened) if error else {}),
        kinds=list(dict.fromkeys([*memory_kinds(visit.view), entry.kind])),
        severities=SEVERITIES,
        meanwhile=describe([since]) if entry_version(opened) != entry_version(entry) else [],
        error=error,
    )


def save(visit: Visit) -> Response:
    try:
        with entry_as_shown(visit) as entry:
            # What the person left alone keeps its bytes, whatever the browser made of them.
            fields: dict[str, Any] = _changed(visit, entry)
            if "tags" in fields:
                fields["tags"] = _tags(entry, fields["tags"])
            for name in fields.keys() & _PATTERNS:
                fields[name] = patterns_in(fields[name].split("\n")) or None
            if "checks" in fields:
                fields["checks"] = _checks(entry, fields["checks"])
            if "enforce" in fields:
                fields["enforce"] = fields["enforce"] or None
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
    with visit.store.writing() as view:
        entry = resolve_served(view, visit.id)
        if entry_version(entry) != visit.typed("version"):
            raise Outdated(
                "this entry has changed since you opened it; nothing was written",
                hint="read what is new, then try again",
            )
        yield entry


def _changed(visit: Visit, entry: Entry) -> dict[str, str]:
    shown = _form_values(entry)
    # A box that is not ticked is not sent. Any other field that is missing stays as it is.
    sent = [name for name in shown if name in visit.form or name == "pinned"]
    return {name: visit.typed(name) for name in sent if visit.typed(name) != shown[name]}


def _tags(entry: Entry, typed: str) -> list[str]:
    """Commas part tags, except inside one that the entry has already."""
    whole = "|".join(re.escape(tag) for tag in entry.tags if read_list(tag) != [tag])
    parts = re.split(rf"(?<![^\s,])({whole})(?=,|$)", typed) if whole else [typed]
    return [tag for n, part in enumerate(parts) for tag in ([part] if n % 2 else read_list(part))]


def _checks(entry: Entry, typed: str) -> list[dict[str, Any]] | None:
    if entry.fields.get("checks") and not entry.checks:
        raise InvalidInput(
            "this entry has a field of your own named checks", hint="rename it first"
        )
    return given_checks(typed) if typed.strip() else None


def _form_values(entry: Entry) -> dict[str, str]:
    """The fields as a browser sends them back untouched: a one-line input drops line ends."""
    lines = {
        "title": entry.title,
        "kind": entry.kind,
        "severity": entry.severity,
        "tags": ", ".join(entry.tags),
        "applies_when": entry.applies_when or "",
        "enforce": entry.enforce or "",
        "pinned": "true" if entry.pinned else "",
    }
    values = {name: as_sent(" ".join(text.splitlines())) for name, text in lines.items()}
    texts = {name: "\n".join(getattr(entry, name)) for name in _PATTERNS} | {"body": entry.body}
    texts["checks"] = "\n".join(f"- {flow_yaml(check)}" for check in entry.checks)
    return values | {name: as_sent(text) for name, text in texts.items()}
