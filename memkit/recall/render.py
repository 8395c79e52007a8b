"""Memory as an agent is given it: one line for each thing, in a frame that no text can leave."""

import re
from collections.abc import Collection, Iterable

from memkit.model.entry import Entry
from memkit.model.guards.secrets import redact
from memkit.model.text import one_line

# Fewer than English prose has, since ids and code split into more tokens.
BYTES_PER_TOKEN = 3.5

_FRAME = "memkit-memory"
# Any closing tag could end this frame or the client's own; the others could pose as one.
_TAG = r"(?i)[<＜﹤](?=[\s\u200c\u200d]*(?:[/／|]|memkit|system))"
_TITLE_WIDTH = 160
_SCANNED = 4000


def framed(project: str, lines: Iterable[str]) -> str:
    """Lines that are each memkit's own words, or have been through `inert`."""
    return "\n".join([f'<{_FRAME} project="{project}">', *lines, f"</{_FRAME}>"])


def inert(text: str, width: int) -> str:
    """Stored text on one line, cut to `width`, with no secret and no tag that ends a frame."""
    return _defused(one_line(redact(text[:_SCANNED]), width))


def entry_lines(entry: Entry, stale: Collection[str], *widths: int) -> list[str]:
    """For each width: the id, what to know at a glance, the title, and that much of the text."""
    marks = {
        entry.kind: True,
        entry.severity: entry.severity != "standard",
        f"seen {entry.frequency} times": entry.frequency > 1,
        "unreviewed": entry.unreviewed,
        "stale": entry.id in stale,
    }
    about = ", ".join(mark for mark, holds in marks.items() if holds)
    line = f"- {entry.id} [{about}] {inert(entry.title, _TITLE_WIDTH)}"
    when = f"(When {entry.applies_when}) " if entry.applies_when else ""
    word_set = inert(when + _prose(entry), max(widths))
    if not word_set:
        return [line] * len(widths)
    return [f"{line}: {one_line(word_set, width)}" if width else f"{line} …" for width in widths]


def size_of(text: str) -> int:
    """The bytes that a line takes up."""
    return len(text.encode()) + 1


def _defused(line: str) -> str:
    return re.sub(_TAG, "&lt;", line) if "<" in line or not line.isascii() else line


def _prose(entry: Entry) -> str:
    """The body with its headings run in, but for the title's and a template's unfilled ones."""
    first, _, rest = entry.body.lstrip().partition("\n")
    body = rest if first.startswith("#") and first.strip("# \r") == entry.title else entry.body
    if "## " not in body:
        return body
    filled = re.sub(r"(?m)^##+ .*\s*(?=^##+ |\Z)", "", body[:_SCANNED])
    return re.sub(r"(?m)^##+ (.+)", r"\1:", filled)
