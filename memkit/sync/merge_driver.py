"""The merge of one file for a plain `git pull` or `git merge`, which calls it as a merge driver."""

from pathlib import Path

from memkit.git.runner import Git
from memkit.merge.files import merge_versions
from memkit.merge.lines import with_markers
from memkit.merge.result import Version, read_version
from memkit.model.change import FileChange
from memkit.model.errors import StateError
from memkit.sync.merge_context import Policies


class MergeStopped(StateError):
    code = "conflict"

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(
            f"{path}: {reason}",
            hint="resolve it by hand, or leave it to memkit: git merge --abort; memkit sync",
        )


def merge_for_git(root: Path, base: Path, ours: Path, theirs: Path, path: str) -> None:
    """Leave the result in `ours`. With a conflict that has markers, and git does not commit it."""
    old, mine, other = (read_version(path, file.read_bytes()) for file in (base, ours, theirs))
    if _verdicts_differ(mine, other):
        marked = with_markers(mine.data.decode("latin-1"), other.data.decode("latin-1"))
        ours.write_bytes(marked.encode("latin-1"))
        raise MergeStopped(path, "this proposal was decided differently on two machines")
    # git has yet to write MERGE_HEAD, so the other side's policy is known only during a pull.
    policies = Policies(Git(root, in_hook=True), ("HEAD", "FETCH_HEAD"))
    sides = old if old.data else None, mine, other
    content, conflict = merge_versions(path, *sides)
    if policies.unreviewed_among([FileChange(path, None, content)]) or any(
        policies.needs_signature(FileChange(path, old.data, side.data)) for side in (mine, other)
    ):
        content, conflict = merge_versions(path, *sides, whole=True)
    ours.write_bytes((conflict and conflict.marked) or content or b"")
    if conflict:
        raise MergeStopped(path, conflict.reason)


def _verdicts_differ(*versions: Version) -> bool:
    """One file cannot resolve that: the approved change lies in others."""
    records = [v.entry for v in versions if v.entry and v.entry.kind == "proposal"]
    decided = [record for record in records if record.status != "pending"]
    if len(decided) < len(records):
        # A branch's own commits are coming, and would bring all that they hold.
        return any(not record.approved_by or "rest" in record.fields for record in decided)
    verdicts = {
        (record.fields.get("change"), record.fields.get("tip")) if record.approved_by else None
        for record in decided
    }
    return len(verdicts) > 1
