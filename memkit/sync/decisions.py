"""One proposal, decided on two machines. The decision that reached the remote first holds.

Merged file by file, a rejection's record would stand beside the rule that an approval brought.
So the later decision is taken out whole before the merge:

1. Both approved: the local approval is counted into the base. The remote's version then holds, and
   what was done here since still merges with it.
2. Only this side approved: its approval is undone.
3. This side did not approve: its record is dropped.

What a lost approval held beyond what the other person saw is offered again.
"""

from collections.abc import Iterator
from typing import NamedTuple

from memkit.git.log import Commit, read_commits
from memkit.git.objects import changes_between, diff_trees, read_deltas, read_file
from memkit.git.refs import is_ancestor, merge_base
from memkit.merge.outcome import Conflict, Merged
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import revise, try_entry
from memkit.model.layout import area_of
from memkit.model.offer import offer_of
from memkit.model.policy import content_of, pair_entries
from memkit.store.pending import decided_commits
from memkit.sync.held import Held
from memkit.sync.workbench import Workbench


class _Loss(NamedTuple):
    """Text between two commits that only a lost approval held."""

    record: Entry
    before: str
    after: str


class Sides:
    """The base and the local side to merge, and the `records` to lay over the result."""

    def __init__(self, bench: Workbench, base: str | None) -> None:
        self.bench = bench
        self.base = base
        self.local = bench.local
        self.records: dict[str, bytes | None] = {}
        self.losses: list[_Loss] = []

    def held(self, main: str) -> Iterator[Held]:
        for record, before, after in self.losses:
            changes = _content(self.bench.merge(before, main, after))
            if _says_something(changes):
                reason = f"another machine decided proposal {record.id} first, without this"
                yield Held(record.id, f"Again: {record.title}", reason, changes)


def reconcile_decisions(bench: Workbench, base: str | None) -> Sides:
    sides = Sides(bench, base)
    mine = _records(bench, base, bench.local)
    if not mine:
        return sides
    assert bench.remote
    theirs = _records(bench, base, bench.remote)
    commits = read_commits(bench.git, bench.local, f"^{bench.remote}")
    order = [commit.message.value("Memkit-Proposal") for commit in commits]
    # Latest first, since one approval may build on another.
    for id_ in sorted(mine, key=lambda id_: order.index(id_) if id_ in order else len(order)):
        old, record = mine[id_]
        other = theirs[id_][1] if id_ in theirs else None
        was_open = old is None or old.status == "pending"
        if was_open and (other or _was_merged_there(bench, record)):
            _give_way(sides, record, old, other, commits)
        if other and other.status != "pending":
            _keep_record(sides, record, other, was_open)
    return sides


def _records(bench: Workbench, base: str | None, tip: str) -> dict[str, tuple[Entry | None, Entry]]:
    """The records that one side wrote, each with what the base had."""
    changes = read_deltas(bench.git, diff_trees(bench.git, base, tip, ["proposals/"]))
    pairs = ((try_entry(c.path, c.old), try_entry(c.path, c.new)) for c in changes)
    return {new.id: (old, new) for old, new in pairs if new}


def _was_merged_there(bench: Workbench, record: Entry) -> bool:
    """Whether the remote took in, with plain git, a branch that has no record and lost here."""
    tip = record.fields.get("tip")
    return bool(tip and not record.approved_by) and is_ancestor(
        bench.git, str(tip), str(bench.remote)
    )


def _give_way(
    sides: Sides, mine: Entry, old: Entry | None, other: Entry | None, commits: list[Commit]
) -> None:
    bench = sides.bench
    # A record that came to main undecided was merged with plain git, which counts as approval.
    is_approved = other is None or other.status == "pending" or bool(other.approved_by)
    span = _approval(mine, commits) if mine.approved_by else None
    if span and is_approved and sides.base:
        applied = bench.merge(span[0], sides.base, span[1]).preferring("theirs")
        sides.base = bench.changed(sides.base, [_as_removed(bench, c) for c in applied])
    else:
        undone = []
        if span and mine.status == "approved":
            merged = bench.merge(span[1], sides.local, span[0])
            undone = _content(merged)
            if edited := _in_conflict(undone, merged.conflicts):  # It was edited since.
                sides.losses.append(_Loss(mine, bench.changed(sides.local, edited), sides.local))
        forgotten = FileChange(mine.path, None, old.text.encode() if old else None)
        sides.local = bench.changed(sides.local, [*undone, forgotten])
    if span and other and mine.status == "approved" and _went_further(bench, mine, other, span):
        sides.losses.append(_Loss(mine, *span))
    if is_approved != bool(mine.approved_by):
        bench.notices.append(_overruled(mine, other))


