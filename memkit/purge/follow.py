"""Moving a clone onto purged history, with its unsent work, and cleaning it.

1. Copy the unsent commits onto the new history, without the text. No ref names the copies yet.
2. Note that a purge is under way, and scrub local state and unsaved edits.
3. Move all refs in one step.
4. Delete the indexes and the old objects, and note that it is done.

After a crash before step 3 it all runs again, and after that only step 4 has work left.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from memkit.git.log import read_commits
from memkit.git.objects import diff_trees, read_deltas
from memkit.git.refs import is_ancestor
from memkit.git.runner import Git, as_text
from memkit.git.signing import signed_commits
from memkit.model.entry_text import try_entry
from memkit.model.guards.phrases import Fingerprint, Phrase
from memkit.model.ids import mark_of
from memkit.model.layout import MAIN, PROPOSAL_REFS
from memkit.model.text import counted
from memkit.purge.places import Place, places_left
from memkit.read.handle import require_person
from memkit.read.proposal_branches import decided_commits
from memkit.repo.local_state import PURGE
from memkit.rewrite import machine
from memkit.rewrite.history import REPLACES, History, rewrite
from memkit.rewrite.scrub import Scrubber, readings
from memkit.rewrite.switch import commit_refs, finish, refuse_unready, switch_refs
from memkit.store import Store
from memkit.sync.purges import PurgeNotice, notice_commit, unapplied
from memkit.sync.remote import SYNCED, RemoteState, Tips
from memkit.write.background import syncing

_MIRRORS = ("refs/remotes/", "refs/memkit/")


class Applied(NamedTuple):
    """`carried` counts the unsent commits. `left` is where a search still finds the text."""

    carried: int = 0
    left: Sequence[Place] = ()

    def to_json(self) -> dict[str, Any]:
        return {"carried": self.carried, "left": [place.to_json() for place in self.left]}


def apply_purge(store: Store, *, remote: str | None = None, prompts: bool = False) -> Applied:
    """Apply here a purge that was made on another clone, or finish one that was cut short.

    Call it when `sync_store` raises `PurgeWaiting`, and sync again afterwards. It is for people.
    """
    require_person(store, "apply a purge", "sync")
    with syncing(store):
        remote_state = RemoteState(store, remote, prompts=prompts)
        try:
            there = remote_state.fetch_unchecked()
            notices = unapplied(store, there.main, remote_state.last.main) if there.main else {}
            if not there.main or not notices:
                finish(store, ())
                return Applied()
            notice = notice_commit(store, there.main, notices, remote_state.remote.shown)
            return follow(store, there, notice.id, notices)
        finally:
            remote_state.close()


def follow(
    store: Store,
    there: Tips,
    notice: str,
    notices: Mapping[str, PurgeNotice],
    phrases: Sequence[Phrase] | None = None,
) -> Applied:
    """`there` is the new history, and `notice` its last purge. The purging clone has `phrases`."""
    git = store.git
    with store.writing() as snapshot:
        refuse_unready(store)
        refs = commit_refs(git)
        own = {ref: tip for ref, tip in refs.items() if _is_own(ref)}
        history = History(git, set(own.values()))
        new = _copies_in(git, there)
        known = {id_: copy for id_ in history.commits if (copy := new.get(mark_of(id_)))}
        scrubber = Scrubber(phrases or recover(store, history, known, notices.values()))
        signed = set(signed_commits(git, *own.values())) - known.keys()
        copies = rewrite(history, scrubber, known, signed if snapshot.is_signed else ())
        main = copies[snapshot.commit]
        if phrases and is_ancestor(git, main, notice):
            main = notice
        wanted = _carried_refs(git, scrubber, own, copies, there) | {MAIN: main}
        kept = set(new.values())
        wanted |= {ref: tip for ref, tip in refs.items() if ref not in own and tip in kept}

        texts = " ".join(str(phrase.fingerprint) for phrase in scrubber.phrases)
        under_way = {"main": main, "texts": texts}
        under_way |= {"notice": notice} if snapshot.is_signed else {}
        store.local.write(PURGE, store.local.read(PURGE) | under_way)
        machine.scrub_local_state(store, scrubber, copies)
        switch_refs(store, scrubber, wanted)
        finish(store, notices)
        if lost := sum(copies[id_] != id_ for id_ in signed) * snapshot.is_signed:
            store.note(
                "waiting",
                f"{counted(lost, 'unsent commit')} lost a signature",
                "an approver signs again with: memkit review",
            )
        left = places_left(store, scrubber) if scrubber.phrases else []
    return Applied(len(history.commits) - len(known), left)


def _is_own(ref: str) -> bool:
    """Whether a ref is carried over. A copy of a remote's ref is fetched again instead."""
    return ref.startswith(SYNCED) or not ref.startswith(_MIRRORS)


def _copies_in(git: Git, there: Tips) -> dict[str, str]:
    """The commits of the new history, by their own marks and those of all that they replace."""
    commits = read_commits(git, *there.commits)
    # History that came back and was purged again has two copies, and the elder is on `main`.
    commits.sort(key=lambda commit: len(commit.message.values(REPLACES)))
    replaced = {mark: c.id for c in commits for mark in c.message.values(REPLACES)}
    return {mark_of(commit.id): commit.id for commit in commits} | replaced


def recover(
    store: Store, history: History, known: Mapping[str, str], notices: Iterable[PurgeNotice]
) -> list[Phrase]:
    """The purged texts that this clone holds, found by their fingerprints."""
    wanted = [one for n in notices for one in map(Fingerprint.parse, n.texts) if one]
    found: list[Phrase] = []
    for text in _texts(store, history, known) if wanted else ():
        found += filter(None, (fingerprint.phrase_in(text) for fingerprint in wanted))
        if not (wanted := [one for one in wanted if one not in (p.fingerprint for p in found)]):
            break
    return found


def _texts(store: Store, history: History, known: Mapping[str, str]) -> Iterator[str]:
    """All text that the clone has and the new history lacks, the likeliest first."""
    ids = [id_ for id_ in history.commits if known.get(id_) != id_]
    for id_ in ids:
        commit = history.commits[id_]
        paths = (as_text(change.filename) for change in commit.file_changes)
        subject = as_text(commit.message).partition("\nMemkit-Op: ")[0]
        yield "\n".join([subject, history.people(id_), *paths])
    # Listed first, so that git's reader has ended when the caller stops early.
    for start in range(0, len(ids), 200):
        for _, _, data in list(history.files(ids[start : start + 200])):
            yield from readings(data)
    yield store.git.text("for-each-ref", "--format=%(refname)")
    unsaved = [store.path / path for path in machine.unsaved_files(store)]
    for file in (*unsaved, *machine.files_under(store.local.folder)):
        if not machine.is_cache(file):
            yield file.relative_to(store.path).as_posix()
            yield from readings(machine.content(file))


def _carried_refs(
    git: Git, scrubber: Scrubber, own: Mapping[str, str], copies: Mapping[str, str], there: Tips
) -> dict[str, str]:
    """The refs under their clean names. A decided branch goes: its record names the old commit."""
    records = read_deltas(git, diff_trees(git, None, str(there.main), ["proposals"]))
    decided = decided_commits(filter(None, (try_entry(c.path, c.new) for c in records)))
    scrubber.keep_apart(own)
    return {
        scrubber.name(ref): copies[tip]
        for ref, tip in own.items()
        if not (ref.startswith(PROPOSAL_REFS) and tip in decided)
    }
