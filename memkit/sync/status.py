"""How a store stands to its remote."""

from typing import NamedTuple

from memkit.git.remotes import Remote
from memkit.git.transport import without_credentials
from memkit.model.text import counted, one_line, some_of
from memkit.model.times import ago
from memkit.repo.local_state import SYNC
from memkit.store import Store
from memkit.sync.purges import is_unfinished
from memkit.sync.remote import ORIGIN, TRACKING, configured_url, tips_under


class SyncState(NamedTuple):
    """How a store stands with its remote.

    `ahead` and `behind` count commits, as of the last fetch; `unsent` counts proposals.
    `failure` is why the last background sync failed, until a sync succeeds. `notices` are what a
    sync had to say while no person was there to read it, until one runs `memkit sync`.
    `refused` names the branches that the remote would not take at the last sync.
    """

    remote: str | None = None
    ahead: int = 0
    behind: int = 0
    unsent: int = 0
    last_sync: str | None = None
    failure: str | None = None
    notices: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    purge_cut_short: bool = False

    def __str__(self) -> str:
        if self.purge_cut_short:
            command = "sync" if self.remote else "purge TEXT"
            return f"a purge was cut short; finish it with: memkit {command}"
        if self.remote is None:
            return "no remote; set one with: memkit sync --remote URL"
        gaps = [
            f"{self.ahead:,} ahead" if self.ahead else "",
            f"{self.behind:,} behind" if self.behind else "",
            f"{counted(self.unsent, 'proposal')} to send" if self.unsent else "",
        ]
        parts = [
            f"{self.remote}: {', '.join(filter(None, gaps)) or 'in step'}",
            f"synced {ago(self.last_sync)}" if self.last_sync else "not yet synced",
            f"it refused {some_of(self.refused)}" if self.refused else "",
            f"the last background sync failed: {self.failure}" if self.failure else "",
            f"{counted(len(self.notices), 'notice')} to read with: memkit sync"
            if self.notices
            else "",
        ]
        return one_line("; ".join(filter(None, parts)))


def sync_state(store: Store) -> SyncState:
    """What is known without the network."""
    git = store.git
    url = configured_url(git)
    cut_short = is_unfinished(store)
    if url is None:
        return SyncState(purge_cut_short=cut_short)
    here, there = tips_under(git, "refs/heads/"), tips_under(git, TRACKING)
    ahead = behind = 0
    if there.main is None:
        ahead = int(git.text("rev-list", "--count", str(here.main)))
    elif there.main != here.main:
        counts = git.text("rev-list", "--left-right", "--count", f"{here.main}...{there.main}")
        ahead, behind = map(int, counts.split())
    kept = store.local.read(SYNC)
    return SyncState(
        without_credentials(url),
        ahead,
        behind,
        len(here.branches.items() - there.branches.items()),
        kept.get("time"),
        kept.get("failure"),
        tuple(kept.get("notices", ())),
        tuple(kept.get("refused", ())),
        cut_short,
    )


def probe_remote(store: Store, seconds: float = 10) -> str | None:
    """Ask the remote for its branches, which changes nothing and never prompts.

    The result is its `main`, or None if it has none or there is no remote. Raises `RemoteError`.
    """
    url = configured_url(store.git)
    heads = Remote(store.git, url, ORIGIN, silence=seconds).heads() if url else {}
    return heads.get("refs/heads/main")
