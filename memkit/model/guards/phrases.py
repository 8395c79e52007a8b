"""A text to purge: finding it however it is written, and knowing it again by a salted hash.

Only letters and digits count, without case or accents, so `Acme Corp` is also `acme-corp`,
`ACME_CORP` and `AcmeCorp`.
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
_GAP = r"(?:[^\w\n]|_){0,16}+(?:\n(?:[^\w\n]|_){0,16}+)?+"
_ESCAPE = r"\\u[0-9a-fA-F]{4}|\\[nrt]|%[c-fC-F]\w(?:%[89abAB]\w)+|%[0-7][0-9a-fA-F]"
# The id that follows a slug in the name of a file or branch.
_NAME_END = r"-[a-z][0-9a-z]{9}(?![^\W_])"
_SLUG_NEAR_LIMIT = 36

Span = tuple[int, int]


class Fingerprint(NamedTuple):
    """What a store keeps of a text: the lengths of its words, and a salted hash of its letters."""

    salt: str
    lengths: tuple[int, ...]
    digest: str

    def __str__(self) -> str:
        return f"{self.salt}-{'.'.join(map(str, self.lengths))}-{self.digest}"

    @classmethod
    def parse(cls, text: str) -> "Fingerprint | None":
        match = re.fullmatch(r"([a-z0-9]{10})-([1-9]\d{0,4}(?:\.[1-9]\d?)*)-([0-9a-f]{32})", text)
        return match and cls(match[1], tuple(map(int, match[2].split("."))), match[3])

    def phrase_in(self, text: str) -> "Phrase | None":
        """The text itself, if this one holds its letters."""
        size = sum(self.lengths)
        for view in _views(text):
            letters = _letters(view)
            for start in range(len(letters) - size + 1):
                if _digest(self.salt, letters[start : start + size]) == self.digest:
                    return Phrase(letters[start : start + size], self.lengths, self.salt)
        return None


class Phrase:
    def __init__(self, letters: str, lengths: tuple[int, ...], salt: str) -> None:
        self.letters = letters
        self.fingerprint = Fingerprint(salt, lengths, _digest(salt, letters))
        # Fit for YAML, JSON, a path and a project's name, and another for each text.
        self.stand_in = f"purged-{salt[:4]}"

    @classmethod
    def of(cls, text: str) -> "Phrase":
        words = re.findall(r"[^\W_]+", _folded(text))
        letters = "".join(words)
        lengths = tuple(map(len, words)) if len(letters) < _DISTINCT else (len(letters),)
        return cls(letters, lengths, new_id())

    def is_in(self, text: str) -> bool:
        return any(span for view in _views(text) for span in self._spans_in(view))

    def spans(self, text: str) -> list[Span]:
        """Where it stands, also escaped, cut short before an ellipsis, or cut short in a slug."""
        spans: list[Span] = []
        for view, escapes in _views(text).items():
            if found := list(self._spans_in(view)):
                spans += _in_source(text, escapes, found)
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
            parts[::2] = [self.stand_in if _letters(part) else part for part in parts[::2]]
            pieces += [text[position:start], *parts]
            position = end
        return "".join(pieces) + text[position:]

    def _spans_in(self, view: str) -> Iterator[Span]:
        yield from (match.span() for match in self._pattern.finditer(view))
        yield from self._cut(view)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        ends = pairwise(accumulate(self.fingerprint.lengths, initial=0))
        words = [self.letters[start:end] for start, end in ends]
        return re.compile(_GAP.join(self.letters if len(self.letters) >= _DISTINCT else words))

    def _cut(self, view: str) -> Iterator[Span]:
        """What is left of it where memkit has shortened a title."""
        # A slug drops the letters that have no ASCII form.
        in_slug = self.letters.encode("ascii", "ignore").decode()
        for match in re.finditer(f"…|{_NAME_END}", view):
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
    unescaped = _unescaped(text)
    return ({_folded(unescaped): True} if unescaped != text else {}) | {_folded(text): False}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _unescaped(text: str) -> str:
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
        pieces.append((start, start + len(_folded(_unescaped(match[0]))), *match.span()))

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
