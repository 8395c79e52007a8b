"""Bringing a source up to date with its remote. Nothing else here waits for the network."""

from typing import NamedTuple

from memkit.git.objects import read_blobs
from memkit.git.refs import list_refs
from memkit.git.remotes import RemoteError
from memkit.git.runner import Git
from memkit.repo.files import file_lock
from memkit.store import Store
from memkit.team.host import BRANCHES, Host
from memkit.view import View
from memkit.view.teams.branch import DefaultBranch, default_branch
from memkit.view.teams.source import Source
from memkit.view.teams.sources import remove_cache
from memkit.view.teams.update import merged_files


class Fetched(NamedTuple):
    """A source's branches after a fetch.

    `offered` has the tips of the `memkit/` branches: the host's, or with none the local ones.
    """

    host: Host | None
    branch: DefaultBranch
    offered: dict[str, str]


def fetch(store: Store, source: Source, *, prompts: bool = False) -> Fetched:
    """Fetch the default branch. A project's own branches and files stay as they are."""
    with file_lock(source.cache / "fetch.lock", 120):
        if source.url:
            _prepare_copy(source, source.url)
        git = Git(source.root)
        branch = default_branch(git, source.named_branch)
        if branch.remote is None:
            tips = list_refs(git, f"refs/heads/{BRANCHES}").items()
            return Fetched(None, branch, {r.removeprefix("refs/heads/"): tip for r, tip in tips})
        url = git.text("config", "--get", f"remote.{branch.remote}.url")
        silence = max(View(store).settings.get("sync.timeout_seconds"), 1)
        host = Host(git, url, branch.remote, silence=silence, prompts=prompts)
        default, offered = host.branches(branch.name)
        # In a project, a person may have chosen the one that is known, so it holds while it lasts.
        holds = branch.is_named or (not source.url and branch.name in offered)
        name = branch.name if holds else default
        if name is None:
            raise RemoteError(
                f"{host.shown} has no default branch",
                hint="push a first commit to it, such as a README",
            )
        host.fetch_branch(name)
        if name != branch.name:
            tracking = f"refs/remotes/{branch.remote}"
            git.run("symbolic-ref", f"{tracking}/HEAD", f"{tracking}/{name}")
        branch = default_branch(git, source.named_branch)
        source.refresh()
        if source.state["problems"]:  # A partial clone fetches a file only when it is read.
            files = merged_files(git, branch.commit).values()
            list(read_blobs(git, ((blob.id, 0) for blob in files if blob.is_plain)))
            source.refresh()
        return Fetched(host, branch, offered)


def discard_copy(store: Store, source: Source) -> None:
    store.team_indexes.pop(source.cache).close()
    remove_cache(store, source.cache)


def _prepare_copy(source: Source, url: str) -> None:
    git = Git(source.root)
    if not (source.root / "HEAD").exists():
        source.root.mkdir(exist_ok=True)
        git.run("init", "--quiet", "--bare", "--template=")
    if git.text("config", "--get", "remote.origin.url", ok=(0, 1)) != url:
        git.run("config", "--", "remote.origin.url", url)