def _in_conflict(changes: list[FileChange], conflicts: list[Conflict]) -> list[FileChange]:
    """The changes to the files of these conflicts, at both ends of a move."""
    paths = {change.path for conflict in conflicts for change in conflict.loser}
    ids = {conflict.id for conflict in conflicts}
    return [
        change
        for change in changes
        if change.path in paths or ((old := try_entry(change.path, change.old)) and old.id in ids)
    ]


def _as_removed(bench: Workbench, approved: FileChange) -> FileChange:
    """An entry that is gone here must not seem edited there, just by the other approver's name."""
    entry = try_entry(approved.path, approved.new) if area_of(approved.path) == "memory" else None
    if entry is None or read_file(bench.git, bench.local, entry.path) is not None:
        return approved
    theirs = read_file(bench.git, str(bench.remote), entry.path)
    differs = _says_something([FileChange(entry.path, approved.new, theirs)])
    return approved if differs else approved._replace(new=theirs)


def _approval(record: Entry, commits: list[Commit]) -> tuple[str, str] | None:
    """The commits before and after this side's approval."""
    for commit in commits:
        said = commit.message.value("Memkit-Op"), commit.message.value("Memkit-Proposal")
        if said == ("approve", record.id):
            before, _, after = str(record.fields.get("merged")).partition("..")
            merged_here = any(other.id == after for other in commits)
            is_next = commit.parents[0] == after
            if merged_here:
                return before, commit.id if is_next else after
            return commit.parents[0], commit.id
    return None


def _went_further(bench: Workbench, mine: Entry, other: Entry, span: tuple[str, str]) -> bool:
    """Whether the approval took a later revision than the other person saw, or had edits."""
    tip = str(mine.fields.get("tip"))
    if mine.fields.get("merged") or other.status == "pending":
        return False
    if tip not in decided_commits([other]):
        return True
    proposed = _content(bench.merge(merge_base(bench.git, span[0], tip), span[0], tip))
    paths = {change.path for change in proposed}
    approved = [c for c in changes_between(bench.git, *span) if c.path in paths]
    return not offer_of(approved).parts <= offer_of(proposed).parts


def _keep_record(sides: Sides, mine: Entry, other: Entry, was_open: bool) -> None:
    """The record that holds names the commits that either side decided, so that none returns."""
    reverted_here = mine.status == "reverted" and (
        not was_open or (mine.approved_by and other.approved_by)
    )
    listed = other.texts("commits")
    more = sorted(decided_commits([mine]) - decided_commits([other]) - {"None"})
    fields = {"commits": listed + more or None} | ({"status": "reverted"} if reverted_here else {})
    sides.records |= {mine.path: None, other.path: revise(other, fields).text.encode()}


def _overruled(mine: Entry, other: Entry | None) -> str:
    first = "approved"
    if other and other.status != "pending":
        who = other.approved_by or other.fields.get("rejected_by")
        first = "approved" if other.approved_by else str(other.status)
        first += f" by {who}" if who else ""
    why = other.fields.get("reason") if other else None
    here = "approved" if mine.approved_by else mine.status
    return (
        f"proposal {mine.id} ({mine.title}) was {here} here, but first {first} on another machine"
        f"{f' ({why})' if why else ''}, and main follows that"
    )


def _content(merged: Merged) -> list[FileChange]:
    # A project's record outlives the entry that it came with.
    return [
        change
        for change in merged.preferring("theirs")
        if area_of(change.path) not in ("proposals", "projects")
    ]


def _says_something(changes: list[FileChange]) -> bool:
    """Whether more differs than who approved it, and when."""
    revisions, others = pair_entries(changes)
    return bool(others) or any(
        not old or not new or (content_of(old), old.body) != (content_of(new), new.body)
        for old, new in revisions
    )
