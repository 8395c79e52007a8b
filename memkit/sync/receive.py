"""Taking in what was fetched: plan it all out of sight, then land it in one step."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memkit.git.objects import Delta, changes_between, diff_trees, read_deltas
from memkit.git.refs import RefMove, merge_base
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.model.layout import MAIN, area_of
from memkit.read.proposal_branches import RECORDS, branch_tips, decided_commits
from memkit.repo.checkout import UnsavedEdit
from memkit.repo.ref_update import land
from memkit.sync.branches import Branches, gather_branches, local_moves
from memkit.sync.merge_context import Workbench, files_of
from memkit.sync.merge_main import United, unite
from memkit.sync.project_clashes import alias_twins, with_renames
from memkit.sync.remote import Tips
from memkit.sync.report import Conflicted
from memkit.sync.safe_paths import mend_names
from memkit.write.conflicts import propose_held

if TYPE_CHECKING:
    from memkit.store import Store


class Plan(NamedTuple):
    """`changes` lead to the new `main`, and `moves` from the branches `found` to `branches`."""

    bench: Workbench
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
        main = self.bench.store.repository.main()
        return main == self.bench.local and branch_tips(self.bench.snapshot) == self.found


def plan(store: "Store", there: Tips, last: Tips) -> Plan:
    """`last` is how the remote stood at the last sync."""
    bench = Workbench(store, store.snapshot(), there.main)
    found = branch_tips(bench.snapshot)
    united = unite(bench, found, there.branches, last.main)
    main, deltas = _tidied(bench, united.commit)
    changes = [change for change in read_deltas(bench.git, deltas) if change.old != change.new]
    records = _records(bench, changes) if found or there.branches or united.held else {}
    decided = decided_commits(records.values())
    wanted = _renamed(bench, united, united.here, there.branches)
    wanted = gather_branches(bench, main, wanted, united.there, last.branches, decided)
    conflicts = []
    for held in united.held:
        record, move = propose_held(store, bench.snapshot, main, held, records)
        wanted.setdefault(move.ref.removeprefix("refs/heads/"), str(move.new))
        conflicts.append(Conflicted(record.id, record.title, held.reason))
    moves = list(local_moves(bench, found, wanted))
    return Plan(bench, main, changes, found, moves, decided, conflicts)


def land_plan(planned: Plan, more: Sequence[RefMove]) -> list[str]:
    """Make a plan true, and move `more` refs with it. The result is about hand edits."""
    store, local = planned.bench.store, planned.bench.local
    moves = [RefMove(MAIN, local, planned.main), *planned.moves, *more]
    moves = [move for move in moves if move.old != move.new]
    notices: list[str] = []
    try:
        warning = land(store.repository, moves) if moves else None
    except UnsavedEdit as error:
        from memkit.sync.unsaved_edits import carry_edits

        spared, notices = carry_edits(planned.bench, planned.changes, error.paths)
        warning = land(store.repository, moves, spared=spared)
    if warning:
        store.note(warning)
    if local != planned.main and store.repository.checked_out() != MAIN:
        store.note("main has moved; the checkout is on something else and was left alone")
    return notices


def _tidied(bench: Workbench, main: str) -> tuple[str, list[Delta]]:
    """A `main` that is fit to check out, and how it differs from the local one."""
    if main == bench.local:
        return main, []
    deltas = diff_trees(bench.git, bench.local, main)
    start = main
    files, notices = mend_names(bench.git, bench.local, deltas)
    if files:
        bench.notices += notices
        main = bench.commit("Sync: make fetched files safe", files, [main], "; ".join(notices))
    has_projects = any(area_of(delta.path) == "projects" for delta in deltas)
    if has_projects and (records := alias_twins(bench, main)):
        main = bench.commit("Sync: unite the records of one project", records, [main])
    return main, deltas if main == start else diff_trees(bench.git, bench.local, main)


def _records(bench: Workbench, changes: Sequence[FileChange]) -> dict[str, Entry]:
    """The proposal records that the new `main` holds, by id."""
    coming = {c.path: try_entry(c.path, c.new) for c in changes if area_of(c.path) == "proposals"}
    records = {record.path: record for record in bench.snapshot.select(RECORDS)} | coming
    return {record.id: record for record in records.values() if record}


def _renamed(bench: Workbench, united: United, here: Branches, there: Branches) -> Branches:
    """The branches, with what unsent ones add to a renamed project put under its new name."""
    if not united.renames:
        return here
    branches = dict(here)
    for name, tip in here.items():
        changes = changes_between(bench.git, merge_base(bench.git, bench.local, tip), tip)
        if name not in there and (further := with_renames(changes, united.renames)):
            branches[name] = bench.commit("Sync: follow a project's name", files_of(further), [tip])
    return branches
