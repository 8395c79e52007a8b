"""Approving and rejecting. Each form says what its page showed, and only that is decided on."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.responses import Response

from memkit.memory.hand_edits import rewrite
from memkit.model.change import Written
from memkit.model.entry import Entry
from memkit.model.entry_text import parse_entry, revise
from memkit.model.errors import InvalidInput, MemkitError
from memkit.model.text import counted
from memkit.proposals.decide import approve, reject, split_changes
from memkit.proposals.find import find_proposal
from memkit.proposals.preview import Preview, preview_of, refuse_unseen
from memkit.proposals.unreviewed import mark_reviewed
from memkit.proposals.unsigned import adopt, revert
from memkit.proposals.viewed import entry_version
from memkit.web import inbox
from memkit.web.changes import changes_in, text_of
from memkit.web.editing import entry_as_shown
from memkit.web.stamps import as_opened
from memkit.web.typed_text import as_sent, typed_over
from memkit.web.visit import Visit


def approve_proposal(visit: Visit) -> Response:
    try:
        with _proposal_as_shown(visit) as shown:
            only = _ticked(visit, shown)
            edits = _chosen_sides(visit, shown, only)
            written = _approve(visit, only, edits)
    except MemkitError as error:
        return inbox.show(visit, error)
    return _next(visit, "Approved in part" if only else "Approved", written)


def approve_edited_proposal(visit: Visit) -> Response:
    typed = _typed_files(visit)
    try:
        with _proposal_as_shown(visit) as shown:
            offered = inbox.editable_texts(shown)
            clashing = {conflict.path for conflict in shown.conflicts}
            edits = {
                path: typed_over(offered.get(path, ""), text) if text.strip() else None
                for path, text in typed.items()
                if path in clashing or text != as_sent(offered.get(path, ""))
            }
            # Files on the form's other pages were not seen, so they go on waiting.
            taken = [change.path for change in shown.changes if change.path in typed]
            only = taken if offered.keys() - typed.keys() else []
            written = _approve(visit, only, edits)
    except MemkitError as error:
        return inbox.edit(visit, error, typed)
    return _next(visit, "Approved with your edits" if edits else "Approved", written)


def reject_proposal(visit: Visit) -> Response:
    try:
        with _proposal_as_shown(visit) as shown:
            only = _ticked(visit, shown)
            written = reject(visit.store, visit.id, visit.reason or "", only=only)
    except MemkitError as error:
        return inbox.show(visit, error)
    return _next(visit, "Rejected in part" if only else "Rejected", written)


def approve_entries(visit: Visit) -> Response:
    """Each `entry` of the form is an id and the version that was shown."""
    versions = dict(value.partition(" ")[::2] for value in visit.form.getlist("entry"))
    is_digest = "at" not in visit.query
    try:
        if not versions or not all(versions.values()):
            raise InvalidInput("no entry is ticked, so nothing was approved")
        written = mark_reviewed(visit.store, list(versions), versions=versions)
    except MemkitError as error:
        visit.id = next(iter(versions), "")
        return inbox.digest(visit, error) if is_digest else inbox.show(visit, error)
    if is_digest:
        text = f"Approved {counted(len(written.entries), 'entry')}"
        return visit.done(text, written, visit.link("/unreviewed"))
    return _next(visit, "Approved", written)


def approve_edited_entry(visit: Visit) -> Response:
    store, typed = visit.store, _typed_files(visit)
    try:
        with entry_as_shown(visit) as entry:
            opened = as_opened(visit, entry)
            text = next(iter(typed.values()), as_sent(opened.text))
            is_edited = text != as_sent(opened.text)
            if is_edited:
                rewrite(store, entry.id, _for_approval(entry, opened, text))
            versions = {entry.id: entry_version(store.get(entry.id))}
            written = mark_reviewed(store, [entry.id], versions=versions)
    except MemkitError as error:
        return inbox.edit(visit, error, typed)
    return _next(visit, "Approved with your edits" if is_edited else "Approved", written)


def reject_entry(visit: Visit) -> Response:
    try:
        with entry_as_shown(visit) as entry:
            written = visit.store.forget(entry.id, reason=visit.reason)
    except MemkitError as error:
        return inbox.show(visit, error)
    return _next(visit, "Rejected and forgotten", written)


def adopt_unsigned(visit: Visit) -> Response:
    try:
        written = adopt(visit.store, visit.id, version=_version(visit))
    except MemkitError as error:
        return inbox.show(visit, error)
    return _next(visit, "Signed and adopted", written)


def revert_unsigned(visit: Visit) -> Response:
    try:
        written = revert(visit.store, visit.id, version=_version(visit), reason=visit.reason)
    except MemkitError as error:
        return inbox.show(visit, error)
    return _next(visit, "Reverted", written)


def _version(visit: Visit) -> str:
    """Without one, the library would go by the person's last look, which may be another tab's."""
    if not (version := visit.typed("version")):
        raise InvalidInput("the form does not say what it showed; nothing was decided")
    return version


@contextmanager
def _proposal_as_shown(visit: Visit) -> Iterator[Preview]:
    """The proposal, with the store locked, if it is still as the form's page showed it."""
    with visit.store.writing() as snapshot:
        shown = preview_of(snapshot, find_proposal(snapshot, visit.id))
        refuse_unseen(visit.store, shown, _version(visit), edited=False)
        yield shown


def _approve(visit: Visit, only: list[str], edits: dict[str, str | None]) -> Written:
    return approve(visit.store, visit.id, only=only, edits=edits, version=_version(visit))


def _ticked(visit: Visit, shown: Preview) -> list[str]:
    """The parts to decide on; none for the whole."""
    if "picking" not in visit.form or "whole" in visit.form:
        return []
    if not (ticked := visit.form.getlist("only")):
        raise InvalidInput("no change is ticked, so nothing was decided")
    parts = {change.ref for change in changes_in(shown)} - {""}
    return [] if set(ticked) == parts else ticked


def _chosen_sides(visit: Visit, shown: Preview, only: list[str]) -> dict[str, str | None]:
    taken = {change.path for change in split_changes(shown.changes, only)[0]}
    edits = {}
    for conflict in (conflict for conflict in shown.conflicts if conflict.path in taken):
        sides = {"ours": conflict.ours, "theirs": conflict.theirs}
        if (side := visit.typed(f"side:{conflict.path}")) not in sides:
            raise InvalidInput(
                f"the conflict in {conflict.path} is not settled; nothing was approved",
                hint="choose one side, or edit the file to keep some of each",
            )
        edits[conflict.path] = text_of(sides[side])
        if sides[side] and edits[conflict.path] is None:
            raise InvalidInput(f"{conflict.path} is not text", hint="merge its branch with git")
    return edits


def _for_approval(entry: Entry, opened: Entry, typed: str) -> str:
    """The typed file with the sightings made meanwhile. Only approval takes `unreviewed` off."""
    old, new = opened.fields, entry.fields
    moved = [name for name in {**old, **new} if old.get(name) != new.get(name)]
    edited = parse_entry(entry.path, typed_over(opened.text, typed))
    return revise(edited, {name: new.get(name) for name in (*moved, "unreviewed")}).text


def _typed_files(visit: Visit) -> dict[str, str]:
    names = (name for name in visit.form if name.startswith("file:"))
    return {name.removeprefix("file:"): visit.typed(name) for name in names}


def _next(visit: Visit, verb: str, written: Written) -> Response:
    """On to whatever now stands where the decided item stood."""
    text = ": ".join([verb, *(entry.title for entry in written.entries[:1])])
    return visit.done(text, written, f"/?at={visit.number('at')}")
