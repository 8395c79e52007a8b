"""A text to purge: finding it however it is written, and knowing it again by a salted hash.

Only letters and digits count, without case or accents, so `Acme Corp` is also `acme-corp`,
`ACME_CORP` and `AcmeCorp`. It must start and end where a word or a part of a name does, so `Ross`
is in `RossApi` and not in `across`.
"""

import hashlib
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import NamedTuple
from urllib.parse import unquote

from memkit.model.ids import new_id

SHORTEST = 4
# A text this long is no accident, so it may be parted anywhere, as a key is by a line's end.
_DISTINCT = 20
# Nor is a word that goes back and forth between letters and digits.
_RANDOM = r"(?=.{8}).*(?:\d\D+\d|\D\d+\D)"
# Thai, Lao, Tibetan, Myanmar, Khmer, Chinese and Japanese join words, and Korean their endings.
_UNSPACED = (
    "\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7ff\uf900-\ufaff\uff66-\uffdc"
    "\U00020000-\U0003ffff"
)
_CONTEXT = 40
_GAP = r"(?:[^\w\n]|_){0,16}+(?:\n(?:[^\w\n]|_){0,16}+)?+"
_ESCAPE = r"\\u[0-9a-fA-F]{4}|\\[nrt]|%[c-fC-F]\w(?:%[89abAB]\w)+|%[0-7][0-9a-fA-F]"
# The id that follows a slug in the name of a file or branch.
_NAME_END = r"-[a-z][0-9a-z]{9}(?![^\W_])"
_SLUG_NEAR_LIMIT = 36
# What follows a text that may have been shortened.
CUT_END = f"…|{_NAME_END}"
_PREFIX = "purged-"
PLACEHOLDER = _PREFIX + "[a-z0-9]{4}"

Span = tuple[int, int]


class Fingerprint(NamedTuple):
    """What a store keeps of a refused text: the lengths of its words, and a salted hash."""

    salt: str
    lengths: tuple[int, ...]
    digest: str

    def __str__(self) -> str:
        return f"{self.salt}-{'.'.join(map(str, self.lengths))}-{self.digest}"

    @classmethod
    def parse(cls, text: str) -> "Fingerprint | None":
        match = re.fullmatch(r"([a-z0-9]{10})-([1-9]\d{0,4}(?:\.[1-9]\d?)*)-([0-9a-f]{32})", text)
        return match and cls(match[1], tuple(map(int, match[2].split("."))), match[3])

    @property
    def placeholder(self) -> str:
        """Fit for YAML, JSON, a path and a project's name, and another for each text."""
        return _PREFIX + self.salt[:4]

    def phrase_in(self, text: str) -> "Phrase | None":
        """The text itself, if this one holds its letters."""
        size = sum(self.lengths)
        for view in _views(text):
            letters = _letters(view)
            for start in range(len(letters) - size + 1):
                if _digest(self.salt, letters[start : start + size]) == self.digest:
                    phrase = Phrase(letters[start : start + size], self.lengths, self.salt)
                    phrase.study(text)
                    return phrase
        return None


class _Match(NamedTuple):
    """`word` is the folded letters of the words it is in. One that is not whole is only near."""

    span: Span
    is_whole: bool
    word: str = ""
    in_slug: bool = False


