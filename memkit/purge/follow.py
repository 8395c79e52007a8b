"""Moving a clone onto purged history, with its unsent work, and cleaning it.

1. Copy the unsent commits onto the new history, without the text. No ref names the copies yet.
2. Note that a purge is under way, and scrub local state and unsaved edits.
3. Move all refs in one step.
4. Delete the indexes and the old objects, and note that it is done.

After a crash before step 3 it all runs again, and after that only step 4 has work left.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from memkit.branches.proposals import decided_commits
from memkit.git.objects import diff_trees, read_deltas
from memkit.git.refs import is_ancestor
from memkit.git.runner import Git
from memkit.git.signing import signed_commits
from memkit.model.entry_text import try_entry
from memkit.model.json_form import json_fields
from memkit.model.layout import MAIN, PROPOSAL_REFS
from memkit.model.text import counted, listed, some_of
from memkit.purge.places import Place, places_left
from memkit.purge.recover import (
    copies_of,
    is_parted_otherwise,
    marks_in,
    recover,
    texts_of_commits,
    texts_of_files,
)
from memkit.purge.texts import phrases_for
from memkit.repo.local_state import PURGE
from memkit.rewrite import machine
from memkit.rewrite.history import CommitGraph, rewrite
from memkit.rewrite.scrub import Scrubber
from memkit.rewrite.switch import commit_refs, finish, refuse_unready, switch_refs
from memkit.store import Store
from memkit.sync.purges import PurgeNotice, PurgeWaiting, notice_commit, unapplied
from memkit.sync.remote import SYNCED, RemoteState, Tips
from memkit.view.handle import require_person
from memkit.write.background import syncing

_MIRRORS = ("refs/remotes/", "refs/memkit/")


class Applied(NamedTuple):
    """The result of following another machine's purge.

    `carried` counts the unsent commits. `left` is where a search still finds the text, if this
    clone knew a text to have `searched` for.
    """

    carried: int = 0
    left: Sequence[Place] = ()
    searched: bool = False

    def to_json(self) -> dict[str, Any]:
        return json_fields(self)


class PurgedTextNeeded(PurgeWaiting):
    """This clone has unsent work, and cannot tell what text the `placeholders` replaced."""

    def __init__(self, placeholders: Sequence[str]) -> None:
        super().__init__(
            f"this clone cannot tell what text became {some_of(placeholders)}, "
            "and its unsent work may hold it; nothing changed",
            'sync --purged TEXT, or --purged "" if it was never written here',
        )
        self.placeholders = placeholders


def apply_purge(
    store: Store,
    *,
    texts: Iterable[str] | None = None,
    remote: str | None = None,
    prompts: bool = False,
) -> Applied:
    """Apply here a purge that was made on another clone, or finish one that was cut short.

    Call it when `sync_store` raises `PurgeWaiting`, and sync again afterwards. It is for people.
    If it raises `PurgeWaiting` itself, give the purged `texts`, or `[]` if none was written here.
    """
    require_person(store, "apply a purge", "sync")
    given = None if texts is None else [text for text in listed(texts) if text.strip()]
    with syncing(store):
        remote_state = RemoteState(store, remote, prompts=prompts)
        try:
            there = remote_state.fetch_unchecked()
            notices = unapplied(store, there.main, remote_state.last.main) if there.main else {}
            if not there.main or not notices:
                finish(store, ())
                return Applied()
            notice = notice_commit(store, there.main, notices, remote_state.remote.shown)
            return follow(store, there, notice.id, notices, given=given)
        finally:
            remote_state.close()


def follow(
    store: Store,
    there: Tips,
    notice: str,
    notices: Mapping[str, PurgeNotice],
    scrubber: Scrubber | None = None,
    given: Sequence[str] | None = None,
) -> Applied:
    """`there` is the new history, and `notice` its last purge. The purging clone has `scrubber`."""
    is_purging = scrubber is not None
    git = store.git
    with store.writing() as view:
        refuse_unready(store)
        refs = commit_refs(git)
        own = {ref: tip for ref, tip in refs.items() if _is_own(ref)}
        history = CommitGraph(git, set(own.values()))
        new = marks_in(git, there.commits)
        known = copies_of(history, new)
        scrubber = scrubber or _scrubber(store, history, known, notices, str(there.main), given)
        signed = set(signed_commits(git, *own.values())) - known.keys()
        copies = rewrite(history, scrubber, known, signed if view.is_signed else ())
        main = copies[view.commit]
        if is_purging and is_ancestor(git, main, notice):
            main = notice
        wanted = _carried_refs(git, scrubber, own, copies, there) | {MAIN: main}
        kept = set(new.values())
        wanted |= {ref: tip for ref, tip in refs.items() if ref not in own and tip in kept}

        texts = " ".join(str(phrase.fingerprint) for phrase in scrubber.phrases)
        under_way = {"main": main, "texts": texts}
        under_way |= {"notice": notice} if view.is_signed else {}
        store.local.write(PURGE, store.local.read(PURGE) | under_way)
        machine.scrub_local_state(store, scrubber, copies)
        switch_refs(store, scrubber, wanted)
        finish(store, notices)
        if lost := sum(copies[id_] != id_ for id_ in signed) * view.is_signed:
            store.note(
                "waiting",
                f"{counted(lost, 'unsent commit')} lost a signature",
                "an approver signs again with: memkit review",
            )
        left = places_left(store, scrubber) if scrubber.phrases else []
    return Applied(len(history.commits) - len(known), left, bool(scrubber.phrases))


def _scrubber(
    store: Store,
    history: CommitGraph,
    known: Mapping[str, str],
    notices: Mapping[str, PurgeNotice],
    main: str,
    given: Sequence[str] | None,
) -> Scrubber:
    """What removes the purged texts: those that this clone can find, and those `given`."""
    found, unknown = recover(store, history, known, notices.values(), main)
    unsent = [id_ for id_ in history.commits if id_ not in known]
    unsaved = [store.path / path for path in machine.unsaved_files(store)]
    work = [*texts_of_commits(history, unsent), *texts_of_files(store, unsaved)]
    if given is None:
        doubted = [one.placeholder for one in found if is_parted_otherwise(one, work)]
        if work and (unknown or doubted):
            raise PurgedTextNeeded([*unknown, *doubted])
        if unknown:
            store.note(
                "caution",
                f"this clone's history never held the text that became {some_of(unknown)}, "
                "so its local files were not searched for it",
                "to search them: memkit purge TEXT --dry-run",
            )
    phrases = {phrase.letters: phrase for phrase in found}
    unused = iter(unknown)
    for typed in phrases_for(given) if given else ():
        same = phrases.get(typed.letters)
        placeholder = same.placeholder if same else next(unused, typed.placeholder)
        phrases[typed.letters] = typed.replaced_by(placeholder)
    scrubber = Scrubber(list(phrases.values()))
    rewritten = [id_ for id_, copy in known.items() if copy != id_]
    for text in chain(texts_of_commits(history, rewritten), work) if phrases else ():
        scrubber.study(text)
    return scrubber


def _is_own(ref: str) -> bool:
    """Whether a ref is carried over. A copy of a remote's ref is fetched again instead."""
    return ref.startswith(SYNCED) or not ref.startswith(_MIRRORS)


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
