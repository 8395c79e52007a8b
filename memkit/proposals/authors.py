"""Who wrote each side of a clash, when and why."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memkit.branches.proposals import PROPOSAL_RECORDS, SYNC_AUTHOR
from memkit.git.log import Commit, read_commits
from memkit.git.objects import read_deltas
from memkit.model.layout import area_of
from memkit.proposals.choices import Part
from memkit.proposals.preview import Preview
from memkit.store import Store
from memkit.view import View
from memkit.write.to_main import commits_made_here

_LOOK_BACK = 200
_STAMPS = (b"updated:", b"approved_by:", b"last_seen:", b"sightings:")


class Author(NamedTuple):
    """`is_here` says that two machines disagreed, and this side was written on this one."""

    actor: str
    time: str
    reason: str | None
    is_here: bool = False


class Authors(NamedTuple):
    """Who is behind each side; None where recent history does not tell."""

    ours: Author | None
    theirs: Author | None


class _Edit(NamedTuple):
    author: Author
    added: set[bytes]
    removed: set[bytes]


def authors_of(store: Store, shown: Preview, parts: Iterable[Part]) -> dict[str, Authors]:
    """By path, for the parts that clash.

    Once a sync has merged them, both sides are in the history of `main`. So a side is traced by
    its lines, to the latest commit that made it differ from the other.
    """
    clashing = {part.path: part for part in parts if part.clash}
    if not clashing:
        return {}
    view, waiting = View(store), shown.proposal.record
    # A remainder, or what an undo opened again, was first written on a branch that is decided.
    records = view.select(PROPOSAL_RECORDS, limit=_LOOK_BACK)
    earlier = (
        record.fields.get("tip")
        for record in records
        if (record.author, record.session) == (waiting.author, waiting.session)
        and (record.status == "reverted" or "rest" in record.fields)
    )
    tips = [view.commit, shown.proposal.tip, *(t for t in map(str, earlier) if t.isalnum())]
    options = [f"-{_LOOK_BACK}", "--full-history", "--full-diff", "--no-merges", "--ignore-missing"]
    commits = read_commits(store.git, *options, *tips, "--", *clashing, deltas=True)
    # What an approver made of a proposal went with the undo.
    undone = {(r.id, r.approved_by) for r in records if r.status == "reverted"}
    commits = [c for c in commits if (c.message.value("Memkit-Proposal"), c.actor) not in undone]
    # A commit that only repeats another's words counts if that other is out of reach.
    commits.sort(key=lambda commit: (not _repeats(commit), commit.time), reverse=True)
    here = commits_made_here(store.git) if shown.is_dispute else ()
    deltas = [(c, delta) for c in commits for delta in c.deltas if delta.path in clashing]
    changes = read_deltas(store.git, [delta for _, delta in deltas])
    edits: dict[str, list[_Edit]] = {}
    for (commit, _), (path, old, new) in zip(deltas, changes, strict=True):
        actor = (_repeats(commit) and commit.message.value("Proposed-By")) or commit.actor
        author = Author(actor, commit.time, commit.message.reason, commit.id in here)
        before, after = _lines(old), _lines(new)
        if actor != SYNC_AUTHOR:
            edits.setdefault(path, []).append(_Edit(author, after - before, before - after))
    return {
        path: Authors(
            _behind(part.ours, part.theirs, edits.get(path, ())),
            _behind(part.theirs, part.ours, edits.get(path, ())),
        )
        for path, part in clashing.items()
    }


def _repeats(commit: Commit) -> bool:
    """Whether it is an undo, or opens a proposal in another's name."""
    opens = any(area_of(delta.path) == "proposals" and not delta.old for delta in commit.deltas)
    is_for_another = commit.message.value("Proposed-By") != commit.actor
    return commit.op == "undo" or (commit.op == "propose" and opens and is_for_another)


def _behind(side: bytes | None, other: bytes | None, edits: Sequence[_Edit]) -> Author | None:
    own, others = _lines(side) - _lines(other), _lines(other) - _lines(side)
    return next((edit.author for edit in edits if edit.added & own or edit.removed & others), None)


def _lines(content: bytes | None) -> set[bytes]:
    lines = (content or b"").splitlines()
    return {line for line in lines if line.strip() and not line.startswith(_STAMPS)}
