"""Mindrian's rooms and jobs. A room is a project, and all rows of one job make one record."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memkit.importers.files import guarded, opening_of, read_json
from memkit.importers.items import Format, Item, Record, Skip, Source
from memkit.importers.mapping import ORIGINAL, Foreign
from memkit.model.errors import BadFile
from memkit.model.names import project_name_from
from memkit.model.text import keyword_of

_HISTORIES = ("jtbd-history.archive.json", "jtbd-history.json")
_STATE = "jtbd-state.json"
_TIMES = {"in_flight": "last_seen", "parked": "parked_at", "completed": "completed_at"}
_FILES = (*_HISTORIES, *(f".memory/{name}" for name in _HISTORIES), ".rooms/registry.json", _STATE)
# Where a room lies and when it was last open is true of one machine only.
_LOCAL = ("slug", "path", "abs_path", "last_opened", "last_active")


class Rooms:
    def __init__(self, home: Path) -> None:
        self._home = home
        registry = home / ".rooms/registry.json"
        listed = Foreign(read_json(registry)).get("rooms") or {} if registry.exists() else {}
        if isinstance(listed, list):
            rooms = (Foreign(room).rest for room in listed)
            listed = {str(room.get("slug") or room.get("name")): room for room in rooms}
        self._rooms = {slug: Foreign(room).rest for slug, room in Foreign(listed).rest.items()}
        self._by_keyword = {keyword_of(slug): room for slug, room in self._rooms.items()}

    def slugs_with(self, known: Collection[str]) -> list[str]:
        """These slugs, and those of the other rooms. The registry may spell one differently."""
        taken = set(map(keyword_of, known))
        return sorted([*known, *(slug for slug in self._rooms if keyword_of(slug) not in taken)])

    def about(self, slug: str) -> dict[str, Any]:
        return {key: value for key, value in self._room(slug).items() if key not in _LOCAL}

    def slug_at(self, folder: Path) -> str:
        return next((slug for slug in self._rooms if folder in self._folders(slug)), folder.name)

    def files(self, slug: str, name: str) -> list[Path]:
        return [folder / name for folder in self._folders(slug) if (folder / name).exists()]

    def why_closed(self, slug: str) -> str | None:
        if self.files(slug, ".mindrian/.memory-opt-out"):
            return "the room has opted out of memory"
        # memkit shows jobs across projects, which is what a sealed room forbids.
        headers = map(opening_of, self.files(slug, "ROOM.md"))
        is_private = any(re.search(r"(?im)^brain_cross_room: *['\"]?false", h) for h in headers)
        return "the room is sealed" if is_private or self.files(slug, "GUARDRAIL.md") else None

    def _room(self, slug: str) -> dict[str, Any]:
        return self._rooms.get(slug) or self._by_keyword.get(keyword_of(slug), {})

    def _folders(self, slug: str) -> list[Path]:
        """Everywhere the room may be: a registry from another machine has that one's paths."""
        room = self._room(slug)
        paths = [str(room[key]).replace("\\", "/") for key in ("abs_path", "path") if key in room]
        names = [*paths, slug, *(path.rstrip("/").rpartition("/")[2] for path in paths)]
        return [self._home / name for name in names if name and "\0" not in name]


class _Row(NamedTuple):
    state: str
    time: str | None
    started: str | None
    rest: dict[str, Any]


class _Jobs:
    def __init__(self) -> None:
        self.rows: dict[tuple[str, str], list[_Row]] = defaultdict(list)
        self.turns: dict[tuple[str, str], list[_Row]] = defaultdict(list)
        self.goals: dict[tuple[str, str], str] = {}


def recognises(path: Path) -> bool:
    if path.is_file():
        return path.name in (*_HISTORIES, _STATE)
    return any((path / name).is_file() for name in _FILES)


def read(source: Source) -> Iterator[Item]:
    is_room = _STATE in source.files
    is_inner = source.root.name == ".memory" or not source.is_whole
    home = source.root.parent.parent if is_room else source.root.parent if is_inner else source.root
    if (home / ".memory/.opt-out").exists():
        yield Skip(".memory/.opt-out", "Mindrian's memory is opted out, so none of it is read")
        return
    try:
        rooms = Rooms(home)
    except (OSError, BadFile) as error:
        # Without it, no room's markers can be found.
        yield Skip(".rooms/registry.json", f"no room is read, since this cannot be: {error}", True)
        return
    jobs = _Jobs()
    for file in source.files:
        if file.endswith(".json") and not file.endswith((_STATE, "registry.json")):
            yield from guarded(file, _history, file, source.root / file, jobs)
    slugs = sorted({room for room, _ in jobs.rows})
    if is_room:
        slugs = [rooms.slug_at(source.root.parent)]
    elif source.is_whole:
        slugs = rooms.slugs_with(slugs)
    for slug in slugs:
        yield from _room(rooms, slug, jobs)


