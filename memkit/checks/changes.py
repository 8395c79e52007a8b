"""The work in a project's repository, read for `findings`."""

from collections.abc import Iterable, Sequence

from memkit.checks.findings import Edit, covers
from memkit.git.objects import Blob, Delta, read_blobs
from memkit.git.runner import Git
from memkit.model.checks import CONTENT_KINDS, Check

# Git hosts refuse larger files.
_LARGEST = 100 << 20


def edits_of(git: Git, checks: Iterable[Check], changes: Sequence[list[Delta]]) -> list[list[Edit]]:
    """The edits of each change, such as a commit. Only files that a check looks into are read."""
    scopes = {check.within for check in checks if check.kind in CONTENT_KINDS}
    paths = {delta.path for deltas in changes for delta in deltas}
    inspected = {path for path in paths if any(covers(scope, path) for scope in scopes)}
    wanted = {
        blob.id: _LARGEST
        for deltas in changes
        for delta in deltas
        for blob in (delta.old, delta.new)
        if blob and blob.is_plain and delta.path in inspected
    }
    contents = dict(zip(wanted, read_blobs(git, wanted.items()), strict=True))

    def content(blob: Blob | None) -> bytes | None:
        # The NUL makes it no text to a pattern, and the id tells one version from another.
        return blob and (contents.get(blob.id) or f"\0\0\0\0{blob.id}".encode())

    return [[Edit(path, content(old), content(new)) for path, old, new in one] for one in changes]
