"""Turning bytes into text, and other people's text into something safe to show."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memkit.model.errors import BadFile, InvalidInput
from memkit.model.notices import Notify

# Given more to choose from, the library takes short Western text for Central European or Chinese.
_ENCODINGS = {"cp1252": "Windows-1252", "utf_16": "UTF-16", "utf_32": "UTF-32"}
_UNMARKED = {"utf_16_le": "UTF-16", "utf_16_be": "UTF-16"}
# Joiners and variation selectors spell emoji and several scripts.
_HARMLESS = "\u200c\u200d\u00a0\u202f\u3000"


class Decoded(NamedTuple):
    text: str
    encoding: str


def is_utf8(data: bytes) -> bool:
    """UTF-16 without a mark is often valid UTF-8 too, but then starts with a NUL or has it next."""
    return data[:4].count(0) != 2 and (
        data.isascii() or data.decode(errors="ignore").encode() == data
    )


def is_blank(data: bytes | None) -> bool:
    """Whether a file is there but says nothing. A power cut leaves files empty or full of NULs."""
    return data is not None and bool(
        re.fullmatch(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\0\s]*", data)
    )


def decoded(data: bytes) -> Decoded:
    """Text without its byte-order mark, and the name of its encoding."""
    if is_utf8(data):  # All that memkit writes is, and the library is slow to import.
        return Decoded(data.decode("utf-8-sig"), "UTF-8")
    from charset_normalizer import from_bytes

    names = _ENCODINGS | _UNMARKED if b"\0" in data else _ENCODINGS
    best = from_bytes(data, cp_isolation=[*names], threshold=100, preemptive_behaviour=False).best()
    if best is None:
        raise BadFile("it is not text in UTF-8, UTF-16 or Windows-1252")
    return Decoded(str(best), names[best.encoding])


def decode(data: bytes) -> str:
    return decoded(data).text


def decode_input(data: bytes, name: str = "", note: Notify | None = None) -> str:
    """Text on its way into the store. UTF-8 with a stray byte is refused, not misread whole."""
    text, encoding = decoded(data)
    if encoding == "Windows-1252":
        as_utf8 = data.decode(errors="surrogateescape")
        stray = re.findall("[\udc80-\udcff]", as_utf8)
        if 2 * len(stray) <= len(re.findall("[^\0-\x7f]", as_utf8)):
            line = as_utf8.count("\n", 0, as_utf8.index(stray[0])) + 1
            cause = (
                f"it is UTF-8 but for the byte 0x{ord(stray[0]) & 0xFF:02X}; retype that character"
            )
            raise BadFile(cause, path=name, line=line)
    if note and encoding != "UTF-8":
        note("encoding", f"{name or 'the text'} is not UTF-8, and was read as {encoding}")
    return text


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


def keyword_of(value: object) -> str:
    """`Failure.` and the same in full-width letters are `failure`."""
    return unicodedata.normalize("NFKC", str(value)).strip().removesuffix(".").lower()


def counted(count: int, noun: str) -> str:
    """`1 entry`, `2 entries`."""
    if count == 1:
        return f"1 {noun}"
    if noun.endswith("y") and noun[-2] not in "aeiou":
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}{'es' if noun.endswith(('s', 'ch')) else 's'}"


def some_of(names: Sequence[str], most: int = 3) -> str:
    """`a, b, c and 4 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def listed(texts: Iterable[str]) -> list[str]:
    """A caller's texts. One alone is a list of one, not of its letters."""
    return [texts] if isinstance(texts, str) else list(texts)
