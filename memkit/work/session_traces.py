"""What only this machine knows of its sessions: the worktree, and the agent's last message."""

from typing import Unpack

from memkit.read.handle import StoreHandle
from memkit.read.snapshot import Snapshot
from memkit.repo.local_state import SESSION_TRACES, SessionTrace

_KEPT = 100


def traces(store: StoreHandle) -> dict[str, SessionTrace]:
    """By session, the last to change last."""
    return {i: t for i, t in store.local.read(SESSION_TRACES).items() if isinstance(t, dict)}


def leave_trace(store: StoreHandle, id_: str, **news: Unpack[SessionTrace]) -> None:
    known = traces(store).get(id_, {})
    if known | news == known:
        return
    with store.local.editing(SESSION_TRACES) as kept:
        kept.pop(id_, None)
        kept[id_] = known | news
        for old in list(kept)[:-_KEPT]:
            del kept[old]


def worktree_of(store: StoreHandle, snapshot: Snapshot) -> str:
    """The top of the caller's checkout; empty outside one."""
    return str(store.current_project(snapshot).root or "")
