"""Machines that write, decide, sync and crash at random, and must end alike with nothing lost.

    python -m benchmarks.simulation --operations 10000 --seed 1 [--signed] [--contested]

Every line of text has a word of its own, which is followed to the end of the run.
"""

import argparse
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

from memkit import Store
from memkit.git.objects import changes_between
from memkit.model.errors import Refused
from memkit.proposals.deciding import ProposalConflict, approve, reject
from memkit.proposals.unsigned import adopt, list_unsigned
from memkit.store.configuring import set_setting
from memkit.store.outside import pending_proposals
from memkit.store.pending import RECORDS
from memkit.sync.cloning import clone_store
from memkit.sync.syncing import sync_store

WEIGHTS = {
    "add": 6,
    "edit": 22,
    "move": 4,
    "forget": 4,
    "seen": 16,
    "propose": 7,
    "revise": 4,
    "decide": 14,
    "sync": 17,
    "race": 2,
    "kill": 4,
}
# More decisions between fewer syncs, so that several machines decide one proposal differently.
CONTESTED = WEIGHTS | {"add": 1, "seen": 1, "forget": 6, "propose": 12, "decide": 26, "sync": 8}
# Machines work on the same few entries, or they would seldom meet.
_IN_USE = 4
_LONGEST_INBOX = 12
_CHECKED_EVERY = 1000
_STEPS = ("subprocess.Popen", "os.rename", "os.remove", "os.link")


def words_in(*contents):
    return set(re.findall(r"\bword\d+\b", " ".join((c or b"").decode() for c in contents)))


