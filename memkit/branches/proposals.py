"""Reading proposal branches."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from memkit.git.log import Commit, read_commits
from memkit.git.objects import Delta, diff_trees, read_deltas
from memkit.git.refs import list_refs, may_have_refs, merge_base
from memkit.index.catalog import Filter
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.entry_text import parse_entry, render_entry, try_entry
from memkit.model.ids import derived_id
from memkit.model.layout import PROPOSAL_REFS, area_of, folder_for, stem_for
from memkit.model.limits import TITLE_CHARACTERS
from memkit.model.names import GLOBAL
from memkit.model.policy import Revision, pair_entries
from memkit.view import View

PROPOSAL_RECORDS = Filter(areas=["proposals"], archived=None)
# The author of a conflict's proposal: nobody's agent, so that no agent can revise or withdraw
# what may be a person's text.
SYNC_AUTHOR = "agent:memkit-sync"
CONFLICT_TRAILER = "Memkit-Held"


class Proposal(NamedTuple):
    """A branch with commits that nobody has decided on.

    `changes` lead from `base` to `tip`, without the record. A branch made by hand has no record of
    its own, and gets one made up from its commits. `links` are its symlinks, which never merge.
    """

    record: Entry
    branch: str
    tip: str
    base: str | None
    commits: list[Commit]
    changes: list[FileChange]
    links: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.branch}"

    @property
    def revisions(self) -> list[Revision]:
        return pair_entries(self.changes)[0]

    def to_json(self) -> dict[str, Any]:
        entries = [revision.entry.id for revision in self.revisions]
        about = {"version": self.tip, "branch": self.branch, "tip": self.tip, "entries": entries}
        return self.record.to_json() | about


def branch_tips(view: View) -> dict[str, str]:
    """Every proposal branch, decided or not, by its short name."""
    if not may_have_refs(view.repository.common_dir, PROPOSAL_REFS):
        return {}
    refs = list_refs(view.repository.git, PROPOSAL_REFS)
    return {ref.removeprefix("refs/heads/"): tip for ref, tip in refs.items()}


def decided_commits(records: Iterable[Entry]) -> set[str]:
    """The commits that these records have passed judgement on."""
    decided = (record for record in records if record.status != "pending")
    return {id_ for record in decided for id_ in record.texts("tip") + record.texts("commits")}


def adds_nothing(copy: Entry, served: Entry) -> bool:
    """Whether it is an undecided record of a proposal, as `git pull --rebase` can bring back."""
    is_record = copy.kind == served.kind == "proposal"
    return is_record and copy.status == "pending" and copy.body in served.body


def merged_span(record: Entry) -> tuple[str, str] | None:
    """The commits of `main` before and after a merge that was made outside memkit."""
    span = re.fullmatch(r"([0-9a-f]{40,64})\.\.([0-9a-f]{40,64})", str(record.fields.get("merged")))
    return (span[1], span[2]) if span else None


def read_proposals(view: View, tips: dict[str, str]) -> list[Proposal]:
    """Those of these branches that have commits beyond `main` and beyond every decided tip."""
    if not tips:
        return []
    git = view.repository.git
    graph = {c.id: c for c in read_commits(git, *tips.values(), "^" + view.commit, deltas=True)}
    decided = decided_commits(view.select(PROPOSAL_RECORDS))
    ranges = {}
    for branch, tip in tips.items():
        if commits := _undecided(graph, tip, decided):
            ranges[branch] = (commits, *_span(view, commits))
    contents = iter(
        read_deltas(git, [delta for _, _, deltas in ranges.values() for delta in deltas])
    )
    proposals: dict[str, Proposal] = {}
    for branch, (commits, base, deltas) in ranges.items():
        changes = [
            change for change in (next(contents) for _ in deltas) if change.old != change.new
        ]
        proposal = proposal_from(view, branch, base, commits, changes, taken=proposals)
        links = tuple(delta.path for delta in deltas if delta.new and not delta.new.is_plain)
        proposals[proposal.id] = proposal._replace(links=links)
    return sorted(
        proposals.values(), key=lambda proposal: (proposal.record.created or "", proposal.id)
    )


def proposal_from(
    view: View,
    branch: str,
    base: str | None,
    commits: list[Commit],
    changes: Sequence[FileChange],
    taken: Iterable[str] = (),
) -> Proposal:
    content = [change for change in changes if area_of(change.path) != "proposals"]
    added = (try_entry(c.path, c.new) for c in changes if c not in content and c.old is None)
    for record in filter(None, added):
        on_main = view.get(record.id)
        is_open = on_main is None or (on_main.kind, on_main.status) == ("proposal", "pending")
        if is_open and record.status == "pending" and record.id not in taken:
            return Proposal(record, branch, commits[0].id, base, commits, content)
    return Proposal(
        _made_up_record(branch, commits, content), branch, commits[0].id, base, commits, content
    )


def _undecided(graph: dict[str, Commit], tip: str, decided: set[str]) -> list[Commit]:
    reached, waiting = set(), [tip]
    while waiting:
        id_ = waiting.pop()
        if id_ in graph and id_ not in decided and id_ not in reached:
            reached.add(id_)
            waiting += [] if _starts_on_unsent_main(graph, graph[id_]) else graph[id_].parents
    return [commit for id_, commit in graph.items() if id_ in reached]


def _starts_on_unsent_main(graph: dict[str, Commit], commit: Commit) -> bool:
    """A remote that refuses `main` still gets its commits, as the ancestors of a proposal."""
    opens = commit.op == "propose" and any(
        area_of(delta.path) == "proposals" and delta.old is None for delta in commit.deltas
    )
    parent = graph.get(commit.parents[0]) if opens and commit.parents else None
    return parent is not None and parent.op not in (None, "propose")


def _span(view: View, commits: list[Commit]) -> tuple[str | None, list[Delta]]:
    """Where a branch's undecided commits start, and what they change in all."""
    if any(len(commit.parents) != 1 for commit in commits):
        git = view.repository.git
        base = merge_base(git, view.commit, commits[0].id)
        return base, diff_trees(git, base, commits[0].id)
    net: dict[str, Delta] = {}
    for delta in (delta for commit in reversed(commits) for delta in commit.deltas):
        net[delta.path] = net.get(delta.path, delta)._replace(new=delta.new)
    return commits[-1].parents[0], [delta for delta in net.values() if delta.old != delta.new]


def _made_up_record(branch: str, commits: list[Commit], changes: list[FileChange]) -> Entry:
    first = commits[-1]
    projects = {revision.entry.project for revision in pair_entries(changes)[0]}
    fields = {
        "id": derived_id("branch", branch, first.id),
        "title": first.message.subject[:TITLE_CHARACTERS] or branch,
        "kind": "proposal",
        "project": projects.pop() if len(projects) == 1 else GLOBAL,
        "status": "pending",
        "author": first.actor,
        "created": first.time,
    }
    reasons = (commit.message.reason for commit in reversed(commits))
    path = f"{folder_for('proposal', '', first.time)}/{stem_for(fields['title'], fields['id'])}.md"
    return parse_entry(path, render_entry(fields, "\n\n".join(filter(None, reasons))[:100_000]))
