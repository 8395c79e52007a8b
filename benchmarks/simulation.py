"""Machines that write, decide, sync, purge and crash at random, and must end alike, losing nothing.

    python -m benchmarks.simulation --operations 10000 --seed 1 [--signed] [--contested]

Most lines of text have a word of their own, which is followed to the end of the run. The others
repeat. Some lines and titles name a customer, who is purged sooner or later. Each rule has a check
that forbids a word of its own, and must stop an agent on every machine just when it is approved.
Ids and the clock follow the seed.
"""

import argparse
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import count
from pathlib import Path
from unittest import mock

from memkit import Conversation, Store, consolidate, preview
from memkit.branches.pending import pending_proposals
from memkit.branches.proposals import PROPOSAL_RECORDS, SYNC_AUTHOR
from memkit.git.objects import changes_between
from memkit.memory.settings import set_setting
from memkit.model import ids
from memkit.model.errors import InvalidInput, Outdated, Refused
from memkit.model.layout import forgotten_path, id_in_name
from memkit.model.times import parse_time, stamp
from memkit.proposals.decide import ProposalConflict, approve, reject, split_changes
from memkit.proposals.find import find_proposal
from memkit.proposals.unsigned import adopt, list_unsigned, revert
from memkit.purge.follow import PurgedTextNeeded, apply_purge
from memkit.purge.run import purge_texts
from memkit.sync.clone import clone_store
from memkit.sync.purges import PurgeWaiting
from memkit.sync.run import sync_store
from memkit.upkeep.check import fix
from memkit.view import View
from memkit.write.gate import AlreadyRejected

WEIGHTS = {
    "add": 6,
    "edit": 22,
    "move": 4,
    "forget": 4,
    "seen": 16,
    "propose": 7,
    "revise": 4,
    "recheck": 3,
    "decide": 14,
    "sync": 17,
    "race": 2,
    "kill": 4,
    "contest": 2,
    "consolidate": 2,
    "rebase": 2,
    "purge": 1,
}
# More decisions between fewer syncs, so that several machines decide one proposal differently.
CONTESTED = WEIGHTS | {"add": 1, "seen": 1, "forget": 6, "propose": 12, "decide": 26, "sync": 8}
CONTESTED |= {"contest": 6}
# Machines work on the same few entries, or they would seldom meet.
_IN_USE = 4
_LONGEST_INBOX = 12
_CHECKED_EVERY = 1000
_TRIED_WORDS = 10
_STEPS = ("subprocess.Popen", "os.rename", "os.remove", "os.link")


def words_in(*contents):
    return set(re.findall(r"\bword\d+\b", " ".join((c or b"").decode() for c in contents)))


def try_git(folder, *args):
    name, time = Path(folder).name, os.environ["MEMKIT_NOW"]
    person = ("-c", f"user.name={name}", "-c", f"user.email={name}@example.com", "-c", "gc.auto=0")
    env = os.environ | {"GIT_AUTHOR_DATE": time, "GIT_COMMITTER_DATE": time, "GIT_EDITOR": "true"}
    command = ["git", "-C", folder, *person, *args]
    return subprocess.run(command, capture_output=True, text=True, env=env)


def git(folder, *args):
    done = try_git(folder, *args)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@contextmanager
def seeded_ids(seed):
    """While this lasts, memkit's random ids come from the seed."""
    with mock.patch.object(ids, "os", mock.Mock(urandom=random.Random(seed).randbytes)):
        yield