def git(folder, *args):
    done = subprocess.run(["git", "-C", folder, *args], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Simulation:
    """With `signed`, the store has approvers, and every second machine has no key."""

    def __init__(self, folder, seed, *, signed=False, weights=WEIGHTS):
        self.weights = weights
        self.random = random.Random(seed)
        self.remote = folder / "remote.git"
        self.machines = [folder / f"machine{n}" for n in range(self.random.randint(3, 5))]
        self.numbers = count()
        self.written, self.given_up = set(), set()
        self.added, self.forgotten, self.edited = set(), set(), set()
        self.sightings = Counter()
        self.offered = {}
        self.doubted = set()
        self.tally = Counter()
        git(folder, "init", "--quiet", "--bare", "--initial-branch=main", self.remote)
        keys = {m: folder / f"{m.name}.key" for m in self.machines[::2] if signed}
        for machine in self.machines:
            clone_store(str(self.remote), machine, actor=f"human:{machine.name}")[0].close()
            if machine in keys:
                keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys[machine]]
                subprocess.run(keygen, check=True)
                git(machine, "config", "user.signingkey", keys[machine])
        with self.open(self.machines[0]) as store:
            for machine, key in keys.items():
                public = Path(f"{key}.pub").read_text().strip()
                set_setting(store, f"policy.approvers.{machine.name}", public)
        self.settle()

    def open(self, machine, role="human"):
        return Store.open(machine, actor=f"{role}:{machine.name}", project="global")

    def run(self, operations):
        for _ in range(operations):
            [name] = self.random.choices(list(self.weights), list(self.weights.values()))
            machine = self.random.choice(self.machines)
            if name in ("race", "kill"):
                getattr(self, name)(machine)
            else:
                with self.open(machine, "agent" if name in ("propose", "revise") else "human") as s:
                    getattr(self, name)(s)
            self.tally[name] += 1
        self.settle()
        self.check()

    def line(self):
        return f"Remember word{next(self.numbers)}."

    def pick(self, store):
        unsigned = store.snapshot().unsigned
        usable = (entry for entry in store.list() if entry.path not in unsigned)
        entries = sorted(usable, key=lambda entry: entry.title)
        return self.random.choice(entries[-_IN_USE:]) if entries else None

    def add(self, store, kind="note"):
        body = "\n\n".join(self.line() for _ in range(3))
        result = store.add(f"Entry {next(self.numbers):06}", body, kind=kind)
        self.written |= words_in(body.encode())
        if result.proposal:
            self.offered[result.id] = result.proposal
        else:
            self.added.add(result.id)

    def edit(self, store, entry=None, **options):
        if entry := entry or self.pick(store):
            lines = entry.body.split("\n\n")
            at, new = self.random.randrange(len(lines)), self.line()
            old, lines[at] = lines[at], new
            result = store.edit(entry.id, body="\n\n".join(lines), **options)
            self.written |= words_in(new.encode())
            self.edited.add(entry.id)
            # A proposal replaces text on main only once it is approved.
            if not result.proposal or not store.snapshot().get(entry.id):
                self.given_up |= words_in(old.encode())

    def move(self, store):
        if entry := self.pick(store):
            with suppress(Refused), store.transaction("save", f"Move {entry.title}") as tx:
                tx.put(entry.path, None)
                tx.put(f"memory/shelf{next(self.numbers) % 7}/{Path(entry.path).name}", entry.text)
            self.edited.add(entry.id)

    def forget(self, store):
        if entry := self.pick(store):
            with suppress(Refused):  # Somebody has rejected its removal.
                if not store.forget(entry.id).proposal:
                    self.given_up |= words_in(entry.text.encode())
                    self.forgotten.add(entry.id)
                self.doubted.add(entry.id)

    def seen(self, store):
        if (entry := self.pick(store)) and not store.seen(entry.id).proposal:
            self.sightings[entry.id] += 1

    def propose(self, store):
        if self.random.random() < 0.5:
            self.add(store, "rule")
        else:
            self.edit(store, propose=True)

    def revise(self, store):
        snapshot = store.snapshot()
        own = [p for p in pending_proposals(snapshot) if p.record.author == store.actor.name]
        new = [r.new for p in own for r in p.revisions if not r.old and not snapshot.get(r.new.id)]
        if len(new) == 1:
            self.edit(store, new[0])

    def decide(self, store):
        snapshot = store.snapshot()
        if snapshot.unsigned:
            self.adopt(store)
            return
        waiting = sorted(pending_proposals(snapshot), key=lambda proposal: proposal.record.title)
        if waiting:
            self.decide_on(store, self.random.choice(waiting[:3]))
        # People catch up on a long inbox, which would otherwise grow for ever.
        for proposal in waiting[_LONGEST_INBOX:]:
            self.decide_on(store, proposal)

    def decide_on(self, store, proposal):
        snapshot = store.snapshot()
        if self.random.random() < 0.7:
            try:
                commit = approve(store, proposal.id).commit
            except Refused:
                self.tally["approvals refused"] += 1
                return
            except ProposalConflict:
                pass
            else:
                changes = changes_between(store.git, snapshot.commit, commit)
                self.given_up |= self.difference(changes, "old", "new")
                return
        reject(store, proposal.id, "not wanted")
        self.given_up |= self.difference(proposal.changes, "new", "old")
        self.doubted |= {r.new.id for r in proposal.revisions if not r.old}

    def adopt(self, store):
        """Sign for what a merge made of two signed changes, which only an approver can."""
        with suppress(Refused):
            # One at a time: where no commit is to blame, the tip is, and each adoption moves that.
            while waiting := list_unsigned(store):
                adopt(store, waiting[0].id)
                self.tally["merges adopted"] += 1

    def difference(self, changes, one, other):
        sides = [words_in(*(getattr(change, side) for change in changes)) for side in (one, other)]
        return sides[0] - sides[1]

    def sync(self, store):
        report = sync_store(store)
        # A rule that two approvers moved is also reported for its two files, until one adopts.
        unsigned = store.snapshot().unsigned
        assert all(any(path in p for path in unsigned) for p in report.problems), report.problems
        self.tally["conflicts"] += len(report.conflicts)
        self.tally["decisions overruled"] += sum("but first" in text for text in report.notices)

    def race(self, machine):
        """Another machine syncs between this one's fetch and its push."""
        rivals = [self.random.choice([other for other in self.machines if other != machine])]

        def step(event, args):
            if event == "subprocess.Popen" and "push" in args[1] and rivals:
                with self.open(rivals.pop()) as rival:
                    sync_store(rival)

        assert self.sync_in_child(machine, step) == 0

    def kill(self, machine):
        """A sync dies before some step that runs git or changes a file."""
        steps, last = count(), self.random.randrange(50)

        def step(event, _):
            if event in _STEPS and next(steps) == last:
                os.kill(os.getpid(), signal.SIGKILL)

        status = self.sync_in_child(machine, step)
        assert status in (0, -signal.SIGKILL)
        self.tally["died in mid-sync"] += status != 0

    def sync_in_child(self, machine, step):
        if pid := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        try:
            sys.addaudithook(step)
            with self.open(machine) as store:
                self.sync(store)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)

    def settle(self):
        """Sync all round, twice, and again after an adoption.

        Clones that met two signatures in another order can differ on whether one is needed.
        """
        for round_ in count():
            adopted = self.tally["merges adopted"]
            for machine in self.machines:
                with self.open(machine) as store:
                    self.sync(store)
                    if round_ and store.snapshot().unsigned:
                        self.adopt(store)
                        self.sync(store)
            if round_ and adopted == self.tally["merges adopted"]:
                return

    def check(self):
        heads = {git(f, "for-each-ref", "refs/heads") for f in (self.remote, *self.machines)}
        assert len(heads) == 1, "the machines differ"
        for machine in self.machines:
            assert git(machine, "status", "--porcelain") == ""
            assert git(machine, "fsck", "--no-dangling", "--connectivity-only") == ""
            with self.open(machine) as store:
                assert store.snapshot().problems() == []
        with self.open(self.machines[-1]) as store:
            snapshot = store.snapshot()
            entries = {entry.id: entry for entry in store.list()}
            waiting = pending_proposals(snapshot)
            verdicts = {record.id: record.status for record in snapshot.select(RECORDS)}
        assert len(waiting) == heads.pop().count("/proposal/"), "a decided branch is left"
        texts = [entry.text.encode() for entry in entries.values()]
        texts += [change.new or b"" for proposal in waiting for change in proposal.changes]
        assert not any(b"<<<<<<<" in text for text in texts)
        lost = self.written - self.given_up - words_in(*texts)
        assert not lost, f"lost: {sorted(lost)}"
        assert self.added - self.doubted <= entries.keys(), "an entry is missing"
        assert not (self.forgotten - self.edited) & entries.keys(), "a forgotten entry is back"
        for id_, proposal in self.offered.items():
            if verdicts.get(proposal) != "approved" and id_ not in self.edited:
                assert id_ not in entries, f"{id_} is served without approval"
        # What one machine removed or rejected takes the sightings made there with it.
        for id_ in entries.keys() - self.doubted:
            assert entries[id_].frequency == 1 + self.sightings[id_], f"the count of {id_} is off"
        self.tally["entries at the end"] = len(entries)
        self.tally["lines followed"] = len(self.written)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--operations", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--signed", action="store_true", help="with approvers, and some keyless")
    parser.add_argument("--contested", action="store_true", help="more decisions, fewer syncs")
    parser.add_argument("--folder", type=Path, help="an empty folder to leave the machines in")
    given = parser.parse_args()
    start = time.monotonic()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = (given.folder or Path(scratch)).resolve()
        os.environ.update(HOME=str(folder), GIT_CONFIG_NOSYSTEM="1")
        weights = CONTESTED if given.contested else WEIGHTS
        simulation = Simulation(folder, given.seed, signed=given.signed, weights=weights)
        for done in range(0, given.operations, _CHECKED_EVERY):
            simulation.run(more := min(_CHECKED_EVERY, given.operations - done))
            print(f"alike after {done + more:,} operations", file=sys.stderr, flush=True)
    print(f"{len(simulation.machines)} machines agree after {time.monotonic() - start:.0f} s")
    for name, number in simulation.tally.items():
        print(f"{number:8,} {name}")


if __name__ == "__main__":
    main()
