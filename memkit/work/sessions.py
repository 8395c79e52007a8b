"""Reading sessions: what is committed, with what the log has since."""

import re
from typing import Any, NamedTuple

from memkit.conversations.live_sessions import (
    SESSIONS,
    given_title,
    is_ended_here,
    is_over,
    live_sessions,
    quiet_before,
    session_id,
    session_named,
    title_of,
)
from memkit.index.catalog import Filter
from memkit.model.entry import Entry
from memkit.model.errors import NotFound
from memkit.model.notices import ALL_PROJECTS, RAISE_LIMIT
from memkit.model.text import counted
from memkit.queries.entries import checked_limit, note_caveats
from memkit.repo.event_log import FIRST_PROMPT, LiveSession
from memkit.store import Store
from memkit.view import View
from memkit.view.opt_out import hidden_projects
from memkit.work.record_text import HEADINGS, read_sections, status_in, text_in, texts_in, time_in

STATES = ("interrupted", "active", "completed")
OUTCOMES = ("pass", "fail", "abandoned")
_TOUCHED_FILES = 40
_GREETING = r"(?i)((hi|hello|hey) )?[a-z]{0,11}\W*"
_TEXTS = ("outcome", "label", "job", "branch", "client", "author", "continues", "continued_by")


class Session(NamedTuple):
    """One sitting. `path` is None until its first checkpoint, and `touched` has project files.

    Where nobody wrote a task or a title, `task` and `title` show the first prompt, which only this
    machine has. What is committed must come from `written`.
    """

    id: str
    title: str
    project: str
    status: str
    started: str | None
    last_active: str | None
    ended: str | None
    outcome: str | None
    label: str | None
    job: str | None
    branch: str | None
    client: str | None
    author: str | None
    continues: str | None
    continued_by: str | None
    task: str
    completed: str
    in_progress: str
    next_steps: str
    context: str
    touched: list[str]
    prompts: int
    path: str | None
    archived: str | None
    steps_noted: str | None = None  # When its work in progress or next steps last changed.
    first_prompt: str = ""  # Only while it is shown in place of a task.
    given_title: str | None = None

    @property
    def written(self) -> dict[str, str]:
        """The title and notes that somebody wrote for it."""
        notes = {k: v for k, v in self.notes.items() if not (k == "task" and self.first_prompt)}
        return ({"title": self.given_title} if self.given_title else {}) | notes

    @property
    def notes(self) -> dict[str, str]:
        """The parts of the hand-off that say something."""
        return {name: text for name in HEADINGS if (text := getattr(self, name))}

    @property
    def is_blank(self) -> bool:
        """A client opened it, and nothing has been noted in it since."""
        return not (self.path or self.notes or self.touched or self.given_title)

    @property
    def has_notes(self) -> bool:
        """Somebody has written more of a hand-off than the task."""
        return bool(self.notes.keys() - {"task"})

    @property
    def has_task(self) -> bool:
        """Its task is more than a greeting or a single word."""
        return not re.fullmatch(_GREETING, self.task)

    @property
    def ending(self) -> str:
        """Its outcome or state, in a word."""
        if self.continued_by and self.status != "completed":
            return "resumed"
        return self.outcome or self.status

    @property
    def is_unfinished(self) -> bool:
        return self.status != "completed" and not self.continued_by and not self.archived

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "given_title"}


def list_sessions(
    store: Store, *, all_projects: bool = False, limit: int | None = 10
) -> list[Session]:
    """The project's sessions, the latest to start first, archived ones included."""
    view = View(store)
    found = select_sessions(view, scoped(view, SESSIONS, all_projects))
    found.sort(key=lambda session: session.started or "", reverse=True)
    if limit is not None and len(found) > checked_limit(limit):
        store.note("more", f"{len(found) - limit:,} older not shown", RAISE_LIMIT)
    if not found and not all_projects:
        note_elsewhere(view, SESSIONS)
    note_caveats(view, [])
    return found[:limit]


def note_elsewhere(view: View, where: Filter) -> None:
    if count := view.count(scoped(view, where, True)):
        others = counted(count, where.kinds[0])
        view.note("next_step", f"none here, but {others} in other projects", ALL_PROJECTS)


def scoped(view: View, where: Filter, all_projects: bool) -> Filter:
    """A filter narrowed to the caller's project, or to all that have not opted out."""
    if all_projects:
        return where._replace(excluded_projects=hidden_projects(view))
    return where._replace(projects=view.projects.names_of(view.project.name))


