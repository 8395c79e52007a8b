"""Turning bytes into text, and other people's text into something safe to show."""

import codecs
from collections.abc import Iterable

from memkit.model.errors import BadFile, InvalidInput

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# Joiners and variation selectors spell emoji and several scripts.
_HARMLESS = "\u200c\u200d\u00a0\u202f\u3000"


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, without the byte-order mark."""
    encodings = [name for mark, name in _MARKS if data.startswith(mark)][:1]
    if not encodings and len(data) >= 4 and data[:4].count(0) == 2:
        encodings = ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    for encoding in encodings or ["utf-8", "cp1252"]:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise BadFile("it is not text in UTF-8, UTF-16 or Windows-1252")


def encode(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidInput("the text is not valid Unicode", hint="pass it as UTF-8") from None


def unix_lines(text: str) -> str:
    """Text with LF line ends. A lone CR ends a line only where no LF does."""
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def visible(text: str) -> str:
    """Text with control and invisible characters spelled out, so it cannot hide or fake a line."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return "".join(
        char if char.isprintable() or char in "\n\t" + _HARMLESS else ascii(char)[1:-1]
        for char in text.replace("\r\n", "\n")
    )


def one_line(text: str, width: int | None = None) -> str:
    """Visible text on one line, cut to `width` with an ellipsis."""
    line = visible(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def counted(count: int, noun: str) -> str:
    """`1 entry`, `2 entries`."""
    if count == 1:
        return f"1 {noun}"
    if noun.endswith("y") and noun[-2] not in "aeiou":
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}{'es' if noun.endswith(('s', 'ch')) else 's'}"


def listed(texts: Iterable[str]) -> list[str]:
    """A caller's texts. One alone is a list of one, not of its letters."""
    return [texts] if isinstance(texts, str) else list(texts)
