"""The sessions that are open on this clone, and which of them a write belongs to.

Each is a fold over its events in the log, which goes on from the last state that was stored.
"""

from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

from memkit.index.catalog import Filter
from memkit.model.layout import forgotten_path
from memkit.model.names import GLOBAL
from memkit.model.refs import named_by, the_one
from memkit.model.text import one_line
from memkit.model.times import now, stamp
from memkit.repo.event_log import (
    ACTIVE,
    EDIT,
    END,
    FIRST_PROMPT,
    NOTE,
    OPEN_SESSION,
    PROMPT,
    EventLog,
    LiveSession,
)
from memkit.view import View
from memkit.view.handle import StoreHandle

SESSIONS = Filter(areas=["work"], kinds=["session"], archived=None)
_UNTITLED = "Untitled session"
_ENDING = ("status", "ended", "updated")

LiveSessions = Mapping[str, LiveSession]


def live_sessions(store: StoreHandle) -> LiveSessions:
    """By id, in the order in which they were opened."""
    return store.event_log.cached(_fold_all)


def _fold_all(log: EventLog) -> LiveSessions:
    return {id_: _fold(log, id_, LiveSession(*at)) for id_, at in log.facts(OPEN_SESSION).items()}


def _fold(log: EventLog, id_: str, live: LiveSession) -> LiveSession:
    events = log.events(PROMPT, EDIT, NOTE, ACTIVE, END, session=id_, after=live.last_row)
    if not events:
        return live
    for event in events:
        if event.kind == NOTE.name:
            is_named = live.is_named or "title" in event.value
            live = live._replace(changes=live.changes | event.value, is_named=is_named)
        elif event.kind == END.name:
            changes = {name: value for name, value in live.changes.items() if name not in _ENDING}
            live = live._replace(changes=changes | event.value)
        elif event.kind == ACTIVE.name and event.subject:
            live = live._replace(client=event.subject, has_hooks=True)
    edited = (event.subject for event in events if event.kind == EDIT.name)
    return live._replace(
        active=max([live.active, *(event.time for event in events if event.kind != END.name)]),
        prompts=live.prompts + sum(event.kind == PROMPT.name for event in events),
        edited=list(dict.fromkeys([*live.edited, *edited])),
        last_row=events[-1].row,
    )


def open_live(store: StoreHandle, id_: str, live: LiveSession) -> None:
    """Open a session. Any events from an earlier time that it was open are behind it."""
    store.event_log.put(OPEN_SESSION, id_, live._replace(last_row=store.event_log.last_row))


def mark_active(store: StoreHandle, id_: str) -> None:
    if (live := live_sessions(store).get(id_)) and live.active < stamp():
        store.event_log.append(ACTIVE, session=id_)


def is_over(view: View, id_: str, live: LiveSession) -> bool:
    """Whether the session was ended, taken over or forgotten, perhaps on another machine."""
    if is_ended_here(live):
        return True
    entry = view.get(id_)
    if entry is None:
        return view.has_file(forgotten_path(id_))
    is_closed = entry.status != "active" and entry.fields.get("ended") != live.reopens
    return is_closed or "continued_by" in entry.fields


def is_ended_here(live: LiveSession) -> bool:
    """Whether it has ended with too little for a commit, and waits for another session's."""
    return "ended" in live.changes


def quiet_before(view: View) -> str:
    """A session with no sign of life since this time counts as interrupted."""
    return stamp(now() - timedelta(hours=view.settings.get("sessions.quiet_hours")))


def client_session_id(view: View, sessions: LiveSessions) -> str | None:
    """The newest live session of the caller's agent client."""
    own = [
        i
        for i, live in sessions.items()
        if live.client and live.client == view.store.client_session
    ]
    return next((id_ for id_ in reversed(own) if not is_over(view, id_, sessions[id_])), None)


