"""What the steps of a sync share while they build commits that no ref names yet."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from memkit.git.commits import Files, build_commit
from memkit.git.objects import read_file
from memkit.git.runner import Git
from memkit.merge.result import Merged
from memkit.model.change import FileChange
from memkit.model.commit_message import Message, standard_trailers
from memkit.model.entry_text import try_entry
from memkit.model.files.settings import Settings
from memkit.model.files.settings_text import parse_settings
from memkit.model.layout import SETTINGS_PATH, is_entry_path
from memkit.model.policy import why_gated
from memkit.view import View

Whole = Callable[[FileChange], bool]


class Policies:
    """The policies of both sides, and any other in force. What one of them gates is gated."""

    def __init__(self, git: Git, tips: Iterable[str | None], *others: Settings) -> None:
        self._git = git
        self._tips = [tip for tip in tips if tip]
        self._others = others

    def needs_signature(self, change: FileChange) -> bool:
        """Two signed edits would merge into text that nobody signed."""
        return any(one.get("policy.approvers") for one in self._all) and self._gate(change)

    def unreviewed_among(self, merged: Iterable[FileChange]) -> set[str]:
        """The ids of gated entries with an agent's text, such as a note that got pinned."""
        marked = (c for c in merged if c.new and b"unreviewed" in c.new and is_entry_path(c.path))
        return {
            entry.id
            for path, _, new in marked
            if (entry := try_entry(path, new))
            and entry.unreviewed
            and self._gate(FileChange(path, None, new))
        }

    def merge(self, merge: Callable[[Whole], Merged], whole: Whole = lambda _: False) -> Merged:
        """Merge, and again with whole files where an agent's text would have become gated."""
        merged = merge(whole)
        if not (unreviewed := self.unreviewed_among(merged.changes)):
            return merged

        def is_whole(change: FileChange) -> bool:
            entry = try_entry(change.path, change.new)
            return bool(entry and entry.id in unreviewed) or whole(change)

        return merge(is_whole)

    def _gate(self, change: FileChange) -> bool:
        return any(why_gated(change, settings) for settings in self._all)

    @cached_property
    def _all(self) -> Sequence[Settings]:
        texts = {read_file(self._git, tip, SETTINGS_PATH) for tip in self._tips}
        return [*self._others, *(parse_settings(text) for text in texts if text)]


class MergeContext:
    """The state that the steps of one merge share.

    `local` and `remote` are the two tips of `main`. `notices` are for a person to read.
    """

    def __init__(self, view: View, remote: str | None) -> None:
        self.store = view.store
        self.git = view.git
        self.view = view
        self.local = view.commit
        self.remote = remote
        self.notices: list[str] = []
        self.policies = Policies(self.git, (self.local, remote), view.settings)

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
        """A temporary commit with other files, to feed to a merge."""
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
