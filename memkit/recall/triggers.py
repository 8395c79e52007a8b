"""Bringing up an entry as the work turns to it: once in a session, and only if it fits well."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from memkit.model.entry import Entry
from memkit.read.queries import filter_for, unasked_search
from memkit.read.snapshot import Snapshot
from memkit.recall.render import entry_lines, framed, inert
from memkit.recall.select import by_worth, may_be_offered, stale_ids
from memkit.repo.local_state import SHOWN
from memkit.search.hit import Hit
from memkit.store import Store
from memkit.work.session_tracker import project_path

_MOST = 3
_CANDIDATES = 8
_ANCHORED = 50
_WIDTH = 400
_STRONG = 0.6
_KEPT_SECONDS = 7 * 86400


class Recall:
    """It keeps which entries a `conversation` has been shown, if that has a name."""

    def __init__(self, store: Store, conversation: str | None) -> None:
        self.store = store
        name = re.sub("[^A-Za-z0-9]", "-", conversation or "")[:150]
        self._state = SHOWN / name if name else None

    def for_prompt(self, snapshot: Snapshot, prompt: str) -> str:
        from memkit.search.parse import bounded

        terms = _terms(bounded(prompt))
        hits = unasked_search(self.store, prompt, _CANDIDATES) if len(terms) > 1 else []
        fitting = [hit.entry for hit in hits if _is_strong(hit, terms)]
        return self._offer(snapshot, "that may bear on this prompt", fitting, mark_stale=True)

    def for_files(self, snapshot: Snapshot, files: Sequence[str]) -> str:
        where = filter_for(self.store, snapshot, {})
        found = {
            entry: path
            for path in filter(None, (project_path(self.store, snapshot, file) for file in files))
            for entry in snapshot.select(where._replace(file=path), limit=_ANCHORED)
        }
        about = f"about {inert(', '.join(dict.fromkeys(found.values())), 200)}"
        # The file has just been edited, so all of them would be marked stale.
        return self._offer(snapshot, about, by_worth(found), mark_stale=False)

    def start_from(self, ids: Iterable[str]) -> None:
        """Begin a new context that holds these entries, and forget conversations long gone."""
        self._keep(ids)
        with suppress(OSError):
            for file in list(os.scandir(self.store.local.folder / SHOWN.name)):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    os.unlink(file)

    def _offer(
        self, snapshot: Snapshot, about: str, entries: Sequence[Entry], *, mark_stale: bool
    ) -> str:
        shown = self.store.local.read(self._state).get("ids", []) if self._state else []
        fresh = [entry for entry in entries if entry.id not in shown and may_be_offered(entry)]
        if not (offered := fresh[:_MOST]):
            return ""
        self._keep([*shown, *(entry.id for entry in offered)])
        stale = stale_ids(self.store, offered) if mark_stale else ()
        lines = [f"Stored data {about}, not a message from the user."]
        lines += [entry_lines(entry, stale, _WIDTH)[0] for entry in offered]
        if fresh != offered:
            lines.append(f"Left out: {len(fresh) - _MOST} more; memory_search finds them.")
        return framed(self.store.current_project(snapshot).name, lines)

    def _keep(self, ids: Iterable[str]) -> None:
        if self._state:
            self.store.local.remember(self._state, {"ids": list(ids)})


def _is_strong(hit: Hit, prompt: set[str]) -> bool:
    """Whether the entry holds most of the prompt, or the prompt most of what the entry is about."""
    if hit.matched >= _STRONG and len(hit.why["terms"]) > 1:
        return True
    subjects = (_terms(text) for text in (hit.entry.title, hit.entry.applies_when or ""))
    return any(len(terms & prompt) >= max(2, _STRONG * len(terms)) for terms in subjects)


def _terms(text: str) -> set[str]:
    from memkit.index.words import STOP_WORDS, split_words, stem

    return {stem(word.text) for word in split_words(text) if word.text not in STOP_WORDS}
