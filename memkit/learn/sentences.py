"""The sentences in which a person tells an agent how to work. The cues are English."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from memkit.index.words import STOP_WORDS, terms_of
from memkit.model.guards.injection import instruction_in
from memkit.model.guards.secrets import redact
from memkit.model.text import one_line

# A longer prompt usually holds an issue, a log or a page, and nothing marks where that starts.
_MOST_CHARACTERS = 800
_MOST_LINES = 8
_LONGEST_PROMPT = 100_000
_LONGEST_SENTENCE = 220

_OPENING_TAG = re.compile(r"<([A-Za-z][\w:-]*)(?:\s[^<>]*)?>")
_QUOTED = re.compile(
    r"""(?msx) (```|~~~).*?(?:\1|\Z) | ^(?:[ ]{4}|\t|[ ]*[>$|\#⎿])[^\n]*
    | ["“](?=[^"“”]*?[.!\n])[^"“”]*+["”]"""
)
_PASTE_FOLLOWS = re.compile(
    r"(?im):[ \t]*$|\b(?:says?|said|wrote|reads?|got|output|error|log|this|following)[ \t]*:"
)
_BREAK = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n|\s(?:--?|—)\s|; (?=also )|, but (?=please )"
)
_STRESSED = re.compile(r"(?<![\w`*])\*\*?([A-Za-z][A-Za-z' ]*)\*\*?(?![\w`*])")
_FILLER = re.compile(
    r"(?i)^(?:(?:no+(?=\s*[,.!-])|ok(?:ay)?|yes|yeah|so|and|but|also|please|pls|again|btw|well|wait|hey"
    r"|note|important|actually|just|i (?:told you|said)(?: to)?)\b|[\s,.:!*(-])+"
)
_REMEMBER = re.compile(
    r"(?i)(?:remember|keep in mind)(?: that\b| (?=to\b)|[,:]| (?=i\b|we\b|i['’]m))"
    r"\s*(?P<to>to )?(?P<rest>.+)"
)
_STANDING = re.compile(
    r"""(?ix) (?:from\ now\ on|going\ forward|in\ (?:the\ )?future,|next\ time)\b
    | (?:make\ sure\ (?:to|you)\ |(?:you|we)\ (?:\w+\ )?(?:should|must)\ |we\ |i\ want\ you\ to\ )?
      (?:always|never|do\ not\ ever|don['’]?t\ ever)\ (?!
        (?:mind|the|a|an|been|seen|heard|had|got|thought|said|knew|saw|did|was|is|has|ran)\b
        | \w+[^e]ed\b | \w+[^su]s\b | \w{3,}ing\b )
    | .*\bplease\ (?:always|never)\b
    | .*\b(?:from\ now\ on|going\ forward)\W*$"""
)
_CORRECTION = re.compile(
    r"(?i)(?:don['’]?t|do not|stop \w+ing|avoid) (?!know|worry|forget|think|we\b|you\b|i\b)"
    r"|(?:we |you should )?(?:use|run|prefer) .+(?:\bnot|instead of|rather than) "
)
# What is tied to its moment means nothing to a later agent.
_OF_THE_MOMENT = re.compile(
    r"(?i)\b(?:for now|this time|right now|today|yet|currently|earlier|above|already|anything)\b"
    r"|\b(?:we|i|you)['’](?:ve|ll)\b"
    r"|^(?:\S+ ){0,3}(?:it|them|this|that|these|those)\b(?! (?:project|repo|code))"
)
_NEGATED = re.compile(
    r"(?i)(?:\b(?:never|not|stop|avoid|instead of|rather than)\b|n['’]?t\b)"
    r"((?: ever)?(?: use)?(?:(?![,;]| but | use ).)*)"
)
_CUES = "always never please don dont use using run stop avoid instead rather ever make sure"
_EMPTY = frozenset(terms_of(" ".join([*STOP_WORDS, _CUES])).split())


class Sentence(NamedTuple):
    """An `order` and a `fact` are meant to last. A `correction` may be, if it recurs."""

    kind: Literal["order", "fact", "correction"]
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
    for part in _BREAK.split(_STRESSED.sub(r"\1", _own_words(prompt))):
        text = _FILLER.sub("", one_line(part))
        text = text.removesuffix(")") if "(" not in text else text
        if "?" in text or len(text) > _LONGEST_SENTENCE or not (found := _classified(text)):
            continue
        kind, text = found
        text = _FILLER.sub("", text).rstrip(".!, ")
        if len(_words(text)) >= (2 if kind == "fact" else 1) and not (
            _OF_THE_MOMENT.search(text) or instruction_in(text)
        ):
            yield Sentence(kind, text[0].upper() + text[1:])


def forbidden_in(text: str) -> list[str]:
    """The phrases that follow a sentence's negations."""
    return [phrase.strip() for phrase in _NEGATED.findall(text)]


def _classified(text: str) -> Sentence | None:
    if asked := _REMEMBER.fullmatch(text):
        is_order = asked["to"] or _STANDING.match(asked["rest"])
        return Sentence("order" if is_order else "fact", asked["rest"])
    if _STANDING.match(text):
        return Sentence("order", text)
    return Sentence("correction", text) if _CORRECTION.match(text) else None


def _own_words(prompt: str) -> str:
    """A prompt without what a client wrapped round it, and what was quoted or pasted."""
    if len(prompt) > _LONGEST_PROMPT:
        return ""
    text = re.split(r"(?m)^## My request(?: for Codex)?:", prompt.replace("\xa0", " "))[-1]
    for name in dict.fromkeys(_OPENING_TAG.findall(text)):
        # Up to the last closing tag, since what is wrapped can hold one too.
        start, end = text.find(f"<{name}"), text.rfind(f"</{name}>")
        if 0 <= start < end:
            text = f"{text[:start]}\n{text[end + len(name) + 3 :]}"
    if _OPENING_TAG.match(text.lstrip()):
        return ""
    text = _QUOTED.sub("\n", text).strip()
    if len(text) > _MOST_CHARACTERS or len([*filter(str.strip, text.split("\n"))]) > _MOST_LINES:
        return ""
    return redact(_PASTE_FOLLOWS.split(text)[0])


def _words(text: str) -> frozenset[str]:
    return frozenset(terms_of(text).split()) - _EMPTY
