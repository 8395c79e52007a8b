"""`sync`: fetch, check, merge, push, and start over if another machine got there first."""

import random
import time
from collections.abc import Sequence

from memkit.branches.proposals import (
    PROPOSAL_RECORDS,
    branch_tips,
    decided_commits,
    read_proposals,
)
from memkit.git.log import Commit
from memkit.git.objects import changes_between
from memkit.git.refs import RefMove, is_ancestor
from memkit.git.remotes import Declined, Raced
from memkit.git.transport import Progress
from memkit.memory.hand_edits import forget_clashes
from memkit.model.errors import MemkitError
from memkit.model.layout import MAIN
from memkit.model.text import counted, some_of
from memkit.model.times import stamp
from memkit.queries.unsaved import unsaved_paths
from memkit.repo.journal import write_lock
from memkit.repo.local_state import CLASHES, SYNC
from memkit.store import Store
from memkit.sync.branches import Branches, remote_moves, withdraw_deleted
from memkit.sync.purges import PurgedHistory, brings_purged
from memkit.sync.receive import SyncPlan, apply_plan, plan
from memkit.sync.remote import TRACKING, RemoteState, Tips, tips_under
from memkit.sync.report import Conflicted, SyncedItem, SyncReport, synced_items
from memkit.sync.secrets import allow_secrets, find_leaks, outgoing_commits, refusal
from memkit.view import View
from memkit.view.handle import require_person
from memkit.write.background import keep_packed, syncing
from memkit.write.pipeline import record_external_merges

_ROUNDS = 10


def sync_store(
    store: Store,
    *,
    remote: str | None = None,
    dry_run: bool = False,
    rejoin: bool = False,
    redact: bool = False,
    allow_secret: bool = False,
    prompts: bool = False,
    progress: Progress | None = None,
    unattended: bool = False,
) -> SyncReport:
    """Exchange memory and proposals with the remote. `remote` sets one, and joins its store.

    `rejoin` merges with a remote whose history was rewritten. `redact` drops secrets from unpushed
    history, and `allow_secret` sends them. Those are for people. `prompts` lets git ask for a login
    on the terminal. Notices are kept until a person has them, which `unattended` rules out.
    """
    if rejoin:
        require_person(store, "join a remote", "sync --rejoin")
    if redact:
        require_person(store, "rewrite history", "sync --redact")
    if allow_secret:
        require_person(store, "allow a secret", "sync --allow-secret")
    with syncing(store):
        remote_state = RemoteState(
            store, remote, rejoin=rejoin, unattended=unattended, prompts=prompts, progress=progress
        )
        run = _Run(remote_state, redact, allow_secret)
        try:
            report = run.preview() if dry_run else run.until_sent()
        finally:
            remote_state.close()
        # Only now: after a failure, such as a half-finished git merge, saving may be bad advice.
        if not unattended and (edited := _unsaved(store)):
            store.note(
                "unsaved",
                f"unsaved edits to {counted(len(edited), 'file')} stay on this machine",
                "keep them with: memkit save",
            )
        return report


def _unsaved(store: Store) -> list[str]:
    edited = unsaved_paths(store)
    forget_clashes(store, store.local.read(CLASHES).keys() - set(edited))
    return edited


def take_in_clone(store: Store, notices: Sequence[str]) -> SyncReport:
    """Finish a new clone with what git has fetched, without asking the remote again."""
    with syncing(store):
        run = _Run(RemoteState(store))
        run.tell(notices)
        run.receive(tips_under(store.git, TRACKING))
        return run.finish([], set())


def receive_only(remote_state: RemoteState, there: Tips) -> Tips:
    """Take in what was fetched, and send nothing. The result is what a push would lead to."""
    run = _Run(remote_state)
    return there.after(run.due(run.receive(there), there))


