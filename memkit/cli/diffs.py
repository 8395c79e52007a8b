"""How changes and proposals are shown.

Other people's text always stands behind a margin, so that it cannot pass for a line of ours.
"""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from memkit.cli.entries import spelled_field
from memkit.cli.tables import labelled, width_of
from memkit.model.change import FileChange
from memkit.model.difference import Difference, Piece, describe
from memkit.model.entry import Entry
from memkit.model.text import one_line, visible
from memkit.model.times import ago

if TYPE_CHECKING:
    from memkit.proposals.authors import Authors
    from memkit.proposals.preview import Preview
    from memkit.proposals.unsigned import Unsigned

_CONTEXT = 2
_COLOURS = {"added": "green", "removed": "red", "changed": "yellow"}
_BRACKETS = {"added": "{+%s+}", "removed": "[-%s-]"}


def diff_view(differences: Sequence[Difference]) -> str:
    return "\n\n".join("\n".join(_lines(difference)) for difference in differences)


def proposal_view(preview: "Preview", only: Sequence[str] = ()) -> str:
    record = preview.proposal.record
    created = record.created or preview.proposal.commits[-1].time
    facts = [
        ("by", f"{record.author or 'unknown'}, {ago(created)}"),
        ("with", ", ".join(preview.co_authors)),
        ("project", record.project),
        ("session", record.session),
        ("held", "; ".join(preview.held)),
        ("taking only", ", ".join(only)),
        ("branch", preview.proposal.branch),
        *(("conflict", f"{c.id or c.path}: {c.reason}") for c in preview.conflicts),
        *(("caution", caution) for caution in preview.cautions),
    ]
    parts = [
        click.style(f"Proposal {record.id}: {one_line(record.title)}", bold=True)
        + "\n"
        + labelled(facts),
        quoted(record.body),
        diff_view(preview.differences) or "It changes no file.",
    ]
    return "\n\n".join(filter(None, parts))


def authors_view(title: str, authors: "Authors") -> str:
    """Who stands behind each side of a clash."""
    sides = (("memory has", authors.ours), ("proposed", authors.theirs))
    lines = [
        f"{label}: by {by.actor}{' on this machine' * by.is_here}, {ago(by.time)}"
        + (f": {by.reason}" if by.reason else "")
        for label, by in sides
        if by
    ]
    return quoted("\n".join(map(one_line, [f"Two versions of {title}", *lines])), "!")


def unsigned_view(change: "Unsigned") -> str:
    commit = change.commit
    title = click.style(
        f"Unsigned change {change.id}: {one_line(commit.message.subject)}", bold=True
    )
    facts = [("claims to be by", f"{commit.actor}, {ago(commit.time)}")]
    return f"{title}\n{labelled(facts)}\n\n{diff_view(change.differences)}"


def unreviewed_view(entry: Entry) -> str:
    return diff_view(describe([FileChange(entry.path, None, entry.text.encode())]))


def quoted(text: str, margin: str = "│", colour: str | None = None) -> str:
    rows = (row for line in visible(text).split("\n") for row in _wrapped([("same", line)]))
    lines = (f"  {margin} {''.join(part for _, part in row)}".rstrip() for row in rows)
    return (
        "\n".join(click.style(line, fg=colour) if colour else line for line in lines)
        if text
        else ""
    )


def _lines(difference: Difference) -> Iterator[str]:
    action = difference.action
    name = f"{difference.kind} {difference.id}: " if difference.id else ""
    yield click.style(
        f"{action} {name}{one_line(difference.title)}", fg=_COLOURS[action], bold=True
    )
    for field, (old, new) in difference.fields.items():
        before, after = (
            "(none)" if value is None else spelled_field(field, value) for value in (old, new)
        )
        change = f"{click.style(before, fg='red')} → {click.style(after, fg='green')}"
        shown = {"changed": change, "added": after, "removed": before}[action]
        yield f"  {one_line(field)}: {shown}"
    if difference.stopped not in (None, difference.stops):
        yield quoted(f"No longer: {difference.stopped}", "!", "yellow")
    if difference.stops:
        yield quoted(difference.stops, "!", "yellow")
    if difference.evidence:
        yield quoted("\n".join(difference.evidence), "!")
    if action != "changed":
        text = difference.new_text or difference.old_text
        yield from filter(None, [quoted(text, "+" if action == "added" else "-", _COLOURS[action])])
    else:
        whole = difference.unreviewed or not difference.fields.keys().isdisjoint(("kind", "pinned"))
        yield from _changed_lines(difference.pieces, whole=whole)


def _changed_lines(pieces: Sequence[Piece], *, whole: bool) -> Iterator[str]:
    lines: list[list[Piece]] = [[]] if pieces else []
    for mark, text in pieces:
        first, *others = visible(text).split("\n")
        lines[-1] += [(mark, first)] if first or (mark != "same" and not others) else []
        lines += [[(mark, other)] for other in others]
    changed = {n for n, line in enumerate(lines) if any(mark != "same" for mark, _ in line)}
    shown = [
        n for n in range(len(lines)) if whole or changed & {*range(n - _CONTEXT, n + _CONTEXT + 1)}
    ]
    for before, number in zip([-1, *shown], shown, strict=False):
        if number > before + 1:
            yield "  ⋮"
        for row in _wrapped([(mark, _bracketed(mark, text)) for mark, text in lines[number]]):
            text = "".join(
                part if mark == "same" else click.style(part, fg=_COLOURS[mark])
                for mark, part in row
            )
            yield f"  {'~' if number in changed else '│'} {text}".rstrip()


def _bracketed(mark: str, text: str) -> str:
    return _BRACKETS[mark] % text if mark != "same" and text else text


def _wrapped(line: list[Piece]) -> Iterator[list[Piece]]:
    """Rows that fit the terminal, which would otherwise wrap them past the margin."""
    if not sys.stdout.isatty():
        yield line
        return
    room = max((os.get_terminal_size().columns or 80) - 5, 20)
    row: list[Piece] = []
    used = 0
    for mark, text in line:
        for word in re.findall(rf"\S{{1,{room // 2}}}|\s", text.replace("\t", "    ")):
            if used + width_of(word) > room:
                yield row
                row, used = [], 0
            row.append((mark, word))
            used += width_of(word)
    yield row
