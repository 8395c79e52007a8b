"""Turning what `main` could not take into proposals."""

from collections.abc import Collection, Sequence
from itertools import count
from typing import NamedTuple

from memkit.git.refs import RefMove
from memkit.merge.outcome import Conflict
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.ids import derived_id, digest
from memkit.model.limits import TITLE_CHARACTERS
from memkit.model.message import Message, standard_trailers
from memkit.model.names import GLOBAL
from memkit.model.policy import pair_entries
from memkit.model.text import one_line
from memkit.store.pending import HELD_BY_SYNC, SYNC_AUTHOR
from memkit.store.proposing import build_proposal, new_record
from memkit.sync.workbench import Workbench


class Held(NamedTuple):
    """Changes to the merged `main` that wait for a person. `about` is an id or a path."""

    about: str
    title: str
    reason: str
    changes: Sequence[FileChange]


def held_conflict(conflict: Conflict) -> Held:
    revisions = pair_entries(conflict.loser)[0]
    name = revisions[0].entry.title if revisions else conflict.path
    is_removal = None in (conflict.ours, conflict.theirs) and conflict.loser[0].new is None
    title = f"{'Remove' if is_removal else 'Other version of'}: {name}"
    return Held(conflict.id or conflict.path, title, conflict.reason, conflict.loser)


def propose_held(
    bench: Workbench, main: str, held: Held, decided: Collection[str]
) -> tuple[Entry, RefMove]:
    """A proposal on top of the merge: at the losing commit itself, it would show no change.

    Every machine gives the same loss the same id, unless that is among the `decided`.
    """
    content = digest(*("-" if change.new is None else change.new.hex() for change in held.changes))
    ids = (derived_id("conflict", held.about, content, str(n)) for n in count())
    entries = [revision.entry for revision in pair_entries(held.changes)[0]]
    projects = {entry.project for entry in entries}
    actor = bench.store.actor.name
    fields = {
        "id": next(id_ for id_ in ids if id_ not in decided),
        "title": one_line(held.title, TITLE_CHARACTERS),
        "project": projects.pop() if len(projects) == 1 else GLOBAL,
        "author": SYNC_AUTHOR,
        "held": [held.reason],
    }
    rationale = (
        "Two machines disagreed. "
        "Approve this to take the version shown, or reject it to keep what main has."
    )
    record = new_record(bench.snapshot, fields, rationale)
    trailers = [
        *standard_trailers("propose", (entry.id for entry in entries), actor, None),
        ("Memkit-Proposal", record.id),
        ("Proposed-By", record.author),
        (HELD_BY_SYNC, held.about),
    ]
    message = Message(f"Propose: {record.title}", held.reason, trailers)
    return record, build_proposal(bench.store, main, record, held.changes, message)