def open_session_ids(view: View, sessions: LiveSessions, project: str) -> list[str]:
    """The project's open sessions; with none, those that `global` shares with it."""
    cutoff = quiet_before(view)
    projects = {
        id_: view.projects.canonical(live.project)
        for id_, live in sessions.items()
        if live.active > cutoff and not is_over(view, id_, live)
    }
    own = [id_ for id_, name in projects.items() if name == project]
    return own or [id_ for id_, name in projects.items() if GLOBAL in (name, project)]


def session_id(view: View, project: str) -> str | None:
    """The session that is named, else that of the agent client, else the only open one."""
    sessions = live_sessions(view.store)
    if ref := view.store.named_session:
        is_id = ref in sessions or view.get(ref)
        # What is unknown is taken at its word.
        return ref if is_id else session_named(view, ref, project) or ref
    if own := client_session_id(view, sessions):
        return own
    candidates = open_session_ids(view, sessions, project)
    # What hooks opened belongs to its client, and is no rival to a session that a person started.
    candidates = [id_ for id_ in candidates if not sessions[id_].has_hooks] or candidates
    return candidates[0] if len(candidates) == 1 else None


def session_of(view: View, project: str) -> str | None:
    """The session of a write, for which that write is a sign of life."""
    id_ = session_id(view, project)
    if (
        id_
        and id_ == view.store.named_session
        and not (id_ in live_sessions(view.store) or view.get(id_))
    ):
        view.note(
            "unknown_name", f"no session is called '{id_}' here; the name is recorded as given"
        )
    if id_:
        with suppress(OSError):
            mark_active(view.store, id_)
    return id_


def session_named(view: View, ref: str, project: str) -> str | None:
    """The id that a label, title, path or prefix of an id stands for.

    A label or title that recurs means the latest such session, first of all in the project.
    """
    known = _known_sessions(view)
    labelled = (i for i in known if str(known[i].get("label", "")).casefold() == ref.casefold())
    found = named_by(ref, known, lambda id_: (id_, title_of(known[id_]), known[id_].get("path")))
    is_title = found and ref == title_of(known[found[0]])
    if named := list(labelled) or (found if is_title else []):
        near = [i for i in named if view.projects.canonical(known[i]["project"]) == project]
        going = [id_ for id_ in named if "continued_by" not in known[id_]]
        latest = next((id_ for id_ in near or named if id_ in going), (near or named)[0])
        if others := [id_ for id_ in going if id_ != latest]:
            view.note("caution", f"'{ref}' also names {', '.join(others[:5])}; this is {latest}")
        return latest
    return the_one(ref, found, lambda id_: (id_, title_of(known[id_])))


def title_of(fields: Mapping[str, Any]) -> str:
    """The title that somebody gave, else the task, else one that describes the work."""
    return given_title(fields) or one_line(fields.get("task") or "", 72) or default_title(fields)


def given_title(fields: Mapping[str, Any]) -> str | None:
    title = fields.get("title")
    return None if title in (_UNTITLED, default_title(fields)) else title


def default_title(fields: Mapping[str, Any]) -> str:
    """A title made of what is committed anyway: the files, else the branch."""
    if (files := fields.get("touched")) and isinstance(files, list):
        more = f" and {len(files) - 1} more" if files[1:] else ""
        return f"Work on {one_line(str(files[0]).rpartition('/')[2], 50)}{more}"
    branch = fields.get("branch")
    return f"Work on {one_line(str(branch), 60)}" if branch else _UNTITLED


def _known_sessions(view: View) -> dict[str, dict[str, Any]]:
    """The fields of each session, committed or not, the last to be active first."""
    known = {
        entry.id: {**entry.fields, "path": entry.path, "active": entry.last_active or ""}
        for entry in view.select(SESSIONS)
    }
    for id_, live in live_sessions(view.store).items():
        if is_ended_here(live) or not is_over(view, id_, live):
            fields = {"project": live.project, **known.pop(id_, {}), **live.changes}
            known = {id_: fields | {"active": live.active}, **known}
    for id_, prompt in view.event_log.facts(FIRST_PROMPT).items():
        known.get(id_, {}).setdefault("task", prompt)
    return dict(sorted(known.items(), key=lambda item: item[1]["active"], reverse=True))
