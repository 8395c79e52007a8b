"""Having a person's own agent say how two entries on one subject stand to each other."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from memkit.model.entry import Entry
from memkit.model.guards.injection import instruction_in
from memkit.model.guards.secrets import redact
from memkit.model.text import one_line
from memkit.search.duplicates.groups import Pair
from memkit.store import Store
from memkit.upkeep.own_agent import ask_agent

_SENT_CHARACTERS = 3000
_VERDICTS = ("same", "first", "second", "both")
_TASK = """\
Each item is two entries of a coding agent's memory, the later one first. Give a "verdict":
"same" if they say the same thing, so that nothing is lost by merging them;
"first" if they disagree and the first corrects or replaces the second;
"second" if they disagree and the second is the one that still holds;
"both" if they are about different things, or both hold;
"unsure" otherwise. Give also "why", in one short sentence."""


class Verdict(NamedTuple):
    """`word` is `same`, `first`, `second` or `both`; `why` is fit to go into a proposal."""

    pair: Pair
    word: str
    why: str


def judge(
    store: Store, client: str, pairs: Sequence[Pair], confirm: Callable[[str], None] | None
) -> list[Verdict]:
    """The verdicts that the agent gave. Any other answer leaves its pair undecided."""
    items = [{"first": _sent(one), "second": _sent(other)} for one, other, _ in pairs]
    answers = ask_agent(store, client, _TASK, items, confirm)
    return [
        Verdict(pair, word, f"Judged by {client}{_reason(answer.get('why'))}")
        for pair, answer in zip(pairs, answers, strict=True)
        if (word := str(answer.get("verdict")).strip().lower()) in _VERDICTS
    ]


def _sent(entry: Entry) -> dict[str, Any]:
    # Cutting first could leave a part of a secret that is no longer recognised.
    text = redact(entry.body)
    return {
        "written": (entry.updated or entry.created or "")[:10],
        "kind": entry.kind,
        "title": entry.title,
        "text": text[:_SENT_CHARACTERS] + ("…" if len(text) > _SENT_CHARACTERS else ""),
    } | ({"applies_when": entry.applies_when} if entry.applies_when else {})


def _reason(why: object) -> str:
    text = one_line(redact(why), 300) if isinstance(why, str) else ""
    return f": {text}" if text and not instruction_in(text) else "."
