"""A line or two of an entry for a list, with the words that a search met marked."""

import re
from collections.abc import Collection

from markupsafe import Markup, escape

from memkit.index.words import fold, stem
from memkit.model.document import prose_of
from memkit.model.text import one_line, visible

_WIDTH = 220


def opening(body: str) -> str:
    return plain(one_line(prose_of(body[: 10 * _WIDTH]), _WIDTH))


def plain(line: str) -> str:
    """Without the signs of headings and code, which only clutter a single line."""
    return re.sub(r"(?<!\S)#{1,6} |```\w*|`", "", line)


def highlighted(text: str, words: Collection[str]) -> Markup:
    starts = tuple({stem(word) for word in words} | {*words})
    parts = re.split(r"([^\W_]+)", visible(text)) if starts else [visible(text)]
    return Markup().join(
        Markup("<mark>{}</mark>").format(part)
        if number % 2 and (fold(part).startswith(starts) or stem(fold(part)) in starts)
        else escape(part)
        for number, part in enumerate(parts)
    )
