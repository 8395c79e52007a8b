"""What the steps of a sync share while they build commits that no ref names yet."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from memkit.git.commits import Files, build_commit
from memkit.merge.outcome import Merged
from memkit.model.change import FileChange
from memkit.model.message import Message, standard_trailers
from memkit.sync.gating import Policies

if TYPE_CHECKING:
    from memkit.store.snapshot import Snapshot
    from memkit.store.store import Store


class Workbench:
    """`local` and `remote` are the two tips of `main`. `notices` are for a person to read."""

    def __init__(self, store: "Store", snapshot: "Snapshot", remote: str | None) -> None:
        self.store = store
        self.git = store.git
        self.snapshot = snapshot
        self.local = snapshot.commit
        self.remote = remote
        self.notices: list[str] = []
        self.policies = Policies(self.git, (self.local, remote), snapshot.settings)

    @property
    def remote_main(self) -> str:
        """`remote`, in the steps that run only if there is one."""
        assert self.remote
        return self.remote

    def commit(
        self,
        subject: str,
        files: Files,
        parents: Sequence[str],
        reason: str | None = None,
    ) -> str:
        """A commit of sync's own. It is never signed, since nobody has looked at it."""
        trailers = standard_trailers("sync", (), self.store.actor.name, None)
        message = Message(subject, reason, trailers).render()
        return build_commit(self.git, self.store.identity, message, files, parents)

    def changed(self, commit: str, changes: Iterable[FileChange]) -> str:
        """A stand-in for a commit with other files, to feed to a merge."""
        files = files_of(changes)
        return self.commit("Step of a merge", files, [commit]) if files else commit

    def merge(self, base: str | None, ours: str, theirs: str) -> Merged:
        from memkit.merge.trees import merge_trees

        return self.policies.merge(
            lambda whole: merge_trees(self.git, base, ours, theirs, whole=whole),
            self.policies.needs_signature,
        )


def files_of(changes: Iterable[FileChange]) -> dict[str, bytes | None]:
    return {change.path: change.new for change in changes}
