"""Recognising a proposal that was merged, squashed or rebased into `main` without memkit."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from memkit.branches.proposals import (
    PROPOSAL_RECORDS,
    Proposal,
    branch_tips,
    decided_commits,
    proposal_from,
    read_proposals,
)
from memkit.git.log import Commit, read_commits
from memkit.git.objects import changes_between, diff_trees, list_tree
from memkit.git.refs import merge_base
from memkit.git.runner import Git
from memkit.model.actor import person
from memkit.model.entry import Entry
from memkit.model.layout import area_of
from memkit.repo.local_state import RECORDED
from memkit.view import View


class ExternalMerge(NamedTuple):
    """A merge of a proposal that was made with plain git.

    `proposal` has the part of a branch that `main` took in, between `before` and `after`.
    """

    proposal: Proposal
    before: str
    after: Commit

    @property
    def approver(self) -> str:
        """Who merged it. GitHub commits in its own name, and names them only in a true merge."""
        if self.after.committer != "GitHub":
            return person(self.after.committer)
        return person(self.after.author if len(self.after.parents) > 1 else "unknown")


def pending_proposals(view: View) -> list[Proposal]:
    """The proposals that wait for a decision, oldest first."""
    proposals = read_proposals(view, branch_tips(view))
    arrived = (_by_content(view, proposal) for proposal in _suspects(view, proposals))
    taken = {merge.proposal.tip for merge in arrived if merge}
    return [proposal for proposal in proposals if proposal.tip not in taken]


def external_merges(view: View) -> Iterator[ExternalMerge]:
    """The proposals that are in `main` while no record says so. One may come up twice."""
    tips = branch_tips(view)
    records = view.select(PROPOSAL_RECORDS)
    decided = decided_commits(records)
    proposals = read_proposals(view, tips)
    beyond = {proposal.branch for proposal in proposals}
    suspects = {proposal.branch: proposal for proposal in _suspects(view, proposals)}
    for branch, tip in tips.items():
        if branch in beyond:
            merge = _by_content(view, suspects[branch]) if branch in suspects else None
        else:
            merge = None if tip in decided else _by_ancestry(view, branch, tip)
        if merge:
            yield merge
    for record in records:
        git = view.repository.git
        if record.status == "pending" and (merge := external_merge_of(git, view.commit, record)):
            yield merge


def _suspects(view: View, proposals: list[Proposal]) -> list[Proposal]:
    """Those that may have been squashed. To search history for each of the others would be slow."""
    if not proposals or view.repository.local.read(RECORDED).get("main") == view.commit:
        return []
    # A squash brings a branch's record along, so only a branch without one takes a search.
    arrived = [p for p in proposals if view.get(p.id)]
    unrecorded = [p for p in proposals if p.base and p.record.path not in _paths_of(p)]
    if not unrecorded:
        return arrived
    git = view.repository.git
    fork = git.text("merge-base", "--octopus", *{str(p.base) for p in unrecorded}, ok=(0, 1))
    since = [f"^{fork}"] if fork else []
    line = read_commits(git, "--first-parent", view.commit, *since, deltas=True)
    touched = {delta.path for commit in filter(_is_external, line) for delta in commit.deltas}
    return arrived + [p for p in unrecorded if touched & _paths_of(p)]


def _paths_of(proposal: Proposal) -> set[str]:
    return {delta.path for commit in proposal.commits for delta in commit.deltas}


def _is_external(commit: Commit) -> bool:
    """Whether something other than memkit put this commit on `main`."""
    return commit.op in (None, "propose")


def _by_ancestry(view: View, branch: str, tip: str) -> ExternalMerge | None:
    """A branch whose tip is in `main`: merged, fast-forwarded, or just never committed to."""
    git = view.repository.git
    line = read_commits(git, "--first-parent", f"{tip}..{view.commit}")
    descendants = set(git.text("rev-list", "--ancestry-path", f"{tip}..{view.commit}").split())
    joins = [commit for commit in line if commit.id in descendants]
    if joins and joins[-1].parents[0] != tip:
        after, before = joins[-1], joins[-1].parents[0]
        if after.op in ("approve", "sync"):
            return None
        commits = read_commits(git, tip, "^" + before)
        base = merge_base(git, before, tip)
        # After a rebase of `main`, the branch alone has the commits that it began on.
        made = list(takewhile(lambda commit: commit.op == "propose", commits))
        if made and not all(_is_external(commit) or commit.op == "sync" for commit in commits):
            commits, base = made, made[-1].parents[0]
    elif commits := _made_on(git, branch, tip):
        after = commits[0]
        base = before = commits[-1].parents[0]
    # Sync commits to a branch too, when it brings two machines' revisions together.
    is_proposed = commits and commits[-1].op == "propose"
    own = [c for c in commits if not (is_proposed and c.op == "sync")]
    if not own or not all(map(_is_external, own)):
        return None
    proposal = proposal_from(view, branch, base, commits, changes_between(git, base, tip))
    return ExternalMerge(proposal, before, after)


def _made_on(git: Git, branch: str, tip: str) -> list[Commit]:
    """A branch's latest commits that were made on it, and not just taken over from `main`.

    Once it is fast-forwarded into `main`, only its reflog tells the two apart.
    """
    log = git.text("reflog", "show", "--format=%gs", f"refs/heads/{branch}", "--", ok=(0, 128))
    steps = [step.partition(": ") for step in log.split("\n")]
    subjects = {subject for how, _, subject in steps if how.startswith(("commit", "cherry-pick"))}

    def is_own(commit: Commit) -> bool:
        is_proposed = commit.op == "propose" and steps[-1][0] == "memkit"
        return bool(commit.parents) and (is_proposed or commit.message.subject in subjects)

    return list(takewhile(is_own, read_commits(git, f"-{len(steps)}", "--first-parent", tip)))


def _by_content(view: View, proposal: Proposal) -> ExternalMerge | None:
    """The latest state of a branch that some commit of `main` has taken over whole."""
    git = view.repository.git
    if proposal.base is None:
        return None
    paths = _paths_of(proposal)
    line = read_commits(git, "--first-parent", view.commit, "^" + proposal.base, deltas=True)
    touching = [commit for commit in reversed(line) if any(d.path in paths for d in commit.deltas)]
    foreign = list(filter(_is_external, touching))
    if not foreign:
        return None
    found = _taken_whole(view, proposal, foreign)
    if found is None and view.get(proposal.id):
        # Its record has arrived, so it was merged, though touched up on the way.
        first = next(
            (c for c in foreign if proposal.record.path in [d.path for d in c.deltas]), None
        )
        # A revision that the commit does not hold may never have been seen, and goes on waiting.
        oldest = proposal.commits[-1].id
        for state in proposal.commits if first else ():
            if first and _adds_nothing(view, oldest, first.id, state.id, but=proposal.record):
                found = state, first
                break
    if found is None:
        return None
    state, commit = found
    commits = proposal.commits[proposal.commits.index(state) :]
    changes = changes_between(git, proposal.base, state.id)
    taken = proposal_from(view, proposal.branch, proposal.base, commits, changes)
    return ExternalMerge(taken, _start_of_run(line, commit, commits), commit)


def _taken_whole(
    view: View, proposal: Proposal, candidates: list[Commit]
) -> tuple[Commit, Commit] | None:
    """A commit of the branch, and the first of `main` that holds all its changes."""
    git = view.repository.git
    for state in proposal.commits:
        wanted = {delta.path: delta.new for delta in diff_trees(git, proposal.base, state.id)}
        for commit in candidates if wanted else ():
            blobs = list_tree(git, commit.id, sorted(wanted) if len(wanted) < 100 else ())
            is_exact = all(blobs.get(path) == blob for path, blob in wanted.items())
            if is_exact or _adds_nothing(view, proposal.base, commit.id, state.id):
                return state, commit
    return None


def _adds_nothing(
    view: View, base: str | None, commit: str, state: str, but: Entry | None = None
) -> bool:
    """Whether a commit holds a branch's changes, mingled with others to the same files."""
    from memkit.merge.trees import merge_trees

    merged = merge_trees(view.repository.git, base, commit, state)
    return not merged.conflicts and all(but and c.path == but.path for c in merged.changes)


