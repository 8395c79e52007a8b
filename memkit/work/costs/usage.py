"""From transcripts to rows of the ledger."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memkit.conversations.live_sessions import SESSIONS, live_sessions
from memkit.model.files.ledger import TOKENS, Row
from memkit.model.text import counted
from memkit.model.transcript import Request
from memkit.store import Store
from memkit.transcripts.places import find_transcripts, transcripts_at, transcripts_of
from memkit.view import View
from memkit.view.handle import PathLike
from memkit.view.opt_out import opt_out_reason, refuse_if_opted_out
from memkit.work.costs.days import count_in_slot
from memkit.work.costs.places import Places
from memkit.work.costs.usage_cache import Tally, opened_tally
from memkit.work.ledger import add_pending, drop_pending, put_pending
from memkit.work.sessions import Session, get_session, select_sessions

Progress = Callable[[int, int], None]
_LOOKED_AT_AGAIN = 20


class UsageRead(NamedTuple):
    """What reading transcripts added to the ledger.

    `requests` were new to this clone, and `rows` of the ledger were added or grew.
    """

    files: int
    requests: int
    unreadable_lines: int
    rows: int = 0
    commit: str | None = None

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def read_usage(store: Store, path: PathLike | None = None) -> UsageRead:
    """Read what is new in a transcript and in its subagents', without a commit.

    With no path, it is that of the caller's client session. Costs and budgets count it at once,
    and the next checkpoint commits it.
    """
    view = View(store)
    if opt_out_reason(view):
        return UsageRead(0, 0, 0)
    if path and (store.folder / path).is_file():
        files = list(transcripts_at(store.folder / path))
    else:
        files = transcripts_of(store.environment, store.client_session or "")
    return _read(view, files, is_import=False) if files else UsageRead(0, 0, 0)


def import_costs(
    store: Store, path: PathLike | None = None, *, progress: Progress | None = None
) -> UsageRead:
    """Commit the usage in a transcript, in a folder of them, or in the clients' own folders."""
    from memkit.work.costs.budgets import note_budgets
    from memkit.write.gate import refuse_denied

    view = View(store)
    refuse_if_opted_out(view)
    refuse_denied(view)
    files = find_transcripts(store.environment, store.folder, path, store.note)
    read = _read(view, files, progress, is_import=True)
    with store.transaction("cost", redact=True) as tx:
        tx.set_session(None)
        rows, count = put_pending(tx)
        tx.subject = f"Import usage: {counted(count, 'row')}"
    drop_pending(store, rows)
    note_budgets(store)
    return read._replace(rows=count, commit=tx.result.commit)


def _read(
    view: View,
    files: list[Path],
    progress: Progress | None = None,
    *,
    is_import: bool,
) -> UsageRead:
    session = None if is_import else (view.store.client_session or "").partition(":")[2]
    with opened_tally(view.local.folder, view.store.note) as tally:
        # Clients write their totals as they exit, after the last hook. The next one finds them.
        earlier = [] if is_import else tally.positions.latest(_LOOKED_AT_AGAIN)
        unread = tally.positions.unread({*files, *earlier}, session)
        tally.read(reporting(unread, progress), session)
        tally.price(view.settings.get("prices"), retry=is_import)
        _make_rows(view, tally)
    return UsageRead(len(files), tally.requests, tally.unreadable_lines)


def reporting(files: list[Path], progress: Progress | None) -> Iterator[Path]:
    for number, file in enumerate(files, 1):
        yield file
        if progress:
            progress(number, len(files))


def _make_rows(view: View, tally: Tally) -> None:
    if not (days := tally.changed_days()):
        return
    sessions = select_sessions(view, SESSIONS._replace(since=days[0][1]))[::-1]
    # The reply that follows a session's end is that session's, and does not begin another.
    clients = {session.client for session in sessions}
    live = filter(None, (get_session(view, id_) for id_ in live_sessions(view.store)))
    sessions += [s for s in live if s.is_blank and (s.prompts or s.client not in clients)]
    sessions.sort(key=lambda session: session.started or "")
    places = Places(view)
    rows: list[Row] = []
    left_out = set()
    for source, day in days:
        owner = tally.owner_of(source)
        own = [session for session in sessions if session.client == owner]
        project = places.project(tally.folder_of(source), own[0].project if own else None)
        if project is None:
            left_out.add(source)
            continue
        near = [s for s in sessions if not s.client and s.project == project]
        requests = tally.day(source, day)
        kept = (one for one in requests if not places.was_opted_out(one.time, one.folder, project))
        rows += _rows(kept, project, own, near)
        tally.mark_unchanged(source, day)
    if left_out:
        view.note(
            "opt_out", f"left out {counted(len(left_out), 'transcript')} of projects that opted out"
        )
    if rows:
        add_pending(view.store, rows, places.new)


def _rows(
    requests: Iterable[Request], project: str, own: list[Session], near: list[Session]
) -> Iterator[Row]:
    """A row for each model. What other sessions than its `session` used is in its `shares`."""
    rows: dict[str, Row] = {}
    for request in requests:
        session = _session_at(request.time, own, near)
        key = {"source": request.source, "day": request.time[:10], "model": request.model}
        row = rows.setdefault(request.model, key | {"project": project, "session": session})
        _count(row, request)
        part = row
        if session != row["session"]:
            part = row.setdefault("shares", {}).setdefault(session or "", {})
            _count(part, request)
        figures = [*request.tokens[:4], request.turns, request.usd]
        count_in_slot(part.setdefault("times", {}), request.time, figures)
    yield from rows.values()


def _count(figures: dict[str, Any], request: Request) -> None:
    for name in TOKENS:
        figures[name] = figures.get(name, 0) + getattr(request.tokens, name)
    figures["turns"] = figures.get("turns", 0) + request.turns
    usd = figures.get("usd", 0)
    figures["usd"] = None if usd is None or request.usd is None else round(usd + request.usd, 9)


def _session_at(time: str, own: list[Session], near: list[Session]) -> str | None:
    """The client's latest session by then or first that day; else the only one that was open."""
    if own and (own[0].started or "")[:10] <= time[:10]:
        return next((s.id for s in reversed(own) if (s.started or "") <= time), own[0].id)
    covering = [
        session.id
        for session in near
        if (session.started or "~") <= time
        and (session.status == "active" or time <= (session.last_active or ""))
    ]
    return covering[0] if len(covering) == 1 else None
