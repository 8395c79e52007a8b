"""Whether memory has a candidate already, or a person has decided on it."""

import re
from collections.abc import Iterable
from itertools import chain

from memkit.branches.pending import pending_proposals
from memkit.branches.proposals import PROPOSAL_RECORDS
from memkit.index import catalog, fulltext
from memkit.index.catalog import Filter
from memkit.learn.evidence import Candidate, id_for
from memkit.learn.sentences import Gist
from memkit.model.entry import Entry
from memkit.model.generated_text import is_batch
from memkit.model.guards.injection import instruction_in
from memkit.model.layout import forgotten_path
from memkit.model.names import GLOBAL
from memkit.view import View
from memkit.view.snapshot import REJECTIONS
from memkit.write.gate import rejection_of
from memkit.write.transaction import Draft

# In the record of a proposal that `learn` opened: how many sessions it had read.
LEARNED = "learned_from"
_COMPARED = 12
_MOST_LISTED = 1000
_MOST_REJECTED = 50
# A line of the list in the record of a proposal that `learn` opened.
_LISTED = r"(?m)^\d+\. (.+) \(([^()]+), (\w+)\)$"


class Known:
    def __init__(self, view: View) -> None:
        self.view = view
        pending = pending_proposals(view)
        self.waiting = [one.id for one in pending if LEARNED in one.record.fields]
        self._pending = [revision.entry for one in pending for revision in one.revisions]
        self._offered = {entry.id for entry in self._pending}
        for record in view.select(PROPOSAL_RECORDS):
            is_rejection_undone = record.status == "reverted" and not record.approved_by
            if record.status != "withdrawn" and not is_rejection_undone:
                self._offered.update(record.texts("entries"))

    def entry_for(self, candidate: Candidate) -> Entry | None:
        """The entry that says what a candidate says."""
        own = next(filter(None, map(self.view.memory.get, self._ids(candidate))), None)
        if own:
            return own
        where = Filter(projects=self._names([candidate.project]), archived=None)
        text = " ".join([candidate.title, *candidate.commands])
        near = self.view.memory.gather(
            where,
            lambda db, part: catalog.load(
                db, fulltext.candidates(db, text, part, _COMPARED)
            ).values(),
        )
        return next((entry for entry in near if _says(entry, candidate)), None)

    def was_offered(self, candidate: Candidate) -> bool:
        """It waits, was rejected, or was taken and then removed."""
        return any(
            id_ in self._offered or self.view.has_file(forgotten_path(id_))
            for id_ in self._ids(candidate)
        )

    def rejection_of(self, candidate: Candidate) -> Entry | None:
        """The record in which a person rejected what it demands, under whatever title."""
        draft = Draft(self.view)
        draft.create(candidate.fields, candidate.body)
        return rejection_of(self.view, draft.changes)

    def entries_in(self, projects: Iterable[str]) -> list[Entry]:
        """What waits for approval, the rules, and then the latest of the rest."""
        where = Filter(projects=self._names(projects))
        waiting = [entry for entry in self._pending if entry.project in where.projects]
        rules = self.view.memory.select(where._replace(kinds=["rule"]), limit=_MOST_LISTED)
        others = self.view.memory.select(where, limit=_MOST_LISTED)
        return list({entry.id: entry for entry in (*waiting, *rules, *others)}.values())

    def rejected_titles(self, projects: Iterable[str]) -> list[str]:
        """The latest first. The entries are gone, so the titles come from the records."""
        names, titles = self._names(projects), []
        for record in self.view.select(REJECTIONS):
            ids, found = record.texts("entries"), re.findall(_LISTED, record.body)
            titles += [title for title, project, id_ in found if id_ in ids and project in names]
            if not found and record.project in names and not is_batch(record):
                titles.append(record.title)
        return [title for title in titles if not instruction_in(title)][:_MOST_REJECTED]

    def _names(self, projects: Iterable[str]) -> list[str]:
        return [*chain.from_iterable(map(self.view.projects.names_of, projects)), GLOBAL]

    def _ids(self, candidate: Candidate) -> list[str]:
        """More evidence can move a candidate from its project to all of them."""
        names = (self.view.projects.names_of(name) for name in candidate.seen_in)
        projects = dict.fromkeys([candidate.project, GLOBAL, *chain.from_iterable(names)])
        return [id_for(candidate.key, project) for project in projects]


def listed(candidates: Iterable[Candidate]) -> str:
    """For a proposal's record, in which `rejected_titles` finds them again."""
    return "\n".join(
        f"{n}. {one.title} ({one.project}, {one.id})" for n, one in enumerate(candidates, 1)
    )


def _says(entry: Entry, candidate: Candidate) -> bool:
    if candidate.origin:  # A long entry may say it in passing, but not with its checks.
        return Gist.of(candidate.title) == Gist.of(entry.title) and bool(Gist.of(entry.title).words)
    if candidate.kind == "lesson" and set(candidate.commands) <= set(entry.commands):
        return True
    gist = Gist.of(candidate.title)
    sentences = re.split(r"(?<=[.!])\s|\n", f"{entry.title}\n{entry.body}")
    return any(gist.agrees_with(Gist.of(sentence)) for sentence in sentences[:200])
