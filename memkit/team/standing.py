"""How a person stands with their teams, for `team` and `status`. It uses no network."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from memkit.conversations.told import uses_in
from memkit.git.transport import without_credentials
from memkit.index.catalog import Filter
from memkit.memory.team_files import says_the_same
from memkit.model.entry import Entry
from memkit.model.json_form import json_fields
from memkit.model.names import GLOBAL, RECORD_KINDS
from memkit.queries.entries import near_projects
from memkit.store import Store
from memkit.team.news import News, dropped_copies, unseen_news
from memkit.team.offers import Offer, waiting_offers
from memkit.view import View
from memkit.view.combined import Combined
from memkit.view.teams.joined import joined, joined_problems
from memkit.view.teams.layout import FOLDER
from memkit.view.teams.source import Source
from memkit.view.teams.sources import project_checkout

_PROVEN = 3
_CANDIDATES = 50
_SUGGESTED = 3
_PERSONAL = ("preference", *RECORD_KINDS)


class Team(NamedTuple):
    """A team source as it concerns one person.

    Of their copies that are not offered, `dropped` has those of entries that the team removed,
    and `edited` those that are served in place of its version.
    """

    name: str
    url: str | None
    branch: str | None
    entries: int
    unmerged: int
    muted: list[Entry]
    news: list[News]
    waiting: list[Offer]
    dropped: list[Entry]
    edited: list[Entry]
    problems: list[str]

    def to_json(self) -> dict[str, Any]:
        lists = ("muted", "dropped", "edited")
        return json_fields(self, **{name: [e.id for e in getattr(self, name)] for name in lists})


class Teams(NamedTuple):
    """A person's teams. `elsewhere` names the other projects whose folders are joined."""

    sources: list[Team]
    elsewhere: list[str]
    has_unjoined_folder: bool
    worth_sharing: list[Entry]

    def to_json(self) -> dict[str, Any]:
        return json_fields(self, worth_sharing=[entry.id for entry in self.worth_sharing])


def list_teams(store: Store) -> Teams:
    """The sources that are read here, with what they changed and what waits for them."""
    view = View(store)
    for _, message in joined_problems(view):
        store.note("caution", message)
    teams = [_team(view, source) for source in view.memory.sources]
    checkout = project_checkout(store)
    is_read = any(not source.url for source in view.memory.sources)
    names = {view.projects.canonical(j.name) for j in joined(view) if not j.url}
    offered = {id_ for team in teams for offer in team.waiting for id_ in offer.titles}
    offered |= {entry.id for team in teams for entry in team.dropped}
    return Teams(
        teams,
        sorted(names - {team.name for team in teams}),
        bool(checkout and not is_read and (checkout.root / FOLDER).is_dir()),
        _worth_sharing(view, offered) if teams else [],
    )


def _team(view: View, source: Source) -> Team:
    waiting = waiting_offers(source)
    offered = {id_ for offer in waiting for id_ in offer.titles}
    overruled = list(_overruled(view.memory, source))
    return Team(
        name=source.name,
        url=source.url and without_credentials(source.url),
        branch=source.state["branch"],
        entries=source.count(Filter(unreviewed=False)),
        unmerged=source.count(Filter(unreviewed=True)),
        muted=list(filter(None, map(source.get, sorted(view.memory.muted)))),
        news=unseen_news(view.store, source),
        waiting=waiting,
        dropped=[entry for entry in dropped_copies(view, source) if entry.id not in offered],
        edited=[entry for entry in overruled if not entry.from_team and entry.id not in offered],
        problems=source.problems()
        + [
            f"{e.from_team} has {e.id} too, and its version is served"
            for e in overruled
            if e.from_team
        ],
    )


def _overruled(memory: Combined, source: Source) -> Iterator[Entry]:
    """What is served in place of a source's entries, and says something else."""
    for id_ in memory.outranked_in(source):
        served, theirs = memory.get(id_), source.get(id_)
        if served and theirs and not theirs.unreviewed and not says_the_same(served, theirs):
            yield served


def _worth_sharing(view: View, offered: set[str]) -> list[Entry]:
    """Personal entries that keep proving true or being used. Merely shown does not count."""
    projects = near_projects(view)
    if not any(source.url for source in view.memory.sources):
        projects = [name for name in projects if name != GLOBAL] or projects
    used = {id_: use.fetched + use.enforced for id_, use in uses_in(view).items()}
    most_used = sorted(used, key=used.__getitem__, reverse=True)[:_CANDIDATES]
    frequent = view.select(Filter(projects=projects), order="frequent", limit=_CANDIDATES)
    proofs = {
        entry: max(entry.frequency, used.get(entry.id, 0))
        for entry in (*frequent, *filter(None, map(view.get, most_used)))
        if entry.project in projects and not entry.archived and entry.kind not in _PERSONAL
    }
    return [
        entry
        for entry in sorted(proofs, key=proofs.__getitem__, reverse=True)
        if proofs[entry] >= _PROVEN
        and entry.id not in offered
        and not any(source.get(entry.id) for source in view.memory.sources)
    ][:_SUGGESTED]
