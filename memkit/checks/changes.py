"""The work in a project's repository, read for `findings`."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memkit.checks.findings import Edit, covered
from memkit.git.objects import Blob, Delta, diff_trees, parse_deltas, read_blobs
from memkit.git.runner import Git, as_text
from memkit.model.checks import CONTENT_KINDS, Check
from memkit.model.errors import GitError

# Git hosts refuse larger files.
_LARGEST = 100 << 20
_SUBMODULE = "160000"
_SCISSORS = r"(?m)^\S+ -{24} >8 -{24}$"


class Revision(NamedTuple):
    """A project's commit, with its message as it was written."""

    id: str
    parents: list[str]
    message: str

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    def deltas(self, git: Git) -> list[Delta]:
        return diff_trees(git, next(iter(self.parents), None), self.id)


def edits_of(git: Git, checks: Iterable[Check], changes: Sequence[list[Delta]]) -> list[list[Edit]]:
    """The edits of each change, such as a commit. Only files that a check looks into are read."""
    paths = {delta.path for deltas in changes for delta in deltas}
    unread = set(paths)
    for scope in dict.fromkeys(check.within for check in checks if check.kind in CONTENT_KINDS):
        unread.difference_update(covered(scope, unread))
    wanted = {
        blob.id: _LARGEST
        for deltas in changes
        for delta in deltas
        for blob in (delta.old, delta.new)
        if blob and blob.is_plain and delta.path not in unread
    }
    contents = dict(zip(wanted, list(read_blobs(git, wanted.items())), strict=False))
    if len(contents) < len(wanted) or None in contents.values():
        raise GitError("this clone lacks a file that has changed", hint="fetch it without --filter")

    def content(blob: Blob | None) -> bytes | None:
        # The NUL makes it no text to a pattern, and the id tells one version from another.
        return blob and (contents.get(blob.id) or f"\0\0\0\0{blob.id}".encode())

    def edit(path: str, old: Blob | None, new: Blob | None) -> Edit:
        is_folder = {blob.mode for blob in (old, new) if blob} == {_SUBMODULE}
        return Edit(path + "/" * is_folder, content(old), content(new))

    return [[edit(*delta) for delta in deltas] for deltas in changes]


def staged_deltas(git: Git, commit: str | None = None) -> list[Delta]:
    """How the index differs from a commit, or else from `HEAD`, which may be yet to come."""
    plain = ("--no-renames", "--no-abbrev", "--no-relative", "--ignore-submodules=none")
    options = ("--cached", "--raw", "-z", "--diff-filter=u", *plain)
    return parse_deltas(git.run("diff", *options, *([commit] if commit else []), "--"))


def revisions(git: Git, base: str, head: str) -> list[Revision]:
    """The commits that `head` has and `base` lacks, the oldest first."""
    options = ("-z", "--reverse", "--topo-order", "--no-notes", "--format=%H %P%n%B")
    commits = git.run("log", *options, head, f"^{base}", "--").decode(errors="replace").split("\0")
    parts = (one.partition("\n") for one in commits[:-1])
    return [Revision(ids.split()[0], ids.split()[1:], text) for ids, _, text in parts]


def as_committed(git: Git, draft: str, *, is_edited: bool) -> str:
    """The message that git makes of a draft. Only one that was in an editor loses its comments."""
    draft = re.split(_SCISSORS, draft.replace("\r\n", "\n"))[0]
    options = ["--strip-comments"] if is_edited else []
    return as_text(git.run("stripspace", *options, input=draft.encode(errors="replace")))