class Simulation:
    """With `signed`, the store has approvers, and every second machine has no key."""

    def __init__(self, folder, seed, *, signed=False, weights=WEIGHTS):
        self.weights = weights
        self.random = random.Random(seed)
        self.remote = folder / "remote.git"
        self.machines = [folder / f"machine{n}" for n in range(self.random.randint(3, 5))]
        self.project = folder / "project"
        self.numbers = count()
        self.written, self.given_up = set(), set()
        self.added, self.forgotten, self.edited = set(), set(), set()
        self.sightings = Counter()
        self.offered = set()
        self.doubted = set()
        self.banned = []
        self.customers = ["Customer 000"]  # Only the last is still written about.
        self.purged = []
        self.purge_began, self.last_synced = 0, Counter()
        self.tally = Counter()
        self.time = parse_time("2026-06-02")
        self.tick()
        git(folder, "init", "--quiet", "--bare", "--initial-branch=main", self.remote)
        git(folder, "init", "--quiet", self.project)
        self.may_purge = self.machines[::2]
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
        actor = f"{role}:{machine.name}"
        return Store.open(machine, actor=actor, project="global", folder=self.project)

    def tick(self):
        self.time += timedelta(seconds=self.random.randrange(3))
        os.environ["MEMKIT_NOW"] = stamp(self.time)

    def run(self, operations):
        for _ in range(operations):
            self.tick()
            [name] = self.random.choices(list(self.weights), list(self.weights.values()))
            machine = self.random.choice(self.machines)
            if name in ("race", "kill", "contest", "rebase", "purge"):
                getattr(self, name)(machine)
            else:
                with self.open(machine, "agent" if name in ("propose", "revise") else "human") as s:
                    getattr(self, name)(s)
            self.tally[name] += 1
        self.settle()
        if self.customers[:-1]:
            self.purge(self.machines[0], dies=False)
            self.settle()
        self.check()

    def line(self):
        if self.random.random() < 0.3:
            return self.random.choice(("pass", "fail"))
        return f"Remember word{next(self.numbers)}{self.mention()}."

    def mention(self):
        return f" for {self.customers[-1]}" if self.random.random() < 0.2 else ""

    def body(self):
        body = "\n\n".join(self.line() for _ in range(4))
        self.written |= words_in(body.encode())
        return body

    def pick(self, store):
        unsigned = View(store).unsigned
        usable = (entry for entry in store.list() if entry.path not in unsigned)
        entries = sorted(usable, key=lambda entry: entry.title)
        return self.random.choice(entries[-_IN_USE:]) if entries else None

    def add(self, store):
        result = store.add(f"Entry {next(self.numbers):06}{self.mention()}", self.body())
        (self.offered if result.proposal else self.added).add(result.id)

    def edit(self, store, entry=None, **options):
        if entry := entry or self.pick(store):
            lines = entry.body.split("\n\n")
            at, new = self.random.randrange(len(lines)), self.line()
            old, lines[at] = lines[at], new
            try:
                result = store.edit(entry.id, body="\n\n".join(lines), **options)
            except AlreadyRejected:  # A repeated line was put there before.
                return
            self.written |= words_in(new.encode())
            self.edited.add(entry.id)
            # A proposal replaces text on main only once it is approved.
            if not result.proposal or not View(store).get(entry.id):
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
            self.propose_rules(store)
        else:
            self.edit(store, propose=True)

    def propose_rules(self, store):
        with store.transaction("add", f"Rules {next(self.numbers):06}") as tx:
            for _ in range(self.random.choice((1, 1, 2, 3))):
                fields = {"title": f"Entry {next(self.numbers):06}{self.mention()}", "kind": "rule"}
                self.offered.add(tx.create(fields | self.ban(), self.body()).id)
        return tx.result.proposal

    def ban(self):
        word = f"banned{next(self.numbers)}x"
        self.banned.append(word)
        check = {"forbid": word, "in": ["*.py"], "bad": [f"{word}()"], "good": ["allowed()"]}
        return {"enforce": "block", "checks": [check]}

    def recheck(self, store):
        """A rule gets another check, at once or as a proposal."""
        if (entry := self.pick(store)) and entry.checks:
            store.edit(entry.id, propose=self.random.random() < 0.5, **self.ban())
            self.edited.add(entry.id)

    def check_rules(self, machine):
        """An agent is stopped by the checks of the entries that are served, and by no others."""
        with self.open(machine) as store:
            held = {check["forbid"] for entry in store.list() for check in entry.checks}
        words = self.random.sample(self.banned, min(len(self.banned), _TRIED_WORDS))
        with self.open(machine, "agent") as store:
            for word in [*sorted(held)[-_TRIED_WORDS:], *words]:
                conversation = Conversation(store, f"test:{next(self.numbers)}", client="test")
                answer = conversation.before_tool(written={"app.py": f"{word}()\n"})
                assert (answer.decision == "deny") == (word in held), f"{word} on {machine}"
                self.tally["edits stopped" if word in held else "edits let through"] += 1

    def contest(self, machine):
        """Every machine gets one proposal, may revise it, and decides on it before it syncs."""
        with self.open(machine, "agent") as store:
            id_ = self.propose_rules(store)
        for other in (machine, *self.machines):
            with self.open(other) as store:
                self.sync(store)
        for other in self.machines:
            with Store.open(other, actor=f"agent:{machine.name}", project="global") as agent:
                [proposal] = [p for p in pending_proposals(View(agent)) if p.id == id_]
                if self.random.random() < 0.5:
                    self.edit(agent, self.random.choice(proposal.revisions).new)
            with self.open(other) as store:
                self.adopt(store)
                self.decide_on(store, find_proposal(View(store), id_))

    def consolidate(self, store):
        """Give an entry a twin that every machine gets, and let each merge the two its own way."""
        entry = self.pick(store)
        if not entry or entry.kind != "note":
            return
        twin = store.add(entry.title + ".", entry.body).id
        self.doubted |= {entry.id, twin}
        self.edited |= {entry.id, twin}
        self.sync(store)
        for machine in self.random.sample(self.machines, 2):
            with self.open(machine) as other:
                self.sync(other)
                if kept := View(other).get(self.random.choice((entry.id, twin))):
                    other.seen(kept.id)
                for merge in consolidate(other, limit=1).merges if not View(other).unsigned else ():
                    merged = {one.id for one in (merge.kept, *merge.others)}
                    self.doubted |= merged
                    self.edited |= merged
                    self.tally["merges proposed"] += 1
                    self.decide_on(other, find_proposal(View(other), merge.proposal))

    def rebase(self, machine):
        with self.open(machine) as store, store.writing():
            pass  # A killed sync may have left git's index locked.
        if self.purge_began > self.last_synced[machine]:
            return  # Plain git would replay the purged text, and could then push it.
        if try_git(machine, "pull", "--quiet", "--rebase", "--no-verify").returncode:
            try_git(machine, "rebase", "--abort")
        else:
            self.tally["rebases finished"] += 1
            with self.open(machine) as store:
                self.fix_copies(store)

    def fix_copies(self, store):
        """Plain git may bring a moved entry back as a second file. A person then runs the fix."""
        if len(View(store).problems()) > len(View(store).unsigned):
            before = {entry.id for entry in store.list()}
            for problem in fix(store).fixed:
                if problem.fault == "broken_link":  # Only a forgotten entry may be gone.
                    target = re.search(r"names (\w+)", problem.message)[1]
                    assert View(store).has_file(forgotten_path(target)), problem
                    continue
                assert problem.fault == "duplicate_id", problem
                # The copy gets a new id, and may take the sightings with it.
                copies = {entry.id for entry in store.list()} - before
                self.doubted |= {id_in_name(problem.path), *copies}
                self.tally["copies fixed"] += 1

    def revise(self, store):
        view = View(store)
        own = [p for p in pending_proposals(view) if p.record.author == store.actor.name]
        new = [r.new for p in own for r in p.revisions if not r.old and not view.get(r.new.id)]
        if len(new) == 1:
            with suppress(Outdated):  # It conflicts with main, and must be proposed anew.
                self.edit(store, new[0])

    def decide(self, store):
        view = View(store)
        if view.unsigned:
            self.adopt(store)
            return
        waiting = sorted(pending_proposals(view), key=lambda proposal: proposal.record.title)
        if waiting:
            self.decide_on(store, self.random.choice(waiting[:3]))
        # People catch up on a long inbox, which would otherwise grow for ever.
        for proposal in waiting[_LONGEST_INBOX:]:
            # A squash may have taken in another proposal's text, and so decided that too.
            if proposal.id in [one.id for one in pending_proposals(View(store))]:
                self.decide_on(store, proposal)

    def decide_on(self, store, proposal):
        if View(store).unsigned:  # That must be adopted first.
            return
        revisions = proposal.revisions
        is_divisible = len(revisions) > 1 and not any(r.entry.supersedes for r in revisions)
        if is_divisible and self.random.random() < 0.5:
            revisions = [self.random.choice(revisions)]
        only = [revisions[0].entry.id] if len(revisions) < len(proposal.revisions) else []
        way = self.random.choices(("approve", "edit", "git", "reject"), (4, 1, 2, 3))[0]
        before = View(store).commit
        try:
            if way == "git":
                self.merge_with_git(store, proposal)
            elif way != "reject":
                self.approve(store, proposal, only, edits=way == "edit")
        except Refused:
            self.tally["approvals refused"] += 1
            return
        except (ProposalConflict, Outdated, InvalidInput):
            way = "reject"
        if way != "reject":
            changes = changes_between(store.git, before, View(store).commit)
            self.given_up |= self.difference(changes, "old", "new")
            # A conflict over a forgotten entry asks whether it should return, and this says yes.
            if proposal.record.author == SYNC_AUTHOR:
                unmarked = {change.path for change in changes if change.new is None}
                asked = (revision.entry.id for revision in revisions)
                self.edited |= {id_ for id_ in asked if forgotten_path(id_) in unmarked}
            return
        reject(store, proposal.id, "not wanted", only=only)
        # What stays archived is out of reads, so to turn down its return is to give it up.
        olds = [old.text.encode() for old, _ in revisions if old and not old.archived]
        self.given_up |= words_in(*(r.new.text.encode() for r in revisions if r.new)) - words_in(
            *olds
        )
        self.doubted |= {r.entry.id for r in revisions if not r.old or r.old.archived}

    def approve(self, store, proposal, only, *, edits):
        changes = split_changes(preview(store, proposal.id).changes, only)[0]
        entries = [c for c in changes if c.new and c.path.startswith("memory/")]
        if not edits or not entries or b"archived" in entries[0].new:
            return approve(store, proposal.id, only=only)
        line = self.line()
        text = f"{entries[0].new.decode()}\n{line}\n"
        written = approve(store, proposal.id, only=only, edits={entries[0].path: text})
        self.written |= words_in(line.encode())
        self.edited |= {entry.id for entry in written.entries}
        return written

    def merge_with_git(self, store, proposal):
        """Merge or squash a branch, perhaps with a note of one's own, and perhaps push at once."""
        with store.writing():
            pass
        style = self.random.choice(("--no-ff", "--squash"))
        if try_git(store.path, "merge", "--no-verify", style, proposal.branch).returncode:
            git(store.path, "reset", "--quiet", "--hard")
            raise Outdated("git cannot merge it")
        if style == "--squash":
            name = next(self.numbers)
            note = store.path / f"memory/by-hand-{name}.md"
            note.parent.mkdir(exist_ok=True)
            header = f"id: hand{name}\nproject: global\ntitle: Entry {name:06}"
            note.write_text(f"---\n{header}\n---\n\n{self.body()}\n")
            git(store.path, "add", note)
            git(store.path, "commit", "--quiet", "--no-verify", "-m", "Squashed")
        self.tally["merged with git"] += 1
        self.fix_copies(store)
        # Whoever merges an entry by hand, though it is marked as forgotten, wants it back.
        merged = (revision.entry.id for revision in proposal.revisions if revision.new)
        self.edited |= {id_ for id_ in merged if View(store).has_file(forgotten_path(id_))}
        if self.random.random() < 0.5:
            try_git(store.path, "push", "--quiet", "origin", "main")

    def adopt(self, store):
        """Sign for what a merge made of two signed changes, which only an approver can."""
        with suppress(Refused):
            # One at a time: where no commit is to blame, the tip is, and each adoption moves that.
            done = []
            while waiting := list_unsigned(store):
                assert waiting[0].changes not in done, "an adoption changed nothing"
                done.append(waiting[0].changes)
                try:
                    adopt(store, waiting[0].id)
                except InvalidInput:  # Plain git has merged a second copy of a moved entry.
                    revert(store, waiting[0].id)
                    self.given_up |= self.difference(waiting[0].changes, "new", "old")
                self.tally["merges adopted"] += 1

    def difference(self, changes, one, other):
        sides = [words_in(*(getattr(change, side) for change in changes)) for side in (one, other)]
        return sides[0] - sides[1]

    def sync(self, store):
        try:
            report = sync_store(store)
        except PurgeWaiting:
            applied = self.follow(store)
            assert not applied.left, applied.left
            self.tally["commits carried over a purge"] += applied.carried
            report = sync_store(store)
        self.last_synced[store.path] = self.purge_began
        assert len(report.problems) <= len(View(store).unsigned), report.problems
        self.tally["found by the audit"] += sum("left out" in c.reason for c in report.conflicts)
        self.tally["conflicts"] += len(report.conflicts)
        self.tally["decisions overruled"] += sum("but first" in text for text in report.notices)

    def follow(self, store):
        try:
            return apply_purge(store)
        except PurgedTextNeeded:
            self.tally["asked what was purged"] += 1
            return apply_purge(store, texts=[*self.purged, *self.customers[:-1]])

    def race(self, machine):
        """Another machine syncs between this one's fetch and its push."""
        rivals = [self.random.choice([other for other in self.machines if other != machine])]

        def step(event, args):
            if event == "subprocess.Popen" and "push" in args[1] and rivals:
                with self.open(rivals.pop()) as rival:
                    self.sync(rival)

        assert self.in_child(machine, self.sync, step) == 0

    def kill(self, machine):
        """A sync dies before some step that runs git or changes a file."""
        is_behind = self.purge_began > self.last_synced[machine]
        died = self.dies(machine, self.sync, 150 if is_behind else 50)
        self.tally["died behind a purge" if is_behind else "died in mid-sync"] += died

    def purge(self, machine, *, dies=None):
        """Purge the customers so far. Those of a purge that was killed are in the next one too."""
        machine = machine if machine in self.may_purge else self.may_purge[0]
        names = self.customers[:]
        with self.open(machine) as store:
            self.sync(store)
            self.adopt(store)
            # Only now, or that sync would be told that these names were purged already.
            self.customers.append(f"Customer {len(self.purged) + len(names):03}")
            if self.random.random() < 0.5:
                self.edit(store)
            # Without `refuse`, a name that only another clone has yet would leave no notice.
            # With it, the others find the name by its hash, and have no need to compare.
            places = purge_texts(store, names[-1:], dry_run=True).places
            refuse = len(names) > 1 or not places or self.purge_began % 4 == 3
        self.purge_began += 1
        self.tally["purges without a hash"] += not refuse

        def work(store):
            done = purge_texts(store, names, refuse=refuse)
            assert not done.left, done.left

        if self.random.random() < 0.5 if dies is None else dies:
            self.tally["died in mid-purge"] += self.dies(machine, work, 200)
            for _ in range(len(names) + 1):
                ids.new_id()  # The child took these from the seed.
            return
        with self.open(machine) as store:
            work(store)
        self.purged += names
        del self.customers[:-1]

    def dies(self, machine, work, most_steps):
        steps, last = count(), self.random.randrange(most_steps)

        def step(event, _):
            if event in _STEPS and next(steps) == last:
                os.kill(os.getpid(), signal.SIGKILL)

        status = self.in_child(machine, work, step)
        assert status in (0, -signal.SIGKILL)
        return status != 0

    def in_child(self, machine, work, step):
        if pid := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        try:
            sys.addaudithook(step)
            with self.open(machine) as store:
                work(store)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)

    def settle(self):
        """Sync all round twice. One approver adopts in between, and that must do for all."""
        for turn, machine in enumerate(self.machines * 2):
            with self.open(machine) as store:
                if turn == len(self.machines):
                    self.sync(store)
                    self.adopt(store)
                self.sync(store)

    def check(self):
        heads = {git(f, "for-each-ref", "refs/heads") for f in (self.remote, *self.machines)}
        assert len(heads) == 1, "the machines differ"
        for machine in self.machines:
            assert git(machine, "status", "--porcelain") == ""
            assert git(machine, "fsck", "--no-dangling", "--connectivity-only") == ""
            with self.open(machine) as store:
                assert View(store).problems() == []
            self.check_rules(machine)
        self.check_purged()
        with self.open(self.machines[-1]) as store:
            view = View(store)
            entries = {entry.id: entry for entry in store.list()}
            waiting = pending_proposals(view)
            records = [record for record in view.select(PROPOSAL_RECORDS) if record.approved_by]
        assert len(waiting) == heads.pop().count("/proposal/"), "a decided branch is left"
        texts = [entry.text.encode() for entry in entries.values()]
        texts += [change.new or b"" for proposal in waiting for change in proposal.changes]
        assert not any(b"<<<<<<<" in text for text in texts)
        lost = self.written - self.given_up - words_in(*texts)
        assert not lost, f"lost: {sorted(lost)}"
        assert self.added - self.doubted <= entries.keys(), "an entry is missing"
        assert not (self.forgotten - self.edited) & entries.keys(), "a forgotten entry is back"
        approved = {id_ for record in records for id_ in record.texts("entries")}
        assert not (self.offered - approved) & entries.keys(), "a rule is served without approval"
        # What one machine removed or rejected takes the sightings made there with it.
        for id_ in entries.keys() - self.doubted:
            assert entries[id_].frequency == 1 + self.sightings[id_], f"the count of {id_} is off"
        self.tally["entries at the end"] = len(entries)
        self.tally["lines followed"] = len(self.written)

    def check_purged(self):
        """No clone has a purged name in any object or file, nor has the remote's history."""
        if not self.purged:
            return
        names = re.compile("|".join(self.purged).replace(" ", ".?").encode(), re.IGNORECASE)
        fresh = self.remote.with_name("fresh")
        git(self.remote, "clone", "--quiet", "--mirror", "--no-local", ".", fresh)
        for folder in (fresh, *self.machines):
            every = ["git", "-C", folder, "cat-file", "--batch-all-objects", "--batch"]
            assert not names.search(subprocess.check_output(every)), f"{folder} has a purged name"
            for path in folder.rglob("*"):
                with suppress(IsADirectoryError, FileNotFoundError):  # A repack may be running.
                    assert not names.search(bytes(path) + path.read_bytes()), f"{path} is unclean"
        shutil.rmtree(fresh)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--operations", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--signed", action="store_true", help="with approvers, and some keyless")
    parser.add_argument("--contested", action="store_true", help="more decisions, fewer syncs")
    parser.add_argument("--folder", type=Path, help="an empty folder to leave the machines in")
    given = parser.parse_args()
    start = time.monotonic()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, seeded_ids(given.seed):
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
