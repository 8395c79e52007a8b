"""Carrying a person's edit over to what the team has made of the entry since."""

from memkit.git.objects import read_blobs
from memkit.git.runner import Git
from memkit.memory.team_files import BASE, as_written, shared_fields
from memkit.merge.entry import merge_fields
from memkit.merge.lines import merge_lines
from memkit.model.entry import Entry
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import Outdated
from memkit.view.teams.files import MOST_BYTES
from memkit.view.teams.source import Source


def rebased(own: Entry | None, source: Source) -> Entry | None:
    """A copy with both edits; None unless the team has revised the version that it began from.

    Offering the copy as it is would undo a teammate's change.
    """
    if own is None or own.archived or own.unreviewed:
        return None
    theirs, version = source.get(own.id), str(own.fields.get(BASE, ""))
    if not theirs or theirs.unreviewed or version == theirs.version or not version.isalnum():
        return None
    later = as_written(theirs)
    (content,) = read_blobs(Git(source.root), [(version, MOST_BYTES)])
    base = try_entry(later.path, content)
    if base is None:
        return None
    sides = (base, own, later)
    fields = merge_fields(
        *({k: v for k, v in shared_fields(side).items() if v is not None} for side in sides)
    )
    old, mine, other = (side.body.splitlines() for side in sides)
    body = merge_lines(old, mine, other)
    if fields.clashes or body.ours != body.theirs:
        raise Outdated(
            f"{source.name} has since changed the same part of {own.id}; nothing was shared",
            hint=f"drop your copy with: memkit forget {own.id}; then edit the team's version",
        )
    values = {name: fields.values.get(name) for name in shared_fields(own)}
    return revise(own, values, body="\n".join(body.ours))
