"""The steps of approving that `approve` and `review` share."""

from collections.abc import Sequence

from memkit.cli.app import App
from memkit.cli.editor import with_edited
from memkit.model.change import WriteOptions, Written
from memkit.model.text import one_line
from memkit.proposals.choices import approve_parts, parts_of
from memkit.proposals.decide import split_changes
from memkit.proposals.preview import Preview


def approve_edited(
    app: App, preview: Preview, only: Sequence[str], options: WriteOptions
) -> Written:
    """Open the proposal's files in the editor, conflicts marked, and approve what comes back."""
    taken = {change.path for change in split_changes(preview.changes, only)[0]}
    parts = [part for part in parts_of(preview) if part.path in taken and not part.rides_along]
    for part in (part for part in parts if part.clash):
        removal = "; an empty file removes it" if part.empty_side else ""
        app.note(f"{part.path}: {part.clash}{removal}")
    texts = {part.path: text for part in parts if (text := part.to_edit()) is not None}
    ticked = [part.path for part in parts] if only else None
    return with_edited(
        app,
        texts,
        lambda edited: approve_parts(app.store, preview, ticked, texts=edited, **options),
    )


def decision_line(written: Written) -> str:
    if written.op in ("adopt", "revert"):
        return f"{written.op.capitalize()}ed the unsigned change"
    done = {"approve": "Approved", "reject": "Rejected", "withdraw": "Withdrew"}[written.op]
    lines = [f"{entry.kind} {entry.id}: {one_line(entry.title)}" for entry in written.entries]
    if lines and written.entries[0].kind == "proposal":
        # Its record comes first, then the entries in it.
        return "\n  ".join([f"{done} {lines[0]}", *(lines[1:21] if len(lines) > 2 else ())])
    return "\n".join(f"{done} {line}" for line in lines)
