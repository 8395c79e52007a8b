"""Who wrote each side of a clash, when and why."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memkit.git.log import Commit, read_commits
from memkit.git.objects import read_deltas
from memkit.proposals.choices import Part
from memkit.proposals.preview import Preview
from memkit.store import Store
from memkit.view import View

_LOOK_BACK = 200
_STAMPS = (b"updated:", b"approved_by:", b"last_seen:", b"sightings:")


class Authors(NamedTuple):
    """The commit behind each side; None where recent history does not tell."""

    ours: Commit | None
    theirs: Commit | None


class _Edit(NamedTuple):
    commit: Commit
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
    tips = [View(store).commit, shown.proposal.tip]
    # The commit with which sync opened the proposal only repeats the side that lost.
    first = shown.proposal.commits[-1].id if shown.is_dispute else None
    options = [f"-{_LOOK_BACK}", "--full-history", "--no-merges"]
    commits = read_commits(store.git, *options, *tips, "--", *clashing, deltas=True)
    commits = sorted((c for c in commits if c.id != first), key=lambda c: c.time, reverse=True)
    changes = iter(read_deltas(store.git, [delta for c in commits for delta in c.deltas]))
    edits: dict[str, list[_Edit]] = {}
    for commit in commits:
        for path, old, new in (next(changes) for _ in commit.deltas):
            before, after = _lines(old), _lines(new)
            edits.setdefault(path, []).append(_Edit(commit, after - before, before - after))
    return {
        path: Authors(
            _behind(part.ours, part.theirs, edits.get(path, ())),
            _behind(part.theirs, part.ours, edits.get(path, ())),
        )
        for path, part in clashing.items()
    }


def _behind(side: bytes | None, other: bytes | None, edits: Sequence[_Edit]) -> Commit | None:
    own, others = _lines(side) - _lines(other), _lines(other) - _lines(side)
    return next((edit.commit for edit in edits if edit.added & own or edit.removed & others), None)


def _lines(content: bytes | None) -> set[bytes]:
    lines = (content or b"").splitlines()
    return {line for line in lines if line.strip() and not line.startswith(_STAMPS)}
