"""What a conversation is answered. Hooks load this without the code that makes it."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from memkit.model.entry import Entry


class Briefing(NamedTuple):
    """`entries` are the ids in `text`, and `shown` those of them whose lesson is there too.

    Of this project's others, `left_to_client` counts those that the client loads by itself, and
    `left_out` the rest.
    """

    text: str
    tokens: int
    project: str | None
    entries: list[str]
    left_out: int
    shown: Collection[str] = ()
    left_to_client: int = 0
    versions: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"shown": list(self.shown), "versions": list(self.versions)}


class Breach(NamedTuple):
    """A rule that is broken, what that leads to, and a line for each place where it is."""

    rule: Entry
    mode: str
    places: Sequence[str] = ()


class Answer(NamedTuple):
    """For a tool call: `deny`, `ask` or no decision, its reason, and context for the agent."""

    decision: str = ""
    reason: str = ""
    context: str = ""
