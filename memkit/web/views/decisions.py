"""Approving and rejecting. Each form says what its page showed, and only that is decided on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from starlette.responses import RedirectResponse, Response

from memkit.branches.proposals import Proposal
from memkit.merge.result import Side
from memkit.model.change import Written
from memkit.model.errors import InvalidInput, MemkitError
from memkit.model.text import counted
from memkit.proposals.choices import approve_parts, parts_of, remainder_after, turn_down
from memkit.proposals.find import find_proposal
from memkit.proposals.preview import Preview, preview_of, refuse_unseen
from memkit.proposals.unreviewed import Holds, approve_as, forget_unreviewed, mark_reviewed, settle
from memkit.proposals.unsigned import adopt, revert
from memkit.web.queue import UNREVIEWED
from memkit.web.stamps import as_opened
from memkit.web.ticks import sides_in
from memkit.web.typed_text import typed_over
from memkit.web.views import inbox
from memkit.web.views.editing import entry_as_shown
from memkit.web.visit import Visit

_SETTLED = {"first": "Kept, in place of the other", "second": "Archived", "both": "Kept both"}


def approve_proposal(visit: Visit) -> Response:
    try:
        with _proposal_as_shown(visit) as shown:
            written = approve_parts(
                visit.store, shown, _ticked(visit, shown), sides=_sides(visit, shown)
            )
    except MemkitError as error:
        return inbox.show(visit, error)
    return _next(visit, _verdict(written), written)


def approve_edited_proposal(visit: Visit) -> Response:
    typed = _typed_files(visit)
    try:
        with _proposal_as_shown(visit) as shown:
            sides = sides_in(visit.form)
            offered = {p.path: p.to_edit(sides.get(p.path)) or "" for p in parts_of(shown)}
            texts = {path: typed_over(offered.get(path, ""), text) for path, text in typed.items()}
            ticked = {*visit.form.getlist("only"), *typed}
            written = approve_parts(visit.store, shown, ticked, sides=sides, texts=texts)
    except MemkitError as error:
        return inbox.edit(visit, error, typed)
    is_edited = written.op == "approve" and any(offered[path] != texts[path] for path in texts)
    return _next(visit, _verdict(written) + " with your edits" * is_edited, written)


def reject_proposal(visit: Visit) -> Response:
    try:
        with _proposal_as_shown(visit) as shown:
            written = turn_down(visit.store, shown, visit.reason or "", _ticked(visit, shown))
    except MemkitError as error:
        return inbox.show(visit, error)
    return _next(visit, "Rejected" + _in_part(written), written)


def keep_proposal_ticks(visit: Visit) -> Response:
    """Remember the ticks, and go on to another page of the proposal or to its edit form."""
    proposal = find_proposal(visit.view, visit.id)
    _keep_ticks(visit, proposal)
    path = f"/inbox/{proposal.id}" + ("/edit" if "edit" in visit.form else "")
    return RedirectResponse(visit.link(path), 303)


def approve_entries(visit: Visit) -> Response:
    try:
        versions = _ticked_entries(visit)
        written = mark_reviewed(visit.store, list(versions), versions=versions)
    except MemkitError as error:
        return _entries_again(visit, error)
    return _after_entries(visit, "Approved", written)


def reject_entries(visit: Visit) -> Response:
    try:
        written = forget_unreviewed(visit.store, _ticked_entries(visit), visit.reason)
    except MemkitError as error:
        return _entries_again(visit, error)
    return _after_entries(visit, "Rejected and forgot", written)


def keep_entry_ticks(visit: Visit) -> Response:
    _entry_versions(visit)
    return RedirectResponse(visit.link("/unreviewed"), 303)


def approve_edited_entry(visit: Visit) -> Response:
    typed = _typed_files(visit)
    try:
        with entry_as_shown(visit) as entry:
            opened = as_opened(visit, entry)
            text = next((typed_over(opened.text, text) for text in typed.values()), opened.text)
            written = approve_as(visit.store, opened, text)
    except MemkitError as error:
        return inbox.edit(visit, error, typed)
    return _next(visit, "Approved" + " with your edits" * (text != opened.text), written)


def reject_entry(visit: Visit) -> Response:
    try:
        written = forget_unreviewed(visit.store, {visit.id: _version(visit)}, visit.reason)
    except MemkitError as error:
        return inbox.show(visit, error)
    return _next(visit, "Rejected and forgotten", written)


def settle_pair(visit: Visit) -> Response:
    holds = cast(Holds, visit.typed("holds"))
    rival, _, its_version = visit.typed("rival").partition(" ")
    try:
        if holds not in _SETTLED or rival == visit.id:
            raise InvalidInput("the form does not say which of two entries holds")
        written = settle(visit.store, {visit.id: _version(visit), rival: its_version}, holds)
    except MemkitError as error:
        return inbox.show(visit, error)
    return _next(visit, _SETTLED[holds], written)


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
    with visit.store.writing() as view:
        proposal = find_proposal(view, visit.id)
        _keep_ticks(visit, proposal)
        current = preview_of(view, proposal)
        refuse_unseen(visit.store, current, _version(visit), edited=False)
        # A side or an edit also needs memory's text to be as it was shown, which this tells.
        yield current._replace(version=_version(visit))


def _keep_ticks(visit: Visit, proposal: Proposal) -> None:
    ticks = inbox.ticks_of(visit, proposal)
    ticks.tick(visit.form.getlist("listed"), visit.form.getlist("only"))
    ticks.choose(visit.typed("version"), visit.form)


def _ticked(visit: Visit, shown: Preview) -> list[str] | None:
    """The paths to decide on; None for all."""
    if "picking" not in visit.form or "all" in visit.form:
        return None
    if "whole" not in visit.form:
        return visit.form.getlist("only")
    unticked = inbox.ticks_of(visit, shown.proposal).unticked
    return [p.path for p in parts_of(shown) if not p.rides_along and p.path not in unticked]


def _sides(visit: Visit, shown: Preview) -> dict[str, Side]:
    if "keep" in visit.form:
        return {part.path: "ours" for part in parts_of(shown)}
    if "whole" in visit.form:
        return inbox.ticks_of(visit, shown.proposal).sides(shown.version)
    return sides_in(visit.form)


def _entry_versions(visit: Visit) -> dict[str, str]:
    """Each `entry` of the form is a ticked id and the version that was shown."""
    versions = dict(value.partition(" ")[::2] for value in visit.form.getlist("entry"))
    visit.site.ticks[UNREVIEWED].tick(visit.form.getlist("listed"), versions)
    return versions


def _ticked_entries(visit: Visit) -> dict[str, str]:
    versions = _entry_versions(visit)
    if not versions or not all(versions.values()):
        raise InvalidInput("no entry is ticked, so nothing was decided")
    return versions


def _entries_again(visit: Visit, error: MemkitError) -> Response:
    if "at" not in visit.query:
        return inbox.digest(visit, error)
    visit.id = visit.typed("entry").partition(" ")[0]
    return inbox.show(visit, error)


def _after_entries(visit: Visit, verb: str, written: Written) -> Response:
    if "at" in visit.query:
        return _next(visit, verb, written)
    text = f"{verb} {counted(len(written.entries), 'entry')}"
    return visit.done(text, written, visit.link("/unreviewed"))


def _typed_files(visit: Visit) -> dict[str, str]:
    names = (name for name in visit.form if name.startswith("file:"))
    return {name.removeprefix("file:"): visit.typed(name) for name in names}


def _verdict(written: Written) -> str:
    return "Approved" + _in_part(written) if written.op == "approve" else "Kept what memory has"


def _in_part(written: Written) -> str:
    return " in part" if "rest" in written.entries[0].fields else ""


def _next(visit: Visit, verb: str, written: Written) -> Response:
    """On to what remains of the decided item, or else to whatever now stands where it stood."""
    text = ": ".join([verb, *(entry.title for entry in written.entries[:1])])
    is_proposal = written.entries and written.entries[0].kind == "proposal"
    rest = remainder_after(visit.store, written.entries[0].id) if is_proposal else None
    return visit.done(text, written, f"{f'/inbox/{rest}' if rest else '/'}?at={visit.number('at')}")
