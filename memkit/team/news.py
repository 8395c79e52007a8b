"""What a team has changed since the person last looked, and what it has dropped."""

from contextlib import suppress
from typing import NamedTuple

from memkit.git.objects import diff_trees, read_deltas
from memkit.model.entry import Entry
from memkit.model.errors import GitError
from memkit.repo.local_state import TEAMS_SEEN
from memkit.view import View
from memkit.view.handle import StoreHandle
from memkit.view.teams.branch import OfflineGit
from memkit.view.teams.files import is_entry_file, try_team_file
from memkit.view.teams.layout import FOLDER
from memkit.view.teams.source import Source


class News(NamedTuple):
    action: str
    kind: str
    id: str
    title: str


def unseen_news(store: StoreHandle, source: Source) -> list[News]:
    return news_since(source, store.local.read(TEAMS_SEEN).get(source.name))


def mark_seen(store: StoreHandle, source: Source) -> None:
    commit = source.state["commit"]
    if commit and store.local.read(TEAMS_SEEN).get(source.name) != commit:
        store.local.remember(TEAMS_SEEN, {source.name: commit})


def news_since(source: Source, old: str | None) -> list[News]:
    """How the default branch differs from an earlier commit of it; rules first."""
    new = source.state["commit"]
    if not old or not new or old == new:
        return []
    git = OfflineGit(source.root)
    before: dict[str, Entry] = {}
    after: dict[str, Entry] = {}
    with suppress(GitError):  # Another clone of the project may not have that commit.
        deltas = [one for one in diff_trees(git, old, new, [FOLDER]) if is_entry_file(one.path)]
        for path, data, _ in read_deltas(git, [one._replace(new=None) for one in deltas]):
            before |= {e.id: e for e in [try_team_file(source.name, path, data)] if e}
        served = (source.at_path(one.path) for one in deltas if one.new)
        after = {entry.id: entry for entry in served if entry}
    found = [("revised" if id_ in before else "added", entry) for id_, entry in after.items()]
    found += [("removed", entry) for id_, entry in before.items() if id_ not in after]
    found.sort(key=lambda pair: pair[1].kind != "rule")
    return [News(action, entry.kind, entry.id, entry.title) for action, entry in found]


def news_after(source: Source, time: str) -> list[News]:
    from memkit.git.history import GitHistory

    new = source.state["commit"]
    if not new:
        return []
    git = OfflineGit(source.root)
    old = GitHistory(git).commit_before(new, time)
    empty_tree = git.run("hash-object", "-t", "tree", "--stdin", input=b"").decode().strip()
    return news_since(source, old or empty_tree)


def dropped_copies(view: View, source: Source) -> list[Entry]:
    """The person's live copies of entries that the team has since removed."""
    ids = sorted(view.memory.dropped.intersection(source.state["removed"]))
    return list(filter(None, map(view.get, ids)))
