"""Taking a commit back with a new one."""

from collections.abc import Iterator
from itertools import count, takewhile
from typing import Unpack

from memkit.branches.pending import pending_proposals
from memkit.branches.proposals import PROPOSAL_RECORDS, SYNC_AUTHOR, Proposal, merged_span
from memkit.git.log import Commit, read_commits
from memkit.git.objects import changes_between, diff_trees, read_file
from memkit.git.refs import is_ancestor, resolve
from memkit.merge.trees import merge_trees
from memkit.model.change import FileChange, WriteOptions, Written
from memkit.model.commit_message import CONTINUES
from memkit.model.entry import Entry
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import InvalidInput, NotFound, Outdated
from memkit.model.ids import derived_id
from memkit.model.layout import area_of
from memkit.model.policy import by_entry, content_of
from memkit.queries.log import LogEntry, log
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.write.decisions import branch_removal, covers, fork_point, write_decision
from memkit.write.fingerprint import fingerprint_of
from memkit.write.pipeline import transaction, writing
from memkit.write.signature import refuse_unsigned_paths
from memkit.write.to_proposal import propose_again
from memkit.write.transaction import Transaction

_UNDOES = "Memkit-Undoes"
_NEVER_MEANT = ("undo", "propose", "sync", "purge", "keep-id")
_DECIDING = ("approve", "reject", "undo")
_KEPT_WHEN_REOPENED = ("merges", "promotes", "relates")
_LOOK_BACK = 2000
_MOST_UNDOS = 500


class ChangedSince(Outdated):
    """`later` is the commit that stands in the way of an undo, if the log tells."""

    def __init__(self, name: str, reason: str, later: LogEntry | None) -> None:
        which = f"{later.commit[:8]} ({later.subject})" if later else "see: memkit log"
        super().__init__(
            f"'{name}' has changed since, so this cannot be undone: {reason}",
            hint=f"undo the later change first: {which}",
        )
        self.later = later


def undo(
    store: StoreHandle,
    commit: str | None = None,
    *,
    reopen: bool = False,
    **options: Unpack[WriteOptions],
) -> Written:
    """Take back a commit, keeping what came after it. By default, the last one not undone.

    A decision that took several commits is taken back whole, whichever of them is named. After a
    rejection or a conflict's approval is undone, the proposal waits again. With `reopen` that is so
    after any approval.
    """
    with writing(store) as view:
        latest = _latest_first(view)
        target = _named(view, commit) if commit else next(latest, None)
        if target is None:
            what = f"no change by {view.actor.name}" if view.actor.is_agent else "nothing"
            raise NotFound(f"there is {what} to undo")
        # Only the first can have changed memory, so only it can meet a later change.
        done: list[Written] = []
        for step in _whole_of(view, target):
            continues = any(written.commit for written in done)
            done.append(_undo_commit(store, step, reopen, continues, options))
        if written := next((one for one in done if one.commit or one.proposal), None):
            return written
        if not commit:
            # To go on by itself would take back a change that the caller did not mean.
            earlier = next(latest, None)
            raise Outdated(
                f"nothing of {_described(target)} can be taken back any more",
                hint=earlier and f"before it came {_described(earlier)}; name it to undo that",
            )
        record = _record_decided_by(view, target)
        if record and not _still_decides(target, record):
            raise Outdated(
                f"{_described(target)} was overruled or undone, so nothing of it is left to undo",
                hint=f"see where the proposal stands with: memkit show {record.id}",
            )
        return done[0]


def _undo_commit(
    store: StoreHandle, target: Commit, reopen: bool, continues: bool, options: WriteOptions
) -> Written:
    with transaction(store, "undo", **options) as tx:
        record = _record_decided_by(tx.view, target)
        _take_back(
            tx, target, record if record and _still_decides(target, record) else None, reopen
        )
        subject = target.message.subject
        tx.subject = f"Redo: {subject[6:]}" if subject.startswith("Undo: ") else f"Undo: {subject}"
        tx.trailers += [(_UNDOES, target.id), (CONTINUES, "true" if continues else None)]
    if tx.result.commit and not tx.result.proposal:
        store.note(
            "done", f"took back {target.id[:8]}{_by_another(tx, target)}: {target.message.subject}"
        )
    return tx.result


def _whole_of(view: View, commit: Commit) -> list[Commit]:
    """The commits that were made as one action with this one, oldest first."""
    git, whole = view.repository.git, [commit]
    while whole[0].message.value(CONTINUES):
        (parent,) = read_commits(git, "-1", whole[0].parents[0])
        if parent.op not in _DECIDING:  # A rebase has dropped the merge that stood here.
            break
        whole.insert(0, parent)
    if commit.op in _DECIDING and commit.id != view.commit:
        later = read_commits(git, f"--grep=^{CONTINUES}: ", view.commit, f"^{commit.id}")
        following = {one.parents[0]: one for one in later if one.message.value(CONTINUES)}
        while whole[-1].id in following:
            whole.append(following[whole[-1].id])
    return whole


