"""What the person has unticked and chosen, kept while they page, edit and go back.

A decision goes by the form that was sent. This only sets how the next form starts, so that
nothing comes back ticked which the person has set aside.
"""

from collections.abc import Collection, Iterable, Mapping

from memkit.merge.result import Side

_SIDES: dict[str, Side] = {"ours": "ours", "theirs": "theirs"}


class Ticks:
    """Those of one list: a proposal with its remainders, or the unreviewed entries."""

    def __init__(self) -> None:
        self.unticked: set[str] = set()
        self._sides: tuple[str, dict[str, Side]] = ("", {})

    def tick(self, listed: Iterable[str], ticked: Collection[str]) -> None:
        self.unticked = self.unticked.union(listed).difference(ticked)

    def choose(self, version: str, form: Mapping[str, str]) -> None:
        self._sides = (version, self.sides(version) | sides_in(form))

    def sides(self, version: str) -> dict[str, Side]:
        """By path. A choice between two texts does not outlast them."""
        return self._sides[1] if self._sides[0] == version else {}


def sides_in(form: Mapping[str, str]) -> dict[str, Side]:
    return {
        name.removeprefix("side:"): _SIDES[value]
        for name, value in form.items()
        if name.startswith("side:") and value in _SIDES
    }
