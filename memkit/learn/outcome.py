"""Where what was learned goes: into a proposal, or into the team's folder for a pull request."""

from collections.abc import Sequence

from memkit.learn.evidence import Candidate
from memkit.learn.known import LEARNED, listed
from memkit.memory.team_files import team_file, write_to_work_tree
from memkit.model.errors import NotFound
from memkit.model.text import counted
from memkit.store import Store
from memkit.view import View
from memkit.view.teams.files import read_team_file
from memkit.view.teams.source import Source
from memkit.work.costs.places import Places
from memkit.write.transaction import Draft, ProposalRequest


def propose(
    store: Store, candidates: Sequence[Candidate], sources: int, noun: str, places: Places
) -> str | None:
    subject = f"Learn {counted(len(candidates), 'entry')} from {counted(sources, noun)}"
    with store.transaction("learn", subject, redact=True) as tx:
        tx.set_session(None)
        for one in candidates:
            tx.create(one.fields, one.body)
        for record in places.new:
            is_used = any(one.project == record.name for one in candidates)
            if is_used and tx.read(record.path) is None:
                tx.put_project(record)
        rationale = f"The best come first, and each quotes its evidence.\n\n{listed(candidates)}"
        tx.request = ProposalRequest({LEARNED: sources}, rationale)
    return tx.result.proposal


def team_folder(view: View) -> Source:
    for source in view.memory.sources:
        if not source.url:
            return source
    raise NotFound(
        "you have not joined this project's team",
        hint="add --team, or have a person run: memkit team init, or memkit team join",
    )


def write_for_team(view: View, candidates: Sequence[Candidate]) -> list[str]:
    """The paths of the new files. They count for nothing until they are merged."""
    source, draft, files = team_folder(view), Draft(view), {}
    for one in candidates:
        if one.origin in (None, "turn"):  # What was typed and run in private stays private.
            one = one._replace(evidence=[f"It came up in {counted(one.sessions, 'session')}."])
        entry = draft.create(one.fields | {"author": view.actor.name}, one.body)
        path, text = team_file(entry, source, None)
        read_team_file(source.name, path, text.encode())
        files[path] = text.encode()
    write_to_work_tree(source.root, files)
    return list(files)
