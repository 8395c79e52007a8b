"""An entry on its way between the personal store and a team's folder."""

import os
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from memkit.model.change import Written
from memkit.model.entry import Entry
from memkit.model.entry_text import parse_entry, render_entry, revise
from memkit.model.errors import InvalidInput, StateError
from memkit.model.fields import TRIGGER_FIELDS
from memkit.model.generated_text import LEARNED_SOURCE
from memkit.model.layout import area_of, forgotten_path, stem_for
from memkit.model.names import GLOBAL
from memkit.model.times import now, parse_time, stamp
from memkit.repo.files import replace_file
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.teams.branch import OfflineGit
from memkit.view.teams.files import parse_team_file, read_plain_file, try_team_file
from memkit.view.teams.layout import FOLDER, indexed_path
from memkit.view.teams.source import Source
from memkit.write.transaction import Transaction

# Only these leave the personal store. Any other field could name a session, a job or a file.
SHARED_FIELDS = (
    *("title", "kind", "tags", "severity", "status", "applies_when", "pinned", "files"),
    *TRIGGER_FIELDS,
)
# In a person's copy of a team's entry, the version that it began from.
BASE = "team_version"


def as_written(entry: Entry) -> Entry:
    """A team's entry as its file has it, whatever it is served as."""
    return parse_team_file(entry.from_team, entry.path, entry.text) if entry.from_team else entry


def shared_fields(entry: Entry) -> dict[str, Any]:
    return {name: entry.fields.get(name) for name in SHARED_FIELDS}


def says_the_same(one: Entry, other: Entry) -> bool:
    one, other = as_written(one), as_written(other)
    return (shared_fields(one), one.body.split()) == (shared_fields(other), other.body.split())


def team_file(entry: Entry, source: Source, by: str | None) -> tuple[str, str]:
    """The path and text of an entry in a source. Where it is there already, little else changes."""
    theirs = source.get(entry.id)
    fields = shared_fields(as_written(entry))
    if source.url:
        fields["project"] = entry.project if entry.project != GLOBAL else None
    if theirs:
        if says_the_same(entry, theirs):
            return theirs.path, theirs.text
        fields["updated"] = max(entry.updated or stamp(), theirs.updated or "")
        # From now on the file has its id, which a teammate's name for the source cannot change.
        plain = parse_entry(indexed_path(theirs.path), theirs.text)
        return theirs.path, revise(plain, fields | {"id": theirs.id}, body=entry.body).text
    fields |= {name: entry.fields.get(name) for name in ("id", "author", "created", "updated")}
    if entry.source == LEARNED_SOURCE:  # So that its evidence is not told to agents.
        fields["source"] = LEARNED_SOURCE
    path = f"{FOLDER}/{fields['kind']}/{stem_for(entry.title, entry.id.lower())}.md"
    return path, render_entry(fields | {"shared_by": by}, entry.body)


def write_to_work_tree(root: Path, files: Mapping[str, bytes | None]) -> None:
    """Write files of a team's folder, or remove them with None."""
    for path in files:
        if Path(os.path.realpath(root / path)) != root / path:
            raise StateError(f"{path} leads through a link, so nothing was written")
    for path, content in files.items():
        if content is None:
            (root / path).unlink(missing_ok=True)
        else:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            replace_file(root / path, content)


def refuse_over_hand_edit(source: Source, id_: str) -> None:
    """A change to a merged file is not served, so writing over it would lose it unseen."""
    theirs = source.get(id_)
    if theirs is None or theirs.unreviewed:
        return
    on_disk = try_team_file(source.name, theirs.path, read_plain_file(source.root, theirs.path))
    is_by_memkit = on_disk and (on_disk.updated or "") > (theirs.updated or "")
    if not is_by_memkit and OfflineGit(source.root).text(
        "status", "--porcelain", "--", theirs.path
    ):
        raise StateError(
            f"{theirs.path} has changes that are not committed, so it was not written",
            hint="commit or discard them first",
        )


def own_copy(tx: Transaction, theirs: Entry) -> Entry:
    """Draft the personal version of a team's entry, dated so that it is served in its place."""
    own = tx.view.get(theirs.id)
    if theirs.unreviewed and not (own and says_the_same(own, theirs)):
        raise InvalidInput(
            f"{theirs.id} is not merged yet, and is read from the work tree",
            hint=f"edit its file: {theirs.path}",
        )
    times = [source.state["replaced"].get(theirs.id, "") for source in tx.view.memory.sources]
    after = parse_time(max(theirs.updated or theirs.created or stamp(), "", *times))
    after += timedelta(seconds=1)
    fields = shared_fields(as_written(theirs)) | {"updated": stamp(max(now(), after))}
    if not theirs.unreviewed:
        fields |= {"unreviewed": None, BASE: theirs.version}
        tx.options["propose"] = tx.options.get("propose") or tx.caller.actor.is_agent
    if own:
        return tx.update(own, fields | {"archived": None}, body=theirs.body)
    kept = {"id": theirs.id, "project": theirs.project, "created": theirs.created}
    tx.put(forgotten_path(theirs.id), None)  # An earlier copy may have been forgotten.
    return tx.create(fields | kept | {"author": theirs.author}, theirs.body)


def mirror(store: StoreHandle, written: Written) -> None:
    """Put what an agent wrote into the work tree, as a checkout's store ends with its sandbox.

    Only knowledge of the project goes there. What is global or a preference is the person's own.
    """
    view = View(store)
    folders = [source for source in view.memory.sources if not source.url]
    for entry in (entry for entry in written.entries if area_of(entry.path) == "memory"):
        is_live = written.op != "forget" and not entry.archived
        team = view.memory.source_named(view.projects.canonical(entry.project))
        theirs = team and team.get(entry.id)
        if entry.kind == "preference" and not (theirs and theirs.kind == "preference"):
            team = None
        if is_live and team and store.is_agent:
            refuse_over_hand_edit(team, entry.id)
            path, text = team_file(entry, team, None)
            write_to_work_tree(team.root, {path: text.encode()})
            store.note("done", f"wrote {path}", "commit it with your work, for the team to review")
            continue
        if is_live:
            share = f"put it into the work tree with: memkit --team share --here {entry.id}"
            store.note(
                "caution",
                "there is no personal store, so this is kept for this checkout alone",
                share if team else "a person starts one with: memkit init",
            )
        for source in folders if store.is_agent else ():
            if (theirs := source.get(entry.id)) and theirs.unreviewed:
                write_to_work_tree(source.root, {theirs.path: None})
                store.note("done", f"removed {theirs.path}")
