"""The statements that cannot be mistaken, which is all that is found without a model.

The cues are English.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from memkit.index.words import STOP_WORDS, terms_of
from memkit.learn.passages import unquoted
from memkit.model.guards.injection import instruction_in
from memkit.model.text import one_line

# A longer prompt usually holds an issue, a log or a page, and nothing marks where that starts.
_MOST_CHARACTERS = 800
_MOST_LINES = 8
_LONGEST_SENTENCE = 220

_MAY_BE_QUOTED = re.compile(
    r"""(?mx) ^(?:[ ]{4}|\t|[ ]*[|\#])[^\n]*
    | ["“«「](?=[^"“”«»「」]*?[.!。\n])[^"“”«»「」]*+["”»」]"""
)
_CUE = re.compile(r"(?i)always|never|remember|from now on")
# The marks of other scripts, where Unicode does not give a plain form.
_MARKS = str.maketrans({"。": ". ", "、": ", ", "।": ". ", "۔": ". ", "،": ", ", "؟": "? "})
_PASTE_FOLLOWS = re.compile(
    r"(?im):[ \t]*$|\b(?:says?|said|wrote|reads?|got|output|error|log|this|following)[ \t]*:"
)
_BREAK = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n|\s(?:--?|—)\s")
_STRESSED = re.compile(r"(?<![\w`*])\*\*?([A-Za-z][A-Za-z' ]*)\*\*?(?![\w`*])")
_FILLER = re.compile(r"(?i)^(?:(?:no(?=\s*[,.!-])|ok|also|please)\b|[\s,.:!*(-])+")
_REMEMBER = re.compile(r"(?i)remember(?: that\b| (?=to\b)|:)\s*(?P<to>to )?(?P<rest>.+)")
# What follows "always" or "never" must be a verb in the imperative, and not "mind".
_STANDING = re.compile(
    r"""(?ix) from\ now\ on\b | .*\bplease\ (?:always|never)\b
    | (?:always|never)\ (?!
        (?:mind|the|an?|been|seen|heard|had|got|thought|\w+[^e]ed|\w+[^su]s|\w{3,}ing)\b )"""
)
# What is tied to its moment means nothing to a later agent.
_OF_THE_MOMENT = re.compile(
    r"(?i)\b(?:for now|this time)\b"
    r"|^(?:\S+ ){0,3}(?:it|them|this|that|these|those)\b(?! (?:project|repo|code))"
)
_NEGATED = re.compile(
    r"(?i)(?:\b(?:never|not|stop|avoid|instead of|rather than)\b|n['’]?t\b)"
    r"((?: ever)?(?: use)?(?:(?![,;]| but | use ).)*)"
)
_CUES = "always never please don dont use using run stop avoid instead rather ever make sure"
_EMPTY = frozenset(terms_of(" ".join([*STOP_WORDS, _CUES])).split())


class Sentence(NamedTuple):
    kind: Literal["rule", "note"]
    text: str


class Gist(NamedTuple):
    """The words that carry a sentence's meaning, and those of them that it forbids."""

    words: frozenset[str]
    negated: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "Gist":
        return cls(_words(text), _words(" ".join(_NEGATED.findall(text))))

    def is_about(self, other: "Gist") -> bool:
        return 2 * len(self.words & other.words) >= 0.7 * (len(self.words) + len(other.words))

    def contradicts(self, other: "Gist") -> bool:
        shared = self.words & other.words
        return self.is_about(other) and self.negated & shared != other.negated & shared

    def agrees_with(self, other: "Gist") -> bool:
        """One may say more than the other, but has no word in the place of another."""
        is_within = self.words <= other.words or other.words <= self.words
        return is_within and self.is_about(other) and not self.contradicts(other)


def sentences_in(prompt: str) -> Iterator[Sentence]:
    if not _CUE.search(prompt):
        return
    for part in _BREAK.split(_STRESSED.sub(r"\1", _own_words(prompt))):
        text = _FILLER.sub("", one_line(part))
        text = text.removesuffix(")") if "(" not in text else text
        if "?" in text or len(text) > _LONGEST_SENTENCE or not (found := _classified(text)):
            continue
        kind, text = found
        text = _FILLER.sub("", text).rstrip(".!, ")
        if len(_words(text)) >= (2 if kind == "note" else 1) and not (
            _OF_THE_MOMENT.search(text) or instruction_in(text)
        ):
            yield Sentence(kind, text[0].upper() + text[1:])


def forbidden_in(text: str) -> list[str]:
    """The phrases that follow a sentence's negations."""
    return [phrase.strip() for phrase in _NEGATED.findall(text)]


def _classified(text: str) -> Sentence | None:
    if asked := _REMEMBER.fullmatch(text):
        is_order = asked["to"] or _STANDING.match(asked["rest"])
        return Sentence("rule" if is_order else "note", asked["rest"])
    return Sentence("rule", text) if _STANDING.match(text) else None


def _own_words(prompt: str) -> str:
    """A prompt in plain punctuation, without what may have been quoted or pasted."""
    text = _MAY_BE_QUOTED.sub("\n", unquoted(prompt)).strip()
    if len(prompt) > _MOST_CHARACTERS or len([*filter(str.strip, text.split("\n"))]) > _MOST_LINES:
        return ""
    text = re.sub("[！，：；？]", lambda mark: unicodedata.normalize("NFKC", mark[0]) + " ", text)
    return _PASTE_FOLLOWS.split(text.translate(_MARKS))[0]


def _words(text: str) -> frozenset[str]:
    return frozenset(terms_of(text).split()) - _EMPTY
