"""`get`, `list` and `search`: what they cover, and what they say about what they leave out."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Literal, TypedDict

from memkit.index.catalog import Filter, at_path, claiming, titled, with_id_prefix
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput, NotFound
from memkit.model.names import GLOBAL, KINDS, kind_name, nearest
from memkit.model.notices import ALL_PROJECTS, RAISE_LIMIT, Notify
from memkit.model.refs import entries_named, the_one
from memkit.model.text import counted, listed
from memkit.model.times import parse_since, stamp
from memkit.queries.unsaved import unsaved_among
from memkit.search.hit import Hit
from memkit.view import View
from memkit.view.combined import Combined
from memkit.view.opt_out import hidden_projects, opt_out_reason
from memkit.view.teams.layout import FOLDER, indexed_path

if TYPE_CHECKING:
    from memkit.search.semantic import Nearby

_AREAS = {"job": "work", "session": "work", "proposal": "proposals"}
_CHECKED_FILES = 200
_MOST = 10**9

# Runs a lookup on one index, or on each.
_Look = Callable[[Callable[[sqlite3.Connection], list[Entry]]], list[Entry]]


class Scope(TypedDict, total=False):
    """What `list` and `search` cover. By default: live memory of the project and of `global`."""

    project: str | None
    all_projects: bool
    kind: str | Sequence[str] | None
    tags: Sequence[str]
    since: str | None
    archived: bool | Literal["only"]
    unreviewed: bool
    file: str | None
    stale: bool


def filter_for(view: View, scope: Scope) -> Filter:
    if unknown := scope.keys() - Scope.__annotations__.keys():
        raise TypeError(f"unexpected argument '{min(unknown)}'")
    kinds = [kind_name(kind) for kind in listed(scope.get("kind") or ())]
    since, archived = scope.get("since"), scope.get("archived")
    everywhere = scope.get("all_projects")
    if named := scope.get("project") or view.store.named_project:
        note_unknown_project(view, named, "there is no project")
    for kind in set(kinds) - set(KINDS):
        if not view.has_file(f"templates/{kind}.md") and (guess := nearest(kind, KINDS)):
            view.note("unknown_name", f"there is no kind '{kind}' (did you mean {guess}?)")
    start, arrived = stamp(parse_since(since)) if since else None, []
    if start:
        from memkit.queries.history import imported_since

        arrived = imported_since(view, start)
    return Filter(
        areas=sorted({_AREAS.get(kind, "memory") for kind in kinds}) or ["memory"],
        projects=() if everywhere else near_projects(view, scope.get("project")),
        excluded_projects=hidden_projects(view) if everywhere else (),
        kinds=kinds,
        tags=listed(scope.get("tags") or ()),
        since=start,
        arrived=arrived,
        archived=True if archived == "only" else None if archived else False,
        unreviewed=scope.get("unreviewed") or None,
    )


def near_projects(view: View, project: str | None = None) -> list[str]:
    """The project and those that it is a submodule of, under all their names, and `global`."""
    here = view.project_named(project)
    names = [name for one in (here.name, *here.parents) for name in view.projects.names_of(one)]
    return list(dict.fromkeys([*names, GLOBAL]))


def note_unknown_project(view: View, name: str, saying: str) -> None:
    """Say so if a project that the caller named has nothing yet, since that may be a slip."""
    place = view.project_named(name)
    if place.name == GLOBAL or place.record or view.projects.named(place.name):
        return
    if not any(
        view.select(Filter([area], [place.name], archived=None), limit=1)
        for area in ("memory", "work")
    ):
        known = [name for (name,) in view.tally(Filter(), "project")]
        guess = next((k for k in known if place.name in k), None) or nearest(place.name, known)
        view.note(
            "unknown_name",
            f"{saying} '{place.name}'" + (f" (did you mean {guess}?)" if guess else ""),
        )


class TeamsEntry(NotFound):
    """What was to be changed is not in the personal store."""

    def __init__(self, entry: Entry) -> None:
        super().__init__(
            f"{entry.id} is an entry of the team {entry.from_team}, and not in your store",
            hint=f"hide it from yourself with: memkit team mute {entry.id}; "
            f"ask the team to drop it with: memkit share --remove {entry.id}",
        )
        self.entry = entry


def resolve(view: View, ref: str) -> Entry:
    """The entry of the personal store that a REF names."""
    try:
        return _named(view, ref, view.query)
    except NotFound:
        entry = resolve_served(view, ref)
    if own := view.get(entry.id):  # The team has it under another title.
        return own
    raise TeamsEntry(entry)


def resolve_served(view: View, ref: str) -> Entry:
    """The entry that a REF names, as readers get it: the person's own, or a team's."""
    try:
        entry = _named(view, ref, view.memory.served)
    except NotFound:
        own = _named(view, ref, view.query)
        entry = view.memory.get(own.id) or own
    source = view.memory.source_named(entry.from_team)
    if source and not entry.unreviewed and "shared_by" not in entry.fields:
        from memkit.view.teams.history import with_sharer

        return with_sharer(source, entry)
    return entry


def _named(view: View, ref: str, look: _Look) -> Entry:
    """A path may also be absolute, or from the current folder.

    Among equal titles, live memory of this project and of `global` is preferred.
    """
    ref = view.store.restored_ids.get(ref, ref)
    if ref.lower().endswith(".md"):
        with suppress(ValueError, OSError):
            ref = (view.folder / ref).resolve().relative_to(view.store.path).as_posix()
    path = indexed_path(ref) if ref.startswith(f"{FOLDER}/") else ref
    if exact := look(lambda db: claiming(db, ref)[:1] or at_path(db, path)):
        return exact[0]
    like = look(lambda db: titled(db, ref)) or look(lambda db: with_id_prefix(db, ref.lower()))
    found = entries_named(ref, like)
    if len(found) > 1 and found[0].title == ref:
        projects = near_projects(view)
        found = [entry for entry in found if entry.kind != "proposal"] or found
        found = [entry for entry in found if entry.project in projects] or found
        found = [entry for entry in found if not entry.archived] or found
    if entry := the_one(ref, found, lambda e: (e.id, f"{e.kind} in {e.project}: {e.title}")):
        return entry
    for path, problem in view.unreadable().items():
        if ref in (path, path.rpartition("/")[2][:-3]) or path.endswith(f"-{ref}.md"):
            raise InvalidInput(problem, hint="mend the file in an editor, then run: memkit save")
    raise NotFound(f"no entry matches '{ref}'", hint="find it with: memkit search WORDS")


def get(view: View, ref: str) -> Entry:
    entry = resolve_served(view, ref)
    note_caveats(view, [entry])
    return entry


def listing(view: View, limit: int | None, scope: Scope) -> list[Entry]:
    where = filter_for(view, scope)
    limit = limit if limit is None else checked_limit(limit)
    if scope.get("stale") or scope.get("file"):
        where = where._replace(anchored=True)
        found = _by_anchor(view, view.memory.select(where), scope)
        entries, more = found[:limit], len(found) - len(found[:limit])
    else:
        entries = view.memory.select(where, limit=limit)
        more = view.memory.count(where) - len(entries) if len(entries) == limit else 0
    if more:
        view.note("more", f"{more:,} more not shown", RAISE_LIMIT)
    if not entries and where.projects and (other := view.memory.count(_elsewhere(view, where))):
        view.note(
            "next_step", f"none here, but {counted(other, 'entry')} in other projects", ALL_PROJECTS
        )
    note_caveats(view, entries)
    note_team_problems(view)
    return entries


def search(
    view: View,
    query: str,
    limit: int,
    scope: Scope,
    *,
    semantic: bool | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Hit]:
    where = filter_for(view, scope)
    most = checked_limit(limit) + 1
    if scope.get("file") or scope.get("stale"):
        raise InvalidInput("only a list can be narrowed by file or staleness")
    meaning = None
    if semantic is not False:
        from memkit.queries.meaning import for_search

        meaning = for_search(view, query, progress, is_demanded=bool(semantic))
    hits = ranked(view.memory, query, where, most, meaning=meaning, note=view.note)
    if len(hits) > limit:
        view.note("more", "there are more matches", RAISE_LIMIT)
    if not hits and where.projects:
        others = ranked(view.memory, query, _elsewhere(view, where), 10)
        if names := sorted({hit.entry.project for hit in others}):
            view.note(
                "next_step",
                f"nothing here, but there are matches in {', '.join(names)}",
                ALL_PROJECTS,
            )
    note_caveats(view, [hit.entry for hit in hits[:limit]])
    note_team_problems(view)
    return hits[:limit]


def unasked_search(view: View, text: str, limit: int, project: str | None = None) -> list[Hit]:
    """A search that nobody waits for: no model is loaded, and its notes are dropped."""
    return ranked(view.memory, text, filter_for(view, {"project": project}), limit)


def ranked(
    memory: Combined,
    text: str,
    where: Filter,
    limit: int,
    *,
    meaning: "Callable[..., list[Nearby] | None] | None" = None,
    note: Notify = lambda *_: None,
) -> list[Hit]:
    """The best matches in the personal store and the team sources, on one scale."""
    from memkit.search.query import search as search_indexes

    def find() -> list[Hit]:
        parts = memory.parts(where)
        indexes = [(part.index, part.where) for part in parts]
        near = partial(meaning, parts) if meaning else None
        hits = search_indexes(indexes, text, limit=limit, meaning=near, note=note)
        return [hit._replace(entry=parts[place].mark(hit.entry)) for place, hit in hits]

    return memory.query(find)


def note_team_problems(view: View) -> None:
    for source in view.memory.sources:
        if problems := source.problems():
            more = f" (and {len(problems) - 1} more; see: memkit team)" if problems[1:] else ""
            view.note("skipped", f"team {source.name}: {problems[0]}{more}")


def checked_limit(limit: int) -> int:
    if limit < 1:
        raise InvalidInput("the limit must be 1 or more")
    return min(limit, _MOST)


def note_caveats(view: View, entries: Sequence[Entry]) -> None:
    """Say what a reader of these entries would otherwise not know."""
    as_committed = [
        e for e in entries[:_CHECKED_FILES] if not e.from_team and e.path not in view.unsigned
    ]
    if edited := list(unsaved_among(view.store, as_committed)):
        more = f" and {len(edited) - 1} more" if len(edited) > 1 else ""
        view.note(
            "unsaved",
            f"{edited[0]}{more} has unsaved edits, not shown here",
            "keep them with: memkit save",
        )
    if problems := view.problems():
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        view.note("skipped", f"skipped {problems[0]}{more}", "see: memkit check")
    if where := opt_out_reason(view):
        view.note("opt_out", f"opt-out engaged {where}: nothing new is recorded")


def _by_anchor(view: View, entries: list[Entry], scope: Scope) -> list[Entry]:
    from memkit.anchors.entries import about_file, drifts_of

    if file := scope.get("file"):
        entries = about_file(view, entries, file)
    if scope.get("stale"):
        stale = drifts_of(view, entries)
        entries = [entry for entry in entries if entry.id in stale]
    return entries


def _elsewhere(view: View, where: Filter) -> Filter:
    hidden = hidden_projects(view)
    return where._replace(projects=(), excluded_projects=[*where.projects, *hidden])
