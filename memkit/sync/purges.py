"""What sync knows of a purge: its notice, and the history that must not travel again."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from memkit.git.log import Commit, read_commits
from memkit.git.objects import list_tree, read_blobs
from memkit.git.refs import commits_in
from memkit.git.remotes import RemoteError
from memkit.git.runner import Git, as_text
from memkit.model.ids import mark_of
from memkit.model.layout import size_limit
from memkit.model.times import ago
from memkit.repo.local_state import PURGE
from memkit.repo.trust import is_signed_purge, trust_at
from memkit.store import Store
from memkit.view import View

PURGE_NOTICES = "forgotten/purged/"
# memkit 1 looks only in the second. It would follow a notice without knowing the text, and send
# the text back, whereas it stops at a history that was rewritten with no notice.
_FOLDERS = (PURGE_NOTICES, "forgotten/purges/")


class PurgeNotice(NamedTuple):
    """What a purge tells other clones, so that they can follow it.

    `words` are the placeholders. All purged history descends from a commit that `replaces` marks.
    A notice of memkit 1 has fingerprints in `texts`, and no `words`.
    """

    words: Sequence[str]
    replaces: Sequence[str]
    texts: Sequence[str] = ()

    def render(self) -> bytes:
        lines = (f"{key} {value}\n" for key, values in self._asdict().items() for value in values)
        return "".join(lines).encode()


class PurgeWaiting(RemoteError):
    """A purge must be applied to this clone before it can sync, and that takes a person."""

    code = "purge_waiting"

    def __init__(self, message: str, command: str = "sync") -> None:
        super().__init__(message, hint=f"a person applies it here with: memkit {command}")


class PurgedHistory(RemoteError):
    code = "purged_history"

    def __init__(self, place: str) -> None:
        super().__init__(
            f"history that was purged is back in {place}; nothing was exchanged",
            hint="purge the text again with: memkit purge TEXT; and delete or upgrade the clone "
            "that kept it",
        )


def read_notices(git: Git, commit: str | None) -> dict[str, PurgeNotice]:
    """The notices in a commit's tree, by path."""
    blobs = list_tree(git, commit, _FOLDERS) if commit else {}
    contents = read_blobs(git, [(blob.id, size_limit(path)) for path, blob in blobs.items()])
    notices = {}
    for path, data in zip(blobs, contents, strict=True):
        pairs = [line.partition(" ")[::2] for line in as_text(data or b"").splitlines()]
        fields = ([value for key, value in pairs if key == name] for name in PurgeNotice._fields)
        notices[path] = PurgeNotice(*fields)
    return notices


def was_purged(view: View) -> bool:
    return any(map(view.files, _FOLDERS))


def holds_purged(git: Git, notices: Iterable[PurgeNotice], *revisions: str) -> bool:
    """Whether any of the commits that `git rev-list` gives for these arguments was purged."""
    marks = {mark for notice in notices for mark in notice.replaces}
    return bool(marks) and not marks.isdisjoint(map(mark_of, commits_in(git, *revisions)))


def unapplied(store: Store, main: str, synced: str | None) -> dict[str, PurgeNotice]:
    """The notices on the remote's `main` that this clone has yet to act on."""
    notices = read_notices(store.git, main)
    if not notices:
        return {}
    applied = store.local.read(PURGE).get("applied", "").split()
    known = {*applied, *read_notices(store.git, synced)}
    return {
        path: notice
        for path, notice in notices.items()
        # A store that only now joins has nothing to clean, unless it is a clone after all.
        if path not in known and (synced or holds_purged(store.git, [notice], "--branches"))
    }


def notice_commit(store: Store, main: str, paths: Collection[str], shown: str) -> Commit:
    """The commit of the last of these purges. With approvers, one of them must have signed it."""
    git = store.git
    commit = read_commits(git, "-1", git.text("rev-list", "-1", main, "--", *paths))[0]
    trust = trust_at(git, store.local, store.repository.main())
    if trust.anchor and not is_signed_purge(git, commit, trust.approvers):
        raise RemoteError(
            f"{shown} has a purge that no approver known here has signed; nothing changed",
            hint="ask who made it; if the approvers have changed since this clone last synced, "
            "clone into a new folder, and bring unsent entries with memkit export and import",
        )
    return commit


def refuse_unapplied(store: Store, main: str, synced: str | None, shown: str) -> None:
    if notices := unapplied(store, main, synced):
        commit = notice_commit(store, main, notices, shown)
        raise PurgeWaiting(f"{commit.actor} purged a text from {shown} {ago(commit.time)}")


def refuse_unfinished(store: Store) -> None:
    if is_unfinished(store):
        raise PurgeWaiting("a purge was cut short on this machine")


def is_unfinished(store: Store) -> bool:
    return "main" in store.local.read(PURGE)


def brings_purged(store: Store, tips: Sequence[str], known: Sequence[str]) -> bool:
    """Whether the commits that lead from `known` to `tips` include some that were purged."""
    view = View(store)
    if not tips or not (was_purged(view) or store.local.read(PURGE)):
        return False
    # Just after a purge is applied here, its notice is still on the remote's side alone.
    notices = read_notices(store.git, tips[0]) | read_notices(store.git, view.commit)
    return holds_purged(store.git, notices.values(), *tips, *(f"^{tip}" for tip in known))
