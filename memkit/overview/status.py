"""The overview: where the caller stands, what waits, and what to run next."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

from memkit.branches.pending import pending_proposals
from memkit.conversations.live_sessions import live_sessions, open_session_ids
from memkit.index.catalog import Filter
from memkit.learn.unread import unread_transcripts
from memkit.memory.opt_out import other_authors
from memkit.model.actor import Actor
from memkit.model.errors import MemkitError
from memkit.model.json_form import json_fields
from memkit.queries.entries import near_projects
from memkit.queries.unsaved import Unsaved, scan_checkout
from memkit.repo.local_state import DAILY, DailyFile
from memkit.store import Store
from memkit.sync.status import SyncState, sync_state
from memkit.team.standing import Teams, list_teams
from memkit.upkeep.due import upkeep_due
from memkit.view import View
from memkit.view.opt_out import opt_out_reason
from memkit.work.costs.budgets import Budget, budgets
from memkit.work.costs.report import Cost, session_costs
from memkit.work.current_job import Focus, current_job
from memkit.work.jobs import JOBS, STATES, select_jobs
from memkit.work.sessions import Session, current_session, get_session, recent_sessions, scoped

_RECENT = 3


class Status(NamedTuple):
    """How the store and the project stand.

    `sessions` are the open ones, else the last three. `entries` and `unreviewed` cover the project
    and `global`, and `jobs` counts the project's by state.
    """

    store: Path
    project: str
    actor: Actor
    opt_out: str | None
    entries: int
    all_entries: int
    unreviewed: int
    job: Focus | None
    jobs: dict[str, int]
    in_flight_elsewhere: int
    sessions: list[tuple[Session, Cost]]
    budgets: list[Budget]
    proposals: int
    approvers: dict[str, str]
    unsaved: list[str]
    emptied: list[str]
    problems: list[str]
    sync: SyncState
    upkeep: list[str]
    visible_to: list[str]
    teams: Teams | None = None
    unread_transcripts: int = 0
    daily_learning: DailyFile | None = None

    @property
    def next_commands(self) -> list[tuple[str, str]]:
        """What is likely to be run next, each with its purpose."""
        is_open = any(session.status == "active" for session, _ in self.sessions)
        can_resume = self.jobs["in_flight"] or self.in_flight_elsewhere
        can_resume = can_resume or any(session.is_unfinished for session, _ in self.sessions)
        sync = self.sync
        teams = self.teams or Teams([], [], False, [])
        has_memory = self.entries or any(team.entries for team in teams.sources)
        if self.opt_out:
            return [("memkit opt-out --undo", "record again")]
        wanted = {
            ("memkit check", "see what cannot be read"): self.problems,
            ("memkit check --fix", "restore the empty files"): self.emptied,
            ("memkit save", "keep the hand edits"): self.unsaved,
            ("memkit review", "decide on what waits"): not self.actor.is_agent
            and (self.proposals or self.unreviewed),
            ("memkit team join", "read the team's memory"): not self.actor.is_agent
            and teams.has_unjoined_folder,
            ("memkit sync", "exchange with the remote"): any(t.dropped for t in teams.sources)
            or (
                sync.remote
                and (sync.ahead or sync.behind or sync.unsent or sync.failure or sync.notices)
            ),
            ("memkit share REF", "offer what keeps proving useful"): not self.actor.is_agent
            and teams.worth_sharing,
            ("memkit session update --next-steps TEXT", "leave a hand-off"): is_open,
            ("memkit session end", "close the session"): is_open,
            ("memkit resume", "pick up where you left off"): can_resume and not is_open,
            ('memkit add "Something to remember"', "store a memory"): not has_memory,
            ("memkit search WORDS", "recall something"): has_memory and not is_open,
            ("memkit session start TITLE", "begin a session"): not is_open and not can_resume,
        }
        return [command for command, applies in wanted.items() if applies][:4]

    def to_json(self) -> dict[str, Any]:
        return json_fields(
            self,
            actor=self.actor.name,
            actor_basis=self.actor.basis,
            sessions=[one.to_json() | {"cost": cost} for one, cost in self.sessions],
            next=[command for command, _ in self.next_commands],
        )


def status(store: Store) -> Status:
    """Everything that `memkit status` shows. It commits nothing and uses no network."""
    view = View(store)
    unsaved = _begin_scan(store)
    project = view.project.name
    near = Filter(projects=near_projects(view))
    jobs = select_jobs(view, scoped(view, JOBS, True))
    here = [job for job in jobs if job.project == project]
    here = here or select_jobs(view, scoped(view, JOBS, False))
    states = Counter(job.status for job in here)
    sessions = _sessions(view, project)
    costs = session_costs(store, sessions)
    opt_out = opt_out_reason(view)
    return Status(
        store=store.path,
        project=project,
        actor=store.actor,
        opt_out=opt_out,
        entries=view.count(near),
        all_entries=view.count(scoped(view, Filter(), True)),
        unreviewed=view.count(near._replace(unreviewed=True)),
        job=current_job(view),
        jobs={state: states[state] for state in STATES},
        in_flight_elsewhere=sum(j.status == "in_flight" and j.project != project for j in jobs),
        sessions=[(session, costs[session.id]) for session in sessions],
        budgets=budgets(store),
        proposals=len(pending_proposals(view)),
        approvers=dict(sorted(view.settings.get("policy.approvers").items())),
        problems=view.problems(),
        upkeep=upkeep_due(store),
        visible_to=other_authors(store),
        unsaved=unsaved().edited,
        emptied=unsaved().emptied,
        sync=sync_state(store),
        teams=list_teams(store),
        unread_transcripts=0 if store.is_agent or opt_out else unread_transcripts(store),
        daily_learning=store.local.read(DAILY) or None,
    )


def _begin_scan(store: Store) -> Callable[[], Unsaved]:
    """Look for hand edits meanwhile: in a large store git takes longer for it than all the rest.

    A plain thread, because importing an executor would cost much of what this saves.
    """
    found: list[Unsaved] = []

    def scan() -> None:
        with suppress(MemkitError, OSError):  # The caller then tries again, and gets the error.
            found.append(scan_checkout(store))

    def result() -> Unsaved:
        thread.join()
        return found[0] if found else scan_checkout(store)

    thread = Thread(target=scan)
    thread.start()
    return result


def _sessions(view: View, project: str) -> list[Session]:
    ids = open_session_ids(view, live_sessions(view.store), project)
    found = [current_session(view), *(get_session(view, i) for i in ids)]
    if open_ := {session.id: session for session in found if session}:
        return list(open_.values())
    return recent_sessions(view, _RECENT)
