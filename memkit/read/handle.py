"""A store as one caller has opened it."""

import os
import sys
from typing import TYPE_CHECKING, NamedTuple

from memkit.model.actor import Actor, actor_in, named_actor
from memkit.model.errors import Refused

if TYPE_CHECKING:
    from memkit.store import Store


class Caller(NamedTuple):
    """Fixed for the length of one write. `client_session` is the agent client's own id."""

    actor: Actor
    project: str
    session: str | None
    client_session: str | None


def stated_actor(named: str | None = None) -> Actor | None:
    """The actor that is named, or that the environment shows; None means the git user."""
    if named:
        return named_actor(named, "named by the caller")
    on_terminal = bool(sys.stdin and not sys.stdin.closed and sys.stdin.isatty())
    return actor_in(os.environ, on_terminal=on_terminal)


def require_person(store: "Store", action: str, command: str = "review") -> None:
    if store.actor.is_agent:
        raise Refused(
            f"only a person can {action}, and this is {store.actor}",
            hint=f"ask the user to run: memkit {command}",
        )
