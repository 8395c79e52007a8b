"""Bringing proposal branches together. A decision lies on `main`, so a branch simply follows it."""

from collections.abc import Iterator, Mapping

from memkit.branches.pending import pending_proposals
from memkit.git.objects import changes_between
from memkit.git.refs import RefMove, is_ancestor, merge_base
from memkit.merge.paths import folders_of
from memkit.model.layout import area_of, folded, unportable
from memkit.store import Store
from memkit.sync.merge_context import MergeContext, files_of
from memkit.view import View
from memkit.write.transaction import Decision

Branches = Mapping[str, str]


def gather_branches(
    context: MergeContext,
    main: str,
    here: Branches,
    there: Branches,
    last: Branches,
    decided: set[str],
) -> dict[str, str]:
    """The branches to have here. `last` is what the remote had at the last sync."""
    wanted = dict(here)
    for name, theirs in there.items():
        mine = here.get(name)
        if theirs in decided or theirs == mine:
            continue
        if mine is None and (why := _unfit(name, wanted)):
            context.notices.append(f"left {name} on the remote: {why}")
        elif mine is None or mine in decided or mine == last.get(name):
            wanted[name] = theirs
        else:
            wanted |= _combined(context, main, name, mine, theirs)
    return wanted


def local_moves(context: MergeContext, here: Branches, wanted: Branches) -> Iterator[RefMove]:
    for name, tip in wanted.items():
        ref = f"refs/heads/{name}"
        if tip == here.get(name):
            continue
        if name in here and context.git.text("for-each-ref", "--format=%(worktreepath)", ref):
            context.notices.append(f"{name} has news, and follows once it is not checked out")
        else:
            yield RefMove(ref, here.get(name), tip)


def remote_moves(
    context: MergeContext, main: str, here: Branches, there: Branches, decided: set[str]
) -> Iterator[RefMove]:
    """The pushes that make the remote's branches these. None drops an undecided commit."""
    for name in sorted({*here, *there}):
        mine = here[name] if name in here and here[name] not in decided else None
        theirs = there.get(name)
        if mine == theirs or (mine and not theirs and is_ancestor(context.git, mine, main)):
            continue
        if not theirs or theirs in decided or (mine and is_ancestor(context.git, theirs, mine)):
            yield RefMove(f"refs/heads/{name}", theirs, mine)


def _combined(
    context: MergeContext, main: str, name: str, mine: str, theirs: str
) -> dict[str, str]:
    base = merge_base(context.git, mine, theirs)
    if base in (mine, theirs):
        return {name: theirs if base == mine else mine}
    if base and not is_ancestor(context.git, base, main):
        merged = context.merge(base, theirs, mine)
        if not merged.conflicts:
            subject = f"Sync: merge two revisions of {name}"
            return {name: context.commit(subject, files_of(merged.changes), [theirs, mine])}
    elif _written(context, main, mine) == _written(context, main, theirs):
        return {name: theirs}  # Two machines lost the same text, and each proposed it.
    other = f"{name}-{mine[:6]}"
    context.notices.append(
        f"two machines revised {name} at odds; this one's revision is now {other}"
    )
    return {name: theirs, other: mine}


def _written(context: MergeContext, main: str, tip: str) -> dict[str, bytes | None]:
    changes = changes_between(context.git, merge_base(context.git, main, tip), tip)
    return files_of(change for change in changes if area_of(change.path) != "proposals")


def _unfit(name: str, others: Branches) -> str | None:
    """Why a branch cannot stand here. Refs are files, so their names clash as those of files do."""
    key = folded(name)
    for other in others:
        if folded(other) in (key, *folders_of(key)) or key in folders_of(folded(other)):
            return f"its name clashes with {other}"
    return unportable(name)


def withdraw_deleted(store: Store, deleted: Mapping[str, str]) -> list[str]:
    """Record them as withdrawn, or every clone would push them back. The caller holds the lock."""
    notices = []
    for proposal in pending_proposals(View(store)):
        if deleted.get(proposal.branch) != proposal.tip:
            continue
        reason = "its branch was deleted on the remote"
        with store.transaction("withdraw", reason=reason) as tx:
            tx.decision = Decision(proposal, "withdrawn", is_external=True)
        record = proposal.record
        notices.append(
            f"proposal {record.id} ({record.title}) is withdrawn, since {reason}; "
            f"to see its changes: git show {proposal.tip[:10]}"
        )
    return notices
