"""What the steps of a sync share while they build commits that no ref names yet."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from memkit.git.commits import Files, build_commit
from memkit.git.objects import read_file
from memkit.merge.outcome import Merged
from memkit.model.change import FileChange
from memkit.model.layout import SETTINGS
from memkit.model.message import Message, standard_trailers
from memkit.model.policy import why_gated
from memkit.model.settings import Settings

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

        return merge_trees(self.git, base, ours, theirs, whole=self._needs_signature)

    def _needs_signature(self, change: FileChange) -> bool:
        """Two signed edits, merged by field, would make text that nobody signed."""
        return any(why_gated(change, settings) for settings in self._signing_policies)

    @cached_property
    def _signing_policies(self) -> list[Settings]:
        from memkit.model.settings_text import parse_settings

        texts = {read_file(self.git, tip, SETTINGS) for tip in (self.local, self.remote) if tip}
        known = [self.snapshot.settings, *(parse_settings(text) for text in texts if text)]
        return known if any(settings.get("policy.approvers") for settings in known) else []


def files_of(changes: Iterable[FileChange]) -> dict[str, bytes | None]:
    return {change.path: change.new for change in changes}
