"""Text that has been through a browser, which rewrites line ends and NULs unasked."""

import re
from difflib import SequenceMatcher


def as_sent(text: str) -> str:
    """What comes back from a text area that nobody touched."""
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd")


def typed_over(stored: str, typed: str) -> str:
    """The typed text, in which the lines that the person left alone are as they were stored."""
    shown = as_sent(stored)
    if shown == stored:
        return typed
    old, new = _lines(stored), _lines(typed)
    is_crlf = stored.count("\r\n") == stored.count("\n") > 0
    lines = [line.replace("\n", "\r\n") for line in new] if is_crlf else new.copy()
    for at, to, size in SequenceMatcher(None, _lines(shown), new).get_matching_blocks():
        lines[to : to + size] = old[at : at + size]
    # A lone CR would swallow an empty line typed after it.
    return text if as_sent(text := "".join(lines)) == typed else typed


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
