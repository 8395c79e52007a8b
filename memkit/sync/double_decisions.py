"""One proposal, decided on two machines.

For each entry in it, the decision that reached the remote first holds. Before the merge:

1. Approved on both: the version that both people saw is a common ancestor, and joins the base.
   Whatever either of them did beyond it merges like any edit.
2. Approved here and turned down there: the approval of that entry is undone.
3. Decided only here: the decision stands, in a record of its own.
4. What either side left waiting, less what the other has decided, goes on waiting.

Nothing here tries to rescue text. `audit` proposes whatever these steps leave out.
"""

from collections.abc import Iterable

from memkit.branches.pending import external_merge_of
from memkit.branches.proposals import decided_commits, merged_span, read_proposals
from memkit.git.log import Commit, read_commits
from memkit.git.objects import changes_between, diff_trees, read_deltas
from memkit.git.refs import is_ancestor, resolve
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import revise, try_entry
from memkit.model.ids import derived_id
from memkit.model.layout import area_of
from memkit.model.policy import by_entry, pair_entries
from memkit.sync.branches import Branches
from memkit.sync.merge_context import MergeContext
from memkit.write.decisions import MOST_LISTED, covers, fork_point, remainder_id
from memkit.write.to_proposal import title_for


class Reconciliation:
    """What to merge once the two sides' decisions agree.

    `base` and `local` are the commits to merge with the remote, and `records` the files to lay
    over the result. `covered` has the changes that the remote's decisions were about.
    """

    def __init__(
        self, context: MergeContext, base: str | None, local: str, here: Branches, there: Branches
    ) -> None:
        self.context = context
        self.base = base
        self.local = local
        self.here, self.there = dict(here), dict(there)
        self.records: dict[str, bytes | None] = {}
        self.covered: list[FileChange] = []

    def run(self) -> None:
        context, true_base = self.context, self.base
        mine = _changed_records(context, true_base, context.local)
        if not mine or not true_base:
            return
        theirs = _changed_records(context, true_base, context.remote_main)
        commits = read_commits(context.git, context.local, f"^{context.remote_main}")
        order = [commit.message.value("Memkit-Proposal") for commit in commits]
        families: dict[str, list[Entry]] = {}
        # Latest first, since one approval may build on another.
        for id_ in sorted(mine, key=lambda id_: order.index(id_) if id_ in order else len(order)):
            old, record = mine[id_]
            if _is_open(old):
                families.setdefault(_family(record), []).append(record)
            elif id_ in theirs:
                self._keep(theirs[id_][1], [record])
        new_there = [record for old, record in theirs.values() if _is_open(old)]
        for ours in families.values():
            if rivals := [record for record in new_there if _are_related(record, ours)]:
                self._reconcile(
                    [self._completed(record, context.local) for record in ours],
                    [self._completed(record, context.remote_main) for record in rivals],
                    commits,
                    true_base,
                )
            else:
                self._yield_to_plain_merge(ours)

    def _reconcile(
        self, ours: list[Entry], rivals: list[Entry], commits: list[Commit], true_base: str
    ) -> None:
        fork, shared = _shared_version(self.context, ours, rivals, true_base)
        proposed = _content(changes_between(self.context.git, fork, shared)) if shared else []
        self.covered += _within(proposed, rivals)
        approving = [rival for rival in rivals if rival.approved_by]
        for record in ours:
            if record.status == "approved":
                self._take_back(record, rivals, commits, true_base)
            if shared and record.approved_by:
                merged = self.context.merge(fork, str(self.base), shared)
                unclear = {conflict.id or f"/{conflict.path}" for conflict in merged.conflicts}
                both = _within(_within(_content(merged.changes), [record]), approving)
                clear = [c for key, cs in by_entry(both).items() if key not in unclear for c in cs]
                self.base = self.context.changed(str(self.base), clear)
            self._file(record, rivals)
        emptied = self._trim_remainders([*ours, *rivals], _within(proposed, [*ours, *rivals]))
        for rival in rivals:
            self._keep(rival, ours, emptied)

    def _take_back(
        self, record: Entry, rivals: list[Entry], commits: list[Commit], true_base: str
    ) -> None:
        """Undo a local approval of the entries that the remote turned down."""
        approving = [rival for rival in rivals if rival.approved_by]
        if len(approving) == len(rivals):
            return
        # Where a rebase has left no trace of it, all that was done to these entries here goes.
        for before, after in _approval_spans(record, commits) or [(true_base, self.local)]:
            undone = _content(self.context.merge(after, self.local, before).preferring("theirs"))
            upheld = _within(undone, approving)
            lost = [c for c in _within(_within(undone, [record]), rivals) if c not in upheld]
            self.local = self.context.changed(self.local, lost)

    def _file(self, record: Entry, rivals: list[Entry]) -> None:
        """Narrow a local record to what only it decided, and say where it was overruled."""
        keys = [*record.texts("entries"), *(f"/{path}" for path in record.texts("other_files"))]
        for rival in rivals:
            overlaps = not keys or any(covers(rival, key) for key in keys)
            if overlaps and bool(rival.approved_by) != bool(record.approved_by):
                is_partly = not all(covers(rival, key) for key in keys)
                self.context.notices.append(_overruled(record, rival, is_partly))
        self.records[record.path] = None
        if own := [key for key in keys if not any(covers(rival, key) for rival in rivals)]:
            id_ = derived_id("part", record.id, str(record.fields.get("tip")), *own)
            fields = {
                "id": id_,
                "was": record.fields.get("was", record.id),
                "part_of": _family(record),
                "rest": record.fields.get("rest", remainder_id(record.id)),
                "entries": [key for key in own if not key.startswith("/")] or None,
                "other_files": [key[1:] for key in own if key.startswith("/")] or None,
            }
            path = record.path.removesuffix(".md").removesuffix(record.id) + f"{id_}.md"
            self.records[path] = revise(record, fields, path=path).text.encode()

    def _keep(self, rival: Entry, ours: list[Entry], more: Iterable[str] = ()) -> None:
        """The record that holds names the commits that either side decided, so none returns."""
        added = {*decided_commits(ours), *more} - decided_commits([rival])
        fields: dict[str, object] = {"commits": [*rival.texts("commits"), *sorted(added)] or None}
        for record in ours:
            is_same = bool(record.approved_by) == bool(rival.approved_by) and all(
                covers(record, id_) for id_ in rival.texts("entries")
            )
            if record.status == "reverted" and is_same:
                fields["status"] = "reverted"
        self.records[rival.path] = revise(rival, fields).text.encode()

    def _completed(self, record: Entry, main: str) -> Entry:
        """A record that plain git brought to a `main`, as the approval that it is."""
        if record.status != "pending":
            return record
        fields: dict[str, object] = {"status": "approved", "approved_by": "human:unknown"}
        if merge := external_merge_of(self.context.git, main, record):
            taken = merge.proposal
            fields |= {
                "approved_by": merge.approver,
                "merged": f"{merge.before}..{merge.after.id}",
                "branch": taken.branch,
                "tip": taken.tip,
                "commits": [commit.id for commit in taken.commits[1:]] or None,
                "entries": [r.entry.id for r in taken.revisions][:MOST_LISTED] or None,
            }
        return revise(record, fields)

    def _yield_to_plain_merge(self, ours: list[Entry]) -> None:
        """The remote may have merged, with plain git, a branch that has no record of its own."""
        for record in ours:
            tip = str(record.fields.get("tip"))
            if not record.approved_by and is_ancestor(
                self.context.git, tip, self.context.remote_main
            ):
                self.records[record.path] = None
                self.local = self.context.changed(self.local, [FileChange(record.path, None, None)])
                self.context.notices.append(_overruled(record, None, False))

    def _trim_remainders(self, family: list[Entry], decided: list[FileChange]) -> list[str]:
        """Remove decided changes from the remainders that partial decisions left waiting.

        The result is the commits of the remainders that have no change left.
        """
        ids = {remainder_id(str(record.fields.get("was", record.id))) for record in family}
        ids.update(id_ for record in family for id_ in record.texts("rest"))
        done = decided_commits(family)
        accounted_for = {(change.path, change.new) for change in decided}
        emptied: list[str] = []
        waiting: list[str] = []
        for branches in (self.there, self.here):
            remainders = {
                name: tip
                for name, tip in branches.items()
                if name.rpartition("-")[2] in ids and tip not in done
            }
            for remainder in read_proposals(self.context.view, remainders):
                stale = [c for c in remainder.changes if (c.path, c.new) in accounted_for]
                left = _content(c for c in remainder.changes if c not in stale)
                (waiting if left else emptied).extend(commit.id for commit in remainder.commits)
                if left and stale:
                    files = {change.path: change.old for change in stale}
                    if (revisions := pair_entries(left)[0]) and remainder.record.id in ids:
                        record = revise(remainder.record, {"title": title_for(revisions)})
                        files[record.path] = record.text.encode()
                    subject = "Sync: leave out what another machine decided"
                    branches[remainder.branch] = self.context.commit(
                        subject, files, [remainder.tip]
                    )
                accounted_for |= {(change.path, change.new) for change in left}
        # Two machines may each trim a remainder, and the copy that stays has its first commits.
        return [id_ for id_ in emptied if id_ not in waiting]


