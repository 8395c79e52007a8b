"""The secret guard on outgoing commits, and a person's two ways past it: redact or allow."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from memkit.git.commits import build_commit, copy_commit, is_signed
from memkit.git.log import Commit, read_commits
from memkit.git.objects import list_tree, read_blobs, read_deltas, read_file
from memkit.git.refs import RefMove
from memkit.git.runner import Git
from memkit.model.change import FileChange
from memkit.model.commit_message import Message, standard_trailers
from memkit.model.errors import SecretFound
from memkit.model.guards.secrets import find_secrets
from memkit.model.layout import MAIN, area_of
from memkit.model.text import counted
from memkit.read.proposal_branches import HELD_BY_SYNC, branch_tips
from memkit.repo.ref_update import update_refs
from memkit.store import Store
from memkit.sync.remote import Tips
from memkit.write.secret_guard import ALLOWANCE, new_secrets, secrets_in_names, text_of

# Names a commit that could not carry the allowance itself, since plain git made it.
ALLOWS = "Memkit-Allows"
_IN_A_NAME = "the name of a file"
_COMMITS_AT_ONCE = 200
_WHOLE = 1 << 62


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
    command = "purge TEXT" if any(leak.place == _IN_A_NAME for leak in leaks) else "sync --redact"
    remedy = f"drop it from unpushed history with: memkit {command}; or send it: --allow-secret"
    return SecretFound(
        f"nothing was sent, since this looks like a secret: {listed}{more}",
        hint=f"a person can {remedy}" if store.is_agent else remedy,
    )


def _leaks(git: Git, commits: Sequence[Commit]) -> Iterator[Leak]:
    contents = iter(read_deltas(git, [delta for commit in commits for delta in commit.deltas]))
    for commit in commits:
        changes = [next(contents) for _ in commit.deltas]
        # What a sync holds back for review stood on a `main` before, and was judged there.
        if commit.message.value(HELD_BY_SYNC):
            continue
        for change, secret in new_secrets(changes):
            value = text_of(change.new)[secret.start : secret.end]
            if not _came_by_merge(git, commit, change, value):
                yield Leak(commit.id, f"{change.path}:{secret.line}", secret.kind, value)
        for path, secret in secrets_in_names(changes):
            if not any(read_file(git, parent, path) is not None for parent in commit.parents[1:]):
                yield Leak(commit.id, _IN_A_NAME, secret.kind, path[secret.start : secret.end])
        message = commit.message
        text = "\n".join([message.subject, message.reason or "", *map(str, message.trailers)])
        for secret in find_secrets(text):
            yield Leak(commit.id, "the message", secret.kind, text[secret.start : secret.end])


def _came_by_merge(git: Git, commit: Commit, change: FileChange, value: str) -> bool:
    return any(
        value in text_of(read_file(git, parent, change.path)) for parent in commit.parents[1:]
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
    with store.writing() as snapshot:
        commit = build_commit(store.git, store.identity, message.render(), {}, [snapshot.commit])
        update_refs(store.repository, [RefMove(MAIN, snapshot.commit, commit)])


def drop_secrets(store: Store, there: Tips, leaks: Sequence[Leak]) -> list[str]:
    """Rewrite the commits that the remote lacks, as if each secret had been redacted at once."""
    with store.writing() as snapshot:
        tips = {f"refs/heads/{name}": tip for name, tip in branch_tips(snapshot).items()}
        tips[MAIN] = snapshot.commit
        commits = outgoing_commits(store.git, list(tips.values()), there.commits)
        copies = _Redactor(store.git, commits, leaks).copies()
        moves = [RefMove(ref, tip, copies[tip]) for ref, tip in tips.items() if tip in copies]
        if warning := update_refs(store.repository, moves):
            store.note("caution", warning)
    kinds = ", ".join(sorted({leak.kind for leak in leaks}))
    notices = [
        f"redacted in {counted(len(copies), 'commit')}: {kinds}; "
        "git's reflog on this machine keeps the old ones until it expires"
    ]
    if signed := sum(is_signed(store.git, commit) for commit in copies):
        notices.append(f"{counted(signed, 'commit')} lost a signature; see: memkit check")
    return notices


class _Redactor:
    """Replaces secrets, and the ids of rewritten commits, which records and trailers name."""

    def __init__(self, git: Git, commits: Sequence[Commit], leaks: Sequence[Leak]) -> None:
        self._git = git
        self._commits = commits
        self._words = {
            leak.value: "REDACTED-" + leak.kind.lower().replace(" ", "-")
            for leak in sorted(leaks, key=lambda leak: -len(leak.value))
        }
        self._copies: dict[str, str] = {}
        self._paths = self._paths_at_stake()

    def copies(self) -> Mapping[str, str]:
        for commit in reversed(self._commits):
            parents = [self._copies.get(parent, parent) for parent in commit.parents]
            files = self._files(commit) if self._copies or self._touches(commit) else {}
            said = str(commit.message).encode(errors="replace")
            if files or parents != list(commit.parents) or self._clean(said) != said:
                self._copies[commit.id] = copy_commit(
                    self._git, commit.id, files, parents, self._clean
                )
        return self._copies

    def _paths_at_stake(self) -> set[str]:
        written = {
            (delta.path, delta.new.id)
            for commit in self._commits
            for delta in commit.deltas
            if delta.new and delta.new.is_plain
        }
        contents = read_blobs(self._git, [(id_, _WHOLE) for _, id_ in written])
        return {
            path
            for (path, _), data in zip(written, contents, strict=True)
            if area_of(path) == "proposals" or (data and self._clean(data) != data)
        }

    def _touches(self, commit: Commit) -> bool:
        return any(delta.path in self._paths for delta in commit.deltas)

    def _files(self, commit: Commit) -> dict[str, bytes]:
        listed = list_tree(
            self._git, commit.id, list(self._paths) if len(self._paths) < 200 else ()
        )
        blobs = {
            path: blob for path, blob in listed.items() if path in self._paths and blob.is_plain
        }
        contents = read_blobs(self._git, [(blob.id, _WHOLE) for blob in blobs.values()])
        return {
            path: clean
            for path, data in zip(blobs, contents, strict=True)
            if data and (clean := self._clean(data)) != data
        }

    def _clean(self, data: bytes) -> bytes:
        text = before = text_of(data)
        for value, word in self._words.items():
            text = text.replace(value, word)
        text = re.sub(r"\b[0-9a-f]{40,64}\b", lambda id_: self._copies.get(id_[0], id_[0]), text)
        return data if text == before else text.encode()
