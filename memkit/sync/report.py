"""What a sync did, or would do."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from memkit.model.change import FileChange
from memkit.model.entry_text import revise
from memkit.model.errors import BadFile
from memkit.model.json_form import json_fields
from memkit.model.layout import area_of
from memkit.model.policy import Revision, pair_entries


class SyncedItem(NamedTuple):
    """One entry, proposal or other file that travelled. Only a file has no `id`.

    `action` is added, changed, seen, archived, restored or removed. For a proposal it is proposed,
    revised or its verdict.
    """

    action: str
    kind: str
    id: str | None
    title: str


class Conflicted(NamedTuple):
    """What `main` could not take, and the proposal in which it waits."""

    proposal: str
    title: str
    reason: str

    def __str__(self) -> str:
        return f"{self.title} ({self.reason}) waits in proposal {self.proposal}"


class SyncReport(NamedTuple):
    """What a sync did.

    `problems` are what came and cannot be served. `commit` is `main` afterwards.
    """

    remote: str
    commit: str
    received: Sequence[SyncedItem] = ()
    sent: Sequence[SyncedItem] = ()
    conflicts: Sequence[Conflicted] = ()
    notices: Sequence[str] = ()
    problems: Sequence[str] = ()
    joined: bool = False
    dry_run: bool = False

    def to_json(self) -> dict[str, Any]:
        return json_fields(self)


def synced_items(changes: Sequence[FileChange]) -> list[SyncedItem]:
    revisions, others = pair_entries(changes)
    entries = (
        SyncedItem(_action(r), r.entry.kind, r.entry.id, r.entry.title)
        for r in map(_without_stamps, revisions)
        if r.old != r.new
    )
    files = (
        SyncedItem(_verb(old, new), "file", None, path)
        for path, old, new in others
        if area_of(path) != "forgotten"
    )
    return [*entries, *files]


def _without_stamps(revision: Revision) -> Revision:
    """A merge takes the later time and one of two approvers, even where no text travels."""
    old, new = revision
    if not old or not new or old.body != new.body or old.path != new.path:
        return revision
    stamps = ("updated", "approved_by") if old.approved_by and new.approved_by else ("updated",)
    if all(old.fields.get(name) == new.fields.get(name) for name in stamps):
        return revision
    try:
        return Revision(*(revise(entry, dict.fromkeys(stamps)) for entry in (old, new)))
    except BadFile:
        return revision


def _action(revision: Revision) -> str:
    old, new = revision
    if new and new.kind == "proposal":
        return "approved" if new.status in (None, "pending") else str(new.status)
    if old and new and bool(old.archived) != bool(new.archived):
        return "archived" if new.archived else "restored"
    return "seen" if revision.is_sighting else _verb(old, new)


def _verb(old: object, new: object) -> str:
    return "added" if old is None else "removed" if new is None else "changed"
