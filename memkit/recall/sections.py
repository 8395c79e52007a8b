"""The parts of a briefing, each of which grows into the room that it is given."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from memkit.model.entry import Entry
from memkit.model.names import GLOBAL
from memkit.model.text import one_line
from memkit.recall.render import entry_line, inert, size_of, stale_mark
from memkit.search.gist import gist, lesson

_RULE_WIDTHS = (200, 500, 1200)
_TITLE_WIDTHS = (44, 70, 120)
_HINT_WIDTHS = (60, 160)


class Line(NamedTuple):
    """Its `forms` go from short to long. `whole` is the one, if any, that gives the entry's lesson.

    Lines with one `group` stand together under it.
    """

    forms: Sequence[str]
    entry: Entry | None = None
    whole: str | None = None
    group: str = ""


class Section:
    """Lines are made as they are needed, since there may be far more than fit."""

    def __init__(self, heading: str, lines: Iterable[Line], shortest: int = 0) -> None:
        self.heading = f"\n## {heading}"
        self.is_whole = False
        self._coming = iter(lines)
        self._lines: list[Line] = []
        self._chosen: list[str] = []
        self._groups: set[str] = set()
        self._shortest = shortest

    def add_lines(self, room: float) -> int:
        """Take lines in their short form, as far as they fit. The result is their bytes."""
        used = 0
        while (line := self._next()) is not None:
            form = line.forms[min(self._shortest, len(line.forms) - 1)]
            cost = size_of(form) + (0 if self._chosen else size_of(self.heading))
            if line.group and line.group not in self._groups:
                cost += size_of(line.group)
            if used + cost > room:
                return used
            self._chosen.append(form)
            self._groups.add(line.group)
            used += cost
        self.is_whole = True
        return used

    def widen(self, room: float, steps: int = 9) -> int:
        """Let all lines grow by a step before any grows by two."""
        used = 0
        for step in range(1, steps + 1):
            for number, line in enumerate(self._lines[: len(self._chosen)]):
                form = line.forms[min(step, len(line.forms) - 1)]
                cost = size_of(form) - size_of(self._chosen[number])
                if form != self._chosen[number] and 0 <= cost <= room - used:
                    self._chosen[number] = form
                    used += cost
        return used

    def text(self) -> list[str]:
        groups: dict[str, list[str]] = {}
        for line, form in zip(self._lines, self._chosen, strict=False):
            groups.setdefault(line.group, []).append(form)
        lines = [text for group, forms in groups.items() for text in (group, *forms) if text]
        return [self.heading, *lines] if lines else []

    def entries(self, *, shown: bool = False) -> Iterator[Entry]:
        """Those that have a line; if `shown`, only those whose line gives their lesson."""
        for line, form in zip(self._lines, self._chosen, strict=False):
            if line.entry and (form == line.whole or not shown):
                yield line.entry

    def _next(self) -> Line | None:
        if len(self._lines) == len(self._chosen) and (line := next(self._coming, None)):
            self._lines.append(line)
        return next(iter(self._lines[len(self._chosen) :]), None)


def full_line(entry: Entry, stale: Mapping[str, str]) -> Line:
    """An entry in words enough to obey."""
    text = inert(lesson(entry), max(_RULE_WIDTHS))
    forms = [entry_line(entry, stale, one_line(text, width)) for width in _RULE_WIDTHS]
    return Line([entry_line(entry, stale, "…" if text else ""), *forms], entry, forms[-1])


def index_line(entry: Entry, stale: Mapping[str, str], *, with_text: bool = True) -> Line:
    """An entry by name; with room to spare, also how its text begins."""
    marks = [stale_mark(entry, stale)] if entry.id in stale else []
    if entry.severity != "standard":
        marks.append(entry.severity)
    ending = f" [{', '.join(marks)}]" if marks else ""
    title = inert(entry.title, max(_TITLE_WIDTHS))
    forms = [f"- {entry.id} {one_line(title, width)}{ending}" for width in _TITLE_WIDTHS]
    # An entry with paths is told at those paths, and no agent gets to brief every project.
    with_text = with_text and not (entry.paths or (entry.unreviewed and entry.project == GLOBAL))
    hint = inert(gist(entry)[:600], max(_HINT_WIDTHS)) if with_text else ""
    forms += [f"{forms[-1]}: {one_line(hint, width)}" for width in _HINT_WIDTHS if hint]
    is_whole = with_text and len(entry.body) < 600 and not hint.endswith("…")
    is_whole = is_whole and len(hint) >= len(inert(lesson(entry), max(_HINT_WIDTHS)))
    kind = [entry.kind, "unreviewed" if entry.unreviewed else ""]
    kind.append(f"team {inert(entry.from_team, 60)}" if entry.from_team else "")
    kind.append(f"for {inert(' '.join(entry.paths), 40)}" if entry.paths else "")
    group = f"### {', '.join(filter(None, kind))}"
    return Line(forms, entry, forms[-1] if is_whole else None, group)
