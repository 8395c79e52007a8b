"""Commit messages: a subject, a reason, and trailers that no user's text can forge or hide."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memkit.model.text import one_line

# The trailer of a commit that is one action with its parent, so that they are undone together.
CONTINUES = "Memkit-Continues"
_LISTED_ENTRIES = 50
_REASON = "Reason: "

Trailers = Sequence[tuple[str, str | None]]


class Message(NamedTuple):
    subject: str
    reason: str | None = None
    trailers: Trailers = ()

    def values(self, key: str) -> list[str]:
        return [value for name, value in self.trailers if value and name.lower() == key.lower()]

    def value(self, key: str) -> str | None:
        return next(iter(self.values(key)), None)

    def render(self) -> str:
        # Each piece is one line, and none starts with a user's text: git gives a meaning to lines
        # that start with `---`, `#` or a trailer's key.
        paragraphs = [
            one_line(self.subject, 100),
            _REASON + one_line(self.reason) if self.reason and self.reason.strip() else "",
            "\n".join(f"{key}: {one_line(value)}" for key, value in self.trailers if value),
        ]
        return "\n\n".join(filter(None, paragraphs)) + "\n"


def standard_trailers(op: str, ids: Iterable[str], actor: str, session: str | None) -> Trailers:
    entries = [("Memkit-Entry", id_) for id_ in dict.fromkeys(ids)]
    if len(entries) > _LISTED_ENTRIES:
        entries = [("Memkit-Entries", str(len(entries)))]
    return [("Memkit-Op", op), *entries, ("Memkit-Actor", actor), ("Memkit-Session", session)]


def parse_message(text: str) -> Message:
    """Read any commit's message. Only a last paragraph made wholly of trailers counts as such."""
    subject, *paragraphs = text.strip().split("\n\n")
    trailers = []
    if paragraphs:
        lines = [
            re.fullmatch(r"([A-Za-z][\w-]*): (.*)", line) for line in paragraphs[-1].split("\n")
        ]
        if all(lines):
            trailers = [(line[1], line[2]) for line in lines if line]
    if trailers and not paragraphs[-1].startswith(_REASON):
        paragraphs.pop()
    reason = "\n\n".join(paragraphs).removeprefix(_REASON)
    return Message(" ".join(subject.split()), reason or None, trailers)
