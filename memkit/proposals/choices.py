"""A proposal as parts that a person ticks, edits or picks a side of.

`review` and the page both use `approve_parts`, so one rule holds for both: what is stored is
what was shown and ticked, and all else stays as it is.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple, Unpack

from memkit.memory.undo import undo
from memkit.merge.lines import with_markers
from memkit.merge.result import Side
from memkit.model.change import WriteOptions, Written
from memkit.model.difference import Difference
from memkit.model.entry_text import revise, try_entry
from memkit.model.errors import BadFile, InvalidInput
from memkit.model.layout import area_of, is_entry_path
from memkit.model.policy import pair_entries
from memkit.model.text import decode, some_of
from memkit.proposals.decide import approve, refuse_blank, reject, reject_step
from memkit.proposals.find import find_proposal, list_proposals
from memkit.proposals.preview import Preview, preview_of, refuse_unseen
from memkit.store import Store
from memkit.view import View

KEPT = "memory's own version was kept"


class Part(NamedTuple):
    """One entry or file. `ours` is what memory has now, and `theirs` what approval would store.

    `clash` is why the two stand against each other, if they do. `is_conflict` says that the
    proposal no longer merges, so that approval needs a word on this part.
    """

    difference: Difference
    ours: bytes | None
    theirs: bytes | None
    clash: str | None = None
    is_conflict: bool = False

    @property
    def path(self) -> str:
        return self.difference.path

    @property
    def ref(self) -> str:
        """Its id if it has one, since the branch may have an entry at another path than `main`."""
        return self.difference.id or self.path

    @property
    def rides_along(self) -> bool:
        """A project's record is no choice: it comes with whatever is taken."""
        return area_of(self.path) == "projects"

    @property
    def empty_side(self) -> Side | None:
        """The side of a clash that has no file, which an emptied text stands for."""
        if not self.clash or None not in (self.ours, self.theirs):
            return None
        return "ours" if self.ours is None else "theirs"

    def to_edit(self, side: Side | None = None) -> str | None:
        """The text that an edit starts from: one side, else both between conflict markers."""
        ours, theirs = _text(self.ours), _text(self.theirs)
        if self.rides_along or not self.clash:
            return None if self.rides_along else theirs
        if side:
            return ours if side == "ours" else theirs
        if ours is None or theirs is None:
            return ours or theirs
        return with_markers(_dated_like(self.path, ours, theirs), theirs)


def parts_of(shown: Preview) -> list[Part]:
    """Conflicts come first, since they need the most thought."""
    old_paths = {r.entry.path: r.old.path for r in pair_entries(shown.changes)[0] if r.old}
    changes = {change.path: change for change in shown.changes}
    conflicts = {conflict.path: conflict.reason for conflict in shown.conflicts}
    dispute = "; ".join(shown.proposal.record.texts("held")) if shown.is_dispute else None
    parts = [
        Part(
            difference,
            changes[old_paths.get(difference.path, difference.path)].old,
            changes[difference.path].new,
            conflicts.get(difference.path, dispute),
            difference.path in conflicts,
        )
        for difference in shown.differences
    ]
    return sorted(parts, key=lambda part: (not part.is_conflict, part.rides_along))


def approve_parts(
    store: Store,
    shown: Preview,
    ticked: Collection[str] | None = None,
    *,
    sides: Mapping[str, Side] | None = None,
    texts: Mapping[str, str] | None = None,
    refused: Mapping[str, str] | None = None,
    **options: Unpack[WriteOptions],
) -> Written:
    """Approve the ticked parts, or all. Parts go by their paths, and the others go on waiting.

    A part is stored as `texts` has it, else as its chosen side, else as proposed. To keep memory's
    side is to reject that part, and `refused` has more to reject, each with its reason. Those are
    commits of their own, which are undone with the first; the result is the first.
    """
    parts = [] if refused and not ticked else _ticked(shown, ticked)
    rejections: dict[str, list[Part]] = {}
    for part in _ticked(shown, refused) if refused else ():
        refuse_blank(reason := (refused or {})[part.path])
        rejections.setdefault(reason, []).append(part)
    edits: dict[str, str | None] = {}
    kept = []
    for part in parts:
        text = (texts or {}).get(part.path)
        side = (sides or {}).get(part.path) if text is None else _side_meant(part, text)
        if side == "ours":
            kept.append(part)
        elif text is not None and side is None:
            edits[part.path] = text
        elif part.is_conflict:
            edits[part.path] = _their_text(part, side)
    taken = [part for part in parts if part not in kept]
    with store.writing() as view:
        # A side is a whole text, so memory's must still be the one that stood beside it.
        current = preview_of(view, find_proposal(view, shown.proposal.id))
        is_whole_text = bool(edits) or any(part.clash for part in parts)
        refuse_unseen(store, current, shown.version, edited=is_whole_text)
        done, id_, left = [], shown.proposal.id, len(_ticked(shown, None))
        if taken or not (kept or rejections):
            only = _only(shown, taken)
            done = [approve(store, id_, only=only, edits=edits, version=shown.version, **options)]
            id_, left = remainder_after(store, id_) or id_, left - len(taken)
        for reason, some in [*([(KEPT, kept)] if kept else []), *rejections.items()]:
            store.drop_notes("waiting")  # That was said of the proposal which is decided next.
            only = [part.ref for part in some] if len(some) < left else []
            done.append(reject_step(store, id_, reason, only, continues=bool(done)))
            id_, left = remainder_after(store, id_) or id_, left - len(some)
    if kept and taken:
        titles = some_of([part.difference.title for part in kept])
        store.note("done", f"memory keeps its own version of {titles}")
    return done[0]