def _changed_records(
    context: MergeContext, base: str | None, tip: str
) -> dict[str, tuple[Entry | None, Entry]]:
    """The records that one side wrote, each with what the base had."""
    changes = read_deltas(context.git, diff_trees(context.git, base, tip, ["proposals/"]))
    pairs = ((try_entry(c.path, c.old), try_entry(c.path, c.new)) for c in changes)
    return {new.id: (old, new) for old, new in pairs if new}


def _is_open(record: Entry | None) -> bool:
    return record is None or record.status == "pending"


def _family(record: Entry) -> str:
    """The id of the proposal that a record's proposal was left over from, or else its own."""
    return str(record.fields.get("part_of", record.id))


def _are_related(record: Entry, others: list[Entry]) -> bool:
    is_kin = _family(record) == _family(others[0]) or record.id in [other.id for other in others]
    return is_kin or not decided_commits([record]).isdisjoint(decided_commits(others))


def _shared_version(
    context: MergeContext, ours: list[Entry], rivals: list[Entry], base: str
) -> tuple[str | None, str | None]:
    """Where the branch began, and its last commit that both sides decided on, if git has them."""
    git, theirs = context.git, decided_commits(rivals)
    # After a rebase, a record names a commit that never left its machine.
    squashes = [span[1] for span in map(merged_span, rivals) if span and resolve(git, span[1])]
    for record in reversed(ours):
        for state in [*record.texts("tip"), *record.texts("commits")]:
            fork = fork_point(git, record, state, base)
            if fork and (state in theirs or any(_holds(context, c, fork, state) for c in squashes)):
                return fork, state
    return None, None


