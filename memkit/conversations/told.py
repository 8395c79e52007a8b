"""What agents were told, as events of the log, and the use counts that come from it."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple, Unpack

from memkit.index.told import BRIEFING, USES, Told, summarised_uses, told_summary
from memkit.model.entry import Entry
from memkit.model.notices import RAISE_LIMIT
from memkit.model.text import counted
from memkit.queries.entries import Scope, checked_limit, listing
from memkit.repo.event_log import CONTEXT, TOLD, Event, EventLog, told_kind
from memkit.view import View
from memkit.view.handle import StoreHandle

_SUMMARISED = 200


class Use(NamedTuple):
    """In how many sessions an entry was put to each use. Shown does not mean that it helped."""

    shown: int = 0
    fetched: int = 0
    enforced: int = 0
    repeated: int = 0
    last: str | None = None

    @property
    def total(self) -> int:
        return self.shown + self.fetched + self.enforced

    def __str__(self) -> str:
        counts = {"shown": self.shown, "fetched": self.fetched, "enforced": self.enforced}
        parts = [f"{how} in {counted(n, 'session')}" for how, n in counts.items() if n]
        return f"{', '.join(parts)}; last on {str(self.last)[:10]}" if parts else "not yet"

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def record_told(log: EventLog, rows: Iterable[Told], session: str, conversation: str) -> None:
    """With no `session` they count for nothing. A store that cannot be written goes without."""
    with suppress(OSError), log.transaction():
        for _, moment, entry, version, how in rows:
            kind = told_kind(how, in_briefing=moment == BRIEFING, is_counted=bool(session))
            log.append(kind, entry, [moment, version], conversation=conversation, session=session)


def context_of(log: EventLog, conversation: str) -> dict[str, str] | None:
    """What a conversation's briefing was made from; None if its context holds none."""
    return (log.get(CONTEXT, conversation) or {}).get("state")


def set_context(
    log: EventLog, conversation: str, state: dict[str, str] | None, *, is_new: bool
) -> None:
    """In a new context, anything may be told again."""
    with suppress(OSError), log.transaction():
        if is_new:
            log.expire()
        after = log.last_row if is_new else _context_start(log, conversation)
        log.put(CONTEXT, conversation, {"after": after, "state": state})


def told_in_context(log: EventLog, conversation: str) -> list[Told]:
    after = _context_start(log, conversation)
    return _as_told(log.events(*TOLD.values(), conversation=conversation, after=after))


def enforced_in(log: EventLog, conversation: str) -> set[str]:
    """The rules that have stopped a call, in any of a conversation's contexts."""
    return {event.subject for event in log.events(TOLD["enforced"], conversation=conversation)}


def use_of(store: StoreHandle, ids: Iterable[str] | None = None) -> dict[str, Use]:
    """By id, the use of these entries on all machines. With no ids, of all that have had any."""
    return uses_in(View(store), ids)


def uses_in(view: View, ids: Iterable[str] | None = None) -> dict[str, Use]:
    wanted = None if ids is None else list(ids)
    among = "? IS NULL" if wanted is None else "subject IN (SELECT value FROM json_each(?))"
    here = view.event_log.query(
        f"""SELECT subject, kind, session, max(time) FROM events
        WHERE kind IN {USES} AND session != '' AND {among} GROUP BY kind, subject, session""",
        None if wanted is None else json.dumps(wanted),
    )
    committed = view.query(lambda db: list(summarised_uses(db, wanted)))
    sessions: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    last: dict[str, str] = {}
    for id_, how, session, time in chain(here, committed):
        sessions[id_].add((how, session))
        last[id_] = max(time, last.get(id_, ""))
    found = dict.fromkeys(wanted or (), Use())
    for id_, pairs in sessions.items():
        shown, fetched, enforced, repeated = (sum(h == how for h, _ in pairs) for how in USES)
        found[id_] = Use(shown, fetched, enforced, repeated, last[id_] or None)
    return found


def listing_by_use(
    store: StoreHandle, *, unused: bool, limit: int, **scope: Unpack[Scope]
) -> tuple[list[Entry], dict[str, Use]]:
    """The most used entries first, or only the `unused` ones; and the use of each."""
    uses = defaultdict(Use, use_of(store))
    entries = sorted(listing(View(store), None, scope), key=lambda entry: -uses[entry.id].total)
    entries = [entry for entry in entries if not (unused and uses[entry.id].total)]
    if len(entries) > checked_limit(limit):
        store.note("more", f"{len(entries) - limit:,} more not shown", RAISE_LIMIT)
    if unused:
        store.note("caution", "a place in the briefing is not counted as use")
    return entries[:limit], uses


def told_in(store: StoreHandle, session: str) -> list[Told]:
    """What a session was told, in order. Of another machine's there is only the summary."""
    if rows := _as_told(store.event_log.events(*TOLD.values(), session=session)):
        return rows
    entry = View(store).get(session)
    summary = told_summary(entry) if entry else {}
    return [Told("", "", id_, "", how) for how, ids in summary.items() for id_ in ids]


def told_since(store: StoreHandle, how: str, time: str) -> list[Told]:
    """This machine's uses of one kind, such as the tool calls that rules stopped."""
    return _as_told(e for e in store.event_log.events(TOLD[how], since=time) if e.session)


def summary_for(store: StoreHandle, session: str, old: Entry | None) -> dict[str, list[str]] | None:
    """The field `told` for a session's next commit."""
    summary = told_summary(old) if old else {}
    for event in store.event_log.events(*(TOLD[how] for how in USES), session=session):
        summary.setdefault(event.kind, []).append(event.subject)
    return {how: sorted(set(ids))[:_SUMMARISED] for how, ids in summary.items()} or None


def _context_start(log: EventLog, conversation: str) -> int:
    return int((log.get(CONTEXT, conversation) or {}).get("after", 0))


def _as_told(events: Iterable[Event]) -> list[Told]:
    return [
        Told(e.time, e.value[0], e.subject, e.value[1], "shown" if e.kind == "briefed" else e.kind)
        for e in events
    ]
