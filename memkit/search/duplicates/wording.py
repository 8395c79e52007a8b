"""Whether two texts are plainly the same, and what stands out where they are not.

Words cannot tell a rewording from a correction, so nothing here takes one for a duplicate.
"""

import re

from memkit.index.words import STOP_WORDS, terms_of

_ARTICLES = ("a", "an", "the")
_PUNCTUATION = r"(?<=[\w`)])[.,;:!](?!\S)"
_NEGATION = r"(?i)\b(?:not?|never|cannot|without|avoid|nicht|keine?|pas|nunca|не)\b|n['’]t\b|[不没]"
_NUMBER = r"(?<![\w.])-?\d+(?:[.,]\d+)*"
_LIMIT = r"(?i)\b(?:max|maximum(?: of)?|up to|at most|no more than) (\d+) ([a-z]{3,})"
_MOST_REPLACED = 2


def plain_form(text: str) -> list[str]:
    """A text without what cannot change its meaning: spacing, articles, capitals and full stops.

    Anything but an ordinary word, such as a flag, a name in code or a sign, stays as it is written.
    """
    words = re.sub(_PUNCTUATION, "", text).replace("`", "").split()
    # A single capital is a label, as in "plan A", unless it opens the text.
    plain = [
        word.lower() if word.isalpha() and word.istitle() and (len(word) > 1 or not at) else word
        for at, word in enumerate(words)
    ]
    return [word for word in plain if word not in _ARTICLES]


def difference_between(one: str, other: str) -> str | None:
    """A sign that two texts with most words in common disagree. With none, they still may."""
    mine, theirs = (re.findall(_NUMBER, text) for text in (one, other))
    if mine and theirs and set(mine).isdisjoint(theirs):
        return f"{mine[0]} against {theirs[0]}"
    if bool(re.search(_NEGATION, one)) != bool(re.search(_NEGATION, other)):
        return "only one has a negation"
    return _replacement(plain_form(one), plain_form(other))


def limits_in(text: str) -> dict[str, set[str]]:
    """By the stem of what is counted, the upper limits that a text sets, as in "up to 8 jobs"."""
    limits: dict[str, set[str]] = {}
    for number, counted in re.findall(_LIMIT, text):
        if counted.lower() not in STOP_WORDS:
            limits.setdefault(terms_of(counted).strip(), set()).add(number)
    return limits


def _replacement(one: list[str], other: list[str]) -> str | None:
    """A word or two put in the place of others, where all the rest is the same."""
    if len(one) != len(other):
        return None
    changed = [(a, b) for a, b in zip(one, other, strict=True) if a != b]
    telling = [(a, b) for a, b in changed if not (a + b).isalpha() or terms_of(a) != terms_of(b)]
    return "'{}' against '{}'".format(*telling[0]) if 0 < len(telling) <= _MOST_REPLACED else None