def _start_of_run(line: list[Commit], last: Commit, originals: list[Commit]) -> str:
    """The commit before a squash, or before all the commits of a rebase."""
    subjects = {commit.message.subject for commit in originals[1:]}
    for commit in line[line.index(last) + 1 :][: len(originals) - 1]:
        if commit.message.subject not in subjects:
            break
        last = commit
    return last.parents[0]


def external_merge_of(git: Git, main: str, record: Entry) -> ExternalMerge | None:
    """How a record came to `main` undecided, as far as that shows without its branch."""
    touched = git.text("rev-list", "--first-parent", main, "--", record.path).split()
    line = read_commits(git, "--first-parent", main, f"^{touched[-1]}^@")
    own = [commit for commit in line if commit.message.value("Memkit-Proposal") == record.id]
    after = own[0] if own else line[-1]
    if not line[-1].parents:
        return None
    before = line[-1].parents[0]
    commits = (
        read_commits(git, after.parents[1], "^" + before)
        if len(after.parents) > 1
        else own or [after]
    )
    changes = [c for c in changes_between(git, before, after.id) if area_of(c.path) != "proposals"]
    branch = "proposal/" + record.path.rpartition("/")[2].removesuffix(".md")
    return ExternalMerge(
        Proposal(record, branch, commits[0].id, before, commits, changes), before, after
    )
