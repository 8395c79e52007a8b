"""The secret guard on outgoing commits, and a person's allowance to send what it finds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memkit.branches.proposals import CONFLICT_TRAILER
from memkit.git.commits import build_commit
from memkit.git.log import Commit, read_commits
from memkit.git.objects import read_deltas, read_file
from memkit.git.refs import RefMove
from memkit.git.runner import Git
from memkit.model.change import FileChange
from memkit.model.commit_message import Message, standard_trailers
from memkit.model.errors import SecretFound
from memkit.model.guards.secrets import find_secrets
from memkit.model.layout import MAIN
from memkit.model.text import counted
from memkit.repo.ref_update import update_refs
from memkit.store import Store
from memkit.write.secret_guard import ALLOWANCE, new_secrets, scanned_text, secrets_in_names

# Names a commit that could not carry the allowance itself, since plain git made it.
ALLOWS = "Memkit-Allows"
_COMMITS_AT_ONCE = 200


class Leak(NamedTuple):
    commit: str
    place: str
    kind: str
    value: str

    def __repr__(self) -> str:
        return f"{self.kind} in {self.place} of commit {self.commit[:8]}"


def outgoing_commits(git: Git, tips: Sequence[str], known: Sequence[str]) -> list[Commit]:
    """The commits that the remote lacks, children first. A merge has its first parent's deltas."""
    if not tips:
        return []
    revisions = (*tips, *(f"^{tip}" for tip in known))
    return read_commits(git, "--diff-merges=first-parent", *revisions, deltas=True)


def find_leaks(git: Git, commits: Sequence[Commit]) -> list[Leak]:
    """The secrets that these commits bring in and no person has allowed, oldest first."""
    allowing = [c for c in commits if (c.message.value(ALLOWANCE) or "").startswith("human:")]
    allowed = {id_ for commit in allowing for id_ in (commit.id, *commit.message.values(ALLOWS))}
    found = [
        leak
        for start in range(0, len(commits), _COMMITS_AT_ONCE)
        for leak in _leaks(git, commits[start : start + _COMMITS_AT_ONCE])
    ]
    harmless = {leak.value for leak in found if leak.commit in allowed}
    return [leak for leak in reversed(found) if leak.value not in harmless]


def refusal(store: Store, leaks: Sequence[Leak]) -> SecretFound:
    listed = "; ".join(map(repr, leaks[:3]))
    more = f" and {len(leaks) - 3} more" if len(leaks) > 3 else ""
    remedy = "drop it from unpushed history with: memkit sync --redact; or send it: --allow-secret"
    return SecretFound(
        f"nothing was sent, since this looks like a secret: {listed}{more}",
        hint=f"a person can {remedy}" if store.is_agent else remedy,
    )


def _leaks(git: Git, commits: Sequence[Commit]) -> Iterator[Leak]:
    contents = iter(read_deltas(git, [delta for commit in commits for delta in commit.deltas]))
    for commit in commits:
        changes = [next(contents) for _ in commit.deltas]
        # What a sync holds back for review stood on a `main` before, and was judged there.
        if commit.message.value(CONFLICT_TRAILER):
            continue
        for change, secret in new_secrets(changes):
            value = scanned_text(change.new)[secret.start : secret.end]
            if not _came_by_merge(git, commit, change, value):
                yield Leak(commit.id, f"{change.path}:{secret.line}", secret.kind, value)
        for path, secret in secrets_in_names(changes):
            if not any(read_file(git, parent, path) is not None for parent in commit.parents[1:]):
                value = path[secret.start : secret.end]
                yield Leak(commit.id, "the name of a file", secret.kind, value)
        message = commit.message
        text = "\n".join([message.subject, message.reason or "", *map(str, message.trailers)])
        for secret in find_secrets(text):
            yield Leak(commit.id, "the message", secret.kind, text[secret.start : secret.end])


def _came_by_merge(git: Git, commit: Commit, change: FileChange, value: str) -> bool:
    return any(
        value in scanned_text(read_file(git, parent, change.path)) for parent in commit.parents[1:]
    )


def allow_secrets(store: Store, leaks: Sequence[Leak]) -> None:
    """Record the allowance in a commit of its own, which travels with those that it names."""
    actor = store.actor.name
    allowed = [(ALLOWS, commit) for commit in dict.fromkeys(leak.commit for leak in leaks)]
    message = Message(
        f"Allow {counted(len({leak.value for leak in leaks}), 'secret')} to be sent",
        None,
        [*standard_trailers("sync", (), actor, None), (ALLOWANCE, actor), *allowed],
    )
    with store.writing() as view:
        commit = build_commit(store.git, store.identity, message.render(), {}, [view.commit])
        update_refs(store.repository, [RefMove(MAIN, view.commit, commit)])
