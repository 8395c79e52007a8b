"""What a team has changed since the person last looked, and what it has dropped."""

from contextlib import suppress
from typing import Any, NamedTuple

from memkit.git.objects import diff_trees, read_deltas
from memkit.model.entry import Entry
from memkit.model.entry_text import try_entry
from memkit.model.errors import GitError
from memkit.model.layout import id_in_name
from memkit.model.times import days_ago, parse_time, stamp
from memkit.read.combined import Combined
from memkit.read.handle import StoreHandle
from memkit.read.team.branch import OfflineGit
from memkit.read.team.files import is_entry_file
from memkit.read.team.layout import FOLDER, indexed_path
from memkit.read.team.source import Source
from memkit.repo.local_state import TEAMS_SEEN

# This bounds a walk through the history of the project's code.
_REMOVALS_DAYS = 90


class News(NamedTuple):
    action: str
    kind: str
    id: str
    title: str

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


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
            before |= {e.id: e for e in [try_entry(indexed_path(path), data)] if e}
        served = (source.at_path(one.path) for one in deltas if one.new)
        after = {entry.id: entry for entry in served if entry}
    found = [("revised" if id_ in before else "added", entry) for id_, entry in after.items()]
    found += [("removed", entry) for id_, entry in before.items() if id_ not in after]
    found.sort(key=lambda pair: pair[1].kind != "rule")
    return [News(action, entry.kind, entry.id, entry.title) for action, entry in found]


def news_after(source: Source, time: str) -> list[News]:
    new = source.state["commit"]
    if not new:
        return []
    git = OfflineGit(source.root)
    old = git.text("rev-list", "-1", "--first-parent", f"--before={time}", new, "--")
    empty_tree = git.run("hash-object", "-t", "tree", "--stdin", input=b"").decode().strip()
    return news_since(source, old or empty_tree)


def dropped_copies(memory: Combined, source: Source) -> list[Entry]:
    """The person's live copies of entries that the team has since removed."""
    if not source.state["commit"]:
        return []
    options = ("--first-parent", "-m", "--diff-filter=D", "--no-renames", "--name-only")
    span = (f"--since={days_ago(_REMOVALS_DAYS)}", source.state["commit"])
    log = OfflineGit(source.root).text("log", "--format=%x00%cI", *options, *span, "--", FOLDER)
    found = {}
    for time, *paths in (commit.split("\n") for commit in log.split("\0")[1:]):
        for id_ in filter(None, map(id_in_name, paths)):
            own = memory.get(id_)
            is_live = own and not own.from_team and not own.archived and not source.get(id_)
            if own and is_live and (own.updated or "") <= stamp(parse_time(time)):
                found[id_] = own
    return list(found.values())
