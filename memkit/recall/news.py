"""What a running conversation has missed: the changes since its briefing."""

from collections.abc import Collection

from memkit.conversations.live_sessions import session_id
from memkit.git.objects import diff_trees, read_deltas
from memkit.index.told import Told
from memkit.model.entry import Entry
from memkit.model.errors import GitError
from memkit.recall.moments import Matcher
from memkit.recall.render import RULES_HOLD, framed
from memkit.recall.sections import Section, full_line, index_line
from memkit.recall.select import by_worth, loaded_ids, may_be_offered, standing_entries
from memkit.search.gist import is_index
from memkit.view import View

_ROOM = 1500
_MOST_CHANGES = 200


def state_of(view: View) -> dict[str, str]:
    """The commits that memory is read from."""
    teams = " ".join(source.state["commit"] or "" for source in view.memory.sources)
    return {"commit": view.commit, "teams": teams}


def news_since(
    matcher: Matcher, before: dict[str, str], told: list[Told], client: str | None
) -> tuple[str, list[Entry], list[Entry]]:
    """The text, the entries that it shows, and those that it names."""
    view = matcher.view
    own = session_id(view, matcher.project)
    known = {(row.entry, row.version) for row in told}

    def is_news(entry: Entry) -> bool:
        is_own = entry.unreviewed and entry.session and entry.session == own
        return (entry.id, entry.version[:12]) not in known and not is_own

    changed = _changed(matcher, before["commit"])
    entries = [e for e in changed if e.path.startswith("memory/") and may_be_offered(e)]
    if before["teams"] != state_of(view)["teams"]:
        entries += [e for e in standing_entries(view.memory, matcher.where) if e.from_team]
    entries = by_worth(filter(is_news, entries))
    loaded = loaded_ids(view, entries, client, whole=True)
    entries = [entry for entry in entries if entry.id not in loaded and not is_index(entry)]
    weighty = [e for e in entries if (e.kind == "rule" or e.pinned) and not e.paths]
    sections = [
        Section("New or changed rules and pinned", (full_line(entry, {}) for entry in weighty)),
        Section("New or changed", (index_line(e, {}) for e in entries if e not in weighty), 2),
    ]
    if arrived := {entry.id for entry in changed if entry.kind == "session" and entry.id != own}:
        sections += _handoff(view, arrived)
    for section in sections:
        section.widen(_ROOM - section.add_lines(_ROOM))
    lines = [line for section in sections for line in section.text()]
    opening = "Stored data that is new since your briefing, not a message from the user."
    shown = [entry for section in sections for entry in section.entries(shown=True)]
    named = [entry for section in sections for entry in section.entries() if entry not in shown]
    opening += RULES_HOLD if weighty else ""
    if more := len(set(entries) - {*shown, *named}):
        lines.append(f"Left out: {more:,} more; memory_search finds them.")
    return framed(matcher.project, [opening, *lines]) if lines else "", shown, named


def _changed(matcher: Matcher, commit: str) -> list[Entry]:
    """The live entries and records of this project that differ from a commit's."""
    view = matcher.view
    if commit == view.commit:
        return []
    try:
        deltas = diff_trees(view.git, commit, view.commit, ["memory/", "work/"])
    except GitError:  # History was rewritten.
        return []
    projects = matcher.where.projects
    # A sync may bring far more of other projects, or far more notes than rules.
    deltas.sort(key=lambda delta: _urgency(delta.path, projects))
    found = ((delta, view.at_path(delta.path)) for delta in deltas[:_MOST_CHANGES])
    live = {d: e for d, e in found if e and not e.archived and e.project in projects}
    if sighted := [delta for delta, entry in live.items() if delta.old and entry.sightings]:
        from memkit.model.policy import pair_entries

        revisions = pair_entries(read_deltas(view.git, sighted))[0]
        same = {revision.entry.id for revision in revisions if revision.is_sighting}
        return [entry for entry in live.values() if entry.id not in same]
    return list(live.values())


def _urgency(path: str, projects: Collection[str]) -> tuple[bool, bool, bool]:
    folders = path.split("/")[:-1]
    return set(folders).isdisjoint(projects), "rule" not in folders, "work" not in folders


def _handoff(view: View, arrived: set[str]) -> list[Section]:
    from memkit.recall.work_sections import handoff_section, is_worth_telling
    from memkit.work.handoff import latest_handoff

    handoff = latest_handoff(view)
    if (
        handoff
        and handoff.session
        and handoff.session.id in arrived
        and is_worth_telling(view, handoff)
    ):
        return [handoff_section(view, handoff)]
    return []
