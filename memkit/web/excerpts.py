"""A line or two of an entry for a list, with the words that a search met marked."""

import re
from collections.abc import Collection

from markupsafe import Markup, escape

from memkit.index.words import fold, stem
from memkit.model.document import prose_of
from memkit.model.text import one_line, visible

_WIDTH = 220
# A link, a wiki link or bold words, with what they show as the last group.
_WRAPPED = (
    r"!?\[([^\[\]]+)\]\([^()\s]*\)"
    r"|\[\[(?:[^\[\]|]+\|)?(\w[^\[\]]*)\]\]"
    r"|(?<![\w/*])\*\*(?![\s/.*])([^\n]{1,300}?)\*\*(?![\w/])"
)
_SIGNS = r"(?<!\S)(?:#{1,6} |\[[ xX]\] |\|?(?: ?:?-{3,}:? ?\|?)+(?!\S))|```\w*|`"


def opening(body: str) -> str:
    lines = re.sub(r"(?m)^[ \t>]*(?:[-*+] )?", "", prose_of(body[: 10 * _WIDTH]))
    return one_line(plain(lines), _WIDTH)


def plain(text: str) -> str:
    """Without Markdown's signs, which only clutter a single line. The text may be cut anywhere."""
    return re.sub(_SIGNS, "", re.sub(_WRAPPED, lambda found: found[found.lastindex or 0], text))


def highlighted(text: str, words: Collection[str]) -> Markup:
    forms = {stem(word) for word in words} | {*words}
    starts = tuple(form for form in forms if len(form) > 2)  # `PR` must not mark `prompt`.
    parts = re.split(r"([^\W_]+)", visible(text)) if forms else [visible(text)]
    return Markup().join(
        Markup("<mark>{}</mark>").format(part)
        if number % 2 and (fold(part).startswith(starts) or stem(fold(part)) in forms)
        else escape(part)
        for number, part in enumerate(parts)
    )


def with_entry_links(text: str, ids: Collection[str]) -> Markup:
    """A text for agents, in which these ids lead to their entries."""
    link = Markup('<a href="/entry/{0}">{0}</a>')
    words = re.split(r"([\w-]+)", visible(text))
    return Markup().join(link.format(word) if word in ids else word for word in words)
