"""Finding proposals, and what waits in them."""

from typing import Unpack

from memkit.branches.pending import pending_proposals
from memkit.branches.proposals import PROPOSAL_RECORDS, Proposal
from memkit.model.entry import Entry
from memkit.model.entry_text import revise
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.refs import entries_named, entry_names, named_by, the_one
from memkit.queries.entries import Scope, checked_limit, filter_for
from memkit.search.hit import Hit
from memkit.store import Store
from memkit.view import View
from memkit.view.handle import StoreHandle


def list_proposals(store: StoreHandle, project: str | None = None) -> list[Proposal]:
    """The proposals that wait for a decision, oldest first: of one project, or of all."""
    view = View(store)
    names = _names_of(view, project)
    return [p for p in pending_proposals(view) if not names or p.record.project in names]


def list_decisions(store: Store, project: str | None = None) -> list[Entry]:
    """The records of decided proposals, newest first."""
    view = View(store)
    records = view.select(PROPOSAL_RECORDS._replace(projects=_names_of(view, project)))
    # One that is on `main` undecided was merged with git, and the next write will say so.
    return [revise(r, {"status": "approved"}) if r.status == "pending" else r for r in records]


def match_proposal(view: View, ref: str) -> Proposal | None:
    """The pending proposal that an id, its prefix, a branch, a title or an entry in it names."""
    waiting = pending_proposals(view) if ref else []
    holding = [proposal for proposal in waiting if _names_an_entry(ref, proposal)]
    # An entry's whole name, such as the title `DB`, comes before the start of a proposal's id.
    found = [p for p in named_by(ref, waiting, _proposal_names) if ref in _proposal_names(p)]
    found = found or holding or named_by(ref, waiting, _proposal_names)
    if not found:
        named = entries_named(ref, (r.entry for p in waiting for r in p.revisions))
        found = [p for p in waiting if any(r.entry in named for r in p.revisions)]
    return the_one(ref, found, lambda proposal: (proposal.id, proposal.record.title))


def is_named(ref: str, proposal: Proposal) -> bool:
    """Whether a REF names a proposal itself, and not just an entry in it."""
    if _names_an_entry(ref, proposal):
        return ref in _proposal_names(proposal)
    return bool(named_by(ref, [proposal], _proposal_names))


def _names_an_entry(ref: str, proposal: Proposal) -> bool:
    return any(ref in entry_names(revision.entry) for revision in proposal.revisions)


def _proposal_names(proposal: Proposal) -> tuple[str, ...]:
    branches = proposal.ref, proposal.branch, proposal.branch.removeprefix("proposal/")
    return *entry_names(proposal.record), *branches


def find_proposal(view: View, ref: str, *, rejecting: bool = False) -> Proposal:
    if proposal := match_proposal(view, ref):
        return proposal
    for record in view.select(PROPOSAL_RECORDS) if ref else ():
        if entries_named(ref, [record]) or record.fields.get("branch") == ref:
            status = "approved" if record.status == "pending" else record.status
            raise InvalidInput(
                f"proposal {record.id} is {status} already", hint="see: memkit proposals --all"
            )
    for entry in filter(None, [view.get(ref), *view.titled(ref)]):
        advice = "remove it with: memkit forget" if rejecting else "see it with: memkit show"
        raise NotFound(f"'{ref}' is in memory, and in no proposal", hint=f"{advice} {entry.id}")
    raise NotFound(f"no pending proposal matches '{ref}'", hint="see them with: memkit proposals")


def search_pending(
    store: StoreHandle, query: str, *, limit: int = 10, **scope: Unpack[Scope]
) -> list[tuple[Hit, Proposal]]:
    """Matches among changes that are not memory yet, each with the proposal that it waits in."""
    from memkit.search.query import search_among

    view = View(store)
    where = filter_for(view, scope)
    waiting = {
        view.versioned(entry): proposal
        for proposal in pending_proposals(view)
        for entry in [new for _, new in proposal.revisions if new] or [proposal.record]
        if (not where.projects or entry.project in where.projects)
        and entry.project not in where.excluded_projects
        and (not where.kinds or entry.kind in where.kinds)
        and {tag.casefold() for tag in where.tags} <= {tag.casefold() for tag in entry.tags}
        and (entry.last_active or "") >= (where.since or "")
    }
    hits = search_among(list(waiting), query, limit=checked_limit(limit))
    return [(hit, waiting[hit.entry]) for hit in hits]


def part_named(proposal: Proposal, ref: str) -> list[str]:
    """The ids that a REF picks, if it names an entry among others and not the whole proposal."""
    entries = [revision.entry for revision in proposal.revisions]
    named = [] if is_named(ref, proposal) else entries_named(ref, entries)
    ids = {id_ for entry in named for id_ in (entry.id, *entry.supersedes)}
    part = [entry.id for entry in entries if entry.id in ids]
    return part if len(part) < len(entries) else []


def _names_of(view: View, project: str | None) -> tuple[str, ...]:
    return view.projects.names_of(view.project_named(project).name) if project else ()
