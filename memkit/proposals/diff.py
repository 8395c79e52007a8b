"""The difference that a REF of any sort stands for."""

from contextlib import suppress

from memkit.git.refs import resolve as resolve_commit
from memkit.memory.diffs import diff_commit, diff_entry, diff_since, diff_unsaved
from memkit.model.difference import Difference
from memkit.model.errors import NotFound
from memkit.proposals.find import match_proposal
from memkit.proposals.preview import Preview, preview
from memkit.proposals.viewed import mark_entries_viewed
from memkit.queries.entries import resolve
from memkit.queries.log import log
from memkit.store import Store
from memkit.view import View


def diff(store: Store, ref: str | None = None, *, since: str | None = None) -> list[Difference]:
    """The change to an entry, in a proposal or in a commit; else since a time, or unsaved."""
    found = diff_or_preview(store, ref, since)
    return found.differences if isinstance(found, Preview) else found


def diff_or_preview(store: Store, ref: str | None, since: str | None) -> list[Difference] | Preview:
    if ref is None:
        return diff_since(store, since) if since else diff_unsaved(store)
    view = View(store)
    with suppress(NotFound):
        entry = resolve(view, ref)
        if entry.kind != "proposal":
            mark_entries_viewed(store, [entry], listed_only=True)
            return diff_entry(store, ref, since)
        approvals = [commit for commit in log(store, op="approve") if commit.proposal == entry.id]
        return diff_commit(store, approvals[-1].commit) if approvals else diff_entry(store, ref)
    if proposal := match_proposal(view, ref):
        return preview(store, proposal.id)
    if resolve_commit(store.git, ref):
        return diff_commit(store, ref)
    return diff_entry(store, ref, since)
