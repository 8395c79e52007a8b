"""The steps of approving that `approve` and `review` share."""

from collections.abc import Sequence

from memkit.cli.app import App
from memkit.cli.editor import with_edited
from memkit.model.change import WriteOptions, Written
from memkit.model.layout import area_of
from memkit.model.text import decode, one_line
from memkit.proposals.decide import approve, split_changes
from memkit.proposals.preview import Preview


def approve_edited(
    app: App, preview: Preview, only: Sequence[str], options: WriteOptions
) -> Written:
    """Open the proposal's files in the editor, conflicts marked, and approve what comes back."""
    taken = split_changes(preview.changes, only)[0]
    contents = {c.path: c.new for c in taken if c.new and area_of(c.path) != "projects"}
    paths = {change.path for change in taken}
    for conflict in preview.conflicts:
        if conflict.path in paths:
            contents[conflict.path] = conflict.marked or conflict.theirs or conflict.ours or b""
            app.note(f"{conflict.path}: {conflict.reason}; an empty file removes it")
    texts = {path: decode(content) for path, content in contents.items()}

    def finish(edited: dict[str, str]) -> Written:
        edits = {path: text if text.strip() else None for path, text in edited.items()}
        id_ = preview.proposal.id
        return approve(app.store, id_, only=only, edits=edits, version=preview.version, **options)

    return with_edited(app, texts, finish)


def decision_line(written: Written) -> str:
    if written.op in ("adopt", "revert"):
        return f"{written.op.capitalize()}ed the unsigned change"
    done = {"approve": "Approved", "reject": "Rejected", "withdraw": "Withdrew"}[written.op]
    lines = [f"{entry.kind} {entry.id}: {one_line(entry.title)}" for entry in written.entries]
    if lines and written.entries[0].kind == "proposal":
        # Its record comes first, then the entries in it.
        return "\n  ".join([f"{done} {lines[0]}", *(lines[1:21] if len(lines) > 2 else ())])
    return "\n".join(f"{done} {line}" for line in lines)
