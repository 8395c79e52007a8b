"""From transcripts to rows of the ledger."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from memkit.model.errors import NotFound
from memkit.model.ledger import TOKENS, Row
from memkit.model.names import GLOBAL, project_name_from
from memkit.model.project import Projects
from memkit.model.text import counted
from memkit.read.current_project import project_of_folder
from memkit.read.handle import PathLike
from memkit.read.live_sessions import SESSIONS, live_sessions
from memkit.read.opt_out import hidden_projects, marked_folder, opt_out_reason, refuse_if_opted_out
from memkit.read.snapshot import Snapshot
from memkit.store import Store
from memkit.transcripts.usage import Request
from memkit.work.costs.usage_cache import Tally, opened_tally
from memkit.work.ledger import add_pending, drop_pending, pending_projects, put_pending
from memkit.work.sessions import Session, get_session, select_sessions

Progress = Callable[[int, int], None]


class UsageRead(NamedTuple):
    """`requests` were new to this clone, and `rows` of the ledger were added or grew."""

    files: int
    requests: int
    unreadable_lines: int
    rows: int = 0
    commit: str | None = None

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def read_usage(store: Store, path: PathLike) -> UsageRead:
    """Read what is new in a transcript and in its subagents', without a commit.

    Costs and budgets count it at once, and the next checkpoint commits it.
    """
    snapshot = store.snapshot()
    if opt_out_reason(store, snapshot):
        return UsageRead(0, 0, 0)
    return _read(store, snapshot, list(_transcripts_at(store.folder / path)))


def import_costs(
    store: Store, path: PathLike | None = None, *, progress: Progress | None = None
) -> UsageRead:
    """Commit the usage in a transcript, in a folder of them, or in the clients' own folders."""
    from memkit.work.costs.budgets import note_budgets
    from memkit.write.gate import refuse_denied

    snapshot = store.snapshot()
    refuse_if_opted_out(store, snapshot)
    refuse_denied(store, snapshot)
    places = [store.folder / os.path.expanduser(path)] if path else client_folders()
    if path and not places[0].exists():
        raise NotFound(f"there is nothing at {path}", hint="name a transcript or a folder of them")
    files = [file for place in places for file in _transcripts_at(place)]
    if not files:
        store.note("skipped", f"found no transcripts in {', '.join(map(str, places))}")
    read = _read(store, snapshot, files, progress, retry=True)
    with store.transaction("cost", redact=True) as tx:
        tx.set_session(None)
        rows, count = put_pending(tx)
        tx.subject = f"Import usage: {counted(count, 'row')}"
    drop_pending(store, rows)
    note_budgets(store)
    return read._replace(rows=count, commit=tx.result.commit)


def client_folders() -> list[Path]:
    """Where Claude Code and Codex keep transcripts."""
    home = Path.home()
    named = [part.strip() for part in os.environ.get("CLAUDE_CONFIG_DIR", "").split(",")]
    claude = [Path(name) for name in named if name] or [home / ".claude", home / ".config/claude"]
    codex = Path(os.environ.get("CODEX_HOME") or home / ".codex")
    return [*(c / "projects" for c in claude), codex / "sessions", codex / "archived_sessions"]


def _transcripts_at(path: Path) -> Iterator[Path]:
    path = path.resolve()
    folder = path
    if path.is_file():
        yield path
        folder = path.parent / path.stem
    if folder.is_dir():
        yield from sorted(file for file in folder.rglob("*.jsonl") if file.is_file())


def _read(
    store: Store,
    snapshot: Snapshot,
    files: list[Path],
    progress: Progress | None = None,
    *,
    retry: bool = False,
) -> UsageRead:
    bad = 0
    readable = [file for file in files if os.access(file, os.R_OK)]
    for file in sorted({*files} - {*readable}):
        store.note("skipped", f"skipped {file}: it cannot be read")
    with opened_tally(store.local.folder) as tally:
        unread = tally.unread(readable)
        for number, file in enumerate(unread, 1):
            if skipped := tally.read(file):
                store.note("skipped", f"skipped {counted(skipped, 'unreadable line')} in {file}")
                bad += skipped
            if progress:
                progress(number, len(unread))
        tally.price(snapshot.settings.get("prices"), retry=retry)
        _make_rows(store, snapshot, tally)
    return UsageRead(len(files), tally.requests, bad)


def _make_rows(store: Store, snapshot: Snapshot, tally: Tally) -> None:
    if not (days := tally.changed_days()):
        return
    sessions = select_sessions(store, snapshot, SESSIONS._replace(since=days[0][1]))[::-1]
    # The reply that follows a session's end is that session's, and does not begin another.
    clients = {session.client for session in sessions}
    live = filter(None, (get_session(store, snapshot, id_) for id_ in live_sessions(store)))
    sessions += [s for s in live if s.is_blank and (s.prompts or s.client not in clients)]
    sessions.sort(key=lambda session: session.started or "")
    places = _Places(store, snapshot)
    rows: list[Row] = []
    left_out = set()
    for source, day in days:
        own = [session for session in sessions if session.client == source]
        project = places.project(tally.folder_of(source), own[0].project if own else None)
        if project is None:
            left_out.add(source)
            continue
        near = [s for s in sessions if not s.client and s.project == project]
        rows += _rows(tally.day(source, day), project, own, near)
        tally.settle(source, day)
    if left_out:
        store.note(
            "opt_out", f"left out {counted(len(left_out), 'transcript')} of projects that opted out"
        )
    if rows:
        add_pending(store, rows, places.new)


class _Places:
    """The projects of the folders that transcripts name."""

    def __init__(self, store: Store, snapshot: Snapshot) -> None:
        self.store = store
        self.known = snapshot.projects
        self.new = pending_projects(store)
        self.hidden = hidden_projects(store, snapshot)

    def project(self, name: str, of_session: str | None) -> str | None:
        """None if it has opted out."""
        folder = Path(name) if os.path.isabs(name) and os.path.isdir(name) else None
        if folder and marked_folder(folder):
            return None
        project = of_session or self._found(name, folder)
        return None if project in self.hidden else project

    def _found(self, name: str, folder: Path | None) -> str:
        projects = Projects([*self.known.records, *self.new])
        named = self.store.named_project
        if folder is None and not named:
            # The folder is gone or on another machine, and its name is all that is left.
            last = PureWindowsPath(name).name
            return projects.canonical(project_name_from(last)) if last else GLOBAL
        place = project_of_folder(folder or self.store.path, self.store.repository, projects, named)
        if place.record and not projects.named(place.name):
            self.new.append(place.record)
        return place.name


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
        if session != row["session"]:
            _count(row.setdefault("shares", {}).setdefault(session or "", {}), request)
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
