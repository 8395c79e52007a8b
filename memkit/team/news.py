"""What a team has changed since the person last looked, and what it has dropped."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from memkit.git.objects import diff_trees, parse_delta, read_blobs, read_deltas
from memkit.model.entry import Entry
from memkit.model.errors import GitError
from memkit.model.times import days_ago, parse_time, stamp
from memkit.read.combined import Combined
from memkit.read.handle import StoreHandle
from memkit.read.team.branch import OfflineGit
from memkit.read.team.files import MOST_BYTES, is_entry_file, try_team_file
from memkit.read.team.layout import FOLDER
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
            before |= {e.id: e for e in [try_team_file(source.name, path, data)] if e}
        served = (source.at_path(one.path) for one in deltas if one.new)
        after = {entry.id: entry for entry in served if entry}
    found = [("revised" if id_ in before else "added", entry) for id_, entry in after.items()]
    found += [("removed", entry) for id_, entry in before.items() if id_ not in after]
    found.sort(key=lambda pair: pair[1].kind != "rule")
    return [News(action, entry.kind, entry.id, entry.title) for action, entry in found]


def news_after(source: Source, time: str) -> list[News]:
    from memkit.git.history import History

    new = source.state["commit"]
    if not new:
        return []
    git = OfflineGit(source.root)
    old = History(git).commit_before(new, time)
    empty_tree = git.run("hash-object", "-t", "tree", "--stdin", input=b"").decode().strip()
    return news_since(source, old or empty_tree)


def dropped_copies(memory: Combined, source: Source) -> list[Entry]:
    """The person's live copies of entries that the team has since removed."""
    found = {}
    with suppress(GitError):  # A partial clone may lack the files.
        for time, removed in _removals(source):
            own = None if source.get(removed.id) else memory.get(removed.id)
            if own and not own.from_team and not own.archived and (own.updated or "") <= time:
                found[own.id] = own
    return list(found.values())


def _removals(source: Source) -> Iterator[tuple[str, Entry]]:
    """Every `status` asks, so this goes without GitPython, which is slow to import."""
    if not source.state["commit"]:
        return
    git = OfflineGit(source.root)
    options = ("--first-parent", "-m", "--diff-filter=D", "--no-renames", "--raw", "--no-abbrev")
    span = (f"--since={days_ago(_REMOVALS_DAYS)}", source.state["commit"])
    log = git.text("log", "--format=%x00%cI", *options, *span, "--", FOLDER)
    files = [
        (stamp(parse_time(time)), delta.path, delta.old.id)
        for time, *lines in (commit.split("\n") for commit in log.split("\0")[1:])
        for delta in (parse_delta(*line.split("\t", 1)) for line in lines if line)
        if delta.old and is_entry_file(delta.path)
    ]
    contents = list(read_blobs(git, ((version, MOST_BYTES) for *_, version in files)))
    for (time, path, _), content in zip(files, contents, strict=False):
        if entry := try_team_file(source.name, path, content):
            yield time, entry