def undone_commits(store: StoreHandle) -> dict[str, str]:
    """The commits that stand taken back, each with the commit that did so."""
    undos = [commit.commit for commit in log(store, op="undo", limit=_MOST_UNDOS)]
    undone: dict[str, str] = {}
    found = {c.id: c for c in read_commits(store.git, "--no-walk", *undos)} if undos else {}
    for id_ in undos:
        if id_ not in undone and (target := found[id_].message.value(_UNDOES)):
            undone[target] = id_
    return undone


def _by_another(tx: Transaction, commit: Commit) -> str:
    """Who made a commit, unless it was the caller."""
    if commit.actor == tx.caller.actor.name:
        return ""
    is_own_agent = commit.author == tx.store.identity.name or not commit.actor.startswith("agent:")
    return f", by {commit.actor}" + ("" if is_own_agent else f" for {commit.author}")


def _take_back(tx: Transaction, target: Commit, record: Entry | None, reopen: bool) -> None:
    op = target.op
    before, after = target.parents[0], target.id
    if record and record.status == "approved" and (span := merged_span(record)):
        before, after = span
        if not resolve(tx.store.git, after):
            raise NotFound(
                f"proposal {record.id} was merged with git, and a rebase has replaced that commit",
                hint="undo the commit that brought its change; to find it: memkit log --all",
            )
    # A project's record outlives the entry it came with; a proposal's is marked.
    areas = {area_of(delta.path) for delta in diff_trees(tx.store.git, before, after)}
    stays = ["proposals"] + (["projects"] if op != "project" and areas != {"projects"} else [])
    changes = _reversal(tx, before, after)
    refuse_unsigned_paths(tx.view, changes)
    for change in changes:
        if area_of(change.path) not in stays:
            tx.put(change.path, change.new)
    if record:
        is_redo = op == "undo" and record.status == "reverted"
        _mark(tx, record, redo=is_redo)
        if is_redo:
            _close_again(tx, record)
        elif reopen or not record.approved_by or record.author == SYNC_AUTHOR:
            _open_again(tx, record)


def _still_decides(commit: Commit, record: Entry) -> bool:
    """Whether a record is as a commit left it. Another machine's decision may have come first."""
    if commit.op == "undo":
        return (record.status == "reverted") == commit.message.subject.startswith("Undo: ")
    statuses = {"reject": "rejected", "withdraw": "withdrawn"}
    return record.status == statuses.get(str(commit.op), "approved")


def _reopened(tx: Transaction, record: Entry) -> tuple[str, Proposal | None]:
    """The id under which a decided proposal waits again, and that proposal if it is open."""
    ids = (derived_id("again", record.id, str(number)) for number in count())
    id_ = next(id_ for id_ in ids if not tx.view.get(id_))
    return id_, next((p for p in pending_proposals(tx.view) if p.id == id_), None)


def _open_again(tx: Transaction, record: Entry) -> None:
    """Let what a decision was about wait again, from the same commit as the undo."""
    git = tx.store.git
    id_, waiting = _reopened(tx, record)
    if waiting:
        tx.store.note("waiting", f"it waits already, as proposal {id_}")
        return
    fields = {"id": id_, **{name: record.fields.get(name) for name in _KEPT_WHEN_REOPENED}}
    tip = str(record.fields.get("tip"))
    # The branch has it as it was proposed, without what the approver made of it.
    if base := None if merged_span(record) else fork_point(git, record, tip, tx.view.commit):
        groups = by_entry(
            c for c in changes_between(git, base, tip) if area_of(c.path) != "proposals"
        )
        changes = [change for key in groups if covers(record, key) for change in groups[key]]
    elif record.approved_by:
        undone = [c for c in tx.changes if area_of(c.path) != "proposals"]
        changes = [FileChange(path, new, _unapproved(path, old)) for path, old, new in undone]
        offer = fingerprint_of(changes, record.title, record.body)
        if offer.digest != record.fields.get("change") and record.author != SYNC_AUTHOR:
            fields["author"] = record.approved_by  # These are no longer the proposer's words.
    else:
        tx.store.note("caution", "its branch is not on this machine, so it must be proposed anew")
        return
    tx.branch_moves = lambda commit: [propose_again(tx, record, fields, base or commit, changes)]
    unedited = (
        "; any edit that was made in approving it is gone" if base and record.approved_by else ""
    )
    tx.store.note("waiting", f"it waits again, as proposal {id_}{unedited}")


