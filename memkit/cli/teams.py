"""How team sources are shown."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from memkit.cli.tables import labelled, listed_under
from memkit.model.text import counted, one_line
from memkit.view import View

if TYPE_CHECKING:
    from memkit.store import Store
    from memkit.team.news import News
    from memkit.team.standing import Team, Teams

_Pairs = Iterator[tuple[str, object]]


def teams_view(teams: "Teams") -> str:
    pairs = [*team_lines(teams, 20), ("elsewhere", ", ".join(teams.elsewhere))]
    return labelled(pairs) or "No team is joined; see: memkit team --help"


def team_lines(teams: "Teams", most: int) -> _Pairs:
    """Labels and values, with at most so many lines for one label."""
    if teams.has_unjoined_folder:
        yield "team", "this project has a .memkit/, which is not read until a person joins it"
    for team in teams.sources:
        yield "team", _summary(team)
        yield from listed_under("new", [news_line(one) for one in team.news], most)
        offers = [f"{'; '.join(offer.titles.values())} ({offer.branch})" for offer in team.waiting]
        yield from listed_under("offered", offers, most)
        dropped = [f"{e.id} {e.title} (sync will archive your copy)" for e in team.dropped]
        yield from listed_under("removed", dropped, most)
        edited = [f"{e.id} {e.title} (your version is served; share it)" for e in team.edited]
        yield from listed_under("edited", edited, most)
        yield from listed_under("muted", [f"{e.id} {e.title}" for e in team.muted], most)
        yield from listed_under("skipped", team.problems, most)
    useful = [f"{entry.id} {entry.title}" for entry in teams.worth_sharing]
    yield from listed_under("to share", useful, most)


def news_line(news: "News") -> str:
    return one_line(f"{news.action} {news.kind} {news.id}: {news.title}", 100)


def look_at_teams(store: "Store") -> None:
    """What a person has been shown is news no longer."""
    from memkit.team.news import mark_seen

    for source in () if store.is_agent else View(store).memory.sources:
        mark_seen(store, source)


def _summary(team: "Team") -> str:
    place = team.url or f".memkit/ on {team.branch or 'no known branch'}"
    unmerged = f", and {team.unmerged:,} not merged" if team.unmerged else ""
    return f"{team.name} ({place}): {counted(team.entries, 'entry')}{unmerged}"
