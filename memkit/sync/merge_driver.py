"""The merge of one file for a plain `git pull` or `git merge`, which calls it as a merge driver."""

from pathlib import Path

from memkit.git.runner import Git
from memkit.merge.files import merge_versions
from memkit.merge.lines import with_markers
from memkit.merge.result import Version, read_version
from memkit.model.change import FileChange
from memkit.model.entry import Entry
from memkit.model.errors import StateError
from memkit.model.layout import area_of
from memkit.model.superseding import MERGED_HEADING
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

    def stopped(reason: str) -> MergeStopped:
        marked = with_markers(mine.data.decode("latin-1"), other.data.decode("latin-1"))
        ours.write_bytes(marked.encode("latin-1"))
        return MergeStopped(path, reason)

    if _verdicts_differ(mine, other):
        raise stopped("this proposal was decided differently on two machines")
    # git has yet to write MERGE_HEAD, so the other side's policy is known only during a pull.
    policies = Policies(Git(root, in_hook=True), ("HEAD", "FETCH_HEAD"))
    sides = old if old.data else None, mine, other
    content, conflict = merge_versions(path, *sides)
    if policies.unreviewed_among([FileChange(path, None, content)]) or any(
        policies.needs_signature(FileChange(path, old.data, side.data)) for side in (mine, other)
    ):
        content, conflict = merge_versions(path, *sides, whole=True)
    if not conflict and _buries_an_edit(old, mine, other, read_version(path, content or b"")):
        raise stopped("one side edited it and the other archived it or merged it away")
    ours.write_bytes((conflict and conflict.marked) or content or b"")
    if conflict:
        raise MergeStopped(path, conflict.reason)


def _buries_an_edit(*versions: Version) -> bool:
    """Whether the result is archived with text that the side which archived it never saw."""
    entries = [v.entry for v in versions if v.entry and area_of(v.path) == "memory"]
    if len(entries) < len(versions) or entries[0].archived or not entries[-1].archived:
        return False
    _, *sides, merged = entries
    seen = {line for side in sides if side.archived for line in _lines(side)}
    return not seen.issuperset(_lines(merged))


def _lines(entry: Entry) -> list[str]:
    lines = filter(str.strip, entry.body.splitlines())
    return [entry.title, *(line for line in lines if not line.startswith(MERGED_HEADING))]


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