def _close_again(tx: Transaction, record: Entry) -> None:
    """A redo withdraws the proposal that the undo opened, unless that was revised since."""
    _, proposal = _reopened(tx, record)
    if proposal and len(proposal.commits) == 1:
        write_decision(tx, proposal, "withdrawn", reason="the decision on it was redone")
        tx.branch_moves = lambda _: branch_removal(tx.store, proposal.branch, proposal.tip)


def _unapproved(path: str, content: bytes | None) -> bytes | None:
    entry = try_entry(path, content) if area_of(path) == "memory" else None
    return revise(entry, {"approved_by": None}).text.encode() if entry else content


def _reversal(tx: Transaction, before: str, after: str) -> list[FileChange]:
    git = tx.store.git
    merged = merge_trees(git, after, tx.view.commit, before)
    for conflict in merged.conflicts:
        contents = (read_file(git, after, conflict.path), conflict.ours)
        then, now = (try_entry(conflict.path, content) for content in contents)
        # To be approved since is no reason for an entry to stay.
        is_same = then and now and (content_of(then), then.body) == (content_of(now), now.body)
        if not is_same and area_of(conflict.path) != "proposals":
            entry = now or then
            commits = log(tx.store, conflict.id) if conflict.id else []
            newer = list(takewhile(lambda commit: commit.commit != after, commits))
            name = entry.title if entry else conflict.path
            raise ChangedSince(name, conflict.reason, _last_standing(tx.store, newer))
    return merged.preferring("theirs")


def _last_standing(store: StoreHandle, commits: list[LogEntry]) -> LogEntry | None:
    """The newest of these commits, less each that is undone among them, and less its undo.

    Each undo of it leaves one fewer, so following this advice comes to an end.
    """
    ids = {commit.commit for commit in commits}
    cancelled: set[str] = set()
    for commit in commits:
        if commit.op == "undo" and commit.commit not in cancelled:
            target = read_commits(store.git, "-1", commit.commit)[0].message.value(_UNDOES)
            if target in ids - cancelled:
                cancelled |= {commit.commit, target}
        if commit.commit not in cancelled:
            return commit
    return None


def _named(view: View, revision: str) -> Commit:
    git = view.repository.git
    id_ = resolve(git, revision)
    if id_ is None or not is_ancestor(git, id_, view.commit):
        raise NotFound(f"main has no commit '{revision}'", hint="look in: memkit log")
    (commit,) = read_commits(git, "-1", id_)
    if not commit.parents:
        raise InvalidInput("the store's first commit cannot be undone")
    if commit.op == "purge":
        raise InvalidInput("a purge cannot be undone")
    if commit.op == "sync" and len(commit.parents) > 1:
        raise InvalidInput("a sync cannot be undone whole", hint="undo the commit that it brought")
    return commit


def _latest_first(view: View) -> Iterator[Commit]:
    """The commits that a bare undo may mean."""
    actor = view.actor
    undone: set[str | None] = set()
    for commit in read_commits(
        view.repository.git, f"-{_LOOK_BACK}", "--date-order", view.commit, deltas=True
    ):
        op = commit.op
        if commit.id in undone:
            continue
        undone.add(commit.message.value(_UNDOES))
        # An agent's bookkeeping comes unasked, so it is not what a person means by the last change.
        is_meant = commit.actor == actor.name or not (actor.is_agent or commit.is_bookkeeping)
        if is_meant and commit.parents and op not in _NEVER_MEANT:
            yield commit


def _described(commit: Commit) -> str:
    return f"{commit.id[:8]} ({commit.message.subject})"


def _record_decided_by(view: View, commit: Commit) -> Entry | None:
    id_ = commit.message.value("Memkit-Proposal")
    if id_ and commit.op != "propose":
        # Where another machine decided first, this decision has a record of its own, or none.
        verdict = "rejected_by" if commit.message.value("Rejected-By") else "approved_by"
        records = view.select(PROPOSAL_RECORDS)
        own = (
            r
            for r in records
            if r.fields.get("was") == id_ and r.fields.get(verdict) == commit.actor
        )
        return next(own, None) or view.get(id_)
    merged_here = (
        r for r in view.select(PROPOSAL_RECORDS) if str(r.fields.get("merged")).endswith(commit.id)
    )
    return next(merged_here, None)


def _mark(tx: Transaction, record: Entry, *, redo: bool) -> None:
    if record.status == "withdrawn":
        raise InvalidInput("a withdrawal cannot be undone", hint="propose the change again")
    decided = "approved" if record.approved_by else "rejected"
    status = decided if redo else "reverted"
    tx.update(record, {"status": status})
    tx.trailers.append(("Memkit-Proposal", record.id))
