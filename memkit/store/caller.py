"""What a write knows of its caller, and what the caller gets back."""

import os
import sys
from typing import NamedTuple

from memkit.model.actor import Actor, actor_in, named_actor
from memkit.model.entry import Entry


class Caller(NamedTuple):
    """Fixed for the length of one write. `client_session` is the agent client's own id."""

    actor: Actor
    project: str
    session: str | None
    client_session: str | None


class Written(NamedTuple):
    """What a write did.

    `commit` is None if nothing changed. `proposal` is the proposal's id if the change waits for
    approval, and `held` then says why. `op` is what was done: an `add` may turn out to be a `seen`.
    """

    op: str
    entries: tuple[Entry, ...] = ()
    commit: str | None = None
    proposal: str | None = None
    held: str | None = None

    @property
    def id(self) -> str | None:
        return self.entries[0].id if self.entries else None

    @property
    def path(self) -> str | None:
        return self.entries[0].path if self.entries else None

    def to_json(self) -> dict[str, str | None]:
        return {"id": self.id, "path": self.path, "commit": self.commit, "proposal": self.proposal}


def stated_actor(named: str | None = None) -> Actor | None:
    """The actor that is named, or that the environment shows; None means the git user."""
    if named:
        return named_actor(named, "named by the caller")
    on_terminal = bool(sys.stdin and not sys.stdin.closed and sys.stdin.isatty())
    return actor_in(os.environ, on_terminal=on_terminal)
