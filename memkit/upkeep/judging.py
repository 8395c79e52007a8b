"""Having a model say how two entries on one subject stand to each other."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from memkit.model.entry import Entry
from memkit.model.guards.injection import instruction_in
from memkit.model.guards.secrets import redact
from memkit.model.ids import digest
from memkit.model.text import keyword_of, one_line
from memkit.search.duplicates.groups import Pair
from memkit.upkeep.asking import Part, Reply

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
    """A model's judgement of two entries.

    `word` is `same`, `first`, `second` or `both`; `why` is fit to go into a proposal.
    """

    pair: Pair
    word: str
    why: str


def pairs_to_judge(pairs: Sequence[Pair]) -> Part:
    items = {_key(pair): {"first": _sent(pair.one), "second": _sent(pair.other)} for pair in pairs}
    return Part(_TASK, items, "pair")


def verdicts_in(reply: Reply, pairs: Sequence[Pair], judge: str) -> list[Verdict]:
    """Any other answer than a verdict leaves its pair undecided."""
    answers = ((pair, reply.to(_key(pair))) for pair in pairs) if reply.answers else ()
    return [
        Verdict(pair, word, f"Judged by {judge}{_reason(answer.get('why'))}")
        for pair, answer in answers
        if (word := keyword_of(answer.get("verdict"))) in _VERDICTS
    ]


def _key(pair: Pair) -> str:
    return digest(*(text for one in pair[:2] for text in (one.id, one.title, one.body)))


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
