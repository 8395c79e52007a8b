"""Accepting what agents wrote directly."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal, Unpack

from memkit.branches.proposals import Proposal
from memkit.memory.entries import reject_text, remember_rejection, subject_for
from memkit.memory.hand_edits import put_text
from memkit.model.change import FileChange, WriteOptions, Written
from memkit.model.difference import describe
from memkit.model.entry import Entry
from memkit.model.entry_text import parse_entry, revise
from memkit.model.errors import NotFound
from memkit.model.layout import forgotten_path
from memkit.model.text import counted, listed
from memkit.model.times import stamp
from memkit.proposals.choices import refuse_empty
from memkit.proposals.find import find_proposal, is_named, match_proposal
from memkit.proposals.preview import Moved
from memkit.proposals.unsigned import Unsigned, match_unsigned
from memkit.proposals.viewed import (
    entry_version,
    forget_viewed,
    mark_entries_viewed,
    viewed_version,
)
from memkit.queries.entries import resolve
from memkit.store import Store
from memkit.view import View
from memkit.view.handle import StoreHandle, require_person
from memkit.write.transaction import Transaction

Holds = Literal["first", "second", "both"]


def mark_reviewed(
    store: Store,
    refs: Sequence[str],
    *,
    versions: Mapping[str, str] | None = None,
    **options: Unpack[WriteOptions],
) -> Written:
    """Approve unreviewed entries, in one commit.

    `versions` has, by id, the `version` that the person saw; by default, that of their last look.
    An `entry_version` serves too, and outlasts a sighting.
    """
    require_person(store, "approve")
    with store.transaction("approve", **options) as tx:
        entries = []
        for entry in dict.fromkeys(resolve(tx.view, ref) for ref in listed(refs)):
            if not entry.unreviewed:
                store.note("caution", f"{entry.id} needs no review")
                continue
            seen = (versions or {}).get(entry.id, viewed_version(store, entry.id))
            if seen not in (None, entry.version, entry_version(entry)):
                raise _moved(store, entry)
            entries.append(entry)
        _approve(tx, entries)
    for entry in entries:
        forget_viewed(store, entry.id)
    return tx.result


def approve_as(store: Store, opened: Entry, text: str) -> Written:
    """Approve an unreviewed entry with the text that a person made of the file they `opened`."""
    require_person(store, "approve")
    refuse_empty(opened.title, text, "to remove it, reject it")
    with store.transaction("approve") as tx:
        entry = _as_seen(tx, opened.id, entry_version(opened))
        if text != opened.text:
            # Sightings made meanwhile stay.
            old, new = opened.fields, entry.fields
            moved = {
                name: new.get(name) for name in {**old, **new} if old.get(name) != new.get(name)
            }
            entry = put_text(tx, entry, revise(parse_entry(entry.path, text), moved).text)
        _approve(tx, [entry])
    forget_viewed(store, entry.id)
    return tx.result


def settle(store: Store, versions: Mapping[str, str], holds: Holds) -> Written:
    """Decide between an unreviewed entry and its rival. `versions` has the two as they were seen.

    The entry is approved if it holds. One that does not hold is archived, and two that both hold
    are related, so that they are not brought up again.
    """
    require_person(store, "approve")
    with store.transaction("archive" if holds == "second" else "approve") as tx:
        entry, rival = (_as_seen(tx, id_, seen) for id_, seen in versions.items())
        if holds != "both":
            reject_text(tx, entry if holds == "second" else rival)
        if holds == "second":
            tx.update(entry, {"archived": stamp()})
            tx.subject = subject_for("Archive", entry)
            tx.reason = f"it disagrees with {rival.id}, which holds: {rival.title}"
        else:
            link = "supersedes" if holds == "first" else "related"
            _approve(tx, [tx.update(entry, {link: [*entry.texts(link), rival.id]}, dated=False)])
    forget_viewed(store, entry.id)
    return tx.result


def forget_unreviewed(store: Store, versions: Mapping[str, str], reason: str | None) -> Written:
    """Reject unreviewed entries, in one commit. `versions` has the `entry_version` seen, by id."""
    require_person(store, "reject")
    with store.transaction("forget", reason=reason) as tx:
        entries = [_as_seen(tx, id_, seen) for id_, seen in versions.items()]
        for entry in entries:
            tx.remove(entry)
            if len(tx.view.claiming(entry.id)) == 1:
                tx.put(forgotten_path(entry.id), b"")
            remember_rejection(tx, entry)
        tx.subject = _subject("Forget", entries)
    return tx.result


def _approve(tx: Transaction, entries: Sequence[Entry]) -> None:
    name = tx.caller.actor.name
    for entry in entries:
        tx.update(entry, {"unreviewed": None, "approved_by": name}, dated=False)
    tx.subject = _subject("Approve", entries)
    tx.trailers.append(("Approved-By", name))


def _as_seen(tx: Transaction, id_: str, version: str) -> Entry:
    entry = resolve(tx.view, id_)
    if entry_version(entry) != version:
        raise _moved(tx.store, entry)
    return entry


def _moved(store: StoreHandle, entry: Entry) -> Moved:
    mark_entries_viewed(store, [entry])
    return Moved(f"'{entry.title}'", describe([FileChange(entry.path, None, entry.text.encode())]))


def _subject(verb: str, entries: Sequence[Entry]) -> str:
    if len(entries) == 1:
        return subject_for(verb, entries[0])
    return f"{verb} {counted(len(entries), 'entry')}"


def awaiting_approval(store: Store, ref: str) -> Proposal | Entry | Unsigned:
    """What `approve` takes a REF for: an unsigned change, an unreviewed entry or a proposal."""
    view = View(store)
    if unsigned := match_unsigned(view, ref):
        return unsigned
    proposal = match_proposal(view, ref)
    if not (proposal and is_named(ref, proposal)):
        with suppress(NotFound):
            entry = resolve(view, ref)
            if entry.unreviewed or (not proposal and entry.kind != "proposal"):
                return entry
    return proposal or find_proposal(view, ref)
