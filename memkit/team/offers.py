"""The branches that were shared from this machine, for as long as the team has not decided.

Each is kept as a ref under `refs/memkit/shared/` in the source's repository.
"""

from collections.abc import Container
from contextlib import suppress
from typing import NamedTuple

from memkit.git.objects import Delta, diff_trees, read_deltas
from memkit.git.refs import list_refs, may_have_refs, merge_base
from memkit.git.runner import Git
from memkit.model.errors import GitError
from memkit.team.host import BRANCHES
from memkit.view.teams.branch import OfflineGit
from memkit.view.teams.files import try_team_file
from memkit.view.teams.layout import FOLDER
from memkit.view.teams.source import Source

_REFS = "refs/memkit/shared/"


class Offer(NamedTuple):
    """A shared branch that waits for the team.

    `titles` and `paths` have the entries that the branch adds, revises or removes, by id.
    """

    branch: str
    commit: str
    titles: dict[str, str]
    paths: dict[str, str]


def remember(git: Git, branch: str, commit: str) -> None:
    git.run("update-ref", _REFS + branch.removeprefix(BRANCHES), commit)


def waiting_offers(source: Source, on_host: Container[str] | None = None) -> list[Offer]:
    """Those that are not merged. Given the host's branches, one that has gone is forgotten too."""
    default = source.state["commit"]
    if not default or not may_have_refs(source.common_dir, _REFS):
        return []
    git = OfflineGit(source.root)
    offers = []
    for ref, commit in list_refs(git, _REFS).items():
        branch = BRANCHES + ref.removeprefix(_REFS)
        fork = merge_base(git, commit, default)
        deltas = diff_trees(git, fork, commit, [FOLDER]) if fork else []
        is_open = on_host is None or branch in on_host
        if is_open and not all(_is_taken(git, one, f"{fork}..{default}") for one in deltas):
            offers.append(_offer(source, branch, commit, deltas))
        else:
            with suppress(GitError):  # In a read-only checkout, a later run does it.
                git.run("update-ref", "-d", ref, commit)
    return offers


def _is_taken(git: Git, delta: Delta, since_fork: str) -> bool:
    """By content, since a squash or a rebase leaves no trace of the branch."""
    from memkit.git.history import GitHistory

    if delta.old and delta.new:
        wanted = {"find_object": delta.new.id}
    else:
        wanted = {"diff_filter": "A" if delta.new else "D"}
    return bool(GitHistory(git).log(since_fork, "--", delta.path, format="%H", **wanted))


def _offer(source: Source, branch: str, commit: str, deltas: list[Delta]) -> Offer:
    offer = Offer(branch, commit, {}, {})
    for path, old, new in read_deltas(OfflineGit(source.root), deltas):
        if entry := try_team_file(source.name, path, new or old):
            offer.titles[entry.id], offer.paths[entry.id] = entry.title, path
    return offer
