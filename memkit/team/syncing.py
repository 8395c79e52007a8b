"""The teams' part of `sync`. In the background: `python -m memkit.team.syncing STORE FOLDER`."""

import sys
from typing import Any, NamedTuple

from memkit.model.errors import MemkitError
from memkit.model.json_form import json_fields
from memkit.model.times import stamp
from memkit.store import Store
from memkit.team.fetching import fetch
from memkit.team.news import News, dropped_copies, news_since
from memkit.team.offers import waiting_offers
from memkit.view import View
from memkit.view.teams.source import Source
from memkit.write.pipeline import transaction


class TeamSync(NamedTuple):
    """The result of fetching one source. After a `failure`, it serves what was last fetched."""

    name: str
    news: list[News]
    failure: str | None = None

    def to_json(self) -> dict[str, Any]:
        return json_fields(self)


def sync_teams(store: Store, *, prompts: bool = False) -> list[TeamSync]:
    """Fetch the joined repositories and this project's default branch. Nothing is sent."""
    return [_sync(store, source, prompts) for source in View(store).memory.sources]


def _sync(store: Store, source: Source, prompts: bool) -> TeamSync:
    before = source.state["commit"]
    try:
        fetched = fetch(store, source, prompts=prompts)
    except MemkitError as error:
        return TeamSync(source.name, [], error.message)
    offers = waiting_offers(source, fetched.offered)
    if not store.is_agent:
        _archive_dropped(store, source, {id_ for offer in offers for id_ in offer.titles})
    return TeamSync(source.name, news_since(source, before))


def _archive_dropped(store: Store, source: Source, offered_again: set[str]) -> None:
    """Reads leave these out already, but only where the team is read."""
    ids = {entry.id for entry in dropped_copies(View(store), source)} - offered_again
    if not ids:
        return
    with transaction(store, "archive", f"Archive what the team {source.name} removed") as tx:
        for entry in filter(None, map(tx.view.get, sorted(ids))):
            tx.update(entry, {"archived": stamp()})
            store.note(
                "done",
                f"{source.name} removed '{entry.title}', so your copy is archived",
                f"to keep it for yourself: memkit restore {entry.id}",
            )


if __name__ == "__main__":
    with Store.open(sys.argv[1], folder=sys.argv[2], actor="agent:sync") as opened:
        sync_teams(opened)