def turn_down(
    store: Store, shown: Preview, reason: str, ticked: Collection[str] | None = None
) -> Written:
    """Reject the ticked parts, or all, if the proposal is still as it was shown."""
    only = _only(shown, _ticked(shown, ticked))
    with store.writing() as view:
        current = preview_of(view, find_proposal(view, shown.proposal.id))
        refuse_unseen(store, current, shown.version, edited=False)
        return reject(store, shown.proposal.id, reason, only=only)


def remainder_after(store: Store, id_: str) -> str | None:
    """The proposal in which the remainder of a decided one waits, if there is one."""
    view = View(store)
    seen = set()
    while id_ not in seen and (record := view.get(id_)):
        seen.add(id_)
        if "rest" not in record.fields:
            return None
        id_ = str(record.fields["rest"])
    return id_


def take_back(store: Store, commit: str) -> tuple[Written, list[str]]:
    """Undo a commit, so that all that it decided waits again. Also gives those proposals' ids."""
    with store.writing():
        before = {proposal.id for proposal in list_proposals(store)}
        written = undo(store, commit, reopen=True)
        return written, [p.id for p in list_proposals(store) if p.id not in before]


def refuse_empty(title: str, text: str, hint: str) -> None:
    """An emptied text is more often a slip than a wish to remove something."""
    if not text.strip():
        raise InvalidInput(f"the text of '{title}' is empty; nothing was approved", hint=hint)


def _ticked(shown: Preview, ticked: Collection[str] | None) -> list[Part]:
    parts = [part for part in parts_of(shown) if not part.rides_along]
    if ticked is None:
        return parts
    if stray := set(ticked) - {part.path for part in parts}:
        raise InvalidInput(f"the proposal does not change {min(stray)}")
    if not ticked:
        raise InvalidInput("no change is ticked, so nothing was decided")
    return [part for part in parts if part.path in ticked]


def _only(shown: Preview, parts: list[Part]) -> list[str]:
    return [] if len(parts) == len(_ticked(shown, None)) else [part.ref for part in parts]


def _side_meant(part: Part, text: str) -> Side | None:
    """The side that an edited text comes to, if it is no text of the person's own."""
    if not text.strip() and part.empty_side:
        return part.empty_side
    refuse_empty(part.difference.title, text, "to leave it out, approve only the other changes")
    ours, theirs = _text(part.ours), _text(part.theirs)
    if part.clash and ours is not None and _dated_like(part.path, ours, text) == text:
        return "ours"
    return "theirs" if text == theirs else None


def _their_text(part: Part, side: Side | None) -> str | None:
    if side != "theirs":
        raise InvalidInput(
            f"the conflict in '{part.difference.title}' is not resolved; nothing was approved",
            hint="choose one side, or edit the file to keep some of each",
        )
    if part.theirs and _text(part.theirs) is None:
        raise InvalidInput(f"{part.path} is not text", hint="merge its branch with git")
    return _text(part.theirs)


def _dated_like(path: str, text: str, other: str) -> str:
    """An entry's text with the other's `updated`, which is no difference to choose between."""
    entry, model = (try_entry(path, one.encode(errors="replace")) for one in (text, other))
    if is_entry_path(path) and entry and model and entry.updated != model.updated:
        return revise(entry, {"updated": model.updated}).text
    return text


def _text(content: bytes | None) -> str | None:
    with suppress(BadFile):
        return None if content is None else decode(content)
    return None
