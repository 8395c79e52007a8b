"""Cutting text into words, and words into the terms that the index holds."""

import re
import sys
import unicodedata
from collections import namedtuple
from collections.abc import Iterator
from functools import partial

_STOP_WORDS = """
a an the this that these those some any each every all both either other another such no not
i me my mine myself we us our ours ourselves you your yours yourself he him his himself she her
hers herself it its itself they them their theirs themselves
what which who whom whose when where why how
am is are was were be been being have has had having do does did doing done
can could will would shall should might must cannot
isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't can't couldn't won't
wouldn't shouldn't s d m ll re ve
and or but nor so if then than because as while until though although whether
of in on at to for from by with about into onto over under between through during before after
up down out off again there here also just very too only ever more most much many please
"""
# Left out: forms that are as often another word, such as `left`, `bit`, `rose` and `saw`.
_IRREGULAR = """
become became, begin began begun, break broke broken, bring brought, build built, buy bought,
catch caught, child children, choose chose chosen, come came, deal dealt, draw drew drawn,
drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
fight fought, find found, fly flew flown, foot feet, forbid forbade forbidden,
forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go goes went gone,
grow grew grown, hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept,
know knew known, learn learnt, lose lost, make made, man men, matrix matrices, mean meant,
meet met, override overrode overridden, overwrite overwrote overwritten, pay paid,
person people, rebuild rebuilt, rewrite rewrote rewritten, ride rode ridden, run ran, say said,
see seen, seek sought, sell sold, send sent, show shown, sing sang sung, sit sat, sleep slept,
speak spoke spoken, spend spent, stand stood, steal stole stolen, stick stuck, swim swam,
take took taken, teach taught, tell told, think thought, throw threw thrown,
understand understood, vertex vertices, wake woke woken, wear wore worn, win won, woman women,
write wrote written
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
BASE_FORMS = {
    form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms
}


if sys.version_info < (3, 15):
    from Stemmer import Stemmer

    _new_stemmer = partial(Stemmer, "english", 0)
else:
    from snowballstemmer.english_stemmer import EnglishStemmer

    _new_stemmer = EnglishStemmer


_LONGEST = 64


_CACHED_CHUNKS = 100_000


# The patterns are compiled on first use: most texts never need the wide ones.
_ENDING = r"(?:'[tT]\b|\+\+|(?<=\b[A-Za-z])#(?!\w))?"


_ASCII_WORD = r"[A-Za-z0-9]+" + _ENDING


# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: no space tells where a word ends.
_UNSPACED = (
    "\u0e01-\u0edf\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\U00020000-\U0003ffff"
)


_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are not letters to `\w`.


_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"


_ANY_WORD = rf"([{_UNSPACED}]+)|(?:[^\W_{_UNSPACED}]|[{_INDIC}])+{_ENDING}|[{_EMOJI}]"


_ACCENTS = "[\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u200c\u200d]"


_PART = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+"


_PLAIN = str.maketrans("øØłŁđĐıʼ’‘“”", "oOlLdDi'''\"\"") | str.maketrans(
    {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe"}
)


# Not `typing.NamedTuple`: the hook of every tool call loads this module, and must not load that.
class Word(namedtuple("Word", ["text", "parts"], defaults=[()])):
    """A word in lower case. An identifier such as `getUserById` also has `parts`."""

    __slots__ = ()
    text: str
    parts: tuple[str, ...]


def unaccented(text: str) -> str:
    """Text without accents, ligatures, wide forms or curly quotes."""
    if text.isascii():
        return text
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


def fold(text: str) -> str:
    """Text as it is compared: on one line, with neither case nor accents."""
    return " ".join(unaccented(text).casefold().split())


def split_words(text: str, *, characters: bool = False) -> Iterator[Word]:
    """The words of a text. Unspaced scripts give overlapping pairs, and `characters` if asked."""
    text = unaccented(text)
    for found in re.finditer(_ASCII_WORD if text.isascii() else _ANY_WORD, text):
        word = found[0]
        if not found.lastindex:
            yield Word(word.casefold()[:_LONGEST], _parts(word))
            continue
        for start, character in enumerate(word):
            if characters or len(word) == 1:
                yield Word(character)
            if start + 1 < len(word):
                yield Word(word[start : start + 2])


def stem(word: str) -> str:
    # A stemmer must not be shared between threads, and a new one costs next to nothing.
    return str(_new_stemmer().stemWord(BASE_FORMS.get(word, word)))


def terms_of(text: str) -> str:
    """A text's terms in order, each followed by a space."""
    return "".join(map(_CHUNKS.__getitem__, text.split()))


def _parts(word: str) -> tuple[str, ...]:
    if not (word.isascii() and word.isalnum()) or (word.isalpha() and word[1:].islower()):
        return ()
    parts = re.findall(_PART, word[:_LONGEST])
    # Hashes and ids change between letters and digits often, and their pieces mean nothing.
    if len(parts) < 2 or sum(map(str.isdigit, parts)) > 1:
        return ()
    return tuple(part.lower() for part in parts if len(part) > 1)


class _Chunks(dict[str, str]):
    """The terms of what stands between two spaces. Most chunks recur, so they are remembered."""

    def __missing__(self, chunk: str) -> str:
        if chunk.isascii() and chunk.isalpha() and chunk.islower():
            terms = stem(chunk[:_LONGEST]) + " "
        else:
            words = split_words(chunk, characters=True)
            terms = "".join(f"{stem(text)} " for word in words for text in (word.text, *word.parts))
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        if len(chunk) <= _LONGEST:
            self[chunk] = terms
        return terms


_CHUNKS = _Chunks()
