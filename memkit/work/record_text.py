"""The sections and fields of a job or session, which a person may have written by hand."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypedDict

from memkit.model.errors import InvalidInput
from memkit.model.text import unix_lines
from memkit.model.times import parse_time, stamp

HEADINGS = {
    "task": "Task",
    "completed": "Completed",
    "in_progress": "In progress",
    "next_steps": "Next steps",
    "context": "Context",
}
Text = str | Sequence[str]


class Notes(TypedDict, total=False):
    """A session's hand-off. Each is Markdown, or the items of a list; None leaves it as it is."""

    task: Text | None
    completed: Text | None
    in_progress: Text | None
    next_steps: Text | None
    context: Text | None


def as_markdown(text: Text) -> str:
    if isinstance(text, str):
        return unix_lines(text).strip("\n").rstrip()
    items = (unix_lines(item).strip() for item in text)
    return "\n".join(
        item if re.match(r"[-*+] ", item) else "- " + item.replace("\n", "\n  ")
        for item in items
        if item
    )


def read_sections(body: str) -> dict[str, str]:
    """Text by heading, with `In progress` as `in_progress`. Repeated headings are joined."""
    sections: dict[str, str] = {}
    for heading, text in _split(body)[1:]:
        plain = re.sub(r"(?m)^\\(\\*## )", r"\1", as_markdown(text))
        sections[_key(heading)] = "\n".join(filter(None, (sections.get(_key(heading)), plain)))
    return sections


def with_sections(body: str, sections: Mapping[str, str]) -> str:
    """The body with these sections replaced, or added at its end."""
    if not sections:
        return body
    parts = _split(body)
    present = {_key(heading) for heading, _ in parts}
    parts += [
        (f"## {key.replace('_', ' ').capitalize()}", "")
        for key, text in sections.items()
        if text and key not in present
    ]
    result, left = "", dict(sections)
    for heading, text in parts:
        key = _key(heading)
        if key not in sections:
            result += heading + text
        elif key in left:
            # A heading in the user's text would otherwise end the section.
            new = re.sub(r"(?m)^(\\*## )", r"\\\1", left.pop(key))
            gap = "\n\n" if result and not result.endswith("\n") else ""
            result += f"{gap}{heading}\n\n" + (f"{new}\n\n" if new else "")
    return result.rstrip("\n")


def _split(body: str) -> list[tuple[str, str]]:
    pieces = ["", *re.split(r"(?m)^(## .*)$", body)]
    return list(zip(pieces[::2], pieces[1::2], strict=True))


def _key(heading: str) -> str:
    return "_".join(heading[3:].lower().split())


def text_in(value: Any) -> str | None:
    return None if value in (None, "") else str(value)


def texts_in(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [text for item in items if (text := text_in(item))]


def time_in(value: Any) -> str | None:
    with suppress(InvalidInput):
        return stamp(parse_time(str(value))) if value else None
    return None


def status_in(value: Any, known: tuple[str, ...]) -> str:
    """One of the known states in any spelling; the first if it is none of them."""
    word = "_".join(str(value).lower().replace("-", " ").split())
    return word if word in known else known[0]


def one_of(value: str, known: tuple[str, ...], what: str) -> str:
    if value.lower() not in known:
        raise InvalidInput(f"'{value}' is not {what}", hint=f"use one of: {', '.join(known)}")
    return value.lower()
