"""What a person wrote, as a model is given it, and finding a quotation in their own words."""

import re
import unicodedata
from typing import Literal, NamedTuple

from memkit.model.text import one_line

Origin = Literal["turn", "file", "review"]

_LONGEST_PROMPT = 100_000
_OPENING_TAG = re.compile(r"<([A-Za-z][\w:-]*)(?:\s[^<>]*)?>")
_QUOTED = re.compile(r"(?ms)(```|~~~).*?(?:\1|\Z)|^[ ]*[>$⎿][^\n]*")
_FEWEST_BYTES = 5
_ROUND_A_QUOTATION = 150


class Passage(NamedTuple):
    """A turn in a session, a section of an instruction file, or a comment in a review.

    `source` is the session, the file or the pull request. `before` is what it answers, which
    somebody else wrote. `about` is the call that it refuses, its heading, or the file it is on.
    """

    key: str
    origin: Origin
    source: str
    time: str
    text: str
    before: str = ""
    about: str = ""
    author: str = ""
    link: str = ""
    project: str = ""

    def words_round(self, quotation: str) -> list[str]:
        """The writer's own words that hold a quotation; none if they did not write it.

        They go beyond it, so that a quotation cannot lose its "not". A file gives whole lines.
        """
        text = self.text if self.origin == "file" else unquoted(self.text)
        if not (found := _find(quotation, text)):
            return []
        start, end = found
        if self.origin == "file":
            lines = text[text.rfind("\n", 0, start) + 1 : (text + "\n").find("\n", end)]
            return [line.strip() for line in lines.split("\n") if line.strip()]
        start, end = max(start - _ROUND_A_QUOTATION, 0), end + _ROUND_A_QUOTATION
        return [one_line("…" * (start > 0) + text[start:end] + "…" * (end < len(text)))]


def typed_in(prompt: str) -> str:
    """A prompt without what a client wrapped round it."""
    if len(prompt) > _LONGEST_PROMPT:
        return ""
    text = re.split(r"(?m)^## My request(?: for Codex)?:", prompt.replace("\xa0", " "))[-1]
    for name in dict.fromkeys(_OPENING_TAG.findall(text)):
        # Up to the last closing tag, since what is wrapped can hold one too.
        start, end = text.find(f"<{name}"), text.rfind(f"</{name}>")
        before, after = text[:start], text[end + len(name) + 3 :]
        if 0 <= start < end and _is_wrapper(name, before, after):
            text = f"{before}\n{after}"
    unclosed = _OPENING_TAG.match(text := text.strip())
    return "" if unclosed and _is_wrapper(unclosed[1], "", text[unclosed.end() :]) else text


def _is_wrapper(name: str, before: str, after: str) -> bool:
    """A tag of one word within a sentence, as in `<b>Never</b> push`, is the person's markup."""
    stands_alone = before.rstrip(" ")[-1:] in "\n>" and after.lstrip(" ")[:1] in "\r\n<"
    return stands_alone or not name.isalnum()


def unquoted(text: str) -> str:
    """Without the blocks and lines that are marked as somebody else's."""
    return _QUOTED.sub("\n", text).strip()


def can_be_quoted(text: str) -> bool:
    """One word, such as "yes", is evidence of nothing. Some scripts put no space between words."""
    has_words = len(re.findall(r"\w+", text)) > 1 or not text.isascii()
    return has_words and len(_letters(text)[0].encode()) >= _FEWEST_BYTES


def shortened(text: str, most: int) -> str:
    """Its start and its end, where people put their own words round what they paste."""
    if len(text) <= most:
        return text
    # Quoted parts go first: cut in two, their end would pass for the words of the writer.
    text = re.sub(r"\n{3,}", "\n\n", _QUOTED.sub("\n> […]\n", text))
    return text if len(text) <= most else f"{text[: most * 2 // 3]} […] {text[-most // 3 :]}"


def _find(quotation: str, text: str) -> tuple[int, int] | None:
    """By letters and digits alone, since models mend punctuation and drop Markdown's marks."""
    if not can_be_quoted(quotation):
        return None
    wanted, (letters, places) = _letters(quotation)[0], _letters(text)
    at = letters.find(wanted)
    return None if at < 0 else (places[at], places[at + len(wanted) - 1] + 1)


def _letters(text: str) -> tuple[str, list[int]]:
    """A text's letters and digits in one form, and where each stands."""
    found = [
        (letter, at)
        for at, char in enumerate(text)
        for letter in unicodedata.normalize("NFKD", char).casefold()
        if letter.isalnum()
    ]
    return "".join(letter for letter, _ in found), [at for _, at in found]
