"""Whether memory has a candidate already, or a person has decided on it."""

import re
from itertools import chain

from memkit.branches.pending import pending_proposals
from memkit.branches.proposals import PROPOSAL_RECORDS
from memkit.index import catalog, fulltext
from memkit.index.catalog import Filter
from memkit.learn.evidence import Candidate, id_for
from memkit.learn.sentences import Gist
from memkit.model.entry import Entry
from memkit.model.layout import forgotten_path
from memkit.model.names import GLOBAL
from memkit.view import View
from memkit.view.handle import StoreHandle

# In the record of a proposal that `learn` opened: how many sessions it had read.
LEARNED = "learned_from"
_COMPARED = 12


class Known:
    def __init__(self, store: StoreHandle) -> None:
        view = self.view = View(store)
        pending = pending_proposals(view)
        self.waiting = [one.id for one in pending if LEARNED in one.record.fields]
        self._offered = {revision.entry.id for one in pending for revision in one.revisions}
        for record in view.select(PROPOSAL_RECORDS):
            is_rejection_undone = record.status == "reverted" and not record.approved_by
            if record.status != "withdrawn" and not is_rejection_undone:
                self._offered.update(record.texts("entries"))

    def entry_for(self, candidate: Candidate) -> Entry | None:
        """The entry that says what a candidate says."""
        own = next(filter(None, map(self.view.get, self._ids(candidate))), None)
        if own:
            return own
        projects = [*self.view.projects.names_of(candidate.project), GLOBAL]
        where = Filter(projects=projects, archived=None)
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

    def _ids(self, candidate: Candidate) -> list[str]:
        """More evidence can move a candidate from its project to all of them."""
        names = (self.view.projects.names_of(name) for name in candidate.seen_in)
        projects = dict.fromkeys([candidate.project, GLOBAL, *chain.from_iterable(names)])
        return [id_for(candidate.key, project) for project in projects]


def _says(entry: Entry, candidate: Candidate) -> bool:
    if candidate.kind == "lesson" and set(candidate.commands) <= set(entry.commands):
        return True
    gist = Gist.of(candidate.title)
    sentences = re.split(r"(?<=[.!])\s|\n", f"{entry.title}\n{entry.body}")
    return any(gist.agrees_with(Gist.of(sentence)) for sentence in sentences[:200])
