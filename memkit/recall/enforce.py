"""Whether approved rules stop a tool call."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from memkit.model.entry import Entry
from memkit.model.shell.line import read_line
from memkit.recall.match import MOST
from memkit.recall.moments import Matcher
from memkit.recall.render import inert, lesson

_WIDTH = 1500
_ADVICE = {
    "block": "Do not try it another way. Do as the rule says, or tell the user what it prevents.",
    "ask": "It needs the user's consent, and nobody can be asked here. Do as the rule says, or "
    "tell the user what you need.",
    "remind": "If the call is right even so, repeat it: this reminder comes once.",
}


class Verdict(NamedTuple):
    """`decision` is `deny`, `ask` or empty. It is never "allow": the client's permissions stand."""

    decision: str = ""
    reason: str = ""
    rules: Sequence[Entry] = ()


def enforced_rules(matcher: Matcher, command: str, written: Sequence[str]) -> list[Entry]:
    """The rules that match a call, the strictest first. Paths count only where they are written."""
    matcher = matcher.of_rules()
    matches = matcher.for_patterns(command) if command else []
    matches += matcher.for_files([*written, *read_line(command).written])
    if not matches:
        return []
    from memkit.model.patterns import is_enforced, path_matches, path_patterns

    rules = dict.fromkeys(
        match.entry
        for match in matches
        if is_enforced(match.entry)
        and (not match.path or path_matches(path_patterns(match.entry), match.path))
    )
    return sorted(rules, key=lambda rule: list(_ADVICE).index(str(rule.enforce)))


def verdict(rules: Sequence[Entry], reminded: Collection[str], *, can_ask: bool) -> Verdict:
    """`reminded` are the rules that have stopped a call in this conversation already."""
    due = [rule for rule in rules if rule.enforce != "remind" or rule.id not in reminded][:MOST]
    if not due:
        return Verdict()
    modes = [str(rule.enforce) for rule in due]
    stated = [_stated(rule) for rule in due]
    if can_ask and set(modes) == {"ask"}:
        return Verdict(
            "ask", "\n".join(["A memkit rule wants your consent to this.", *stated]), due
        )
    mode = "remind" if can_ask and modes[0] == "ask" else modes[0]
    opening = "memkit stopped this call, under a rule that the user approved."
    return Verdict("deny", "\n".join([opening, *stated, _ADVICE[mode]]), due)


def _stated(rule: Entry) -> str:
    text = inert(lesson(rule), _WIDTH)
    team = f", team {inert(rule.from_team, 60)}" if rule.from_team else ""
    return f"- {inert(rule.title, 300)} ({rule.id}{team}){': ' if text else ''}{text}"
