"""Names that become parts of paths: slugs, kinds and projects."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from memkit.model.errors import InvalidInput

GLOBAL = "global"
KNOWLEDGE = ("decision", "lesson", "failure", "pattern", "architecture", "preference", "note")
INSTRUCTIONS = ("rule", "skill")
RECORD_KINDS = ("job", "session", "proposal")
KINDS = KNOWLEDGE + INSTRUCTIONS + RECORD_KINDS

# At four bytes a letter, a name still fits every file system.
_SLUG_WIDTH = 48
_NOT_LATIN = "[^\0-\u036f\u1e00-\u1eff]"
_RESERVED_ON_WINDOWS = {"con", "prn", "aux", "nul"} | {
    f"{port}{number}" for port in ("com", "lpt") for number in range(10)
}


def slug(text: str, width: int = _SLUG_WIDTH) -> str:
    """Lower-case ASCII words joined by hyphens; empty if the text has none."""
    plain = unicodedata.normalize("NFKD", text.casefold())
    plain = plain.replace("'", "").replace("’", "")
    if not plain.isascii():
        plain = "".join(char for char in plain if not unicodedata.combining(char))
    return _cut("-".join(re.findall(r"[a-z0-9]+", plain)), width)


def file_slug(text: str) -> str:
    """Like `slug`, but words in other scripts keep their letters."""
    if text.isascii():
        return slug(text)
    plain = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    plain = re.sub("[\ufe00-\ufe0f\u20e3]", "", plain)  # These marks belong to emoji.
    letters = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in plain)
    # Latin letters lose only their accents.
    words = (word if re.search(_NOT_LATIN, word) else slug(word) for word in letters.split())
    return unicodedata.normalize("NFC", _cut("-".join(filter(None, words)), _SLUG_WIDTH))


def _cut(joined: str, width: int) -> str:
    return joined if len(joined) <= width else joined[: width + 1].rsplit("-", 1)[0][:width]


def kind_name(text: str) -> str:
    """A kind as it is stored. Any case and the plural of a built-in kind are accepted."""
    name = text.strip().lower()
    if name in KINDS:
        return name
    if name.removesuffix("s") in KINDS:
        return name[:-1]
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name) or is_reserved(name):
        raise InvalidInput(f"'{text}' cannot be a kind", hint=f"use one of: {', '.join(KNOWLEDGE)}")
    return name


@lru_cache(maxsize=256)
def project_name(text: str) -> str:
    """A project's name as it is stored: lower case, with hyphens for spaces."""
    name = unicodedata.normalize("NFC", "-".join(text.lower().split()))
    if not name or name != project_name_from(name):
        raise InvalidInput(
            f"'{text}' cannot be a project's name",
            hint="use up to 60 letters, digits, dots, hyphens and underscores",
        )
    return name


def project_name_from(text: str) -> str:
    """The nearest valid project name to any text, such as a folder's name."""
    kept = "".join(
        char if char in "._-" or unicodedata.category(char)[0] in "LMN" else "-"
        for char in unicodedata.normalize("NFC", text.lower())
    )
    name = re.sub(r"([.-])\1+", r"\1", kept)[:60].strip(".-") or "project"
    return f"project-{name}" if is_reserved(name) else name


def is_reserved(name: str) -> bool:
    return name.partition(".")[0].lower() in _RESERVED_ON_WINDOWS


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    import difflib

    return next(iter(difflib.get_close_matches(word, list(known), n=1)), None)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word; empty if no known one is near."""
    guess = nearest(word, known)
    return f" (did you mean {guess}?)" if guess else ""
