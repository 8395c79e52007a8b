"""Markdown as HTML. The text is anybody's, so it can neither run, fetch nor hide anything."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from memkit.model.text import visible

_LONGEST = 100_000


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(re.match(r"https?://|mailto:", url, re.IGNORECASE))


# A link's definition renders as nothing, an entity as any character, and an image is a request.
_MARKDOWN = (
    _Markdown("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["reference", "entity", "image"])
)


def to_html(text: str) -> Markup:
    if len(text) > _LONGEST:  # Parsing it would keep the reader waiting.
        return Markup('<div class="text">{}</div>').format(visible(text))
    tokens = _MARKDOWN.parse(visible(text))
    _fit(tokens)
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _fit(tokens: Sequence[Token]) -> None:
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(max(int(token.tag[1]), 2), 6)}"
        elif token.type in ("bullet_list_open", "ordered_list_open"):
            token.attrs["dir"] = "auto"  # Its markers go where its script starts.
        elif token.type == "link_open":
            token.attrs |= {"rel": "noopener noreferrer", "target": "_blank"}
        elif style := token.attrs.pop("style", None):  # The page allows no inline styles.
            token.attrs["class"] = str(style).removeprefix("text-align:")
        _fit(token.children or ())
