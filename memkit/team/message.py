"""The message of a shared commit, which a host offers as the text of the pull request."""

import textwrap
from collections.abc import Sequence
from typing import Literal, NamedTuple

from memkit.conversations.told import Use
from memkit.model.entry import Entry
from memkit.model.patterns import what_it_stops
from memkit.model.text import counted, one_line

_WIDTH = 72


class SharedFile(NamedTuple):
    """One file of a source. `old` and `new` are its text, or None where there is no file."""

    action: Literal["add", "revise", "remove"]
    entry: Entry
    path: str
    old: str | None
    new: str | None
    evidence: Sequence[str] = ()


def commit_message(changes: Sequence[SharedFile], reason: str | None) -> str:
    first = changes[0]
    subject = _what(first)
    if others := changes[1:]:
        subject = f"{one_line(subject, 48)}, and {len(others)} more"
    paragraphs = [_wrapped(f"Why: {reason}")] if reason and reason.strip() else []
    for change in changes:
        points = [f"- {point}" for point in _points(change)]
        paragraphs.append("\n".join(map(_wrapped, ([_what(change)] if others else []) + points)))
    trailers = "\n".join(f"Memkit-Entry: {change.entry.id}" for change in changes)
    return "\n\n".join(filter(None, [one_line(subject, 100), *paragraphs, trailers])) + "\n"


def evidence_for(entry: Entry, use: Use) -> list[str]:
    """Counts alone: nothing that names a session, a prompt or a machine."""
    points = []
    if entry.author and entry.author.startswith("agent:"):
        review = "not reviewed before" if entry.unreviewed else "reviewed by a person"
        points.append(f"Written by {entry.author}, and {review}.")
    if entry.frequency > 1:
        since = f" since {entry.created[:10]}" if entry.created else ""
        points.append(f"It has proved true {entry.frequency} times{since}.")
    if use.enforced:
        points.append(f"It has stopped a tool call in {counted(use.enforced, 'session')}.")
    if use.fetched:
        points.append(f"An agent has looked it up in {counted(use.fetched, 'session')}.")
    return points


def _what(change: SharedFile) -> str:
    return one_line(f"{change.action.capitalize()} {change.entry.kind}: {change.entry.title}")


def _points(change: SharedFile) -> list[str]:
    entry = change.entry
    if change.new is None:
        return ["Once merged, agents are no longer told it."]
    if entry.kind == "rule" and not entry.paths:
        effect = "Once merged, agents get it as a rule when they start."
    elif entry.pinned:
        effect = "Once merged, agents get it when they start."
    else:
        effect = "Once merged, agents get it where it bears on their work."
    stops = what_it_stops(entry)
    return [effect, *([f"{stops}."] if stops else []), *change.evidence]


def _wrapped(text: str) -> str:
    # Indented, so that git reads no user's words as a comment, a patch or a trailer.
    return textwrap.fill(
        one_line(text),
        _WIDTH,
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