class Phrase:
    """With `anywhere`, it also counts inside a word."""

    def __init__(self, letters: str, lengths: tuple[int, ...], salt: str) -> None:
        self.letters = letters
        self.fingerprint = Fingerprint(salt, lengths, _digest(salt, letters))
        self.placeholder = self.fingerprint.placeholder
        is_random = len(lengths) == 1 and re.match(_RANDOM, letters)
        self.anywhere = len(letters) >= _DISTINCT or bool(is_random)
        self._changed: set[str] = set()
        self._near: dict[str, _Match] = {}
        # A slug has lost the capitals and apostrophes that part `RossApi` and `Ross's`.
        self._compounds: set[str] = set()

    @classmethod
    def of(cls, text: str) -> "Phrase":
        words = words_of(text)
        letters = "".join(words)
        lengths = tuple(map(len, words)) if len(letters) < _DISTINCT else (len(letters),)
        return cls(letters, lengths, new_id())

    def replaced_by(self, placeholder: str) -> "Phrase":
        """The same text, with the placeholder that a purge has already given it."""
        start = placeholder.removeprefix(_PREFIX)
        salt = start + self.fingerprint.salt[len(start) :]
        return Phrase(self.letters, self.fingerprint.lengths, salt)

    def study(self, text: str) -> bool:
        """Note the words that hold it or nearly do, and say whether any holds it."""
        matches = list(self._matches(text))
        whole = {match.span for match in matches if match.is_whole}
        for match in matches:
            word = _word_at(text, match.span)
            if match.is_whole:
                self._changed.add(word)
                self._compounds.add(match.word)
            elif match.span not in whole and (word not in self._near or not match.in_slug):
                self._near[word] = match
        return bool(whole)

    def studied_words(self) -> tuple[set[str], set[str]]:
        """The words that change, and those that only have its letters inside them."""
        slugs = {word for word, match in self._near.items() if self._is_compound(match)}
        return self._changed | slugs, self._near.keys() - slugs

    def is_in(self, text: str) -> bool:
        return any(match.is_whole for match in self._matches(text))

    def spans(self, text: str) -> list[Span]:
        """Where it stands, also escaped, cut short before an ellipsis, or cut short in a slug."""
        spans = [match.span for match in self._matches(text) if match.is_whole]
        merged: list[Span] = []
        for start, end in sorted(spans):
            if merged and start < merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def removed_from(self, text: str) -> str:
        pieces, position = [], 0
        for start, end in self.spans(text):
            # What parts the words may be the file's own syntax, which must stay.
            parts = re.split(
                r"""((?:\\[nrt"]|[\n":\[\]{}])(?:\\[nrt]|[^\w\\])*)""", text[start:end]
            )
            parts[::2] = [self.placeholder if _letters(part) else part for part in parts[::2]]
            pieces += [text[position:start], *parts]
            position = end
        return "".join(pieces) + text[position:]

    def _matches(self, text: str) -> Iterator[_Match]:
        for view, escapes in _views(text).items():
            found: list[Span] = []
            # They may overlap, and only the later one be whole.
            while one := self._pattern.search(view, found[-1][0] + 1 if found else 0):
                found.append(one.span())
            cut = list(self._cut(view))
            spans = list(_in_source(text, escapes, found + cut)) if found or cut else []
            for (start, end), span in zip(found, spans, strict=False):
                is_whole = self.anywhere or stands_apart(text, span, escapes=escapes)
                word = _letters(_word_at(view, (start, end)))
                in_slug = re.match(rf"[\w-]*?{_NAME_END}", view[end : end + 3 * _CONTEXT])
                match = _Match(span, is_whole, word, bool(in_slug))
                yield match._replace(is_whole=is_whole or self._is_compound(match))
            yield from (_Match(span, True) for span in spans[len(found) :])

    def _is_compound(self, match: _Match) -> bool:
        return match.in_slug and match.word in self._compounds

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        ends = pairwise(accumulate(self.fingerprint.lengths, initial=0))
        words = [self.letters[start:end] for start, end in ends]
        return re.compile(_GAP.join(self.letters if len(self.letters) >= _DISTINCT else words))

    def _cut(self, view: str) -> Iterator[Span]:
        """What is left of it where memkit has shortened a title."""
        # A slug drops the letters that have no ASCII form.
        in_slug = self.letters.encode("ascii", "ignore").decode()
        for match in re.finditer(CUT_END, view):
            end = match.start()
            before = view[max(0, end - 2 * len(self.letters) - 64) : end]
            if match[0] == "…":
                yield from _beginning(self.letters, before, end)
                continue
            stem = re.split(r"[^\w-]", before[::-1], maxsplit=1)[0][::-1]
            if len(stem) + len(in_slug) >= _SLUG_NEAR_LIMIT:
                yield from _beginning(in_slug, stem, end)
            if in_slug != self.letters and len(in_slug) >= SHORTEST:
                for whole in re.finditer(rf"\b{'-?'.join(in_slug)}\b", stem):
                    yield end - len(stem) + whole.start(), end - len(stem) + whole.end()


def words_of(text: str) -> list[str]:
    """Its runs of letters and digits, without case or accents."""
    return re.findall(r"[^\W_]+", _folded(text))


