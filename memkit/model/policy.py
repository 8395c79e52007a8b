"""Which changes need a person's consent. Pure functions of the old and the new state."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import BadFile
from memkit.model.fields import PROVENANCE, SIGHTING
from memkit.model.files.settings import Settings
from memkit.model.layout import area_of, is_entry_path

PROPOSED_ON_PURPOSE = "it was offered for review"
_NOT_CONTENT = {"id", "created", "updated", *SIGHTING, *PROVENANCE}


class Revision(NamedTuple):
    """One entry before and after a change, wherever its file went."""

    old: Entry | None
    new: Entry | None

    @property
    def entry(self) -> Entry:
        entry = self.new or self.old
        assert entry
        return entry

    @property
    def new_text(self) -> Entry | None:
        """The entry afterwards, if its title or body is new."""
        old, new = self
        is_same = old and new and (old.title, old.body) == (new.title, new.body)
        return None if is_same else new

    @property
    def changes_only_cues(self) -> bool:
        """No agent is told anything else for it, so to approve it is not to vouch for the text."""
        old, new = self
        if not old or not new or old.path != new.path or old.cues == new.cues:
            return False
        try:
            return _lines(revise(old, {"cues": new.cues or None})) == _lines(new)
        except BadFile:
            return False

    @property
    def is_sighting(self) -> bool:
        """Nothing changed but that it was seen again, which also renews its anchors' hashes."""
        old, new = self
        if not old or not new or old.path != new.path or old.body != new.body:
            return False
        if old.files.keys() != new.files.keys():
            return False
        if any(new.sightings.get(clone, 0) < count for clone, count in old.sightings.items()):
            return False
        # Hashes and clones' names are short, which leaves no room to pass text off as a sighting.
        fresh = {*new.sightings, *new.files.values()} - {*old.sightings, *old.files.values()}
        if not all(len(word) <= 16 and word.isalnum() for word in fresh):
            return False
        seen = {name: new.fields.get(name) for name in (*SIGHTING, "files")}
        try:
            # By text, since comments in the header are text too.
            return _lines(revise(old, seen)) == _lines(new)
        except BadFile:
            return False


def pair_entries(changes: Iterable[FileChange]) -> tuple[list[Revision], list[FileChange]]:
    """The entries that changes touch, matched by id, and the changes to all other files."""
    olds: list[Entry] = []
    news: list[Entry] = []
    others = []
    for change in changes:
        old = new = None
        if is_entry_path(change.path):
            old, new = try_entry(change.path, change.old), try_entry(change.path, change.new)
        olds += filter(None, [old])
        news += filter(None, [new])
        if (old is None and change.old is not None) or (new is None and change.new is not None):
            others.append(change)
    by_id = {old.id: old for old in olds}
    revisions = [Revision(by_id.pop(new.id, None), new) for new in news]
    matched = {revision.old.path for revision in revisions if revision.old}
    return revisions + [Revision(old, None) for old in olds if old.path not in matched], others


def by_entry(changes: Iterable[FileChange]) -> dict[str, list[FileChange]]:
    """Changes grouped by what a decision is about.

    The key is an entry's id, for both ends of a move and its marker, or else `/` and a path.
    """
    groups: dict[str, list[FileChange]] = {}
    for change in changes:
        path, old, new = change
        entry = (try_entry(path, new) or try_entry(path, old)) if is_entry_path(path) else None
        if entry:
            key = entry.id
        else:
            key = path.partition("/")[2] if area_of(path) == "forgotten" else f"/{path}"
        groups.setdefault(key, []).append(change)
    return groups


def content_of(entry: Entry) -> dict[str, Any]:
    """The fields that say something, as opposed to when and by whom."""
    return {name: value for name, value in entry.fields.items() if name not in _NOT_CONTENT}


def why_gated(change: FileChange, settings: Settings) -> str | None:
    """How a change touches gated content, or None if it does not."""
    path = change.path
    area = area_of(path)
    if area in ("settings", "templates", "other"):
        return f"it changes {path}"
    if not is_entry_path(path):
        return None
    return why_entry_gated(
        Revision(try_entry(path, change.old), try_entry(path, change.new)), settings
    )


def why_entry_gated(revision: Revision, settings: Settings) -> str | None:
    reason = None
    for entry in filter(None, revision):
        is_memory = entry.path.startswith("memory/")
        if is_memory and entry.kind in settings.get("policy.gated"):
            reason = f"{entry.kind} is a gated kind"
        elif entry.kind == "rule" and (entry.enforce or entry.checks):
            reason = reason or "a rule that is enforced is gated"
        elif entry.pinned:
            reason = reason or "pinned entries are gated"
        elif is_memory and settings.get("policy.agents") == "propose":
            reason = reason or "the policy sends all of an agent's memory to review"
    return None if reason is None or revision.is_sighting else reason


def _lines(entry: Entry) -> list[str]:
    return sorted(entry.text.splitlines())
