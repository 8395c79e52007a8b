"""Turning what `main` could not take into proposals."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from memkit.branches.proposals import SYNC_AUTHOR
from memkit.git.objects import read_blobs
from memkit.git.refs import RefMove
from memkit.merge.entry import says_the_same
from memkit.merge.files import merge_file
from memkit.merge.result import Conflict
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.model.ids import derived_id, digest
from memkit.model.layout import forgotten_path, size_limit
from memkit.model.limits import TITLE_CHARACTERS
from memkit.model.names import GLOBAL
from memkit.model.policy import pair_entries
from memkit.model.text import one_line
from memkit.view import View
from memkit.write.to_proposal import build_proposal, new_record
from memkit.write.transaction import Draft


class Unmerged(NamedTuple):
    """Changes to the merged `main` that wait for a person. `about` is an id or a path."""

    about: str
    title: str
    reason: str
    changes: Sequence[FileChange]


def losing_side(conflict: Conflict) -> Unmerged:
    revisions = pair_entries(conflict.loser)[0]
    name = revisions[0].entry.title if revisions else conflict.path
    is_removal = None in (conflict.ours, conflict.theirs) and conflict.loser[0].new is None
    title = f"{'Remove' if is_removal else 'Other version of'}: {name}"
    return Unmerged(conflict.id or conflict.path, title, conflict.reason, conflict.loser)


def overwritten(draft: Draft, bases: Mapping[str, str]) -> Iterator[Unmerged]:
    """What these saved edits would drop from `main`. `bases` has the blob that each began from."""
    for path, theirs, saved in draft.changes:
        if path not in bases or theirs is None:
            continue
        [base] = read_blobs(draft.view.repository.git, [(bases[path], size_limit(path))])
        merged, conflict = merge_file(path, base, saved, theirs)
        other = conflict.theirs if conflict else merged
        before, after = try_entry(path, saved), try_entry(path, other)
        if other is None or other == saved or (before and after and says_the_same(before, after)):
            continue
        changes = [FileChange(path, saved, other)]
        if after and saved is None:
            changes.append(FileChange(forgotten_path(after.id), b"", None))
        reason = "another machine's change came while this edit was unsaved"
        name = after.title if after else path
        yield Unmerged(after.id if after else path, f"Other version of: {name}", reason, changes)


def propose_unmerged(
    view: View, main: str, unmerged: Unmerged, decided: Collection[str]
) -> tuple[Entry, RefMove]:
    """A proposal on top of the merge: at the losing commit itself, it would show no change.

    Every machine gives the same loss the same id, unless that is among the `decided`.
    """
    content = digest(
        *("-" if change.new is None else change.new.hex() for change in unmerged.changes)
    )
    ids = (derived_id("conflict", unmerged.about, content, str(n)) for n in count())
    entries = [revision.entry for revision in pair_entries(unmerged.changes)[0]]
    projects = {entry.project for entry in entries}
    fields = {
        "id": next(id_ for id_ in ids if id_ not in decided),
        "title": one_line(unmerged.title, TITLE_CHARACTERS),
        "project": projects.pop() if len(projects) == 1 else GLOBAL,
        "author": SYNC_AUTHOR,
        "held": [unmerged.reason],
    }
    rationale = (
        "Two machines disagreed. "
        "Approve this to take the version shown, or reject it to keep what main has. "
        f"Either way, both stay in history: git log --full-history --patch {main[:10]} -- PATH"
    )
    record = new_record(view, fields, rationale)
    return record, build_proposal(view.store, main, record, unmerged.changes)