def _history(file: str, path: Path, jobs: _Jobs) -> Iterator[Item]:
    rooms = Foreign(Foreign(read_json(path)).get("rooms") or {}).rest
    if not rooms:
        yield Skip(file, "it holds no rooms")
    for slug, room in rooms.items():
        yield from guarded(f"{file}#{slug}", _lists, f"{file}#{slug}", slug, room, jobs)


def _lists(place: str, slug: str, room: Any, jobs: _Jobs) -> Iterator[Item]:
    for state in _TIMES:
        for number, values in enumerate(Foreign(room).rows(state), 1):
            yield from guarded(f"{place}/{state}/{number}", _row, slug, state, values, jobs)


def _row(slug: str, state: str, values: Any, jobs: _Jobs) -> list[Item]:
    from memkit.work.jobs import job_name

    row = Foreign(values)
    name = job_name(row.text("jtbd"))
    started = row.time("first_seen") or row.time("entered_at")
    time = row.time(_TIMES[state]) or started
    jobs.rows[slug, name].append(_Row(state, time, started, row.rest))
    return []


def _room(rooms: Rooms, slug: str, jobs: _Jobs) -> Iterator[Item]:
    if reason := rooms.why_closed(slug):
        yield Skip(slug, reason)
        return
    for file in rooms.files(slug, f".mindrian/{_STATE}")[:1]:
        yield from guarded(f"{slug}/.mindrian/{_STATE}", _current, slug, file, jobs)
    names = sorted(name for room, name in jobs.rows if room == slug)
    if not names:
        yield Skip(slug, "the room has no jobs")
    for name in names:
        yield _job(slug, name, jobs, rooms.about(slug))
    for room, name in sorted(jobs.turns.keys() - jobs.rows.keys()):
        if room == slug:
            yield Skip(f"{slug}/{name}", "it had the focus once, but never became a job")


def _current(slug: str, path: Path, jobs: _Jobs) -> list[Item]:
    """What a room is at now, which the history learns of only after some turns."""
    from memkit.work.jobs import job_name

    state = Foreign(read_json(path))
    if current := state.get("current"):
        _row(slug, "in_flight", current, jobs)
    for log, event in (("history", "in focus"), ("goal_history", "made the goal")):
        for turn in map(Foreign, state.rows(log)):
            if name := turn.text("to"):
                jobs.turns[slug, job_name(name)].append(
                    _Row(event, turn.time("at"), None, turn.rest)
                )
    goal = Foreign(state.get("goal") or {})
    if name := goal.text("jtbd"):
        jobs.goals[slug, job_name(name)] = goal.text("parent_question")
        if (slug, job_name(name)) not in jobs.rows:
            _row(
                slug,
                "in_flight",
                {"jtbd": name, "first_seen": goal.pop("set_at"), **goal.rest},
                jobs,
            )
    return []


def _job(slug: str, name: str, jobs: _Jobs, about: dict[str, Any]) -> Record:
    from memkit.work.records import job_state

    rows = sorted(
        jobs.rows[slug, name], key=lambda row: (row.time or "", list(_TIMES).index(row.state))
    )
    last = rows[-1]
    starts = sorted({row.started for row in rows if row.started})
    ends = (row.time for row in rows if row.state == "completed" and row.time)
    restarts = {next((start for start in starts if start > end), "") for end in ends} - {""}
    reason = last.rest.get("reason") or last.rest.get("completion_shape")
    fields = {
        "title": name,
        "kind": "job",
        "project": project_name_from(slug),
        **job_state(last.state, last.time, reason and str(reason)),
        "created": min(filter(None, (*starts, *(row.time for row in rows))), default=None),
        "updated": last.time,
        "restarts": sorted(restarts),
        ORIGINAL: {"room": about} if about else None,
    }
    events = sorted([*rows, *jobs.turns.get((slug, name), ())], key=lambda row: row.time or "")
    history = "\n".join(dict.fromkeys(map(_line, events)))
    goal = jobs.goals.get((slug, name))
    body = "\n\n".join(filter(None, ("## Goal", goal, "## Notes", history)))
    return Record(f"{slug}/{name}", {key: value for key, value in fields.items() if value}, body)


def _line(row: _Row) -> str:
    details = {"first_seen": row.started, **row.rest}
    spelled = (
        f"{key}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in details.items()
        if value is not None
    )
    return "; ".join([f"- {row.time or 'Undated'} {row.state.replace('_', ' ')}", *spelled])


FORMAT = Format("mindrian", recognises, read, (".mindrian", "MindrianRooms"), files=_FILES)