def select_sessions(
    view: View, where: Filter = SESSIONS, limit: int | None = None
) -> list[Session]:
    """The committed sessions that a filter covers and its projects' live ones, newest first."""
    live = {i: s for i, s in live_sessions(view.store).items() if where.covers("work", s.project)}
    found = [_session(view, id_, view.get(id_), live[id_]) for id_ in reversed(live)]
    entries = view.select(where, limit=limit)
    found += [_session(view, e.id, e, None) for e in entries if e.id not in live]
    kept = [session for session in found if session and not session.is_blank]
    return sorted(kept, key=lambda session: session.last_active or "", reverse=True)[:limit]


def get_session(view: View, id_: str) -> Session | None:
    return _session(view, id_, view.get(id_), live_sessions(view.store).get(id_))


def current_session(view: View) -> Session | None:
    """The session that the caller's writes belong to."""
    id_ = session_id(view, view.project.name)
    return get_session(view, id_) if id_ else None


def recent_sessions(view: View, count: int, *, all_projects: bool = False) -> list[Session]:
    """The last few sessions to be active, found without reading them all."""
    where = scoped(view, SESSIONS, all_projects)
    # Archiving dates a record anew, so archived sessions may only fill up what is missing.
    found = select_sessions(view, where._replace(archived=False), count + 10)
    return (found if len(found) > count - 1 else select_sessions(view, where))[:count]


def latest_session(view: View) -> Session | None:
    """The caller's open session, else the project's latest, else that of any project.

    Another client's session is not the caller's for being open: Codex reports its end late.
    """
    session = current_session(view)
    if session and (
        view.store.named_session or session.client in (None, view.store.client_session)
    ):
        return session
    found = recent_sessions(view, 1)
    return next(iter(found or recent_sessions(view, 1, all_projects=True)), None)


def session_at(store: Store, ref: str | None = None) -> Session:
    """The session that a REF names; by default the open one, else the latest."""
    view = View(store)
    ref = store.named_session if ref is None else ref
    session = latest_session(view) if ref is None else find_session(view, ref)
    if session is None:
        raise NotFound("there is no session yet", hint="start one with: memkit session start TITLE")
    note_caveats(view, [])
    return session


def find_session(view: View, ref: str) -> Session:
    """The session with this id, label, title, path or prefix of an id."""
    session = get_session(view, ref)
    if ref and not session:
        id_ = session_named(view, ref, view.project.name)
        session = get_session(view, id_) if id_ else None
    if session is None:
        raise NotFound(f"no session matches '{ref}'", hint="see: memkit session list")
    return session


def uncommitted(entry: Entry | None, live: LiveSession) -> dict[str, Any]:
    """The fields and notes that a checkpoint would write to a session's record."""
    known = texts_in(live.changes.get("touched", entry.fields.get("touched") if entry else None))
    touched = known
    for path in live.edited:
        touched = touched if path in touched else [*touched, path][-_TOUCHED_FILES:]
    return live.changes if touched == known else live.changes | {"touched": touched}


def _session(view: View, id_: str, entry: Entry | None, live: LiveSession | None) -> Session | None:
    over = live is not None and is_over(view, id_, live)
    is_live = live is not None and (not over or is_ended_here(live))
    if entry.kind != "session" if entry else not is_live:
        return None
    fields = dict(entry.fields) if entry else {}
    pending = uncommitted(entry, live) if live else {}
    title = pending.get("title", given_title(fields))
    fields = ({"project": live.project} if live else {}) | fields | pending
    sections = read_sections(entry.body if entry else "") | pending
    ended = time_in(fields.get("ended"))
    status = status_in(fields.get("status"), STATES)
    active = ended or (entry.last_active if entry else None)
    if live and not over:
        status, ended, active = "active", None, max(active or "", live.active)
    if status == "active" and (active or "") <= quiet_before(view):
        status = "interrupted"
    values: dict[str, Any] = {name: text_in(fields.get(name)) for name in _TEXTS}
    values |= {name: sections.get(name, "") for name in HEADINGS}
    prompt = "" if values["task"] else view.event_log.get(FIRST_PROMPT, id_) or ""
    values["task"] = values["task"] or prompt
    return Session(
        id=id_,
        title=title_of(fields | {"title": title, "task": values["task"]}),
        given_title=title,
        first_prompt=prompt,
        project=view.projects.canonical(fields["project"]),
        status=status,
        started=fields.get("created"),
        last_active=active,
        ended=ended,
        touched=texts_in(fields.get("touched")),
        prompts=live.prompts if live else 0,
        path=entry.path if entry else None,
        archived=entry.archived if entry else None,
        steps_noted=time_in(fields.get("steps_noted")),
        **values,
    )
