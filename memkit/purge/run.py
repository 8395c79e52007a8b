"""`purge`: find a text, rewrite history without it, push that, and clean this clone."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from memkit.branches.proposals import branch_tips
from memkit.git.commits import build_commit
from memkit.git.refs import RefMove, commits_in
from memkit.git.remotes import Declined, Raced, RemoteError
from memkit.git.signing import signed_commits
from memkit.model.commit_message import Message, standard_trailers
from memkit.model.errors import StateError
from memkit.model.guards.phrases import Phrase
from memkit.model.ids import mark_of, new_id
from memkit.model.json_form import json_fields
from memkit.model.layout import MAIN
from memkit.model.text import counted, some_of
from memkit.purge.follow import follow
from memkit.purge.places import (
    Place,
    places_in_history,
    places_in_objects,
    places_in_teams,
    places_on_machine,
)
from memkit.purge.recover import copies_of, fingerprints, marks_in, recover
from memkit.purge.texts import phrases_for
from memkit.rewrite.history import CommitGraph, rewrite
from memkit.rewrite.scrub import Scrubber
from memkit.rewrite.switch import commit_refs, finish, refuse_unready
from memkit.store import Store
from memkit.sync.purges import (
    PURGE_NOTICES,
    PurgedHistory,
    PurgeNotice,
    holds_purged,
    is_unfinished,
    read_notices,
)
from memkit.sync.remote import RemoteState, Tips, configured_url
from memkit.sync.run import receive_only, sync_store
from memkit.sync.secrets import find_leaks, outgoing_commits, refusal
from memkit.view import View
from memkit.view.handle import require_person
from memkit.write.background import syncing
from memkit.write.secret_guard import REFUSED_TEXTS
from memkit.write.signature import NO_KEY, CannotSign, lacks_key, sign_as_approver

OUT_OF_REACH = (
    "the host's caches and pull requests, and its old objects until it collects garbage",
    "backups, exports and published copies",
    "agents' transcripts",
    "clones that do not sync again",
)
_ROUNDS = 3


class Purge(NamedTuple):
    """What a purge found and did.

    `places` held the text, and `left` still do. `commit` is the notice, if history changed.
    `elsewhere` is what holds or may hold the text and is not rewritten, such as a team source.
    `words` are the distinct words that change, and `near` those that have its letters and stay.
    """

    places: Sequence[Place]
    elsewhere: Sequence[Place] = ()
    placeholders: Sequence[str] = ()
    remote: str | None = None
    commit: str | None = None
    rewritten: int = 0
    left: Sequence[Place] = ()
    words: Sequence[str] = ()
    near: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        return json_fields(self, out_of_reach=OUT_OF_REACH)


def purge_texts(
    store: Store,
    texts: Iterable[str],
    *,
    refuse: bool = False,
    dry_run: bool = False,
    prompts: bool = False,
) -> Purge:
    """Remove texts from all history, here and on the remote. It is for people, and is for good.

    `dry_run` only finds them. With `refuse`, later writes that hold one are refused.
    """
    require_person(store, "purge a text", "purge")
    phrases = phrases_for(texts)
    with syncing(store):
        _refuse_unfit(store)
        for _ in range(_ROUNDS - 1):
            try:
                return _attempt(store, phrases, refuse, dry_run, prompts)
            except (Raced, PurgedHistory):
                continue
        return _attempt(store, phrases, refuse, dry_run, prompts)


def _as_before(store: Store, there: Tips, phrases: list[Phrase]) -> list[Phrase]:
    """A text that is refused, or that an interrupted purge began on, keeps its placeholder."""
    earlier = fingerprints(store, filter(None, [store.repository.main(), there.main]))

    def kept(phrase: Phrase) -> Phrase:
        same = (one for one in earlier if sum(one.lengths) == len(phrase.letters))
        salt = next((one.salt for one in same if one.phrase_in(phrase.letters)), None)
        return Phrase(phrase.letters, phrase.fingerprint.lengths, salt) if salt else phrase

    return list(map(kept, phrases))


def _refuse_unfit(store: Store) -> None:
    with store.writing() as view:
        refuse_unready(store)
    if view.unsigned:  # The notice would vouch for them.
        raise StateError(
            "a purge must wait until the unsigned changes are adopted or reverted",
            hint="an approver decides with: memkit review",
        )
    if lacks_key(view):
        raise CannotSign(f"this store has approvers, so for a purge {NO_KEY}")


def _attempt(
    store: Store, phrases: list[Phrase], refuse: bool, dry_run: bool, prompts: bool
) -> Purge:
    has_remote = configured_url(store.git)
    state = RemoteState(store, prompts=prompts, purging=True) if has_remote else None
    there = state.fetch() if state else Tips(None, {})
    history = CommitGraph(store.git, set(commit_refs(store.git).values()))
    scrubber = Scrubber(_with_returned(store, history, _as_before(store, there, phrases)))
    found = _survey(store, history, scrubber, state)
    if dry_run:
        return found
    if not (found.places or refuse):
        if is_unfinished(store):
            finish(store, ())
        return found
    # With no remote to merge a later write through, none may come in between.
    with nullcontext() if state else store.writing():
        if state:
            here = receive_only(state, there)
            _refuse_unfit(store)
        else:
            here = Tips(store.repository.main(), branch_tips(View(store)))
        new, notice, rewritten = _rewritten(store, scrubber, here, there, refuse)
        if state:
            _push(state, there, new)
        left = follow(store, new, str(new.main), notice, scrubber).left
    if state:
        try:
            sync_store(store, prompts=prompts)
        except PurgedHistory:
            raise  # A new branch slipped in, which no lease covers. The next round takes it.
        except RemoteError as error:
            store.note("caution", f"the purge is done, but the sync after it failed: {error}")
    return found._replace(commit=new.main, rewritten=rewritten, left=left)


def _with_returned(store: Store, history: CommitGraph, phrases: list[Phrase]) -> list[Phrase]:
    """The texts to purge, and those of earlier purges whose history has been pushed back."""
    main = store.repository.main()
    notices = read_notices(store.git, main).values()
    returned = [notice for notice in notices if holds_purged(store.git, [notice], "--all")]
    if not returned:
        return phrases
    known = copies_of(history, marks_in(store.git, [main]))
    earlier = {one.letters: one for one in recover(store, history, known, returned, main).phrases}
    # A text that is given again is read as given, and only its placeholder is kept.
    for phrase in phrases:
        same = earlier.get(phrase.letters)
        earlier[phrase.letters] = phrase.replaced_by(same.placeholder) if same else phrase
    return list(earlier.values())


def _survey(
    store: Store, history: CommitGraph, scrubber: Scrubber, state: RemoteState | None
) -> Purge:
    in_history = list(places_in_history(history, scrubber, store.repository.main()))
    # A rejected proposal lies in no history, but still among the objects.
    found = [*(in_history or places_in_objects(store.git, scrubber))]
    found += places_on_machine(store, scrubber)
    places = {(place.kind, place.name): place for place in found}
    others = state.remote.heads() if state else {}
    elsewhere = [
        Place("other branch of the remote", ref.removeprefix("refs/heads/"))
        for ref in others
        if not re.fullmatch(r"refs/heads/(main|proposal/.*)", ref)
    ]
    elsewhere += places_in_teams(store, scrubber)
    placeholders = [phrase.placeholder for phrase in scrubber.phrases]
    words, near = scrubber.studied_words()
    remote = state.remote.shown if state else None
    return Purge(list(places.values()), elsewhere, placeholders, remote, words=words, near=near)


def _rewritten(
    store: Store, scrubber: Scrubber, here: Tips, there: Tips, refuse: bool
) -> tuple[Tips, dict[str, PurgeNotice], int]:
    """The new history, which ends in its notice; that notice; and how many commits changed."""
    git, view = store.git, View(store)
    history = CommitGraph(git, set(here.commits))
    # With no signature left before it, the notice is where every clone's trust starts.
    signed = set(signed_commits(git, *here.commits)) if view.is_signed else set()
    copies = rewrite(history, scrubber, {}, signed)
    changed = {id_ for id_, copy in copies.items() if copy != id_}
    if configured_url(git):
        _refuse_leaks(store, history, here, there, copies)
    first = [id_ for id_ in changed if changed.isdisjoint(history.parents(id_))]
    placeholders = [phrase.placeholder for phrase in scrubber.phrases]
    path, notice = PURGE_NOTICES + new_id(), PurgeNotice(placeholders, sorted(map(mark_of, first)))
    files = {path: notice.render()}
    files |= {f"{REFUSED_TEXTS}{one.fingerprint}": b"" for one in scrubber.phrases if refuse}
    trailers = standard_trailers("purge", (), scrubber.text(store.actor.name), None)
    subject = f"Purge {counted(len(placeholders), 'text')}, now {some_of(placeholders)}"
    message = Message(subject, None, trailers)
    main = build_commit(git, store.identity, message.render(), files, [copies[str(here.main)]])
    if view.is_signed:
        main = sign_as_approver(view, main, ())
    refs = {f"refs/heads/{name}": copies[tip] for name, tip in here.branches.items()}
    scrubber.keep_apart(refs)
    branches = {scrubber.name(ref).removeprefix("refs/heads/"): tip for ref, tip in refs.items()}
    return Tips(main, branches), {path: notice}, len(changed)


def _refuse_leaks(
    store: Store, history: CommitGraph, here: Tips, there: Tips, copies: Mapping[str, str]
) -> None:
    """A purge sends the unsent commits too, so they pass the guard as in any sync."""
    unsent = commits_in(store.git, *here.commits, *(f"^{tip}" for tip in there.commits))
    sent = {copies[parent] for id_ in unsent for parent in history.parents(id_)}
    sent -= {copies[id_] for id_ in unsent}
    tips = [copies[id_] for id_ in here.commits if id_ in unsent]
    if leaks := find_leaks(store.git, outgoing_commits(store.git, tips, list(sent))):
        error = refusal(store, leaks)
        error.hint = "name that text in the purge too"
        raise error


def _push(state: RemoteState, there: Tips, new: Tips) -> None:
    names = sorted({*there.branches, *new.branches})
    moves = [RefMove(MAIN, there.main, new.main)]
    moves += (RefMove(f"refs/heads/{n}", there.branches.get(n), new.branches.get(n)) for n in names)
    try:
        state.remote.push([move for move in moves if move.old != move.new], rewrite=True)
    except RemoteError as error:
        # Under a lease, a race is "stale info", so this one is the remote's own rule.
        if isinstance(error, Declined) or "non-fast-forward" in error.message:
            cause = error.message if isinstance(error, Declined) else "it denies non-fast-forwards"
            raise Declined(
                f"nothing was purged, since the remote keeps its history: {cause}",
                hint="let your account force-push to main and proposal/*, and purge again",
            ) from None
        error.hint = "run: memkit sync, which finishes the purge if it arrived; else purge again"
        raise
