"""The templates, and how values are written in them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from memkit.model.change import FileChange
from memkit.model.difference import Difference, describe
from memkit.model.entry import Entry
from memkit.model.errors import InvalidInput
from memkit.model.fields import field_text
from memkit.model.patterns import is_enforced
from memkit.model.text import counted, visible
from memkit.model.times import ago, now, parse_time
from memkit.web.prose import highlighted, opening, to_html, with_entry_links
from memkit.work.costs.report import dollars

# Stored text cannot match, since its quotation marks are escaped.
_OWN_ADDRESS = re.compile(r' (?:href|action|formaction|data-ticks)="(?=/(?!static/))')
_CONTEXT = 3
_FEWEST_FOLDED = 4


def render(template: str, root: str, /, **values: Any) -> str:
    """A page whose links, which templates and views write from `/`, lead under `root`."""
    html = _TEMPLATES.get_template(template).render(values)
    return _OWN_ADDRESS.sub(lambda start: start[0] + root, html)


def local(time: str) -> datetime:
    """A stored time on this machine's clock, which is the reader's."""
    moment = parse_time(time)
    try:
        return moment.astimezone()
    except (OverflowError, ValueError, OSError):  # The first and last days of the calendar.
        return moment


def as_new(entry: Entry) -> Difference:
    """All of an unreviewed entry, since no part of it has been approved."""
    (difference,) = describe([FileChange(entry.path, None, entry.text.encode())])
    difference.fields.pop("unreviewed", None)
    return difference


def stretches(difference: Difference) -> Iterator[tuple[str, str]]:
    """The pieces of a text, with the middle of long unchanged ones marked as `folded`."""
    whole = difference.unreviewed or not difference.fields.keys().isdisjoint(("kind", "pinned"))
    runs = groupby(difference.pieces, key=itemgetter(0))
    pieces = [(mark, "".join(text for _, text in run)) for mark, run in runs]
    for number, (mark, text) in enumerate(pieces, 1):
        lines = text.split("\n")
        start = _CONTEXT if number > 1 else 0
        end = len(lines) - (_CONTEXT if number < len(pieces) else 0)
        if whole or mark != "same" or end - start < _FEWEST_FOLDED:
            yield mark, text
        else:
            yield "same", "\n".join(lines[:start])
            yield "folded", "\n".join(lines[start:end])
            yield "same", "\n".join(lines[end:])


def _day(day: date) -> str:
    today = now().astimezone().date()
    near = {today: "Today", today - timedelta(days=1): "Yesterday"}
    return near.get(day) or f"{day:%A} {day.day} {day:%B}" + (
        f" {day.year}" if day.year != today.year else ""
    )


def _sentence(text: str) -> str:
    """With a capital, unless it starts with a name, an id or a path."""
    first = text.partition(" ")[0]
    return text[0].upper() + text[1:] if first.rstrip(",").isalpha() and first != "memkit" else text


def _hint(text: str) -> Markup:
    """A hint of the library's, with the command that it may end in set as code."""
    words, *command = re.split(r"(?<=: )(?=(?:memkit|git) )", visible(text), maxsplit=1)
    return escape(_sentence(words)) + Markup("<code>{}</code>" * len(command)).format(*command)


def _minute(time: str) -> str:
    return f"{local(time):%Y-%m-%d %H:%M %Z}"


def _spelled(value: object, name: str = "") -> str:
    """A field's value, with a stored time on the reader's clock."""
    text = field_text(name, value)
    with suppress(InvalidInput):
        return _minute(text) if re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", text) else text
    return text


def _shown(value: object) -> object:
    """Every value passes here, so no template can forget to spell out invisible characters."""
    if isinstance(value, Markup):
        return value
    return "" if value is None else visible(str(value))


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.tests["hiding"] = lambda text: visible(text) != text
_TEMPLATES.tests["enforced"] = is_enforced
_TEMPLATES.filters |= {
    "ago": ago,
    "counted": counted,
    "day": _day,
    "dollars": dollars,
    "figure": "{:,}".format,
    "highlighted": highlighted,
    "hint": _hint,
    "local": local,
    "markdown": to_html,
    "minute": _minute,
    "opening": opening,
    "sentence": _sentence,
    "spelled": _spelled,
    "stretches": stretches,
    "with_entry_links": with_entry_links,
    # What a form sends back must be the text itself, not how it is shown.
    "verbatim": escape,
}
