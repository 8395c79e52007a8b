"""Reading the transcripts, and opening one proposal with the best of what they teach."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from memkit.learn.evidence import Candidate, Scope
from memkit.learn.failures import lessons
from memkit.learn.history import History, opened_history
from memkit.learn.judging import judged
from memkit.learn.known import LEARNED, Known
from memkit.learn.rules import rules
from memkit.model.entry import Entry
from memkit.model.generated_text import LEARNED_SOURCE
from memkit.model.ids import digest
from memkit.model.text import counted
from memkit.model.times import parse_since, stamp
from memkit.model.transcript import Action
from memkit.store import Store
from memkit.transcripts.places import client_places, find_transcripts
from memkit.upkeep.own_agent import FOLDER_PREFIX, agent_program
from memkit.view import View
from memkit.view.handle import PathLike
from memkit.view.opt_out import refuse_if_opted_out
from memkit.work.costs.places import Places
from memkit.write.gate import refuse_denied
from memkit.write.transaction import ProposalRequest

MOST = 20
_BATCH = 100
# What a person said once is worth as much as a failure in this many sessions.
_WEIGHT_OF_WORDS = 5


class Learned(NamedTuple):
    """`entries` wait in `proposal`, unless this was a dry run. `seen` were in memory already.

    `transcripts` had something new, `dropped` were turned down by the person's agent, and
    `left_out` did not fit.
    """

    transcripts: int
    sessions: int
    dry_run: bool
    entries: tuple[Candidate, ...] = ()
    seen: tuple[Entry, ...] = ()
    dropped: tuple[Candidate, ...] = ()
    left_out: int = 0
    proposal: str | None = None

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "entries": [candidate.to_json() for candidate in self.entries],
            "seen": [{"id": entry.id, "title": entry.title} for entry in self.seen],
            "dropped": [candidate.to_json() for candidate in self.dropped],
        }


def learn(
    store: Store,
    path: PathLike | None = None,
    *,
    since: str | None = None,
    dry_run: bool = False,
    client: str | None = None,
    confirm: Callable[[str], None] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Learned:
    """Propose what a transcript, a folder of them or the clients' own folders teach.

    A project that the caller has named limits it to that one's sessions.
    `client` has the person's own agent judge the candidates, after `confirm` has been asked.
    """
    view = View(store)
    refuse_if_opted_out(view)
    refuse_denied(view)
    start = stamp(parse_since(since)) if since else ""
    if client:
        agent_program(store, client)
    files = find_transcripts(store.environment, store.folder, path, store.note)
    places, known = Places(view, by_folder=True), Known(store)

    @cache
    def project_of(folder: str) -> str | None:
        is_ours = PureWindowsPath(folder).name.startswith(FOLDER_PREFIX)
        return None if is_ours else places.project(folder)

    def may_keep(action: Action) -> bool:
        project = project_of(action.folder)
        return project is not None and not places.was_opted_out(action.time, action.folder, project)

    unread = _read(store, files, may_keep, progress)
    with opened_history(store.local.folder, store.note) as history:
        # Clients delete old transcripts, and what those showed still counts.
        folders = history.folders(files, [] if path else client_places(store.environment))
        projects = {s: name for s, folder in folders.items() if (name := project_of(folder))}
        if store.named_project:
            only = view.project.name
            projects = {source: name for source, name in projects.items() if name == only}
        result = Learned(unread, len(projects), dry_run)
        asked = digest(history.size(), json.dumps(projects, sort_keys=True), since or "")
        settled = f"settled with {client}" if client else "settled"
        if history.mark(settled) == _settled(asked, known):
            _note_waiting(store, known)
            return result
        scope = Scope(history, projects, start)
        found = [*rules(scope, has_judge=bool(client)), *lessons(scope)]
        fresh, seen = _sorted_out(found, known, history)
    # The agent gets more than fit, so that what it drops is made up for.
    offered, dropped = fresh[: MOST * (2 if client else 1)], list[Candidate]()
    if client:
        offered, dropped = judged(store, client, offered, confirm)
    entries = tuple(offered[:MOST])
    result = result._replace(
        entries=entries, seen=tuple(entry for entry, _ in seen), dropped=tuple(dropped)
    )
    result = result._replace(left_out=len(fresh) - len(entries) - len(dropped))
    _note_waiting(store, known)
    if dry_run:
        return result
    proposal = _propose(store, result, places) if entries else None
    with opened_history(store.local.folder, store.note) as history:
        for entry, last in seen:
            store.seen(entry.id)
            history.set_mark(entry.id, last)
        # A plain run must not bring back what the agent has just dropped.
        for name in {"settled", settled}:
            history.set_mark(name, _settled(asked, Known(store)))
    return result._replace(proposal=proposal)


def _read(
    store: Store,
    files: list[Path],
    may_keep: Callable[[Action], bool],
    progress: Callable[[int, int], None] | None,
) -> int:
    """In batches, so that an interrupted run keeps most of what it has read."""
    with opened_history(store.local.folder, store.note) as history:
        unread = history.positions.unread(files)
    for first in range(0, len(unread), _BATCH):
        with opened_history(store.local.folder, store.note) as history:
            for number, file in enumerate(unread[first : first + _BATCH], first + 1):
                history.read(file, may_keep)
                if progress:
                    progress(number, len(unread))
    return len(unread)


def _settled(asked: str, known: Known) -> str:
    """While this stays the same, another run has nothing to add."""
    return digest(asked, *sorted(known.waiting))


def _note_waiting(store: Store, known: Known) -> None:
    if known.waiting:
        waiting = f"what was learned earlier waits in proposal {', '.join(known.waiting)}"
        store.note("waiting", waiting, "see: memkit review")


def _sorted_out(
    candidates: list[Candidate], known: Known, history: History
) -> tuple[list[Candidate], list[tuple[Entry, str]]]:
    """What is new, the best first; and the entries that have new evidence, with its time."""
    fresh: dict[str, Candidate] = {}
    seen: dict[str, tuple[Entry, str]] = {}
    for candidate in sorted(candidates, key=_worth, reverse=True):
        if entry := known.entry_for(candidate):
            counted_to = history.mark(entry.id) or (
                entry.source == LEARNED_SOURCE and entry.created
            )
            if not (entry.archived or entry.from_team) and candidate.last > (counted_to or ""):
                seen[entry.id] = entry, max(candidate.last, seen.get(entry.id, (entry, ""))[1])
        elif not known.was_offered(candidate):
            fresh.setdefault(candidate.id, candidate)
    return list(fresh.values()), list(seen.values())


def _worth(candidate: Candidate) -> tuple[int, str, str]:
    weight = 1 if candidate.kind == "lesson" or candidate.needs_judge else _WEIGHT_OF_WORDS
    return weight * candidate.sessions, candidate.last, candidate.key


def _propose(store: Store, learned: Learned, places: Places) -> str | None:
    count, sessions = counted(len(learned.entries), "entry"), counted(learned.sessions, "session")
    with store.transaction("learn", f"Learn {count} from {sessions}", redact=True) as tx:
        tx.set_session(None)
        for one in learned.entries:
            fields = {"id": one.id, "title": one.title, "kind": one.kind, "project": one.project}
            tx.create(
                fields | {"commands": one.commands or None, "source": LEARNED_SOURCE}, one.body
            )
        for record in places.new:
            is_used = any(one.project == record.name for one in learned.entries)
            if is_used and tx.read(record.path) is None:
                tx.put_project(record)
        listed = "\n".join(
            f"{number}. {one.title} ({counted(one.sessions, 'session')})"
            for number, one in enumerate(learned.entries, 1)
        )
        rationale = (
            f"Found in past transcripts, the best first. Each quotes its evidence.\n\n{listed}"
        )
        tx.request = ProposalRequest({LEARNED: learned.sessions}, rationale)
    return tx.result.proposal
