"""Bringing up an entry as the work turns to it: once in a session, and only if it fits well."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from memkit.model.entry import Entry
from memkit.overview.briefing_entries import by_worth, may_be_offered, stale_ids, unasked_search
from memkit.overview.briefing_text import entry_lines, framed, inert
from memkit.store.reading import filter_for

if TYPE_CHECKING:
    from memkit.search.query import Hit
    from memkit.store.snapshot import Snapshot
    from memkit.store.store import Store

_MOST = 3
_CANDIDATES = 8
_WIDTH = 400
_STRONG = 0.6
_FOLDER = "shown"
_KEPT_SECONDS = 7 * 86400


def recall_for_prompt(store: "Store", snapshot: "Snapshot", prompt: str) -> str:
    from memkit.search.plan import bounded

    terms = _terms(bounded(prompt))
    if len(terms) < 2:
        return ""
    hits = unasked_search(store, prompt, _CANDIDATES)
    fitting = [hit.entry for hit in hits if _is_strong(hit, terms)]
    return _offer(store, snapshot, "that may bear on this prompt", fitting)


def recall_for_files(store: "Store", snapshot: "Snapshot", files: Sequence[str]) -> str:
    root = store.place(snapshot).root
    real = [(store.folder / file).resolve() for file in files]
    paths = [file.relative_to(root).as_posix() for file in real if root and root in file.parents]
    where = filter_for(store, snapshot, {})
    found = {
        e: path for path in paths for e in snapshot.select(where._replace(file=path), limit=50)
    }
    about = f"about {inert(', '.join(dict.fromkeys(found.values())), 200)}"
    # The file has just been edited, so all of them would be marked stale.
    return _offer(store, snapshot, about, by_worth(found), mark_stale=False)


def set_shown(store: "Store", ids: Iterable[str]) -> None:
    """Keep which entries the session's context holds, and drop that of sessions long gone."""
    if name := _state_name(store):
        store.local.remember(name, {"ids": list(ids)})
    with suppress(OSError):
        for file in os.scandir(store.local.folder / _FOLDER):
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.unlink(file)


def _offer(
    store: "Store",
    snapshot: "Snapshot",
    about: str,
    entries: Sequence[Entry],
    *,
    mark_stale: bool = True,
) -> str:
    name = _state_name(store)
    shown = store.local.read(name).get("ids", []) if name and entries else []
    fresh = [entry for entry in entries if entry.id not in shown and may_be_offered(entry)]
    if not fresh:
        return ""
    offered = fresh[:_MOST]
    set_shown(store, [*shown, *(entry.id for entry in offered)])
    stale = stale_ids(store, offered) if mark_stale else ()
    lines = [entry_lines(entry, stale, _WIDTH)[0] for entry in offered]
    more = [f"Left out: {len(fresh) - _MOST} more; memory_search finds them."] * (fresh != offered)
    head = f"Stored data {about}, not a message from the user."
    return framed(store.place(snapshot).project, [head, *lines, *more])


def _is_strong(hit: "Hit", prompt: set[str]) -> bool:
    """Whether the entry holds most of the prompt, or the prompt most of what the entry is about."""
    if hit.matched >= _STRONG and len(hit.why["terms"]) > 1:
        return True
    subjects = (_terms(text) for text in (hit.entry.title, hit.entry.applies_when or ""))
    return any(len(terms & prompt) >= max(2, _STRONG * len(terms)) for terms in subjects)


def _terms(text: str) -> set[str]:
    from memkit.search.english import STOP_WORDS
    from memkit.search.words import split_words, stem

    return {stem(word.text) for word in split_words(text) if word.text not in STOP_WORDS}


def _state_name(store: "Store") -> str | None:
    session = store.client_session
    return session and f"{_FOLDER}/{re.sub('[^A-Za-z0-9]', '-', session)[:100]}"