def stands_apart(text: str, span: Span, *, escapes: bool = False) -> bool:
    """Whether a span starts and ends where a word or a part of a name does."""
    start, end = span
    pieces = text[max(0, start - _CONTEXT) : start], text[start:end], text[end : end + _CONTEXT]
    before, inside, after = (_unmarked(unescaped(one) if escapes else one) for one in pieces)
    # A password follows its option directly, as in `mysql -psecret`.
    follows_option = len(inside) > SHORTEST + 1 and re.search(r"\s-[a-z]\Z", before)
    # In a check's regular expression, so does a name its `\b`.
    follows_class = re.search(r"\\[bdswQA]\Z", before)
    return bool(follows_option or follows_class or _is_edge(before, inside)) and _is_edge(
        inside, after
    )


def _is_edge(before: str, after: str) -> bool:
    last, first = before[-1:], after[:1]
    if not (last.isalnum() and first.isalnum()) or re.search(f"[{_UNSPACED}]", last + first):
        return True
    if last.isupper():
        return after[1:2].islower() if first.isupper() else not first.islower()
    return first.isupper() or (last.isdigit(), last.islower()) != (first.isdigit(), first.islower())


def _unmarked(text: str) -> str:
    return "".join(char for char in text if not unicodedata.category(char).startswith("M"))


def _word_at(text: str, span: Span) -> str:
    """A span with the rest of its words; where words are not parted, with a letter on each side."""
    start, end = span
    rest = rf"[{_UNSPACED}](?<=\w)|(?:['’]?[^\W_{_UNSPACED}])*"
    sides = text[max(0, start - _CONTEXT) : start][::-1], text[end : end + _CONTEXT]
    before, after = (re.findall(rf"\A(?:{rest})", side)[0] for side in sides)
    return " ".join(f"{before[::-1]}{text[start:end]}{after}".split())


def _beginning(letters: str, before: str, end: int) -> Iterator[Span]:
    """The words at the end of `before`, which stops at `end`, if `letters` start with them."""
    for word in re.finditer(rf"(?<![^\W_]){letters[:1]}", before) if letters else ():
        rest = _letters(before[word.start() :])
        if len(rest) >= SHORTEST and letters.startswith(rest):
            yield end - len(before) + word.start(), end
            return


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        plain = unicodedata.normalize("NFKD", chr(code).casefold()).casefold()
        self[code] = "".join(char for char in plain if not unicodedata.combining(char))
        return self[code]


# A slug drops apostrophes, and Turkish writes the capital of its dotless i as I.
_FOLDING = _Folding({ord("’"): "", ord("ı"): "i", ord("…"): "…"})


def _folded(text: str) -> str:
    if not text.isascii():
        text = re.sub(r"[^\0-\x7f]+", lambda run: run[0].translate(_FOLDING), text)
    return text.lower().replace("'", "")


@lru_cache(maxsize=1)  # Each text to purge asks for those of the same file.
def _views(text: str) -> dict[str, bool]:
    """The folded text, as written and with its escapes read, each with whether they were."""
    read = unescaped(text)
    return ({_folded(read): True} if read != text else {}) | {_folded(text): False}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def unescaped(text: str) -> str:
    """Text with the escapes of JSON, YAML and URLs read."""

    def read(match: re.Match[str]) -> str:
        if match[0].startswith("%"):
            return unquote(match[0])
        return chr(int(match[0][2:], 16)) if match[0][1] == "u" else " "

    return re.sub(_ESCAPE, read, text) if "\\" in text or "%" in text else text


def _in_source(text: str, escapes: bool, spans: list[Span]) -> Iterator[Span]:
    """Spans of a folded view as spans of the text. All but the odd characters fold one to one."""
    odd = r"[^\0-\x7f]|'" + (f"|{_ESCAPE}" if escapes else "")
    # For each odd piece, where it starts and ends in the view, and in the text.
    pieces = [(0, 0, 0, 0)]
    for match in re.finditer(odd, text):
        _, view_end, _, text_end = pieces[-1]
        start = view_end + match.start() - text_end
        pieces.append((start, start + len(_folded(unescaped(match[0]))), *match.span()))

    def source(at: int) -> Span:
        _, view_end, text_start, text_end = pieces[bisect_right(pieces, at, key=itemgetter(0)) - 1]
        plain = text_end + at - view_end
        return (text_start, text_end) if at < view_end else (plain, plain + 1)

    for first, last in spans:
        end = source(last - 1)[1]
        while end < len(text) and unicodedata.combining(text[end]):
            end += 1
        yield source(first)[0], end


def _digest(salt: str, letters: str) -> str:
    return hashlib.sha256((salt + letters).encode()).hexdigest()[:32]