def _holds(context: MergeContext, commit: str, fork: str, state: str) -> bool:
    """Whether a commit has every file as a branch had changed it."""
    changed = {delta.path for delta in diff_trees(context.git, fork, state)}
    return changed.isdisjoint(delta.path for delta in diff_trees(context.git, state, commit))


def _approval_spans(record: Entry, commits: list[Commit]) -> list[tuple[str, str]]:
    """The commits before and after a local approval, and those of its merge with plain git."""
    spans = [
        (commit.parents[0], commit.id)
        for commit in commits
        if commit.op == "approve"
        and commit.message.value("Memkit-Proposal") == record.fields.get("was", record.id)
    ]
    if span := merged_span(record):
        return [*spans[:1], span] if span[1] in [commit.id for commit in commits] else []
    return spans[:1]


def _within(changes: list[FileChange], records: list[Entry]) -> list[FileChange]:
    """The changes that one of these decisions was about."""
    groups = by_entry(changes).items()
    return [c for key, group in groups if any(covers(r, key) for r in records) for c in group]


def _content(changes: Iterable[FileChange]) -> list[FileChange]:
    # A project's record outlives the entry that it came with.
    return [c for c in changes if area_of(c.path) not in ("proposals", "projects")]


def _overruled(mine: Entry, other: Entry | None, is_partly: bool) -> str:
    first = "approved"
    if other:
        who = other.approved_by or other.fields.get("rejected_by")
        first = "approved" if other.approved_by else str(other.status)
        first += f" by {who}" if who else ""
    why = other.fields.get("reason") if other else None
    here = "approved" if mine.approved_by else mine.status
    return (
        f"{'part of ' if is_partly else ''}proposal {mine.id} ({mine.title}) was {here} here, "
        f"but first {first} on another machine{f' ({why})' if why else ''}, and main follows that"
    )
