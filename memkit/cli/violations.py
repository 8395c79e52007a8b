"""Showing what a change breaks: to a person, and as the annotations of a CI run."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import click

from memkit.checks.commits import ALLOW
from memkit.checks.report import ChangeReport, Removal, Violation, names_of
from memkit.model.entry import Entry
from memkit.model.text import counted, one_line, visible

_MOST_PLACES = 20
_COLOURS = {"error": "red", "warning": "yellow", "allowed": "cyan"}


def report_view(report: ChangeReport, *, of_message: bool) -> str:
    lines = []
    for (level, rule), group in groupby(report.violations, lambda one: (one.level, one.rule)):
        places = [f"  {_what(one)}" for one in group]
        label = click.style(f"{level}:", fg=_COLOURS[level], bold=True)
        lines += [f"{label} {one_line(f'{rule.title} (rule {names_of(rule)[0]})')}"]
        lines += places[:_MOST_PLACES]
        if len(places) > _MOST_PLACES:
            lines.append(f"  and {len(places) - _MOST_PLACES:,} more, which --json lists")
        if level != "allowed":
            lines.append(f"  {_advice(rule)}")
    label = click.style("warning:", fg="yellow", bold=True)
    lines += [f"{label} {_removed(one)}" for one in report.removals]
    return "\n".join([*filter(str.strip, lines), _summary(report, of_message)])


def way_past(report: ChangeReport, *, reads_trailers: bool) -> str:
    """How a person makes an exception to the first rule that blocks."""
    name = next(names_of(one.rule)[0] for one in report.violations if one.level == "error")
    skip = "" if reads_trailers else ", and skip this hook"
    return f"if a commit must break it, end its message with '{ALLOW}: {name} REASON'{skip}"


def report_annotations(report: ChangeReport) -> Iterator[str]:
    """Gitea shows these only in the log, so each says its place in its text too."""
    for one in report.violations:
        title = f"{one.rule.title} (rule {names_of(one.rule)[0]})"
        text = f"{_what(one)}\n{_advice(one.rule)}".strip()
        level = "notice" if one.allowed else one.level
        yield annotation(level, text, file=one.path, line=one.line, title=one_line(title))
    for removal in report.removals:
        yield annotation("warning", _removed(removal), file=removal.entry.path)
    notes = [*report.notes, *([] if report.ok else [way_past(report, reads_trailers=True)])]
    yield from (annotation("notice", one_line(note)) for note in notes)
    yield _summary(report)


def annotation(level: str, text: str, **about: str | int | None) -> str:
    """A workflow command. Escaping keeps a user's text from ending it, or from starting another."""

    def escaped(value: str, more: str = "") -> str:
        special = "%\r\n" + more
        return visible("".join(f"%{ord(c):02X}" if c in special else c for c in value))

    named = ",".join(f"{key}={escaped(str(v), ':,')}" for key, v in about.items() if v)
    return f"::{level} {named}".rstrip() + f"::{escaped(text)}"


def _what(one: Violation) -> str:
    place = f"{one.path}:{one.line}" if one.line else one.path
    place = place or (f"commit {one.commit[:8]}" if one.commit else "the message")
    cause = one.text or one.check.in_words()
    if one.check.kind == "frozen":
        cause = "it must not be changed, moved or removed"
    elif one.check.kind == "also":
        cause = f"it changed, and nothing in {' or '.join(one.check.also)} did"
    elif one.check.kind == "message":
        cause = f"'{one_line(one.text, 80)}' does not match {one.check.pattern}"
    said = f"{one_line(place)}: {one_line(cause, 200)}"
    if one.allowed:
        by = f"commit {one.allowed.commit[:8]}" if one.allowed.commit else "the message"
        said += f" (allowed by {by}: {one_line(one.allowed.reason, 200)})"
    return said


def _advice(rule: Entry) -> str:
    from memkit.search.gist import lesson

    return one_line(lesson(rule), 400)


def _removed(removal: Removal) -> str:
    entry = removal.entry
    return one_line(f"{removal.path} is gone, but {entry.path} is about it: {entry.title}")


def _summary(report: ChangeReport, of_message: bool = False) -> str:
    levels = Counter(one.level for one in report.violations)
    levels["warning"] += len(report.removals)
    found = [counted(levels[name], name) for name in ("error", "warning") if levels[name]]
    found += [f"{levels['allowed']:,} allowed"] * bool(levels["allowed"])
    what = "the message" if of_message else counted(report.files, "file")
    checked = f"{what} against {counted(report.rules, 'rule')}"
    return f"Checked {checked}: {', '.join(found) or 'no problems'}"
