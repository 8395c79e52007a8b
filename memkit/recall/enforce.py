"""What broken rules say to a tool call."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from memkit.model.entry import Entry
from memkit.recall.answers import Breach
from memkit.recall.match import MOST
from memkit.recall.render import inert
from memkit.search.gist import lesson

_WIDTH = 1500
_PLACE_WIDTH = 300
_MOST_PLACES = 5
_ADVICE = {
    "block": "Do not try it another way. Do as the rule says, or tell the user what it prevents.",
    "ask": "It needs the user's consent, and nobody can be asked here. Do as the rule says, or "
    "tell the user what you need.",
    "remind": "If the call is right even so, repeat it: this reminder comes once.",
}


class Verdict(NamedTuple):
    """What the rules say to a tool call.

    `decision` is `deny`, `ask` or empty. It is never "allow": the client's permissions stand.
    """

    decision: str = ""
    reason: str = ""
    rules: Sequence[Entry] = ()


def strictest_first(breaches: Iterable[Breach]) -> list[Breach]:
    """One for each rule."""
    joined: dict[str, Breach] = {}
    for one in sorted(breaches, key=lambda one: list(_ADVICE).index(one.mode)):
        first = joined.get(one.rule.id, one)
        joined[one.rule.id] = first._replace(places=[*dict.fromkeys([*first.places, *one.places])])
    return list(joined.values())


def verdict(breaches: Iterable[Breach], reminded: Collection[str], *, can_ask: bool) -> Verdict:
    """`reminded` are the rules that have stopped a call in this conversation already."""
    due = strictest_first(b for b in breaches if b.mode != "remind" or b.rule.id not in reminded)
    if not (due := due[:MOST]):
        return Verdict()
    rules, lines = [one.rule for one in due], list(map(stated, due))
    if can_ask and all(one.mode == "ask" for one in due):
        opening = "A memkit rule wants your consent to this."
        return Verdict("ask", "\n".join([opening, *lines]), rules)
    mode = "remind" if can_ask and due[0].mode == "ask" else due[0].mode
    opening = "memkit stopped this call, under a rule that the user approved."
    return Verdict("deny", "\n".join([opening, *lines, _ADVICE[mode]]), rules)


def stated(breach: Breach) -> str:
    """The rule and where it is broken, for the agent."""
    rule, _, places = breach
    text = inert(lesson(rule), _WIDTH)
    team = f", team {inert(rule.from_team, 60)}" if rule.from_team else ""
    lines = [f"- {inert(rule.title, 300)} ({rule.id}{team}){': ' if text else ''}{text}"]
    lines += [inert(place, _PLACE_WIDTH) for place in places[:_MOST_PLACES]]
    more = [f"And in {len(places) - _MOST_PLACES:,} more."] if len(places) > _MOST_PLACES else []
    return "\n  ".join([*lines, *more])