class _Run:
    def __init__(
        self, remote_state: RemoteState, redact: bool = False, allow_secret: bool = False
    ) -> None:
        self.remote_state = remote_state
        self.store = remote_state.store
        self.redact = redact
        self.allow_secret = allow_secret
        self.received: list[SyncedItem] = []
        self.conflicts: list[Conflicted] = []

    def preview(self) -> SyncReport:
        there = self.remote_state.fetch()
        planned = plan(self.store, there, self.remote_state.last)
        self._count(planned, there)
        deleted = self.remote_state.deleted_branches(there, planned.branches)
        staying = {name: tip for name, tip in planned.branches.items() if name not in deleted}
        pushes = _pushes(planned, planned.main, staying, there, planned.decided)
        notices = planned.context.notices + [
            f"{name} was deleted on the remote, and counts as withdrawn unless it was merged there"
            for name, tip in deleted.items()
            if tip not in planned.decided and not is_ancestor(self.store.git, tip, planned.main)
        ]
        if leaks := find_leaks(self.store.git, self._outgoing(pushes, there)):
            notices += [f"this looks like a secret, and holds up the push: {x!r}" for x in leaks]
        report = self._report(planned.main, self._sent(pushes), notices)
        return report._replace(dry_run=True)

    def until_sent(self) -> SyncReport:
        known_problems = set(View(self.store).problems())
        try:
            sent = self._exchange_in_rounds()
        except MemkitError:
            # The next sync will not receive this again, so its report cannot tell of it.
            if self.received:
                self.store.note(
                    "done", f"received {counted(len(self.received), 'change')} all the same"
                )
                for problem in self._problems(known_problems):
                    self.store.note("skipped", f"not served: {problem}")
            for conflict in self.conflicts:
                self.store.note("waiting", str(conflict))
            raise
        return self.finish(sent, known_problems)

    def finish(self, sent: list[SyncedItem], known_problems: set[str]) -> SyncReport:
        store = self.store
        view = View(store)
        problems = self._problems(known_problems)
        with store.local.editing(SYNC) as state:
            notices = state.pop("notices", [])
            state.pop("failure", None)
            state["time"] = stamp()
            if notices and (self.remote_state.unattended or store.is_agent):
                state["notices"] = notices
        keep_packed(store)
        return self._report(view.commit, sent, notices)._replace(problems=problems)

    def _problems(self, known: set[str]) -> list[str]:
        return [problem for problem in View(self.store).problems() if problem not in known]

    def _exchange_in_rounds(self) -> list[SyncedItem]:
        for round_ in range(1, _ROUNDS):
            try:
                return self._exchange()
            except Raced:
                time.sleep(random.uniform(0, 0.05 * round_))
        return self._exchange()

    def _exchange(self) -> list[SyncedItem]:
        there = self.remote_state.fetch()
        planned = self.receive(there)
        pushes = self.due(planned, there)
        if brings_purged(self.store, [move.new for move in pushes if move.new], there.commits):
            raise PurgedHistory("this clone")
        if leaks := find_leaks(self.store.git, self._outgoing(pushes, there)):
            if self.redact:
                from memkit.sync.redact import redact_unsent

                self.redact = False
                self.tell(redact_unsent(self.store, there, leaks))
                return self._exchange()  # The plan names commits that are gone.
            if self.allow_secret:
                allow_secrets(self.store, leaks)
            pushes = self.due(planned, there)
            if leaks := find_leaks(self.store.git, self._outgoing(pushes, there)):
                raise refusal(self.store, leaks)
        refused = self._push(pushes) if pushes else {}
        pushes = [move for move in pushes if move not in refused]
        self.remote_state.pushed(there, pushes)
        sent = self._sent(pushes)
        self._report_refusals(refused, sent)
        return sent

    def receive(self, there: Tips) -> SyncPlan:
        store, remote_state = self.store, self.remote_state
        with write_lock(store.repository):
            record_external_merges(store)  # Those made here need their records before they travel.
        # Planned without the lock, so that a write is not kept waiting.
        planned = plan(store, there, remote_state.last)
        with store.writing():
            if not planned.is_current():
                planned = plan(store, there, remote_state.last)
            deleted = remote_state.deleted_branches(there, planned.branches)
            self.tell(planned.context.notices)
            self.tell(apply_plan(planned, remote_state.tracking_moves(there)))
            self._count(planned, there)
            record_external_merges(store)
            if deleted:
                self.tell(withdraw_deleted(store, deleted))
        remote_state.remember(there)
        return planned

    def due(self, planned: SyncPlan, there: Tips) -> list[RefMove]:
        # Under the lock, so that no decision falls between reading main and reading the branches.
        with self.store.writing() as view:
            here = branch_tips(view)
            decided = (
                decided_commits(view.select(PROPOSAL_RECORDS)) if here or there.branches else set()
            )
        return _pushes(planned, view.commit, here, there, decided)

    def _push(self, pushes: list[RefMove]) -> dict[RefMove, Declined]:
        """Send what the remote takes. The result is what it did not take, and why."""
        if not (error := self._refusal(pushes)):
            return {}
        if len(pushes) == 1:
            return {pushes[0]: error}
        if pushes[0].ref != MAIN:
            middle = len(pushes) // 2
            return self._push(pushes[:middle]) | self._push(pushes[middle:])
        refused = self._push(pushes[:1])
        # A branch must not go before the decision on it has arrived.
        postponed = {move: error for move in pushes[1:] if refused and not move.new}
        branches = [move for move in pushes[1:] if move not in postponed]
        return refused | postponed | (self._push(branches) if branches else {})

    def _refusal(self, pushes: list[RefMove]) -> Declined | None:
        main = self.remote_state.last.main
        # Naming `main` as it was fetched fails the push if a purge has replaced it meanwhile.
        if main and all(move.ref != MAIN for move in pushes) and any(move.new for move in pushes):
            pushes = [RefMove(MAIN, main, main), *pushes]
        try:
            self.remote_state.remote.push(pushes)
        except Declined as error:
            return error
        return None

    def _report_refusals(self, refused: dict[RefMove, Declined], sent: list[SyncedItem]) -> None:
        unsent = {
            move.ref.removeprefix("refs/heads/"): refused[move] for move in refused if move.new
        }
        if unsent or self.store.local.read(SYNC).get("refused"):
            with self.store.local.editing(SYNC) as state:
                state["refused"] = list(unsent)
        if unsent:
            if sent:
                self.store.note("done", f"sent {counted(len(sent), 'change')} all the same")
            first = next(iter(unsent.values()))
            raise Declined(
                f"did not send {some_of(list(unsent))}: {first.message}", hint=first.hint
            )
        for error in list(refused.values())[:1]:  # No harm: the decisions are on main.
            self.store.note("caution", f"decided branches stay on the remote: {error.message}")

    def _outgoing(self, pushes: Sequence[RefMove], there: Tips) -> list[Commit]:
        tips = [move.new for move in pushes if move.new]
        return outgoing_commits(self.store.git, tips, there.commits)

    def _count(self, planned: SyncPlan, there: Tips) -> None:
        fetched = [m for m in planned.moves if m.ref.removeprefix("refs/heads/") in there.branches]
        self.received += synced_items(planned.changes) + self._proposals(fetched)
        self.conflicts += planned.conflicts

    def _sent(self, pushes: Sequence[RefMove]) -> list[SyncedItem]:
        main = next((move for move in pushes if move.ref == MAIN), None)
        changes = changes_between(self.store.git, main.old, str(main.new)) if main else []
        return synced_items(changes) + self._proposals([move for move in pushes if move != main])

    def _proposals(self, moves: Sequence[RefMove]) -> list[SyncedItem]:
        by_name = {move.ref.removeprefix("refs/heads/"): move for move in moves if move.new}
        tips = {name: str(move.new) for name, move in by_name.items()}
        return [
            SyncedItem(
                "revised" if by_name[p.branch].old else "proposed", "proposal", p.id, p.record.title
            )
            for p in (read_proposals(View(self.store), tips) if tips else ())
        ]

    def tell(self, notices: Sequence[str]) -> None:
        """Keep notices until a report has them: this sync may yet fail or be killed."""
        if notices:
            with self.store.local.editing(SYNC) as state:
                state["notices"] = list(dict.fromkeys([*state.get("notices", ()), *notices]))

    def _report(self, main: str, sent: list[SyncedItem], notices: list[str]) -> SyncReport:
        shown, joined = self.remote_state.remote.shown, self.remote_state.joins
        return SyncReport(shown, main, self.received, sent, self.conflicts, notices, (), joined)


def _pushes(
    planned: SyncPlan, main: str, here: Branches, there: Tips, decided: set[str]
) -> list[RefMove]:
    branches = remote_moves(planned.context, main, here, there.branches, decided)
    return ([RefMove(MAIN, there.main, main)] if main != there.main else []) + list(branches)
