"""Taking in what was fetched: plan it all out of sight, then land it in one step."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from memkit.branches.proposals import PROPOSAL_RECORDS, branch_tips, decided_commits
from memkit.git.objects import Delta, diff_trees, read_deltas
from memkit.git.refs import RefMove
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.model.layout import MAIN, area_of
from memkit.repo.checkout import UnsavedEdit
from memkit.repo.ref_update import update_refs
from memkit.store import Store
from memkit.sync.branches import Branches, gather_branches, local_moves
from memkit.sync.merge_context import MergeContext
from memkit.sync.merge_main import MergeResult, merge_main
from memkit.sync.project_clashes import join_duplicate_records, renamed_branch
from memkit.sync.remote import Tips
from memkit.sync.report import Conflicted
from memkit.sync.safe_paths import repair_paths
from memkit.sync.unsaved_edits import carry_edits
from memkit.view import View
from memkit.write.conflicts import propose_unmerged


class SyncPlan(NamedTuple):
    """What taking in a fetch would do, before any ref has moved.

    `changes` lead to the new `main`, and `moves` from the branches `found` to `branches`.
    """

    context: MergeContext
    main: str
    changes: list[FileChange]
    found: Branches
    moves: list[RefMove]
    decided: set[str]
    conflicts: list[Conflicted]

    @property
    def branches(self) -> Branches:
        moved = {move.ref.removeprefix("refs/heads/"): str(move.new) for move in self.moves}
        return {**self.found, **moved}

    def is_current(self) -> bool:
        """Whether nothing was written since this was planned."""
        main = self.context.store.repository.main()
        return main == self.context.local and branch_tips(self.context.view) == self.found


def plan(store: Store, there: Tips, last: Tips) -> SyncPlan:
    """`last` is how the remote stood at the last sync."""
    context = MergeContext(View(store), there.main)
    found = branch_tips(context.view)
    result = merge_main(context, found, there.branches, last.main)
    main, deltas = _made_safe(context, result.commit)
    changes = [change for change in read_deltas(context.git, deltas) if change.old != change.new]
    records = _records(context, changes) if found or there.branches or result.unmerged else {}
    decided = decided_commits(records.values())
    wanted = _renamed(context, result, result.here, there.branches)
    wanted = gather_branches(context, main, wanted, result.there, last.branches, decided)
    conflicts = []
    for unmerged in result.unmerged:
        record, move = propose_unmerged(context.view, main, unmerged, records)
        wanted.setdefault(move.ref.removeprefix("refs/heads/"), str(move.new))
        conflicts.append(Conflicted(record.id, record.title, unmerged.reason))
    moves = list(local_moves(context, found, wanted))
    return SyncPlan(context, main, changes, found, moves, decided, conflicts)


def apply_plan(planned: SyncPlan, more: Sequence[RefMove]) -> list[str]:
    """Make a plan true, and move `more` refs with it. The result is about hand edits."""
    store, local = planned.context.store, planned.context.local
    moves = [RefMove(MAIN, local, planned.main), *planned.moves, *more]
    moves = [move for move in moves if move.old != move.new]
    notices: list[str] = []
    try:
        warning = update_refs(store.repository, moves) if moves else None
    except UnsavedEdit as error:
        spared, notices = carry_edits(planned.context, planned.changes, error.paths)
        warning = update_refs(store.repository, moves, spared=spared)
    if warning:
        store.note("caution", warning)
    if local != planned.main and store.repository.checked_out() != MAIN:
        store.note(
            "caution", "main has moved; the checkout is on something else and was left alone"
        )
    return notices


def _made_safe(context: MergeContext, main: str) -> tuple[str, list[Delta]]:
    """A `main` that is fit to check out, and how it differs from the local one."""
    if main == context.local:
        return main, []
    deltas = diff_trees(context.git, context.local, main)
    start = main
    files, notices = repair_paths(context.git, context.local, deltas)
    if files:
        context.notices += notices
        main = context.commit("Sync: make fetched files safe", files, [main], "; ".join(notices))
    has_projects = any(area_of(delta.path) == "projects" for delta in deltas)
    if has_projects and (records := join_duplicate_records(context, main)):
        main = context.commit("Sync: unite the records of one project", records, [main])
    return main, deltas if main == start else diff_trees(context.git, context.local, main)


def _records(context: MergeContext, changes: Sequence[FileChange]) -> dict[str, Entry]:
    """The proposal records that the new `main` holds, by id."""
    coming = {c.path: try_entry(c.path, c.new) for c in changes if area_of(c.path) == "proposals"}
    records = {record.path: record for record in context.view.select(PROPOSAL_RECORDS)} | coming
    return {record.id: record for record in records.values() if record}


def _renamed(
    context: MergeContext, result: MergeResult, here: Branches, there: Branches
) -> Branches:
    """The branches, with what unsent ones add to a renamed project put under its new name."""
    if not result.renames:
        return here
    renamed = partial(renamed_branch, context, result.renames, result.commit)
    return {name: tip if name in there else renamed(tip) for name, tip in here.items()}
